// Needs two devices. Each has its own copy of a __device__ variable, and they share a __managed__ one.
#include "check.h"

__device__ int counter = 10;
__constant__ int steps[2] = {1, 2};
__managed__ int total = 1000;
alignas(16384) __managed__ char aligned[3];

__global__ void step() { total += counter += steps[1]; }

int main() {
  CHECK(total == 1000 && size_t(aligned) % 16384 == 0);
  for (int device : {0, 1}) {
    int value = 5 + device;
    OK(hipSetDevice(device));
    OK(hipMemcpyToSymbol(steps, &value, sizeof value, sizeof(int)));
    step<<<1, 1>>>();
    OK(hipMemcpyFromSymbol(&value, counter, sizeof value));
    CHECK(value == 15 + device);
  }
  CHECK(total == 1031);

  size_t bytes;
  int not_a_symbol = 0;
  OK(hipGetSymbolSize(&bytes, steps));
  CHECK(bytes == sizeof steps);
  GIVES(hipErrorInvalidValue, hipMemcpyToSymbol(steps, &bytes, sizeof bytes, 1));
  GIVES(hipErrorInvalidSymbol, hipGetSymbolSize(&bytes, not_a_symbol));
}
