// Prints the order in which streams, blocks and waves ran, and whether work was done before anyone waited for it.
#include <unistd.h>

#include "check.h"

__global__ void sign(int* log, int name) {
  if (threadIdx.x % 64 == 0) log[1 + atomicAdd(log, 1)] = name + 10 * blockIdx.x + threadIdx.x / 64;
}

int main(int count, char**) {
  int* log = managed<int>(100);
  hipStream_t streams[2];
  for (auto& stream : streams) OK(hipStreamCreate(&stream));
  for (int index : {0, 1}) sign<<<3, 128, 0, streams[index]>>>(log, 100 * (index + 1));
  // With an argument it waits for one stream by asking, and for the other by watching memory.
  if (count > 1) {
    while (hipStreamQuery(streams[0]) == hipErrorNotReady) {}
    while (*(volatile int*)log < 12) usleep(1000);
  }
  usleep(20'000);
  printf("early %d:", *(volatile int*)log);
  OK(hipDeviceSynchronize());
  for (int index = 1; index <= *log; index++) printf(" %d", log[index]);
}
