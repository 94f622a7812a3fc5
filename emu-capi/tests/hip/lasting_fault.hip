// Runs a kernel that fails in the way that the argument names, and prints what later calls return.
#include <sys/resource.h>

#include <string>

#include "check.h"

__global__ void stray(int* nowhere) { *nowhere = 1; }
__global__ void trap() { __builtin_trap(); }
__global__ void unsupported() { asm volatile("s_rfe_b64 s[0:1]"); }

int main(int, char** arguments) {
  rlimit no_core_dumps{};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  std::string way = arguments[1];
  if (way == "stray") stray<<<1, 1>>>(nullptr);
  if (way == "trap") trap<<<1, 1>>>();
  if (way == "unsupported") unsupported<<<1, 1>>>();

  void* memory;
  for (auto status : {hipDeviceSynchronize(), hipGetLastError(), hipGetLastError(), hipDeviceReset(),
                      hipMalloc(&memory, 4)}) {
    puts(hipGetErrorName(status));
  }
}
