// The fill counts elements instead of bytes.
__global__ void walk(const int* next, int* steps) {
  if (next[own_index()] < 0) atomicAdd(steps, 1);
}

void run() {
  DEVICE(int, next, 128);
  ZEROED(int, steps, 1);
  OK(hipMemset(next, 0xff, BUG ? 128 : 128 * sizeof(int)));
  walk<<<1, 128>>>(next, steps);
}
