// Each block hands a value to the next, but raises its flag first.
__global__ void relay(int* values, int* flags) {
  int own = blockIdx.x;
  if (own > 0) while (!__hip_atomic_load(&flags[own - 1], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) {}
  int value = values[max(own - 2, 0)];
  if (BUG) __hip_atomic_store(&flags[own], 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  __threadfence();
  values[own] = value + 1;
  if (!BUG) __hip_atomic_store(&flags[own], 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

void run() {
  ZEROED(int, values, 2 * 32);
  ZEROED(int, flags, 2 * 32);
  relay<<<BUG ? 2 : 20, 1>>>(values, flags);
}
