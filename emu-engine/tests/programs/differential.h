// Runs the same source on the device and on the host, and compares the results.
// A program prints one line for each case that differs, then its number of cases and a digest of every result.
#pragma once
#include <hip/hip_runtime.h>

#include <math.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>
#include <vector>

using u8 = uint8_t;
using i8 = int8_t;
using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = unsigned long long;
using i64 = long long;
using f16 = _Float16;
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

template <class To, class From> __host__ __device__ To bits(From from) { return __builtin_bit_cast(To, from); }

inline void require(hipError_t status) {
  if (status == hipSuccess) return;
  std::printf("%s\n", hipGetErrorName(status));
  std::exit(1);
}

// Memory that both sides can use.
template <class T> struct Shared {
  T* data;
  size_t size;
  explicit Shared(size_t size) : size(size) {
    require(hipMallocManaged(&data, size * sizeof(T)));
    std::memset(data, 0, size * sizeof(T));
  }
  Shared(const Shared&) = delete;
  ~Shared() { require(hipFree(data)); }
  T& operator[](size_t index) const { return data[index]; }
};

template <class T> constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, f16>;
template <class T> constexpr bool is_scalar = std::is_integral_v<T> || is_real<T>;
template <class T> constexpr int fraction_bits = sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52;

template <class T> u64 raw(T value) {
  u64 word = 0;
  std::memcpy(&word, &value, std::min(sizeof word, sizeof value));
  return word;
}

template <class T> T from_raw(u64 word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

inline u64 next_random() {
  static u64 state = 1;
  u64 z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

// A quarter each of edge cases, any bits, and two kinds of ordinary numbers. NaNs are quiet.
template <class T> T random_value() {
  if constexpr (!is_scalar<T>) {
    T vector;
    for (size_t i = 0; i < __builtin_vectorelements(T); i++) vector[i] = random_value<std::decay_t<decltype(vector[0])>>();
    return vector;
  } else {
    u64 kind = next_random() % 4, word = next_random(), top = u64(1) << (8 * sizeof(T) - 1);
    if constexpr (is_real<T>) {
      u64 least_normal = u64(1) << fraction_bits<T>, infinity = top - least_normal;
      u64 edges[] = {0, 1, 3, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1, raw(T(1)), raw(T(1)) - 1,
                     raw(T(0.5)), raw(T(2.5)), raw(T(255)), raw(T(0x1p31)), raw(T(0x1p32)), raw(T(0x1p63))};
      if (kind == 0) word = (word & top) | edges[word % std::size(edges)];
      if (kind == 2) word = raw(T(double(i32(word)) / 0x1p31));
      if (kind == 3) word = raw(T(double(i32(word)) / 0x1p25));
      return from_raw<T>((word & (top - 1)) > infinity ? word | least_normal / 2 : word);
    } else {
      u64 edges[] = {0, 1, 2, ~u64(0), ~u64(1), top, top - 1, top + 1, 31, 32, 63, 255, 0xffff, 0x800000, 0xffffff, 0xffffffff};
      return T(kind == 0 ? edges[word % std::size(edges)] : kind == 1 ? word : kind == 2 ? word % 70 : i64(word) >> word % 64);
    }
  }
}

template <class T> struct Random : Shared<T> {
  explicit Random(size_t size) : Shared<T>(size) {
    for (size_t i = 0; i < size; i++) this->data[i] = random_value<T>();
  }
};

inline struct Tally {
  int cases = 0, failures = 0;
  u64 digest = 0;
  int finish() const {
    std::printf("%d cases, digest %llx\n", cases, digest);
    return failures != 0;
  }
} tally;

// Within `ulps` units in the last place. With none, the bits must be equal, though any NaN equals any other.
template <class T> bool agrees(T device, T host, u64 ulps) {
  if constexpr (!is_scalar<T>) {
    bool all = true;
    for (size_t i = 0; i < __builtin_vectorelements(T); i++) all &= agrees<std::decay_t<decltype(host[0])>>(device[i], host[i], ulps);
    return all;
  } else {
    u64 a = raw(device), b = raw(host);
    if constexpr (is_real<T>) {
      if (device != device || host != host) return device != device && host != host;
    }
    tally.digest = tally.digest * 0x100000001b3 ^ a;
    u64 sign = u64(1) << (8 * sizeof(T) - 1);
    if (ulps > 0 && (a ^ b) & sign) return (a & ~sign) + (b & ~sign) <= ulps;
    return (a > b ? a - b : b - a) <= ulps;
  }
}

// Holds each element of `device` against `host(index)`, once the device has finished.
template <class T, class Host, class Describe>
void expect(const char* name, const Shared<T>& device, u64 ulps, Host host, Describe describe_inputs) {
  require(hipGetLastError());
  require(hipDeviceSynchronize());
  tally.cases++;
  for (size_t i = 0; i < device.size; i++) {
    T expected = host(i);
    if (agrees(device[i], expected, ulps)) continue;
    std::printf("%s: element %zu is %#llx, not %#llx", name, i, raw(device[i]), raw(expected));
    describe_inputs(i);
    std::printf("\n");
    tally.failures++;
    return;
  }
}

template <class T, class Host> void expect(const char* name, const Shared<T>& device, Host host) {
  expect(name, device, 0, host, [](size_t) {});
}

// With inputs that are the same for a whole wave, the compiler uses scalar instructions.
template <bool uniform, class F, class R, class... A>
__global__ void apply_kernel(F function, size_t count, R* __restrict__ results, const A* __restrict__... inputs) {
  size_t i = uniform ? blockIdx.x : blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) results[i] = function(inputs[i]...);
}

template <class Device, class Host, class R, class... A>
void compare(const char* name, u64 ulps, Device device, Host host, R (Host::*)(A...) const) {
  auto run = [&](auto uniform, size_t count, const Random<A>&... inputs) {
    Shared<R> results(count);
    apply_kernel<uniform><<<uniform ? count : count / 200 + 1, uniform ? 1 : 200>>>(device, count, results.data, (const A*)inputs.data...);
    expect(name, results, ulps, [&](size_t i) { return host(inputs[i]...); },
           [&](size_t i) { (std::printf(", given %#llx", raw(inputs[i])), ...); });
  };
  run(std::false_type(), 9000, Random<A>(9000)...);
  if constexpr ((std::is_integral_v<A> && ...)) run(std::true_type(), 1500, Random<A>(1500)...);
}

template <class Device, class Host> void compare(const char* name, u64 ulps, Device device, Host host) {
  compare(name, ulps, device, host, &Host::operator());
}

template <class F> void compare(const char* name, u64 ulps, F function) { compare(name, ulps, function, function); }

// A parameter list, then an expression that must have the same bits on both sides.
#define SAME(parameters, ...) compare(#parameters " " #__VA_ARGS__, 0, [] parameters { return __VA_ARGS__; })
#define WITHIN(ulps, parameters, ...) compare(#parameters " " #__VA_ARGS__, ulps, [] parameters { return __VA_ARGS__; })
// For what only the device has: an expression for it, then its definition for the host.
#define MEANS(parameters, on_device, ...) \
  compare(#on_device, 0, [] __device__ parameters { return on_device; }, [] __host__ parameters { return __VA_ARGS__; })
