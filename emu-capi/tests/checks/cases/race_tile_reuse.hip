// The next tile is loaded while the last is being read. After https://github.com/ORNL/HeCBench/issues/253
__global__ void tiles(const int* in, int* out, int count) {
  __shared__ int tile[128];
  int total = 0;
  for (int first = 0; first < count; first += 128) {
    tile[threadIdx.x] = in[first + threadIdx.x];
    __syncthreads();
    total += tile[127 - threadIdx.x];
    if (!BUG) __syncthreads();
  }
  out[threadIdx.x] = total;
}

void run() {
  ZEROED(int, in, 512);
  DEVICE(int, out, 128);
  tiles<<<1, 128>>>(in, out, 512);
}
