// Multiplies two matrices in tiles of shared memory, and compares the product with the host's.

#include <vector>

#include "check.h"

constexpr int N = 256, TILE = 16;

__global__ void multiply(const float* a, const float* b, float* product) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

  float sum = 0;
  for (int start = 0; start < N; start += TILE) {
    a_tile[y][x] = a[row * N + start + x];
    b_tile[y][x] = b[(start + y) * N + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  product[row * N + column] = sum;
}

int main() {
  print_device();

  // Small whole numbers keep every sum exact, so the comparison needs no tolerance.
  std::vector<float> a(N * N), b(N * N), product(N * N);
  for (int i = 0; i < N * N; i++) a[i] = i % 7 - 3, b[i] = i % 11 - 5;

  constexpr size_t bytes = N * N * sizeof(float);
  float *device_a, *device_b, *device_product;
  for (float** matrix : {&device_a, &device_b, &device_product}) CHECK(hipMalloc(matrix, bytes));
  CHECK(hipMemcpy(device_a, a.data(), bytes, hipMemcpyHostToDevice));
  CHECK(hipMemcpy(device_b, b.data(), bytes, hipMemcpyHostToDevice));

  multiply<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(device_a, device_b, device_product);
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(product.data(), device_product, bytes, hipMemcpyDeviceToHost));
  for (float* matrix : {device_a, device_b, device_product}) CHECK(hipFree(matrix));

  int wrong = 0;
  for (int row = 0; row < N; row++) {
    for (int column = 0; column < N; column++) {
      float expected = 0;
      for (int k = 0; k < N; k++) expected += a[row * N + k] * b[k * N + column];
      wrong += product[row * N + column] != expected;
    }
  }
  printf("%d x %d matrix product: %s\n", N, N, wrong ? "WRONG" : "correct");
  return wrong != 0;
}
