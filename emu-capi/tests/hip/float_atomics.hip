// Prints what a safe and an unsafe addition of 10 to 5 give and leave, in fine-grained and in coarse-grained host memory.
#include "check.h"

__global__ void add(double* values) {
  values[1] = safeAtomicAdd(&values[0], 10.);
  values[3] = unsafeAtomicAdd(&values[2], 10.);
}

int main() {
  for (unsigned flags : {unsigned(hipHostMallocCoherent), hipHostMallocNonCoherent}) {
    double* values;
    OK(hipHostMalloc(&values, 4 * sizeof(double), flags));
    values[0] = values[2] = 5;
    add<<<1, 1>>>(values);
    OK(hipDeviceSynchronize());
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
  }
}
