// Fails unless a hot kernel, one that recurses and one whose waves wait for each other all give the right results.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void hot(unsigned* sum) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 1000; k++) x = x * 1664525 + (x >> 7);
  atomicAdd(sum, x);
}

__device__ __noinline__ unsigned depth(unsigned n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }
__global__ void recursive(unsigned* sum) { atomicAdd(sum, depth(threadIdx.x % 8)); }

// The first wave waits for the last, and the first block for the last.
__global__ void handshake(volatile unsigned* flag) {
  __shared__ volatile unsigned local;
  if (threadIdx.x == 0) local = 0;
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) local = 1;
  if (threadIdx.x == 0)
    while (!local) {}
  __syncthreads();
  if (blockIdx.x == gridDim.x - 1) *flag = 1;
  while (!*flag) {}
}

int main() {
  unsigned *sums, expected = 0;
  if (hipMallocManaged(&sums, 12) || hipMemset(sums, 0, 12)) return 1;
  hot<<<400, 256>>>(sums);
  recursive<<<1, 64>>>(sums + 1);
  handshake<<<8, 256>>>(sums + 2);
  if (hipDeviceSynchronize()) return 1;
  for (unsigned thread = 0; thread < 400 * 256; thread++) {
    unsigned x = thread;
    for (int k = 0; k < 1000; k++) x = x * 1664525 + (x >> 7);
    expected += x;
  }
  return sums[0] != expected || sums[1] != 8 * (1 + 1 + 2 + 3 + 5 + 8 + 13) || sums[2] != 1;
}
