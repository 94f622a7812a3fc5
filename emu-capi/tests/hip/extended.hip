// Checks calls that only C++ headers declare. It ends with a launch that is refused.
#include "check.h"

#include <hip/hip_ext.h>

__global__ void measure(int* sizes) {
  atomicAdd(&sizes[0], 1);
  sizes[1] = blockDim.x;
  sizes[2] = gridDim.x;
}

int main() {
  auto format = hipCreateChannelDesc<ushort2>();
  CHECK(format.x == 16 && format.y == 16 && format.z == 0 && format.w == 0);
  CHECK(format.f == hipChannelFormatKindUnsigned);

  hipFunction_t function;
  OK(hipGetFuncBySymbol(&function, (void*)measure));
  int* sizes = managed<int>(3);
  void* arguments[] = {&sizes};
  auto launch = [&](unsigned threads, unsigned block) {
    sizes[0] = 0;
    auto status = hipExtModuleLaunchKernel(function, threads, 2, 1, block, 1, 1, 0, nullptr, arguments, nullptr);
    OK(hipDeviceSynchronize());
    return status;
  };
  OK(launch(192, 64));
  CHECK(sizes[0] == 384 && sizes[1] == 64 && sizes[2] == 3);
  OK(launch(10, 64));
  CHECK(sizes[0] == 20 && sizes[1] == 10 && sizes[2] == 1);
  GIVES(hipErrorInvalidValue, launch(0, 64));
  GIVES(hipErrorInvalidConfiguration, launch(64, 0));
  GIVES(hipErrorInvalidValue, launch(10, 2048));
  GIVES(hipErrorNotSupported, launch(100, 64));
  CHECK(sizes[0] == 0);
}
