// Reverses so many numbers within one block.
#include <hip/hip_runtime.h>

#include <cstdlib>

__global__ void reverse(int* numbers) {
  __shared__ int copy[1024];
  copy[threadIdx.x] = numbers[threadIdx.x];
  __syncthreads();
  numbers[threadIdx.x] = copy[blockDim.x - 1 - threadIdx.x];
}

int main(int, char** arguments) {
  int count = atoi(arguments[1]), *numbers;
  if (hipMallocManaged(&numbers, count * sizeof(int))) return 1;
  for (int i = 0; i < count; i++) numbers[i] = i;
  reverse<<<1, count>>>(numbers);
  if (hipDeviceSynchronize()) return 1;
  for (int i = 0; i < count; i++)
    if (numbers[i] != count - 1 - i) return 1;
  return hipFree(numbers);
}
