// The lock is given back before the write that it should guard.
__global__ void claim(int* lock, int* owner) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  if (!BUG) *owner += blockIdx.x;
  __threadfence();
  atomicExch(lock, 0);
  __threadfence();
  if (BUG) *owner = blockIdx.x + 1;
}

void run() {
  ZEROED(int, lock, 1);
  ZEROED(int, owner, 1);
  claim<<<BUG ? 2 : 50, 1>>>(lock, owner);
}
