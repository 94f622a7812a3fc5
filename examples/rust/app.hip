// Scales 1, 2, ..., 1000 and prints their sum. Two kernels are still to be written: src/lib.rs stands in for them.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

struct Line {
  float slope;
  float intercept;
};

__global__ void count_up(float *values) { values[threadIdx.x] = threadIdx.x + 1; }

template <typename T> __global__ void transform(T *values, unsigned count, Line line) {}

namespace stats {
__global__ void sum(const float *values, unsigned count, double *total) {}
} // namespace stats

static void check(hipError_t status) {
  if (status != hipSuccess) {
    std::printf("%s\n", hipGetErrorName(status));
    std::exit(1);
  }
}

// An argument overstates the number of values, which is a bug for the emulator to find.
int main(int argc, char **argv) {
  const unsigned size = 1000;
  const unsigned count = argc > 1 ? std::atoi(argv[1]) : size;
  const unsigned blocks = (count + 255) / 256;

  float *values;
  double *total;
  check(hipMalloc(&values, size * sizeof(float)));
  check(hipMallocManaged(&total, sizeof(double)));
  *total = 0;

  count_up<<<1, size>>>(values);
  transform<<<blocks, 256>>>(values, count, Line{2, 1});
  check(hipDeviceSynchronize());
  stats::sum<<<blocks, 256>>>(values, count, total);
  check(hipDeviceSynchronize());
  std::printf("%.0f\n", *total);
}
