// Launches kernels in every way, and prints what came of it. Its argument names the code of module_code.hip.
#include "check.h"

__global__ void store(int* out, int value) { *out = value; }
__global__ void explode() {}
__global__ void mismatched(int) {}

int main(int count, char** arguments) {
  int *out = managed<int>(), value = 2;
  void* pointers[] = {&out, &value};
  auto print = [&] {
    OK(hipDeviceSynchronize());
    printf("%d\n", *out);
  };
  store<<<1, 1>>>(out, 1);
  print();

  hipGraph_t graph;
  hipGraphNode_t node;
  hipGraphExec_t executable;
  hipKernelNodeParams params{.blockDim = 1, .func = (void*)store, .gridDim = 1, .kernelParams = pointers};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, nullptr));
  print();

  explode<<<1, 1>>>();
  puts(hipGetErrorName(hipDeviceSynchronize()));
  if (count == 1) return 0;

  hipModule_t module;
  hipFunction_t function;
  value = 3;
  OK(hipModuleLoad(&module, arguments[1]));
  OK(hipModuleGetFunction(&function, module, "store"));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, pointers, nullptr));
  print();

  mismatched<<<1, 1>>>(0);
  puts(hipGetErrorName(hipGetLastError()));
}
