// Runs cooperative launches from graphs, and on two devices, where no call may wait for one device alone.
#include "check.h"

#include <hip/hip_cooperative_groups.h>

// Every block must see the arrivals of all.
__global__ void count_together(int* counts) {
  auto grid = cooperative_groups::this_grid();
  atomicAdd(&counts[0], 1);
  grid.sync();
  atomicAdd(&counts[1], atomicAdd(&counts[0], 0) % grid.size() == 0);
}

__global__ void meet() { cooperative_groups::this_multi_grid().sync(); }

void run_twice(hipGraph_t graph, int* counts) {
  hipGraphExec_t executable;
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  counts[1] = 0;
  for (int run = 0; run < 2; run++) OK(hipGraphLaunch(executable, nullptr));
  OK(hipDeviceSynchronize());
  CHECK(counts[1] == 2 * 7 * 5);
}

int main() {
  int* counts = managed<int>(2);
  void* arguments[] = {&counts};
  hipGraph_t graph;
  OK(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal));
  OK(hipLaunchCooperativeKernel((void*)count_together, 7, 5, arguments, 0, hipStreamPerThread));
  OK(hipStreamEndCapture(hipStreamPerThread, &graph));
  run_twice(graph, counts);

  hipGraphNode_t node;
  size_t count = 1;
  hipKernelNodeParams params;
  hipKernelNodeAttrValue value;
  OK(hipGraphGetNodes(graph, &node, &count));
  OK(hipGraphKernelNodeGetParams(node, &params));
  OK(hipGraphKernelNodeGetAttribute(node, hipKernelNodeAttributeCooperative, &value));
  CHECK(value.cooperative == 1);
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  OK(hipGraphKernelNodeSetAttribute(node, hipKernelNodeAttributeCooperative, &value));
  OK(hipGraphKernelNodeSetParams(node, &params));
  run_twice(graph, counts);

  hipLaunchParams parts[2];
  for (int device : {0, 1}) {
    parts[device] = {(void*)meet, 2, 64};
    OK(hipSetDevice(device));
    OK(hipStreamCreate(&parts[device].stream));
  }
  OK(hipLaunchCooperativeKernelMultiDevice(parts, 2, 0));
  parts[1].gridDim = 1 << 20;
  GIVES(hipErrorCooperativeLaunchTooLarge, hipLaunchCooperativeKernelMultiDevice(parts, 2, 0));
  OK(hipStreamQuery(parts[0].stream));
}
