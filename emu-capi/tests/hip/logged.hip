// Makes one call of each kind that the log words differently, and ignores every status.
#include <hip/hip_runtime.h>

template <class T> __global__ void idle(T) {}

int main() {
  hipStream_t stream;
  (void)hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  (void)hipDeviceSetCacheConfig(hipFuncCachePreferL1);
  (void)hipSetDevice(7);
  (void)hipGetLastError();
  int device;
  (void)hipDeviceGetByPCIBusId(&device, "two\nlines\x1b[31m");
  idle<<<dim3(2, 3), 2048, 0, stream>>>(1);
}
