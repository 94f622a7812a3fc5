// A guard that lets one thread too many through.
__global__ void fill(int* data, int count) {
  if (BUG ? own_index() <= count : own_index() < count) data[own_index()] = 1;
}

void run() {
  DEVICE(int, data, 1000);
  fill<<<4, 256>>>(data, 1000);
}
