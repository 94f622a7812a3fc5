// An index from the data, into an array on the stack.
__global__ void tally(int* out, int bin) {
  int bins[80];
  for (int i = 0; i < 80; i++) bins[i] = 0;
  bins[BUG ? bin : bin % 80] = 1;
  *out = bins[(bin + 1) % 80];
}

void run() {
  DEVICE(int, out, 1);
  tally<<<1, 1>>>(out, 1000);
}
