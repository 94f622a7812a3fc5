// Built so that null means the per-thread stream, which unlike the null stream can be captured.
#include "check.h"

__global__ void increment(int* value) { ++*value; }

int main() {
  int* value = managed<int>();
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(nullptr, hipStreamCaptureModeGlobal));
  OK(hipMemsetAsync(value, 1, 1, nullptr));
  increment<<<1, 1>>>(value);
  OK(hipStreamEndCapture(hipStreamPerThread, &graph));
  OK(hipDeviceSynchronize());
  CHECK(*value == 0);
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, nullptr));
  int copy;
  OK(hipMemcpy(&copy, value, sizeof copy, hipMemcpyDefault));
  CHECK(copy == 2);
}
