// hipMemcpy does not wait for a non-blocking stream. After https://github.com/alpaka-group/alpaka/issues/850
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  hipStream_t stream;
  int result[64];
  DEVICE(int, data, 64);
  OK(hipStreamCreateWithFlags(&stream, BUG ? hipStreamNonBlocking : hipStreamDefault));
  fill<<<1, 64, 0, stream>>>(data);
  OK(hipMemcpy(result, data, sizeof result, hipMemcpyDeviceToHost));
  OK(hipStreamDestroy(stream));
}
