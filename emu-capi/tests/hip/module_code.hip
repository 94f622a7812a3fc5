#include <hip/hip_runtime.h>

__device__ int bias = 100;
__managed__ int launches = 5;

extern "C" __global__ void store(int* out, int value) {
  out[threadIdx.x] = value + bias;
  if (threadIdx.x == 0) launches++;
}
