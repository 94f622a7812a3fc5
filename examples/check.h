// What the examples share: ending on a failed HIP call, and naming the device.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                            \
  do {                                                                                         \
    if (hipError_t error = (call); error != hipSuccess) {                                      \
      fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #call, hipGetErrorString(error)); \
      exit(1);                                                                                 \
    }                                                                                          \
  } while (false)

inline void print_device() {
  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  printf("%s (%s), %d compute units\n", device.name, device.gcnArchName, device.multiProcessorCount);
}
