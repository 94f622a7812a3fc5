// Streams and graphs where releases differ. The argument is the major release to expect.
#include <dlfcn.h>

#include <string>

#include "check.h"

// The toolchain's headers and library lack the calls of HIP 7.
template <class... Arguments> hipError_t call(const char* name, Arguments... arguments) {
  return ((hipError_t (*)(Arguments...))dlsym(RTLD_DEFAULT, name))(arguments...);
}

void callback_in_capture(bool is_refused) {
  hipStream_t stream;
  hipGraph_t graph;
  int calls = 0;
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  GIVES(is_refused ? hipErrorStreamCaptureUnsupported : hipSuccess,
        hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void* calls) { ++*(int*)calls; }, &calls, 0));
  GIVES(is_refused ? hipErrorStreamCaptureInvalidated : hipSuccess, hipStreamEndCapture(stream, &graph));
  OK(hipStreamSynchronize(stream));
  CHECK(calls == !is_refused);
}

__global__ void nothing() {}

// The expected values are what AMD's 6.3 and 7.2 runtimes gave.
void other_devices_and_events(bool is_seven) {
  hipStream_t stream;
  hipEvent_t event;
  hipGraph_t graph;
  hipDeviceProp_t has;
  OK(hipGetDeviceProperties(&has, 0));
  CHECK(has.regsPerBlock == 65536 && has.maxBlocksPerMultiProcessor == (is_seven ? 32 : 2));
  CHECK(has.sharedMemPerMultiprocessor == (is_seven ? 65536 : 6815744));
  OK(hipStreamCreate(&stream));
  OK(hipEventCreate(&event));
  OK(hipSetDevice(1));
  GIVES(is_seven ? hipErrorInvalidHandle : hipSuccess, hipLaunchKernel((void*)nothing, 1, 1, nullptr, 0, stream));
  OK(hipSetDevice(0));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  GIVES(is_seven ? hipErrorStreamCaptureUnsupported : hipSuccess, hipEventQuery(event));
  (void)hipStreamEndCapture(stream, &graph);
}

void attributes_and_ids() {
  constexpr int POLICY = 3, PRIORITY = 8, AUTO = 1, YIELD = 3;
  hipStream_t first, second;
  OK(hipStreamCreateWithPriority(&first, 0, -1));
  OK(hipStreamCreate(&second));
  auto attribute = [](hipStream_t stream, int attribute) {
    int value[16];
    OK(call("hipStreamGetAttribute", stream, attribute, value));
    return value[0];
  };
  CHECK(attribute(first, PRIORITY) == -1 && attribute(second, POLICY) == AUTO);
  int value[16] = {YIELD};
  OK(call("hipStreamSetAttribute", first, POLICY, value));
  GIVES(hipErrorInvalidValue, call("hipStreamSetAttribute", first, PRIORITY, value));
  OK(call("hipStreamCopyAttributes", second, first));
  CHECK(attribute(second, POLICY) == YIELD && attribute(second, PRIORITY) == 0);

  unsigned long long ids[2];
  OK(call("hipStreamGetId", first, &ids[0]));
  OK(call("hipStreamGetId", second, &ids[1]));
  CHECK(ids[0] != ids[1]);
  OK(hipStreamDestroy(first));
  GIVES(hipErrorInvalidHandle, call("hipStreamGetId", first, &ids[0]));
}

void entry_points() {
  auto finds = [](const char* lookup, const char* name, unsigned long long flags, const char* expected) {
    void* function;
    OK(call(lookup, name, &function, flags, (void*)nullptr));
    return function == dlsym(RTLD_DEFAULT, expected);
  };
  CHECK(finds("hipGetDriverEntryPoint", "hipMemcpy", 0, "hipMemcpy"));
  CHECK(finds("hipGetDriverEntryPoint", "hipMemcpy", 2, "hipMemcpy_spt"));
  CHECK(finds("hipGetDriverEntryPoint_spt", "hipMemcpy", 0, "hipMemcpy_spt"));
  CHECK(finds("hipGetDriverEntryPoint_spt", "hipMemcpy", 1, "hipMemcpy"));
  CHECK(finds("hipGetDriverEntryPoint_spt", "hipFree", 0, "hipFree"));
}

void driver_memset_takes_the_runtimes_struct() {
  hipGraph_t graph;
  hipGraphNode_t node;
  hipMemsetParams given{.dst = managed<int>(2), .elementSize = 4, .height = 1, .value = 9, .width = 2}, kept;
  OK(hipGraphCreate(&graph, 0));
  OK(hipDrvGraphAddMemsetNode(&node, graph, nullptr, 0, (HIP_MEMSET_NODE_PARAMS*)&given, nullptr));
  OK(hipGraphMemsetNodeGetParams(node, &kept));
  CHECK(kept.value == 9 && kept.width == 2);
}

int main(int, char** arguments) {
  bool is_seven = atoi(arguments[1]) == 7;
  other_devices_and_events(is_seven);
  callback_in_capture(is_seven);
  CHECK(hipApiName(413) == std::string(is_seven ? "hipEventRecordWithFlags" : "hipLinkAddData"));
  if (is_seven) {
    attributes_and_ids();
    entry_points();
    driver_memset_takes_the_runtimes_struct();
  }
}
