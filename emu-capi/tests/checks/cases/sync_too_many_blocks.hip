// A hand-made barrier for the grid needs all blocks to be resident.
__global__ void meet(unsigned* arrivals) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrivals, 1);
  while (*(volatile unsigned*)arrivals < gridDim.x) {}
}

void run() {
  ZEROED(unsigned, arrivals, 1);
  meet<<<BUG ? 100 : 2, 1024>>>(arrivals);
  OK(hipDeviceSynchronize());
}
