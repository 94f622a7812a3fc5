// One stream allocates and another uses.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  STREAM(owner);
  STREAM(user);
  int* data;
  OK(hipMallocAsync(&data, 256, owner));
  if (!BUG) follow(user, owner);
  fill<<<1, 64, 0, user>>>(data);
  OK(hipFree((OK(hipDeviceSynchronize()), data)));
}
