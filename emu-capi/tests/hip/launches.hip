// What a launch is checked against, and what a kernel node remembers of it.
#include "check.h"

__global__ void __launch_bounds__(128) bounded(int* out, int value) {
  __shared__ volatile int staged[1024];
  staged[threadIdx.x] = value;
  out[threadIdx.x] = staged[threadIdx.x];
}

int main() {
  int *out = managed<int>(128), value = 3;
  void* arguments[] = {&out, &value};
  auto launch = [&](dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream = nullptr) {
    return hipLaunchKernel((void*)bounded, grid, block, arguments, shared_bytes, stream);
  };
  GIVES(hipErrorInvalidValue, launch(0, 1, 0));
  GIVES(hipErrorInvalidValue, launch(1, 1025, 0));
  GIVES(hipErrorInvalidValue, launch(1, 1, (60 << 10) + 1));
  GIVES(hipErrorInvalidConfiguration, launch(1 << 26, 64, 0));
  GIVES(hipErrorLaunchFailure, launch(1, 129, 0));
  GIVES(hipErrorInvalidDeviceFunction, hipLaunchKernel(&value, 1, 1, arguments, 0, nullptr));

  hipFuncAttributes attributes;
  OK(hipFuncGetAttributes(&attributes, (void*)bounded));
  CHECK(attributes.maxThreadsPerBlock == 128 && attributes.sharedSizeBytes == 4096);
  CHECK(attributes.maxDynamicSharedSizeBytes == 60 << 10);
  int blocks;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 12 << 10));
  CHECK(blocks == 4);

  hipStream_t stream;
  hipGraph_t graph;
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(launch(1, 64, 0, stream));
  OK(hipStreamEndCapture(stream, &graph));
  value = 4;

  hipGraphNode_t node;
  size_t count = 1;
  hipKernelNodeParams params;
  OK(hipGraphGetNodes(graph, &node, &count));
  OK(hipGraphKernelNodeGetParams(node, &params));
  CHECK(params.func == bounded && params.blockDim.x == 64 && *(int*)params.kernelParams[1] == 3);
  params.blockDim = 128;
  OK(hipGraphKernelNodeSetParams(node, &params));

  hipGraphExec_t executable;
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  GIVES(hipErrorInvalidValue, hipGraphKernelNodeGetParams(node, &params));
  OK(hipGraphLaunch(executable, stream));
  OK(hipStreamSynchronize(stream));
  CHECK(out[127] == 3);

  // A captured graph launch becomes a child node, which outlives the executable that it came from.
  out[127] = 0;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipGraphLaunch(executable, stream));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphExecDestroy(executable));
  OK(hipStreamSynchronize(stream));
  CHECK(out[127] == 0);
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, stream));
  OK(hipStreamSynchronize(stream));
  CHECK(out[127] == 3);
}
