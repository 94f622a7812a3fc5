// A stream that waits for a value is ordered after the stream that writes it, but only up to that write.
void run() {
  STREAM(first);
  STREAM(second);
  DEVICE(char, data, 256);
  ZEROED(unsigned, flag, 1);
  if (BUG) OK(hipStreamWriteValue32(first, flag, 1, 0));
  OK(hipMemsetAsync(data, 1, 256, first));
  if (!BUG) OK(hipStreamWriteValue32(first, flag, 1, 0));
  OK(hipStreamWaitValue32(second, flag, 1, hipStreamWaitValueEq));
  OK(hipMemsetAsync(data, 2, 256, second));
}
