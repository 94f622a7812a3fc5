// The bins are never cleared.
__global__ void count(unsigned* bins) { atomicAdd(&bins[own_index() % 16], 1); }

void run() {
  DEVICE(unsigned, bins, 16);
  if (!BUG) OK(hipMemset(bins, 0, 16 * sizeof(unsigned)));
  count<<<2, 128>>>(bins);
}
