// Draws a graph on standard output, with the flags that the argument gives.
#include "check.h"

__global__ void named(int&) {}

int main(int, char** arguments) {
  hipStream_t stream;
  hipGraph_t child, graph;
  hipGraphNode_t first, second;
  int *device, host;
  OK(hipMalloc(&device, 4));
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  void* kernel_arguments[] = {&device};
  OK(hipLaunchKernel((void*)named, 3, 1, kernel_arguments, 0, stream));
  OK(hipMemcpyAsync(&host, device, 4, hipMemcpyDefault, stream));
  OK(hipStreamEndCapture(stream, &child));
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddEmptyNode(&first, graph, nullptr, 0));
  OK(hipGraphAddChildGraphNode(&second, graph, &first, 1, child));
  GIVES(hipErrorOperatingSystem, hipGraphDebugDotPrint(graph, "", 0));
  OK(hipGraphDebugDotPrint(graph, "/dev/stdout", atoi(arguments[1])));
}
