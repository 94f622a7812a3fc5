// One thread sums while the others refill. After https://github.com/NVIDIA/cuml/pull/6578
__global__ void rows(int* out, int count, int width) {
  __shared__ int terms[128];
  for (int row = 0; row < count; row++) {
    terms[threadIdx.x] = row * threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) out[row] = terms[width - 1];
    if (!BUG) __syncthreads();
  }
}

void run() {
  DEVICE(int, out, 4);
  rows<<<1, 128>>>(out, 4, 128);
}
