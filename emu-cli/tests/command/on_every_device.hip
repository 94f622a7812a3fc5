// Prints and adds on each device. With an argument it also launches an empty grid.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void add(int* sum) {
  if (threadIdx.x == 0) printf("%d lanes\n", __builtin_amdgcn_wavefrontsize());
  atomicAdd(sum, threadIdx.x);
}

int main(int arguments, char**) {
  int version, devices, *sum, result;
  if (hipRuntimeGetVersion(&version) || hipGetDeviceCount(&devices)) return 1;
  printf("HIP %d.%d\n", version / 10'000'000, version / 100'000 % 100);
  for (int device = 0; device < devices; device++) {
    if (hipSetDevice(device) || hipMalloc(&sum, 4) || hipMemset(sum, 0, 4)) return 1;
    if (arguments > 1) add<<<0, 100>>>(sum);
    add<<<1, 100>>>(sum);
    if (hipMemcpy(&result, sum, 4, hipMemcpyDefault)) return 1;
    printf("sum %d\n", result);
  }
}
