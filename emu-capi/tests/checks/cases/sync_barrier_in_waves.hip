// Whole waves go round a barrier. In the twin they end instead, which holds nobody up.
__global__ void work(int* out, int count) {
  if (!BUG && threadIdx.x >= count) return;
  if (threadIdx.x < count) __syncthreads();
  out[threadIdx.x] = 1;
}

void run() {
  DEVICE(int, out, 128);
  work<<<1, 128>>>(out, 64);
}
