// The size is given in elements instead of bytes.
__global__ void fill(double* data) { data[own_index()] = 1; }

void run() {
  double* data;
  OK(hipMalloc(&data, BUG ? 32 : 32 * sizeof(double)));
  fill<<<1, 32>>>(data);
  OK(hipFree(data));
}
