// The steps of a reduction lack a barrier. After https://github.com/arrayfire/arrayfire/issues/625
__global__ void reduce(int* out, int start) {
  __shared__ int sums[256];
  sums[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int half = start; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    if (!BUG) __syncthreads();
  }
  if (threadIdx.x == 0) *out = sums[0];
}

void run() {
  DEVICE(int, out, 1);
  reduce<<<1, 256>>>(out, 128);
}
