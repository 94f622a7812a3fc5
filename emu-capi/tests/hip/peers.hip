// Needs two devices. Device 0 writes to the memory of device 1 while it may, and then once more.
#include "check.h"

__global__ void store(int* out, int value) { *out = value; }

void write_and_print(int* remote) {
  int value;
  store<<<1, 1>>>(remote, 9);
  OK(hipMemcpy(&value, remote, sizeof value, hipMemcpyDeviceToHost));
  printf("%d\n", value);
  fflush(stdout);
}

int main() {
  int *earlier, *later;
  OK(hipSetDevice(1));
  OK(hipMalloc(&earlier, sizeof(int)));
  OK(hipSetDevice(0));
  OK(hipDeviceEnablePeerAccess(1, 0));
  GIVES(hipErrorPeerAccessAlreadyEnabled, hipDeviceEnablePeerAccess(1, 0));
  OK(hipSetDevice(1));
  OK(hipMalloc(&later, sizeof(int)));
  OK(hipSetDevice(0));
  write_and_print(earlier);
  write_and_print(later);
  OK(hipDeviceDisablePeerAccess(1));

  hipMemPool_t pool;
  hipMemAccessDesc grant{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
  int* pooled;
  OK(hipDeviceGetDefaultMemPool(&pool, 1));
  OK(hipMemPoolSetAccess(pool, &grant, 1));
  OK(hipMallocFromPoolAsync(&pooled, sizeof(int), pool, nullptr));
  write_and_print(pooled);

  store<<<1, 1>>>(later, 10);
}
