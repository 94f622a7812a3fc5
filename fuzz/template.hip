// `anything` has room for the fuzzer's code. The others are where its mutations start.
#define KERNEL extern "C" __attribute__((global))
#define SHARED __attribute__((shared))

KERNEL void anything(int* own, int* foreign, int* host) {
  SHARED int shared[256];
  volatile int stack[16];
  int thread = __builtin_amdgcn_workitem_id_x();
  shared[thread] = stack[thread % 16] = thread;
  asm volatile(".fill 128, 4, 0xbf800000"
               :
               : "s"(own), "s"(foreign), "s"(host), "v"(own + thread), "v"(foreign + thread), "v"(host + thread), "v"(shared)
               : "memory", "v63", "s63");
}

KERNEL void loop(int* own, int* foreign, float* host) {
  for (int i = __builtin_amdgcn_workitem_id_x(); i < own[0]; i += 96) host[i] = foreign[i] * 0.5f + __builtin_sqrtf(own[i]);
}

KERNEL void exchange(int* own, long* foreign, double* host) {
  SHARED int shared[96];
  int thread = __builtin_amdgcn_workitem_id_x();
  shared[thread] = __builtin_amdgcn_ds_bpermute(own[thread], thread);
  __builtin_amdgcn_s_barrier();
  __atomic_fetch_add(own + shared[95 - thread], __builtin_amdgcn_update_dpp(0, thread, 0x111, 15, 15, false), __ATOMIC_RELAXED);
  if (thread % 3) host[thread] = foreign[thread] * 3.0;
}

#ifdef PRINTS
#include <hip/hip_runtime.h>

__device__ int table[4] = {1, 2, 3, 4}, *pointer = table;
__global__ void print(int value) { printf("%d %d\n", value, *pointer); }
#endif
