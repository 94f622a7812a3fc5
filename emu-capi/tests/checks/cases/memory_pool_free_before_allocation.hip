// An allocation that is promised to be valid at once is only queued. After https://github.com/rapidsai/rmm/issues/2156
void run() {
  STREAM(stream);
  void* data;
  OK(hipMallocAsync(&data, 256, nullptr));
  if (!BUG) OK(hipStreamSynchronize(nullptr));
  OK(hipFreeAsync(data, stream));
}
