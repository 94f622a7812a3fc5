// Runs COUNT different kernels, once each.
#include <hip/hip_runtime.h>

#include <utility>

template <int N> __global__ void step(int* values) { values[threadIdx.x] = values[threadIdx.x] * N + 1; }

template <int... N> void run_all(int* values, std::integer_sequence<int, N...>) {
  for (auto kernel : {step<N>...}) kernel<<<1, 256>>>(values);
}

int main() {
  int* values;
  if (hipMalloc(&values, 1024)) return 1;
  run_all(values, std::make_integer_sequence<int, COUNT>());
  return hipDeviceSynchronize();
}
