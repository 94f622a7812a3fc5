// Device code that the tests load as a module.

#include <hip/hip_runtime.h>

__device__ int offset = 100;

extern "C" __global__ __launch_bounds__(256) void scale_and_offset(int* values, int factor) {
  values[threadIdx.x] = values[threadIdx.x] * factor + offset;
}
