// One wave waits for a flag that the other raises only after a barrier.
__global__ void meet(volatile int* flag) {
  if (!BUG && threadIdx.x == 127) *flag = 1;
  if (threadIdx.x == 0) while (!*flag) {}
  __syncthreads();
  if (threadIdx.x == 127) *flag = 1;
}

void run() {
  ZEROED(int, flag, 1);
  meet<<<1, 128>>>(flag);
  OK(hipDeviceSynchronize());
}
