// The launch asks for shared memory in elements instead of bytes.
__global__ void stage(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x / 4];
}

void run() {
  DEVICE(int, out, 128);
  stage<<<1, 128, BUG ? 128 : 128 * sizeof(int)>>>(out);
}
