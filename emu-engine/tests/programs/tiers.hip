// Fails unless kernels that each meet another part of tiering all give the right results.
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

// So much output goes past the host's caches, unless it is misaligned.
__global__ void number(uint4* out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 1000) out[i] = {i, 1, 2, i};
}

bool is_numbered(unsigned offset) {
  constexpr unsigned count = 4 << 20;
  uint4* out;
  if (hipMallocManaged(&out, 16 * (count + 1)) || hipMemset(out, 0, 16 * (count + 1))) return false;
  number<<<count / 256, 256>>>(out + offset);
  if (hipDeviceSynchronize()) return false;
  for (unsigned i = 0; i < count; i++)
    if (out[i + offset] != (i % 1000 ? uint4{i, 1, 2, i} : uint4{0, 0, 0, 0})) return false;
  return !hipFree(out);
}

// An argument makes it launch the hot kernel over and over first.
int main(int argc, char**) {
  if (!is_numbered(0) || !is_numbered(1)) return 1;
  unsigned *sums, expected = 0;
  if (hipMallocManaged(&sums, 12) || hipMemset(sums, 0, 12)) return 1;
  for (int launch = 0; argc > 1 && launch < 2000; launch++) {
    hot<<<400, 256>>>(sums);
    if (hipMemset(sums, 0, 12)) return 1;
  }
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
