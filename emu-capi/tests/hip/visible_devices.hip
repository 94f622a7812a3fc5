// Prints each device's number of compute units and its UUID, or else checks that calls fail for want of a device.
#include "check.h"

__global__ void idle() {}

int main() {
  int count = -1, version;
  void* memory;
  if (hipGetDeviceCount(&count) == hipErrorNoDevice) {
    CHECK(count == 0);
    OK(hipRuntimeGetVersion(&version));
    GIVES(hipErrorNoDevice, hipInit(0));
    GIVES(hipErrorNoDevice, hipSetDevice(0));
    GIVES(hipErrorNoDevice, hipMalloc(&memory, 4));
    idle<<<1, 1>>>();
    GIVES(hipErrorNoDevice, hipGetLastError());
  }
  for (int device = 0; device < count; device++) {
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, device));
    printf("%d GPU-%.16s\n", properties.multiProcessorCount, properties.uuid.bytes);
  }
}
