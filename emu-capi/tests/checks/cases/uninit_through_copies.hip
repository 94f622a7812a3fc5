// A copy and a kernel pass the gap on, and neither is to blame.
__global__ void relay(const char* in, char* out) { out[own_index()] = in[own_index()]; }
__global__ void count(const char* text, int* spaces) {
  if (text[own_index()] == ' ') atomicAdd(spaces, 1);
}

void run() {
  DEVICE(char, first, 200);
  DEVICE(char, second, 200);
  DEVICE(char, third, 200);
  ZEROED(int, spaces, 1);
  OK(hipMemset(first + 3, ' ', BUG ? 99 : 100));
  OK(hipMemcpy(second + 40, first, 150, hipMemcpyDeviceToDevice));
  relay<<<1, 200>>>(second, third);
  count<<<1, 100>>>(third + 43, spaces);
}
