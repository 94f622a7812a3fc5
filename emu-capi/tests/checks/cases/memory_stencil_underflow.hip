// The first thread of a stencil has no left neighbour.
__global__ void smooth(const float* in, float* out) {
  int left = BUG ? own_index() - 1 : max(own_index() - 1, 0);
  out[own_index()] = in[left];
}

void run() {
  ZEROED(float, in, 256);
  DEVICE(float, out, 256);
  smooth<<<2, 128>>>(in, out);
}
