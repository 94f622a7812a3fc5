// Kernels that must stop with a message. Each takes an address.
#include <hip/hip_runtime.h>

namespace app {
// Only thread (5, 1, 0) of block (2, 0, 0) misbehaves.
__device__ bool is_culprit() { return blockIdx.x == 2 && threadIdx.x == 5 && threadIdx.y == 1; }

template <class T> __global__ void store(T* place) {
  if (is_culprit()) *place = T(7);
}
template __global__ void store(int*);
}  // namespace app

using app::is_culprit;

extern "C" {
__constant__ const int fixed[4096] = {1};
__device__ int sink;

__global__ void store_all(int* place) { place[threadIdx.y * blockDim.x + threadIdx.x] = 7; }
__global__ void load(int* place) { sink = place[is_culprit()]; }
__global__ void uniform_load(const int* __restrict__ place) { sink = *place; }
__global__ void add(int* place) { __hip_atomic_fetch_add(place + blockIdx.y, is_culprit(), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
__global__ void store_to_constant(int* index) { asm volatile("global_store_dword %0, %1, off" ::"v"(fixed + 2048), "v"(1)); }
__global__ void call(void (*function)()) { function(); }
__global__ void trap(int*) {
  if (is_culprit()) __builtin_trap();
}

__device__ __noinline__ int bottomless(volatile int* above) {
  volatile int local = *above + 1;
  return bottomless(&local) + local;
}
__global__ void overflow(int*) { sink = bottomless(&sink); }

// Each call takes over 400 bytes.
__device__ __noinline__ int nest(long depth) {
  volatile int local[100] = {};
  return (depth ? nest(depth - 1) : 0) + local[depth];
}
__global__ void recurse(long depth) { sink = nest(depth); }

#if GFX < 0x1200
__global__ void grid_barrier(int*) { __builtin_amdgcn_ds_gws_barrier(2, 0); }
#endif

__global__ void unknown_instruction(int* is_reached) {
  if (is_reached) asm volatile(".long 0xbfff0000");
}
__global__ void unimplemented_instruction(int*) { asm volatile("s_sethalt 1"); }
__global__ void other_rounding(int*) { asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3\nv_ldexp_f32 v0, v0, v0" ::: "v0"); }

__global__ void past_shared_memory(int* out) {
  __shared__ int shared[128];
  volatile int* far = shared + 5000 + threadIdx.x;
  *far = 9;
  out[threadIdx.x] = *far;
}
}
