// One thread writes a total and all read it. After https://github.com/ORNL/HeCBench/issues/254
__global__ void share(int* out) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 1;
  __syncthreads();
  if (threadIdx.x == 127) total = *out + 2;
  if (!BUG) __syncthreads();
  out[1 + threadIdx.x] = total;
}

void run() {
  ZEROED(int, out, 129);
  share<<<1, 128>>>(out);
}
