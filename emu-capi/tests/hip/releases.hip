// Checks the rules that differ between releases. The argument is the major release to expect.
#include "check.h"

int major;

template <class T> T by_release(T five, T six, T seven) { return major == 5 ? five : major == 6 ? six : seven; }

__global__ void wait_for(const volatile int* open) {
  while (!*open) {}
}

void last_error() {
  GIVES(hipErrorInvalidDevice, hipSetDevice(7));
  OK(hipSetDevice(0));
  OK(hipExtGetLastError());
  GIVES(by_release(hipSuccess, hipSuccess, hipErrorInvalidDevice), hipPeekAtLastError());
  GIVES(by_release(hipSuccess, hipSuccess, hipErrorInvalidDevice), hipGetLastError());
  OK(hipGetLastError());

  int* open = managed<int>();
  wait_for<<<1, 1>>>(open);
  GIVES(hipErrorNotReady, hipStreamQuery(nullptr));
  GIVES(by_release(hipErrorNotReady, hipErrorNotReady, hipSuccess), hipGetLastError());
  *open = 1;
  OK(hipDeviceSynchronize());
}

int type_of(void* address) {
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, address));
  return attributes.type;
}

void pointers() {
  void *pinned, *device;
  OK(hipHostMalloc(&pinned, 4));
  OK(hipMalloc(&device, 4));
  CHECK(type_of(pinned) == by_release(0, 1, 1));
  CHECK(type_of(device) == by_release(1, 2, 2));
  CHECK(type_of(managed<int>()) == by_release(4, 3, 3));
  int type;
  OK(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, device));
  CHECK(type == by_release(1, 2, 2));

  hipPointerAttribute_t attributes;
  GIVES(by_release(hipErrorInvalidValue, hipSuccess, hipSuccess), hipPointerGetAttributes(&attributes, &type));
  GIVES(by_release(hipErrorInvalidValue, hipErrorInvalidValue, hipSuccess),
        hipPointerGetAttributes(&attributes, nullptr));

  // With the release's own flag, the call goes on to refuse memory of its own process.
  hipIpcMemHandle_t handle;
  OK(hipIpcGetMemHandle(&handle, device));
  GIVES(hipErrorInvalidContext, hipIpcOpenMemHandle(&pinned, handle, by_release(0, 1, 1)));
  GIVES(hipErrorInvalidValue, hipIpcOpenMemHandle(&pinned, handle, by_release(1, 0, 0)));
}

void launches() {
  wait_for<<<1, 1025>>>(nullptr);
  GIVES(by_release(hipErrorInvalidValue, hipErrorInvalidValue, hipErrorInvalidConfiguration), hipGetLastError());
  wait_for<<<1, 1, 1 << 20>>>(nullptr);
  GIVES(hipErrorInvalidValue, hipGetLastError());
}

void pools() {
  int supported;
  OK(hipDeviceGetAttribute(&supported, hipDeviceAttributeMemoryPoolsSupported, 0));
  CHECK(supported == by_release(0, 1, 1));
  GIVES(by_release(hipErrorInvalidValue, hipErrorInvalidValue, hipSuccess), hipFreeAsync(nullptr, nullptr));

  hipMemPool_t pool;
  hipMemPoolProps properties{hipMemAllocationTypePinned, {}, {hipMemLocationTypeDevice, 0}, nullptr, 1 << 21};
  void* block;
  OK(hipMemPoolCreate(&pool, &properties));
  GIVES(by_release(hipSuccess, hipErrorOutOfMemory, hipErrorOutOfMemory),
        hipMallocFromPoolAsync(&block, 1 << 22, pool, nullptr));

  hipStream_t stream;
  hipGraph_t graph;
  auto refusal = by_release(hipSuccess, hipSuccess, hipErrorStreamCaptureUnsupported);
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  GIVES(refusal, hipMemPoolDestroy(pool));
  GIVES(refusal, hipMemPoolCreate(&pool, &properties));
  GIVES(refusal, hipDeviceSetCacheConfig(hipFuncCachePreferL1));
  GIVES(by_release(hipSuccess, hipSuccess, hipErrorStreamCaptureInvalidated), hipStreamEndCapture(stream, &graph));
}

void freeing_pool_memory_does_not_wait() {
  void* block;
  int* open = managed<int>();
  OK(hipMallocAsync(&block, 4, nullptr));
  wait_for<<<1, 1>>>(open);
  OK(hipFree(block));
  *open = 1;
}

int main(int, char** arguments) {
  major = atoi(arguments[1]);
  int version;
  OK(hipRuntimeGetVersion(&version));
  CHECK(version / 10'000'000 == major);
  last_error();
  pointers();
  launches();
  pools();
  if (major == 7) freeing_pool_memory_does_not_wait();
}
