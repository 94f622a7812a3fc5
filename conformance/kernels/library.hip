// Kernels and variables that register themselves with the runtime when this library is loaded, as a program's do.

#include <hip/hip_runtime.h>

#include "textures.hip"

#include <hip/hip_cooperative_groups.h>

static __device__ int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

static __device__ void wait_for(const int* counter, int value) {
  while (__hip_atomic_load(counter, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) < value) __builtin_amdgcn_s_sleep(1);
}

__device__ int device_table[4] = {1, 2, 3, 4};
__constant__ int constant_table[4] = {10, 20, 30, 40};
__managed__ int managed_counter = 5;

extern "C" {

// Appends a decimal digit to a number, which so records the order of launches.
__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }

__global__ void add_arrays(const int* a, const int* b, int* sums, int count) {
  if (int i = global_id(); i < count) sums[i] = a[i] + b[i];
}

__global__ void complement_bytes(const char* from, char* to, size_t count) {
  if (size_t i = global_id(); i < count) to[i] = ~from[i];
}

__global__ void gate(int* reached, const int* open) {
  __hip_atomic_store(reached, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
  wait_for(open, 1);
}

// Ends only once `expected` threads, of any blocks and launches, are running at the same time.
__global__ void rendezvous(int* arrived, int expected) {
  atomicAdd(arrived, 1);
  wait_for(arrived, expected);
}

// Each round moves every thread's value one block down, which is right only if the whole grid has written first.
__global__ void rotate_through_grid(int* values, int rounds) {
  auto grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds; round++) {
    int value = values[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = value;
    grid.sync();
  }
}

// Reverses one value for each thread of all grids, and adds the grid's number to it in hundreds.
__global__ void reverse_across_grids(int* values) {
  auto grids = cooperative_groups::this_multi_grid();
  int value = values[grids.size() - 1 - grids.thread_rank()];
  grids.sync();
  values[grids.thread_rank()] = value + 100 * grids.grid_rank();
}

__global__ void spin_on_wall_clock(long long ticks) {
  for (long long start = wall_clock64(); wall_clock64() - start < ticks;) {}
}

__global__ void spin_on_shader_clock(long long ticks) {
  for (long long start = clock64(); clock64() - start < ticks;) {}
}

// Each thread writes its block and thread indices as six decimal digits.
__global__ void write_indices(int* out) {
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  auto digits = [](auto index) { return index.z * 100 + index.y * 10 + index.x; };
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = digits(dim3(blockIdx)) * 1000 + digits(dim3(threadIdx));
}

__global__ void sum_mixed_arguments(char a, double b, short c, int3 d, int* sum) { *sum = a + b + c + d.x + d.y + d.z; }

__global__ void reverse_in_dynamic_shared_memory(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ __launch_bounds__(128) void reverse_128(int* values) {
  __shared__ int tile[128];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[127 - threadIdx.x];
}

__global__ void count_lanes(int* count) { atomicExch(count, __popcll(__ballot(1))); }

__global__ void trap() { __builtin_trap(); }

// In the order of the bits of hipDeviceArch_t.
__global__ void read_arch_macros(int* bits) {
  const int macros[] = {
      __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__, __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__,
      __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__, __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__,
      __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__,     __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__,
      __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__, __HIP_ARCH_HAS_DOUBLES__,
      __HIP_ARCH_HAS_WARP_VOTE__,            __HIP_ARCH_HAS_WARP_BALLOT__,
      __HIP_ARCH_HAS_WARP_SHUFFLE__,         __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__,
      __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__,  __HIP_ARCH_HAS_SYNC_THREAD_EXT__,
      __HIP_ARCH_HAS_SURFACE_FUNCS__,        __HIP_ARCH_HAS_3DGRID__,
      __HIP_ARCH_HAS_DYNAMIC_PARALLEL__};
  for (int bit = 0; bit < 17; bit++) *bits |= macros[bit] << bit;
}

__global__ void add_constants_to_table() { device_table[threadIdx.x] += constant_table[threadIdx.x]; }

__global__ void double_managed_counter() { managed_counter *= 2; }

void launch_append_digit_with_chevrons(int* number, int digit, hipStream_t stream) {
  append_digit<<<1, 1, 0, stream>>>(number, digit);
}

// The host's view of a variable is private to its file.
void* address_of_device_table() { return device_table; }
void* address_of_constant_table() { return constant_table; }
void* address_of_managed_counter() { return &managed_counter; }
}
