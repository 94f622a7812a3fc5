// Asks the host for things while a kernel runs. The first argument says for what.
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdio>
#include <string>

#define FORMATS(print) \
  print("plain\n") + print("%d %5u %#x %lld %hhd %zu %c %%\n", -1, 2u, 255, -(1ll << 40), 257, sizeof(long), 'c') + \
  print("%f %8.2e %g %*.*f\n", 1.5f, 1234.5, 1e-9, 9, 3, 2.0) + print("%s|%-8s|%.3s|%s\n", "one", "two", "three", LONG) + \
  print(chosen_format(), 7)
#define LONG "a string that is much longer than the seven words which one packet of the host's buffer can carry"

__host__ __device__ const char* chosen_format() {
  const char* volatile format = "not a constant, %d\n";
  return format;
}

__global__ void formats(int* printed) { *printed = FORMATS(printf); }

__global__ void crowd() { printf("%d\n", blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void heap(int* sum) {
  int count = 1 + threadIdx.x * (blockIdx.x ? 2000 : 3), *values = new int[count];
  values[count - 1] = threadIdx.x;
  __syncthreads();
  atomicAdd(sum, *(volatile int*)(values + count - 1));
  delete[] values;
}

__global__ void assertion(int limit) { assert(threadIdx.x < limit); }

void launch_twice_in_a_graph(int* result) {
  hipGraph_t graph;
  hipGraphExec_t executable;
  hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal);
  formats<<<1, 1, 0, hipStreamPerThread>>>(result);
  hipStreamEndCapture(hipStreamPerThread, &graph);
  hipGraphInstantiateWithFlags(&executable, graph, 0);
  for (int run = 0; run < 2; run++) hipGraphLaunch(executable, nullptr);
}

int main(int, char** arguments) {
  std::string what = arguments[1];
  int* result;
  if (hipMallocManaged(&result, sizeof(int))) return 1;
  *result = 0;
  if (what == "host-formats") *result = FORMATS(std::printf);
  if (what == "formats") formats<<<1, 1>>>(result);
  if (what == "formats-twice") launch_twice_in_a_graph(result);
  if (what == "crowd") crowd<<<40, 250>>>();
  if (what == "heap") heap<<<2, 100>>>(result);
  if (what == "assertion") assertion<<<1, 64>>>(63);
  if (hipDeviceSynchronize()) return 1;
  std::printf("result %d\n", *result);
}
