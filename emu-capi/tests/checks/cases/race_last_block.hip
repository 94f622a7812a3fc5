// The block that takes the last ticket sums the others' results, but each takes its ticket before it has any.
__global__ void reduce(int* partial, unsigned* tickets, int* total) {
  __shared__ bool is_last;
  if (BUG && threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (threadIdx.x == 127) partial[blockIdx.x * 16] = blockIdx.x;
  __threadfence();
  __syncthreads();
  if (!BUG && threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, partial[threadIdx.x * 16]);
}

void run() {
  ZEROED(int, partial, 100 * 16);
  ZEROED(unsigned, tickets, 1);
  ZEROED(int, total, 1);
  reduce<<<100, 128>>>(partial, tickets, total);
}
