// hipMemset returns early, and a non-blocking stream does not wait for it.
// After https://github.com/alpaka-group/alpaka/issues/851
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  STREAM(stream);
  DEVICE(int, data, 64);
  OK(hipMemset(data, 0, 256));
  if (!BUG) OK(hipStreamSynchronize(nullptr));
  fill<<<1, 64, 0, stream>>>(data);
}
