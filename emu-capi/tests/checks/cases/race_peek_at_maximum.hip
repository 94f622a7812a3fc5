// A plain load may seed a compare-and-swap, but its value is no result.
__global__ void maximum(int* best, int* seen) {
  if (BUG && blockIdx.x == 0) {
    seen[own_index()] = best[threadIdx.y];
    return;
  }
  int old = *best;
  while (old < own_index()) old = atomicCAS(best, old, own_index());
}

void run() {
  ZEROED(int, best, 1);
  DEVICE(int, seen, 8 * 32);
  maximum<<<8, 32>>>(best, seen);
}
