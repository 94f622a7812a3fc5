// Every thread reads the offset after the last row, as in a sparse matrix that lacks it.
__global__ void lengths(const int* __restrict__ offsets, int* __restrict__ out) { out[own_index()] = offsets[blockIdx.x + 1]; }

void run() {
  ZEROED(int, offsets, BUG ? 3 : 4);
  DEVICE(int, out, 3 * 64);
  lengths<<<3, 64>>>(offsets, out);
}
