// A stream waits for a value that only it would write.
void run() {
  STREAM(first);
  STREAM(second);
  ZEROED(unsigned, flag, 1);
  OK(hipStreamWaitValue32(first, flag, 1, hipStreamWaitValueEq));
  OK(hipStreamWriteValue32(BUG ? first : second, flag, 1, 0));
  OK(hipStreamSynchronize(first));
}
