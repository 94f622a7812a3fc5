// A loop that is unrolled by two tests only its first element.
__global__ void sum(const float* in, float* out, int count) {
  float total = 0;
  for (int i = own_index(); i < count; i += 64)
    if (BUG || i + 32 < count) total += in[i + 32];
  out[own_index()] = total;
}

void run() {
  ZEROED(float, in, 150);
  DEVICE(float, out, 32);
  sum<<<1, 32>>>(in, out, 150);
}
