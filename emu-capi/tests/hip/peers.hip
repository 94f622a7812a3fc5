// Needs two devices. Device 0 writes to the memory of device 1 with peer access, and then without.
#include "check.h"

__global__ void store(int* out, int value) { *out = value; }

int main() {
  int *earlier, *later, value;
  OK(hipSetDevice(1));
  OK(hipMalloc(&earlier, sizeof(int)));
  OK(hipSetDevice(0));
  OK(hipDeviceEnablePeerAccess(1, 0));
  GIVES(hipErrorPeerAccessAlreadyEnabled, hipDeviceEnablePeerAccess(1, 0));
  OK(hipSetDevice(1));
  OK(hipMalloc(&later, sizeof(int)));
  OK(hipSetDevice(0));
  for (int* remote : {earlier, later}) {
    store<<<1, 1>>>(remote, 9);
    OK(hipMemcpy(&value, remote, sizeof value, hipMemcpyDeviceToHost));
    printf("%d\n", value);
  }
  fflush(stdout);
  OK(hipDeviceDisablePeerAccess(1));
  store<<<1, 1>>>(later, 10);
}
