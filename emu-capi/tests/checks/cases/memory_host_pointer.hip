// The kernel is given the host's copy.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  static int on_host[64];
  DEVICE(int, on_device, 64);
  fill<<<1, 64>>>(BUG ? on_host : on_device);
}
