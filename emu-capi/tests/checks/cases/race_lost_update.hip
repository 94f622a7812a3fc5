// Blocks add to one total without an atomic. After https://github.com/kaldi-asr/kaldi/issues/3036
__global__ void add(int* total) {
  if (threadIdx.x != 0) return;
  if (BUG) total[0] = total[1] + blockIdx.x;
  else atomicAdd(total, blockIdx.x);
}

void run() {
  ZEROED(int, total, 2);
  add<<<3, 64>>>(total);
}
