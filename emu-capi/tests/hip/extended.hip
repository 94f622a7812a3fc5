// Checks calls that only C++ headers declare. With RAGGED, it is built for grids whose last blocks are partial.
#include "check.h"

#include <hip/hip_ext.h>

__global__ void measure(int* sizes) {
  atomicAdd(&sizes[0], 1);
  sizes[1] = blockDim.x;
  sizes[2] = gridDim.x;
}

// Counts each thread in its place in a 128 by 8 table, and by the width that its block has.
__global__ void mark(int* table) {
  table[(blockIdx.y * 3 + threadIdx.y) * 128 + blockIdx.x * 40 + threadIdx.x] += __syncthreads_count(1) * 100 + blockDim.x;
}

void check_partial_blocks() {
  hipFunction_t function;
  OK(hipGetFuncBySymbol(&function, (void*)mark));
  int* table = managed<int>(128 * 8);
  void* arguments[] = {&table};
  auto status = hipExtModuleLaunchKernel(function, 110, 7, 1, 40, 3, 1, 0, nullptr, arguments, nullptr);
  OK(hipDeviceSynchronize());
#ifdef RAGGED
  OK(status);
  for (int y = 0; y < 8; y++) {
    for (int x = 0; x < 128; x++) {
      int width = x < 80 ? 40 : 30, height = y < 6 ? 3 : 1;
      CHECK(table[y * 128 + x] == (x < 110 && y < 7 ? width * height * 100 + width : 0));
    }
  }
#else
  GIVES(hipErrorInvalidValue, status);
  CHECK(table[0] == 0);
#endif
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
  OK(hipHccModuleLaunchKernel(function, 128, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  OK(hipDeviceSynchronize());
  CHECK(sizes[0] == 128 && sizes[1] == 32 && sizes[2] == 4);
  check_partial_blocks();
}
