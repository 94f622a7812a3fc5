// Each round moves the values one block down. The barrier before the write must be the whole grid's.
__global__ void rotate(int* values) {
  auto grid = cooperative_groups::this_grid();
  for (int round = 0; round < 4; round++) {
    int value = values[(grid.thread_rank() + blockDim.x) % grid.size()];
    if (BUG) __syncthreads();
    else grid.sync();
    values[grid.thread_rank()] = value + 1 + grid.thread_rank();
    grid.sync();
  }
}

void run() {
  DEVICE(int, values, 8 * 128);
  hipMemset(values, 0, 8 * 128 * sizeof(int));
  int* pointer = values;
  void* arguments[] = {&pointer};
  hipLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 8, 128, arguments, 0, nullptr);
}
