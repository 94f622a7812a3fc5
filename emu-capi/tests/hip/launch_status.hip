// Prints the device's target and the status of one launch.
#include "check.h"

__global__ void idle() {}

int main() {
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  for (int i = 0; i < 3; i++) idle<<<1, 1>>>();
  printf("%s %s\n", properties.gcnArchName, hipGetErrorName(hipGetLastError()));
}
