// The libraries and launches of HIP 7, declared as its headers do. It takes a bundle of constructed_code.hip.
#include "check.h"

#include <hip/hip_cooperative_groups.h>

#include <cstring>
#include <fstream>
#include <iterator>
#include <string>

struct Attribute {
  int id;
  alignas(8) int value[16];
};
struct Config {
  dim3 grid, block;
  size_t shared_bytes;
  hipStream_t stream;
  Attribute* attributes;
  unsigned count;
};
struct DriverConfig {
  unsigned grid[3], block[3], shared_bytes;
  hipStream_t stream;
  Attribute* attributes;
  unsigned count;
};

// The toolchain's runtime lacks these, so the linker must leave them to the loader.
#define LATE extern "C" __attribute__((weak)) hipError_t
LATE hipLaunchKernelExC(const Config*, const void*, void**);
LATE hipDrvLaunchKernelEx(const DriverConfig*, hipFunction_t, void**, void**);
LATE hipLibraryLoadData(void**, const void*, void*, void**, unsigned, void*, void**, unsigned);
LATE hipLibraryLoadFromFile(void**, const char*, void*, void**, unsigned, void*, void**, unsigned);
LATE hipLibraryUnload(void*);
LATE hipLibraryGetKernel(hipFunction_t*, void*, const char*);
LATE hipLibraryGetKernelCount(unsigned*, void*);
LATE hipLibraryEnumerateKernels(hipFunction_t*, unsigned, void*);
LATE hipKernelGetLibrary(void**, hipFunction_t);
LATE hipKernelGetName(const char**, hipFunction_t);
LATE hipModuleLoadFatBinary(hipModule_t*, const void*);
LATE hipModuleGetFunctionCount(unsigned*, hipModule_t);
LATE hipOccupancyAvailableDynamicSMemPerBlock(size_t*, const void*, int, int);

__global__ void count_blocks(int* count, bool synchronises) {
  __shared__ volatile char kilobyte[1024];
  kilobyte[threadIdx.x] = 0;
  if (synchronises) cooperative_groups::this_grid().sync();
  atomicAdd(count, 1);
}

void check_launches() {
  int* count = managed<int>();
  hipFunction_t function;
  OK(hipGetFuncBySymbol(&function, (void*)count_blocks));
  for (bool is_cooperative : {false, true}) {
    void* arguments[] = {&count, &is_cooperative};
    Attribute attributes[] = {{hipLaunchAttributePriority, {0}}, {hipLaunchAttributeCooperative, {is_cooperative}}};
    Config config = {3, 1, 0, nullptr, attributes, 2};
    DriverConfig driver_config = {{2, 2, 1}, {1, 1, 1}, 0, nullptr, attributes, 2};
    OK(hipLaunchKernelExC(&config, (void*)count_blocks, arguments));
    OK(hipDrvLaunchKernelEx(&driver_config, function, arguments, nullptr));
    attributes[0].id = 99;
    GIVES(hipErrorInvalidConfiguration, hipLaunchKernelExC(&config, (void*)count_blocks, arguments));
  }
  OK(hipDeviceSynchronize());
  CHECK(*count == 14);

  size_t bytes;
  OK(hipOccupancyAvailableDynamicSMemPerBlock(&bytes, (void*)count_blocks, 4, 64));
  CHECK(bytes == 15 * 1024);
  OK(hipOccupancyAvailableDynamicSMemPerBlock(&bytes, (void*)count_blocks, 4, 1024));
  CHECK(bytes == 31 * 1024);
}

void check_library(void* library) {
  unsigned count;
  hipFunction_t kernel, all[3] = {};
  const char* name;
  void* owner;
  OK(hipLibraryGetKernelCount(&count, library));
  OK(hipLibraryGetKernel(&kernel, library, "next_seed"));
  OK(hipLibraryEnumerateKernels(all, 3, library));
  CHECK(count == 2 && (all[0] == kernel) != (all[1] == kernel) && !all[2]);
  OK(hipKernelGetName(&name, kernel));
  OK(hipKernelGetLibrary(&owner, kernel));
  CHECK(!strcmp(name, "next_seed") && owner == library);
  GIVES(hipErrorNotFound, hipLibraryGetKernel(&kernel, library, "absent"));

  // Each device has its own seed, and they share the managed count.
  int* out = managed<int>();
  void* arguments[] = {&out};
  for (int device : {0, 1}) {
    OK(hipSetDevice(device));
    OK(hipLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
    OK(hipDeviceSynchronize());
    CHECK(*out == 1141 + 100 * device);
  }
  OK(hipLibraryUnload(library));
  GIVES(hipErrorInvalidHandle, hipKernelGetName(&name, kernel));
}

int main(int, char** paths) {
  check_launches();
  std::ifstream file(paths[1]);
  std::string image(std::istreambuf_iterator<char>(file), {});
  hipModule_t module;
  unsigned count;
  OK(hipModuleLoadFatBinary(&module, image.data()));
  OK(hipModuleGetFunctionCount(&count, module));
  CHECK(count == 2);

  void* library;
  OK(hipLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  image.assign(image.size(), 0);
  check_library(library);
  OK(hipLibraryLoadFromFile(&library, paths[1], nullptr, nullptr, 0, nullptr, nullptr, 0));
  check_library(library);
  GIVES(hipErrorInvalidValue, hipLibraryLoadFromFile(&library, "absent", nullptr, nullptr, 0, nullptr, nullptr, 0));
}
