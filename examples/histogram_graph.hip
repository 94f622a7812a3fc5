// Captures a histogram pipeline as a graph, replays it on fresh data, and compares each result with the host's.

#include <algorithm>
#include <random>
#include <vector>

#include "check.h"

constexpr int SAMPLES = 1 << 18, BINS = 256, BATCHES = 4;

// One thread per bin. Each block counts in shared memory, then adds its counts to the total.
__global__ void count_bytes(const uint8_t* samples, unsigned* histogram) {
  __shared__ unsigned counts[BINS];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * BINS + threadIdx.x; i < SAMPLES; i += gridDim.x * BINS) atomicAdd(&counts[samples[i]], 1);
  __syncthreads();
  atomicAdd(&histogram[threadIdx.x], counts[threadIdx.x]);
}

int main() {
  print_device();

  uint8_t *samples, *device_samples;
  unsigned* histogram;
  hipStream_t stream;
  CHECK(hipHostMalloc(&samples, SAMPLES));
  CHECK(hipMalloc(&device_samples, SAMPLES));
  CHECK(hipMallocManaged(&histogram, BINS * sizeof(unsigned)));
  CHECK(hipStreamCreate(&stream));

  hipGraph_t graph;
  hipGraphExec_t pipeline;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK(hipMemcpyAsync(device_samples, samples, SAMPLES, hipMemcpyHostToDevice, stream));
  CHECK(hipMemsetAsync(histogram, 0, BINS * sizeof(unsigned), stream));
  count_bytes<<<32, BINS, 0, stream>>>(device_samples, histogram);
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiateWithFlags(&pipeline, graph, 0));

  std::mt19937 random;
  int wrong = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    std::vector<unsigned> expected(BINS);
    for (int i = 0; i < SAMPLES; i++) expected[samples[i] = random()]++;
    CHECK(hipGraphLaunch(pipeline, stream));
    CHECK(hipStreamSynchronize(stream));
    wrong += !std::equal(expected.begin(), expected.end(), histogram);
  }

  CHECK(hipGraphExecDestroy(pipeline));
  CHECK(hipGraphDestroy(graph));
  CHECK(hipStreamDestroy(stream));
  CHECK(hipFree(histogram));
  CHECK(hipFree(device_samples));
  CHECK(hipHostFree(samples));
  printf("%d histograms of %d samples: %s\n", BATCHES, SAMPLES, wrong ? "WRONG" : "correct");
  return wrong != 0;
}
