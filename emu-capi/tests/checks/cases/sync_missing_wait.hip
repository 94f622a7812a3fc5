// The compiler does not know that assembly loads.
__global__ void twice(const int* in, int* out) {
  int value;
  if (BUG) asm volatile("global_load_dword %0, %1, off\nv_lshlrev_b32 %0, 1, %0" : "=&v"(value) : "v"(in + own_index()));
  else asm volatile("global_load_dword %0, %1, off\ns_waitcnt vmcnt(0)\nv_lshlrev_b32 %0, 1, %0" : "=&v"(value) : "v"(in + own_index()));
  out[own_index()] = value;
}

void run() {
  ZEROED(int, in, 64);
  DEVICE(int, out, 64);
  twice<<<1, 64>>>(in, out);
}
