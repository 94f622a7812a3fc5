// An odd number of halves, read in pairs. The repair's atomic is widened to the same word, and is no bug.
__global__ void count(unsigned short* totals) {
  if (BUG) totals[0] = reinterpret_cast<unsigned*>(totals)[1 + threadIdx.x] % 7;
  else __hip_atomic_fetch_add(&totals[2], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

void run() {
  DEVICE(unsigned short, totals, 3);
  hipMemset(totals, 0, 6);
  count<<<1, 1>>>(totals);
}
