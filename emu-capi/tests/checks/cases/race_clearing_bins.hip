// Atomics start before the bins are cleared. After https://github.com/alicevision/popsift/pull/82
__global__ void count(int* out, int rounds) {
  __shared__ int bins[128];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int round = 0; round < rounds; round++) {
    bins[threadIdx.x] = 0;
    if (!BUG) __syncthreads();
    atomicAdd(&bins[127 - threadIdx.x], 1);
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
    __syncthreads();
  }
}

void run() {
  DEVICE(int, out, 128);
  count<<<1, 128>>>(out, 2);
}
