// A pool hands back the same bytes, but they are a new allocation's.
__global__ void visit(const int* is_done, int* visits) {
  if (!is_done[own_index()]) atomicAdd(visits, 1);
}

void run() {
  ZEROED(int, visits, 1);
  for (int round = 0; round < 2; round++) {
    int* is_done;
    OK(hipMallocAsync(&is_done, 256, nullptr));
    if (round == 0 || !BUG) OK(hipMemsetAsync(is_done, 0, 256, nullptr));
    visit<<<1, 64>>>(is_done, visits);
    OK(hipFreeAsync(is_done, nullptr));
  }
}
