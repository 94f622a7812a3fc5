// Two streams in a known order, a line that never runs, and one that overruns in each of three launches.
#include "check.h"

__global__ void produce(int* data) {
  if (threadIdx.x < 10)
    atomicAdd(&data[threadIdx.x], 1);
  if (data[20] == 123)
    atomicAdd(data, 2);
}

__global__ void consume(int* data) { data[threadIdx.x + 1] += 5; }

int main() {
  int *data, result[65];
  hipStream_t first, second;
  hipEvent_t produced;
  OK(hipMalloc(&data, 64 * sizeof(int)));
  OK(hipMemset(data, 0, 64 * sizeof(int)));
  OK(hipStreamCreate(&first));
  OK(hipStreamCreate(&second));
  OK(hipEventCreate(&produced));
  produce<<<2, 64, 0, first>>>(data);
  OK(hipEventRecord(produced, first));
  OK(hipStreamWaitEvent(second, produced));
  for (int round = 0; round < 3; round++) consume<<<1, 64, 0, second>>>(data);
  OK(hipMemcpy(result, data, 64 * sizeof(int), hipMemcpyDeviceToHost));
  printf("%d %d\n", result[1], result[63]);
}
