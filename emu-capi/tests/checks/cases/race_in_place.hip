// A stencil in place: a barrier orders a block's waves, but not its neighbours.
__global__ void shift(const int* in, int* out) {
  int right = in[own_index() + 1];
  __syncthreads();
  out[own_index()] = right;
}

void run() {
  ZEROED(int, data, 257);
  DEVICE(int, other, 257);
  shift<<<2, 128>>>(data, BUG ? data : other);
}
