// The memory goes back while another stream may be using it. After https://github.com/kokkos/kokkos/pull/9433
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  STREAM(owner);
  STREAM(user);
  int* data;
  OK(hipMallocAsync(&data, 256, owner));
  follow(user, owner);
  fill<<<1, 64, 0, user>>>(data);
  if (!BUG) follow(owner, user);
  OK(hipFreeAsync(data, owner));
}
