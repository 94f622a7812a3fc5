// Makes the mistake that its argument names.
#include <hip/hip_runtime.h>

#include <string>

__global__ void overrun(int* data) { data[threadIdx.x] = 1; }
__global__ void name_block(int* data) { atomicExch(data, blockIdx.x); }

int main(int, char** arguments) {
  std::string mistake = arguments[1];
  int *first, *second;
  if (hipMalloc(&first, 4) != hipSuccess) return 3;
  if (hipMallocManaged(&second, 4) != hipSuccess && mistake != "careless") return (void)hipFree(first), 3;
  *second = 0;
  if (mistake == "overrun") overrun<<<1, 2>>>(first);
  name_block<<<2, 1>>>(second);
  bool is_in_order = hipDeviceSynchronize() == hipSuccess && *second == 1;
  return hipFree(first) || hipFree(second) || mistake == "order" && !is_in_order;
}
