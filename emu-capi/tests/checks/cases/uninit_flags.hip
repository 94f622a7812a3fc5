// Fresh memory is taken for zeros.
__global__ void visit(const int* is_done, int* visits) {
  if (!is_done[own_index()]) atomicAdd(visits, 1);
}

void run() {
  DEVICE(int, is_done, 128);
  ZEROED(int, visits, 1);
  if (!BUG) OK(hipMemset(is_done, 0, 128 * sizeof(int)));
  visit<<<1, 128>>>(is_done, visits);
}
