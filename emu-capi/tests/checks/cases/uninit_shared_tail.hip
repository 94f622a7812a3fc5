// A search reads a whole tile of which only the start was loaded.
__global__ void search(const int* in, int count, int* hits) {
  __shared__ int tile[128];
  if (threadIdx.x < count || !BUG) tile[threadIdx.x] = in[threadIdx.x % count];
  __syncthreads();
  if (tile[127 - threadIdx.x] == 7) atomicAdd(hits, 1);
}

void run() {
  ZEROED(int, in, 100);
  ZEROED(int, hits, 1);
  search<<<1, 128>>>(in, 100, hits);
}
