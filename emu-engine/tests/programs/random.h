// What random kernels are made of, and the program around them. It prints a digest of each kernel's output.
#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = unsigned long long;

// In words. A kernel may read a little before its input.
constexpr u32 INPUT = 1 << 16, MARGIN = 64, OUTPUT = 1 << 18;
// Each way of storing has a part of the output to itself, so that no two threads race.
constexpr u32 PART = OUTPUT / 8;

// Which NaN an operation returns depends on the host.
__device__ inline u32 bits(float x) { return x == x ? __float_as_uint(x) : 1; }
__device__ inline u64 bits(double x) { return x == x ? __double_as_longlong(x) : 1; }

__device__ __noinline__ u32 mix(u32 a, u32 b) { return a & 4 ? a * b + 1 : a ^ b >> 3; }
__device__ __noinline__ u32 nested(u32 a, const u32* p) { return mix(a, p[a & 7]) + mix(p[1], a); }

// These take flat pointers, which may lead to any memory.
__device__ __noinline__ void refill(u32* words, u32 first, u32 n) {
  for (u32 k = 0; k < n / 2; k++) words[k] += first * k;
}
__device__ __noinline__ u32 total(const u32* words, u32 n) {
  u32 sum = 0;
  for (u32 k = 0; k < n / 6; k++) sum = 3 * sum + words[k];
  return sum;
}

#define BEGIN(name)                                                                                  \
  __global__ void name(u32* out, const u32* in, u32 n, int one) {                                    \
    __shared__ u32 fixed[1100];                                                                      \
    extern __shared__ u32 dynamic[];                                                                 \
    const u32 size = blockDim.x * blockDim.y * blockDim.z, block = blockIdx.y * gridDim.x + blockIdx.x; \
    const u32 t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, id = block * size + t; \
    u32 u0 = in[id], u1 = t, u2 = n, u3 = threadIdx.y * n + threadIdx.x, own[24];                    \
    u64 w0 = u0 * 0x9e3779b97f4a7c15, w1 = id;                                                       \
    float f0 = int(u0) * 1e-8f, f1 = t;                                                              \
    double d0 = f0 * 3;                                                                              \
    const u32* p = in + id;                                                                          \
    for (u32 k = 0; k < 24; k++) own[k] = u0 + k;                                                    \
    fixed[t] = u0;                                                                                   \
    __syncthreads();

#define END                                                                                                       \
  out[7 * PART + id] = u0 + 3 * u1 + 5 * u2 + 7 * u3 + bits(f0) + 9 * bits(f1) + *p + own[u1 % 24] +              \
                       u32((w0 + 11 * w1 + bits(d0)) * 0xbf58476d1ce4e5b9 >> 32);                                 \
  }

void run(const char* name, void (*kernel)(u32*, const u32*, u32, int), dim3 block, size_t shared_bytes) {
  static u32 *in, *out;
  if (!in) {
    if (hipMallocManaged(&in, 4 * (INPUT + 2 * MARGIN)) || hipMallocManaged(&out, 4 * OUTPUT)) abort();
    for (u64 k = 0, state = 1; k < INPUT + 2 * MARGIN; k++) in[k] = (state = state * 6364136223846793005 + 1) >> 32;
  }
  std::memset(out, 0, 4 * OUTPUT);
  kernel<<<dim3(3, 2), block, shared_bytes>>>(out, in + MARGIN, 37, 1);
  if (hipGetLastError() || hipDeviceSynchronize()) abort();
  u64 digest = 0;
  for (u32 k = 0; k < OUTPUT; k++) digest = digest * 0x100000001b3 + out[k];
  std::printf("%s %llx\n", name, digest);
}
