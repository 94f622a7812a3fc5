// A barrier inside a condition that splits a wave. After https://github.com/arrayfire/arrayfire/pull/633
__global__ void work(int* out) {
  if (threadIdx.x % 2 == 0 || !BUG) __syncthreads();
  out[threadIdx.x] = 1;
}

void run() {
  DEVICE(int, out, 128);
  work<<<1, 128>>>(out);
}
