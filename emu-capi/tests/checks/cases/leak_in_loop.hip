// Each round replaces the pointer.
void run() {
  void* scratch = nullptr;
  for (volatile int round = 0; round < 3; round++) {
    if (!BUG) OK(hipFree(scratch));
    OK(hipMalloc(&scratch, 1000));
  }
  OK(hipFree(scratch));
}
