// The event is recorded before the work that it should stand for. The work has long finished, which changes nothing.
__global__ void produce(int* data) { data[own_index()] = own_index(); }

void run() {
  STREAM(first);
  STREAM(second);
  DEVICE(int, data, 64);
  DEVICE(int, copy, 64);
  if (BUG) follow(second, first);
  produce<<<1, 64, 0, first>>>(data);
  if (!BUG) follow(second, first);
  usleep(20'000);
  OK(hipMemcpyAsync(copy, data, 256, hipMemcpyDeviceToDevice, second));
}
