// No branch is left of this once it is optimised.
__global__ void threshold(const float* in, int* out) { out[own_index()] = in[own_index()] > 0.5f; }

void run() {
  DEVICE(float, in, 64);
  DEVICE(int, out, 64);
  if (!BUG) OK(hipMemset(in, 0, 64 * sizeof(float)));
  threshold<<<1, 64>>>(in, out);
}
