// A tile has no room for its halo.
__global__ void shift(int* out) {
  __shared__ int tile[BUG ? 64 : 65];
  tile[threadIdx.x + 1] = threadIdx.x;
  if (threadIdx.x == 0) tile[0] = 0;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}

void run() {
  DEVICE(int, out, 64);
  shift<<<1, 64>>>(out);
}
