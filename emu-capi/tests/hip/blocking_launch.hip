// Checks that a launch has finished when it returns, unless it is captured.
#include "check.h"

__global__ void count_slowly(int* count) {
  for (auto start = wall_clock64(); wall_clock64() - start < 1'000'000;) {}
  ++*count;
}

int main() {
  int* count = managed<int>();
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  count_slowly<<<1, 1, 0, stream>>>(count);
  CHECK(*count == 1);

  hipGraph_t graph;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  count_slowly<<<1, 1, 0, stream>>>(count);
  OK(hipStreamEndCapture(stream, &graph));
  CHECK(*count == 1);
}
