// What threads do together: indices, shared memory, barriers and atomics. The host does the same in plain loops.
#include <algorithm>
#include <numeric>

#include "differential.h"

template <class F> __global__ void run_kernel(F body) { body(); }
template <class F> void launch(dim3 grid, dim3 block, size_t shared_bytes, F body) { run_kernel<<<grid, block, shared_bytes>>>(body); }

__device__ u32 global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

void indices(dim3 grid, dim3 block) {
  u32 threads = block.x * block.y * block.z;
  Shared<u64> out(grid.x * grid.y * grid.z * threads);
  launch(grid, block, 0, [out = out.data] __device__ {
    u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    u32 which = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    out[which * blockDim.x * blockDim.y * blockDim.z + thread] += u64(which) << 32 | gridDim.z << 24 | __lane_id() << 16 | thread;
  });
  expect("indices", out, [&](size_t i) { return i / threads << 32 | grid.z << 24 | i % threads % LANES << 16 | i % threads; });
}

// Each thread reads what another stored, at a distance that gives consecutive, identical or scattered addresses.
template <class T> void through_memory(u32 stride) {
  constexpr u32 threads = 200;
  Random<T> in(3 * threads);
  Shared<T> shared(3 * threads), gathered(3 * threads), scattered(3 * threads);
  auto partner = [=](u32 i) { return i - i % threads + (i % threads * stride + 3) % threads; };
  launch(3, threads, threads * sizeof(T), [=, in = in.data, shared = shared.data, gathered = gathered.data, scattered = scattered.data] __device__ {
    extern __shared__ __align__(16) u8 dynamic[];
    T* tile = reinterpret_cast<T*>(dynamic);
    u32 i = global_index();
    tile[threadIdx.x] = in[i];
    __syncthreads();
    shared[i] = tile[partner(i) % threads];
    if (i % 5) gathered[i] = in[partner(i)];
    if (stride % 2) scattered[partner(i)] = in[partner(i)];
  });
  expect("shared memory", shared, [&](size_t i) { return in[partner(i)]; });
  expect("gather", gathered, [&](size_t i) { return i % 5 ? in[partner(i)] : T(0); });
  expect("scatter", scattered, [&](size_t i) { return stride % 2 ? in[i] : T(0); });
}

template <class... T> void through_memory() {
  for (u32 stride : {0, 1, 2, 7}) (through_memory<T>(stride), ...);
}

void neighbours() {
  Random<u32> in(1003);
  Shared<u32> out(1000);
  auto mix = [in = in.data](size_t i) { return in[i] ^ in[i + 1] * 3 ^ in[i + 2] * 5 ^ in[i + 3] * 7; };
  launch(4, 250, 0, [=, out = out.data] __device__ { out[global_index()] = mix(global_index()); });
  expect("neighbours", out, mix);
}

__device__ __noinline__ u32 exchange(u32* place, u32 value) {
  u32 old = *place;
  *place = value;
  return old;
}

// One flat instruction reaches global, shared and private memory in different lanes.
void generic_pointers() {
  Shared<u32> global(128), out(128);
  launch(1, 128, 0, [global = global.data, out = out.data] __device__ {
    __shared__ u32 shared[128];
    u32 i = threadIdx.x, local = 3000 + i, *own = &local;
    asm volatile("" : "+v"(own));  // or the compiler moves it to shared memory
    global[i] = 1000 + i, shared[i] = 2000 + i;
    u32* place = i % 3 == 0 ? global + i : i % 3 == 1 ? shared + i : own;
    u32 old = exchange(place, 7);
    out[i] = old + 10000 * (global[i] + shared[i] + local) + 100'000'000 * __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void*)place);
  });
  expect("generic pointers", out, [](u32 i) {
    u32 old = 1000 * (1 + i % 3) + i;
    return old + 10000 * (6007 + 3 * i - old) + 100'000'000 * (i % 3 == 1);
  });
}

// For RDNA, the device library's reductions do not compile without optimisation.
#if defined(__OPTIMIZE__) || GFX < 0x1000
constexpr bool CAN_VOTE = true;
#else
constexpr bool CAN_VOTE = false;
#endif

void scan_with_barriers(u32 threads) {
  Random<u32> in(5 * threads);
  Shared<u32> out(5 * threads);
  launch(5, threads, 0, [in = in.data, out = out.data] __device__ {
    __shared__ u32 sums[1024];
    u32 i = threadIdx.x;
    sums[i] = in[global_index()];
    for (u32 distance = 1; distance < blockDim.x; distance *= 2) {
      __syncthreads();
      u32 before = i >= distance ? sums[i - distance] : 0;
      __syncthreads();
      sums[i] += before;
    }
    out[global_index()] = sums[i];
    if constexpr (CAN_VOTE) out[global_index()] += __syncthreads_count(i % 3 == 0) + __syncthreads_or(i == 70) + 2 * __syncthreads_and(i < 100);
  });
  expect("scan", out, [&](size_t i) {
    return std::accumulate(&in[i - i % threads], &in[i + 1], CAN_VOTE * ((threads + 2) / 3 + (threads > 70) + 2 * (threads <= 100)));
  });
}

// Waves that have ended do not hold up a barrier, and a wave may wait for a later one without any barrier.
void uneven_waves() {
  Shared<u32> out(64);
  launch(1, 1024, 0, [out = out.data] __device__ {
    __shared__ u32 flag;
    if (threadIdx.x == 0) flag = 0;
    if (threadIdx.x / 64 % 5) return;
    __syncthreads();
    if (threadIdx.x == 960) atomicExch(&flag, 42);
    if (threadIdx.x >= 64) return;
    while (atomicAdd(&flag, 0) == 0) {
    }
    out[threadIdx.x] = flag;
  });
  expect("uneven waves", out, [](size_t) { return 42; });
}

// Every block waits for the one after it, so all must be resident at once.
void blocks_wait_for_each_other() {
  Shared<u32> chain(101);
  chain[100] = 1;
  launch(100, 64, 0, [chain = chain.data] __device__ {
    u32 next;
    while ((next = __hip_atomic_load(chain + blockIdx.x + 1, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) == 0) {
    }
    __hip_atomic_store(chain + blockIdx.x, next + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  });
  expect("chain of blocks", chain, [](size_t i) { return 101 - i; });
}

// Libraries publish a value together with its flag in one store of up to 16 bytes, so no load may see half of one.
template <int N> void stores_are_whole() {
  Shared<Vector<u32, N>> slots(64);
  Shared<u32> torn(1);
  launch(16, 64, 0, [slots = slots.data, torn = torn.data] __device__ {
    for (u32 round = 0; round < 2000; round++) {
      volatile Vector<u32, N>* slot = slots + (round % 2 ? threadIdx.x : threadIdx.x * 5 % 64);
      Vector<u32, N> seen = *slot;
      *slot = round + 2000 * blockIdx.x;
      if (seen[0] != seen[N - 1]) atomicAdd(torn, 1);
    }
  });
  expect("torn loads", torn, [](size_t) { return 0; });
}

// For operations whose order does not matter. A thread of its own then shows that the old value is returned.
template <class T, class Device, class Host> void atomic(const char* name, Device on_device, Host on_host) {
  constexpr u32 threads = 192, bins = 6;
  Random<T> in(threads);
  if constexpr (is_real<T>) std::generate(&in[0], &in[threads], [] { return T(i8(next_random())); });
  Shared<T> global(bins), shared(bins), old(2 * threads);
  std::copy(&in[0], &in[bins], global.data);
  launch(1, threads, 0, [=, in = in.data, global = global.data, shared = shared.data, old = old.data] __device__ {
    __shared__ T local[threads];
    u32 i = threadIdx.x;
    local[i] = in[i];
    __syncthreads();
    on_device(global + i % bins, in[i]), on_device(local + i % bins, in[i]);
    __syncthreads();
    if (i < bins) shared[i] = local[i];
    local[i] = old[i] = in[i];
    old[threads + i] = on_device(local + i, in[0]);
    old[i] = on_device(old + i, in[0]);
  });
  auto folded = [&](size_t bin) {
    T value = in[bin];
    for (size_t i = bin; i < threads; i += bins) value = on_host(value, in[i]);
    return value;
  };
  expect(name, global, folded);
  expect(name, shared, folded);
  expect(name, old, [&](size_t i) { return in[i % threads]; });
}

#define ATOMIC(T, call, ...) atomic<T>(#call, [] __device__(T* p, T b) { return call; }, [](T a, T b) { return T(__VA_ARGS__); })
#define FETCH(operation) __hip_atomic_fetch_##operation(p, b, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

template <class U, class S> void integer_atomics() {
  ATOMIC(U, atomicAdd(p, b), a + b);
  ATOMIC(U, FETCH(sub), a - b);
  ATOMIC(U, atomicAnd(p, b | ~U(0x10001)), a & (b | ~U(0x10001)));
  ATOMIC(U, atomicOr(p, b & b >> 7 & b >> 13), a | (b & b >> 7 & b >> 13));
  ATOMIC(U, atomicXor(p, b), a ^ b);
  ATOMIC(U, FETCH(min), std::min(a, b));
  ATOMIC(U, FETCH(max), std::max(a, b));
  ATOMIC(S, FETCH(min), std::min(a, b));
  ATOMIC(S, FETCH(max), std::max(a, b));
  ATOMIC(U, atomicExch(p, U(5)), 5);
  ATOMIC(U, ({ U seen = *p, expected; do seen = atomicCAS(p, expected = seen, seen + b); while (seen != expected); seen; }), a + b);
}

template <class T> void real_atomics() {
  ATOMIC(T, atomicAdd(p, b), a + b);
  ATOMIC(T, unsafeAtomicAdd(p, b), a + b);
  ATOMIC(T, atomicMin(p, b), std::min(a, b));
  ATOMIC(T, unsafeAtomicMax(p, b), std::max(a, b));
}

// With one address for all lanes, the compiler combines their values first: by a loop, or with DPP.
void one_counter() {
  Shared<u32> counter(2), tickets(900);
  launch(3, 300, 0, [counter = counter.data, tickets = tickets.data] __device__ {
    u32 size = global_index() % 7, first = size ? atomicAdd(counter, size) : 0;
    tickets[global_index()] = first << 3 | size;
    if (size > 2) atomicMax(counter + 1, global_index() * 37 % 1000);
  });
  require(hipDeviceSynchronize());
  std::sort(&tickets[0], &tickets[900]);
  u32 total = 0, most = 0;
  // In whatever order they were drawn, each starts where the one before ends.
  for (u32 i = 0; i < 900; i++) {
    u32 size = tickets[i] & 7;
    tickets[i] = (tickets[i] >> 3) - total;
    total += size;
  }
  expect("tickets", tickets, [](size_t) { return 0; });
  for (u32 i = 0; i < 900; i++) most = i % 7 > 2 ? std::max(most, i * 37 % 1000) : most;
  expect("counter", counter, [&](size_t i) { return i ? most : 128 * 21 + 6; });
}

__device__ u32 initialised[4] = {11, 22, 33, 44};
__device__ u32* pointer_to_variable = initialised + 2;
__constant__ u16 table[5] = {5, 7, 9, 11, 13};

struct Argument {
  u8 small;
  double real;
  u32 words[9];
};

__global__ void arguments_kernel(u8 first, Argument argument, i16 last, u32* out) {
  u32 i = threadIdx.x;
  out[i] = first + argument.small + u32(argument.real) + argument.words[i % 9] + last + *pointer_to_variable + table[i % 5];
}

void arguments_and_variables() {
  Shared<u32> out(45);
  arguments_kernel<<<1, 45>>>(200, {7, 1e6, {0, 100, 200, 300, 400, 500, 600, 700, 800}}, -3, out.data);
  expect("arguments", out, [](size_t i) { return 200 + 7 + 1'000'000 + i % 9 * 100 - 3 + 33 + 5 + i % 5 * 2; });
}

int main() {
  indices(dim3(3), dim3(1));
  indices(dim3(2, 3, 4), dim3(5, 7, 3));
  indices(dim3(1, 1, 5), dim3(1, 1024));
  indices(dim3(1, 9), dim3(4, 4, 64));
  through_memory<u8, i8, u16, i16, u32, u64, Vector<u32, 3>, Vector<u32, 4>, Vector<u16, 2>, Vector<u64, 4>>();
  neighbours();
  generic_pointers();
  for (u32 threads : {33, 64, 100, 1024}) scan_with_barriers(threads);
  uneven_waves();
  blocks_wait_for_each_other();
  stores_are_whole<2>();
  stores_are_whole<4>();
  integer_atomics<u32, i32>();
  integer_atomics<u64, i64>();
  real_atomics<float>();
  real_atomics<double>();
  ATOMIC(u32, atomicInc(p, 20), a >= 20 ? 0 : a + 1);
  ATOMIC(u32, atomicDec(p, 20), a == 0 || a > 20 ? 20 : a - 1);
  ATOMIC(u8, FETCH(add), a + b);
  one_counter();
  arguments_and_variables();
  return tally.finish();
}
