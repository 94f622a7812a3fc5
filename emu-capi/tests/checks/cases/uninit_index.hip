// The producer leaves the last index out.
__global__ void number(int* indices) { indices[own_index()] = own_index(); }
__global__ void gather(const int* indices, const int* in, int* out) { out[own_index()] = in[indices[own_index()] & 63]; }

void run() {
  DEVICE(int, indices, 64);
  ZEROED(int, in, 64);
  DEVICE(int, out, 64);
  number<<<1, BUG ? 63 : 64>>>(indices);
  gather<<<1, 64>>>(indices, in, out);
}
