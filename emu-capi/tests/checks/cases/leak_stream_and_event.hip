void run() {
  hipStream_t stream;
  hipEvent_t event;
  OK(hipStreamCreate(&stream));
  OK(hipEventCreate(&event));
  if (BUG) return;
  OK(hipEventDestroy(event));
  OK(hipStreamDestroy(stream));
}
