// One wave of each block waits for a flag that nobody sets, and the other waits for it. An argument sets the flag.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void endless(volatile int* flag) {
  if (threadIdx.x < 64)
    while (!*flag) {}
  __syncthreads();
  flag[1] = 1;
}

int main(int count, char**) {
  int* flag;
  if (hipMallocManaged(&flag, 8)) return 1;
  flag[0] = count > 1;
  endless<<<3, 128>>>(flag);
  puts("launched");
  fflush(stdout);
  return hipDeviceSynchronize() || flag[1] != 1 || hipFree(flag);
}
