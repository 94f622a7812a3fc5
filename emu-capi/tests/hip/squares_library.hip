#include "check.h"

__global__ void square(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

extern "C" int* make_squares(int count) {
  int* squares;
  OK(hipMalloc(&squares, count * sizeof(int)));
  square<<<1, count>>>(squares);
  OK(hipDeviceSynchronize());
  return squares;
}
