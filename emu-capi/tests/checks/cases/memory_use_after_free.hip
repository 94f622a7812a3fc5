// Without the check, the next allocation would take the freed one's address.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  int* old;
  OK(hipMalloc(&old, 1024));
  OK(hipFree(old));
  DEVICE(int, grown, 256);
  fill<<<1, 256>>>(BUG ? old : grown);
}
