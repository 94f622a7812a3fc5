// With OTHER_UNIT defined, this is the device function and the variable that the kernel here finds only by linking.
#include "check.h"

#ifdef OTHER_UNIT
__device__ int base = 40;
__device__ int plus_base(int value) { return base + value; }
#else
extern __device__ int base;
__device__ int plus_base(int);

__global__ void call_across(int* out) { *out = plus_base(base); }

int main() {
  int *out = managed<int>(), value = 21;
  OK(hipMemcpyToSymbol(base, &value, sizeof value));
  call_across<<<1, 1>>>(out);
  OK(hipDeviceSynchronize());
  CHECK(*out == 42);
}
#endif
