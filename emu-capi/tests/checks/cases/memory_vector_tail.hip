// The last vector load starts inside the array and ends outside.
using Four = float __attribute__((ext_vector_type(4)));
__global__ void copy(const Four* in, Four* out) { out[own_index()] = in[own_index()]; }

void run() {
  ZEROED(float, in, BUG ? 254 : 256);
  DEVICE(Four, out, 64);
  copy<<<1, 64>>>((Four*)in, out);
}
