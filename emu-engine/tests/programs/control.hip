// Divergent control flow, calls, and private memory.
#include "differential.h"

#define BOTH __host__ __device__
#define CALLED __host__ __device__ __noinline__

BOTH u32 collatz_steps(u64 n) {
  u32 steps = 0;
  for (; n > 1 && steps < 300; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

BOTH u32 tangled_loops(u32 a, u32 b) {
  u32 sum = 0;
  for (u32 i = 0; i < a % 13; i++) {
    if ((a >> i & 3) == 0) continue;
    for (u32 j = i; j < b % 17; j++) {
      if (((a + j) ^ b) % 11 == 0) break;
      if (sum % 29 == 28) goto out;
      sum = sum * 31 + j;
    }
    if (sum % 37 == 5) return sum + 1;
  }
  sum ^= b;
out:
  return sum;
}

BOTH u32 irreducible(u32 a, u32 b) {
  u32 turns = 0;
  if (a & 1) goto second;
first:
  a = a * 5 + b;
  if (++turns > b % 9) return a;
second:
  b ^= a >> 3;
  if (b % 7) goto first;
  return b;
}

BOTH u32 many_cases(u32 a, u32 b) {
  switch (a % 12) {
    case 0: return b;
    case 1: b += 7;
    case 2: return b * b;
    case 5: return b >> 3;
    case 7: b ^= a; break;
    case 8: return 99;
    case 11: b = ~b;
    default: b -= a;
  }
  return b + 1;
}

CALLED u32 ackermann(u32 m, u32 n) { return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1)); }

struct Wide {
  u8 tag;
  u16 half;
  double real;
  u32 words[20];
};

CALLED Wide widen(u32 a, double b) {
  Wide wide{u8(a), u16(a >> 8), b, {}};
  for (u32 i = 0; i < 20; i++) wide.words[i] = a * i;
  return wide;
}

CALLED double narrow(Wide wide, u32 index) { return wide.tag + wide.half + wide.real + wide.words[index % 20]; }
CALLED void add_through_pointer(u32* sum, u32 term) { *sum += term; }
CALLED u32 doubled(u32 a) { return 2 * a; }
CALLED u32 squared(u32 a) { return a * a; }
CALLED u32 inverted(u32 a) { return ~a; }

BOTH u32 through_table(u32 a, u32 b) {
  static constexpr u32 (*functions[])(u32) = {doubled, squared, inverted};
  return functions[a % 3](b);
}

struct Shape {
  BOTH virtual u32 area(u32 size) const { return size; }
};
struct Square : Shape {
  BOTH u32 area(u32 size) const override { return size * size; }
};
CALLED u32 area_of(const Shape& shape, u32 size) { return shape.area(size); }

// Small arrays stay in registers, indexed through M0. Large ones go to scratch memory.
template <class T, int N> BOTH T private_array(u32 a, u32 b, u32 c) {
  T values[N];
  for (int i = 0; i < N; i++) values[i] = T(a * i + b);
  values[b % N] = T(c);
  values[a % N] += values[c % N];
  return values[a % N] + values[(a + b) % N];
}

BOTH u64 unaligned_private_bytes(u32 a, u64 b) {
  u8 bytes[300];
  for (u32 i = 0; i < 300; i++) bytes[i] = i * a;
  __builtin_memcpy(bytes + a % 290, &b, 8);
  __builtin_memcpy(&b, bytes + a % 290 + b % 3, 8);
  return b;
}

BOTH u32 insertion_sort(u32 a, u32 b) {
  u32 values[24], digest = 0;
  for (int i = 0; i < 24; i++) {
    int j = i;
    for (a = a * 1664525 + b; j > 0 && values[j - 1] > a; j--) values[j] = values[j - 1];
    values[j] = a;
  }
  for (u32 value : values) digest = digest * 7 + value;
  return digest;
}

// More live values than a block of 1024 threads has registers for.
BOTH u32 spills(u32 a, u32 b) {
  u32 live[160];
#pragma unroll
  for (int i = 0; i < 160; i++) live[i] = a * (i + 1) ^ b >> i % 32;
  for (u32 round = 0; round < 1 + b % 3; round++) {
#pragma unroll
    for (int i = 0; i < 160; i++) live[i] += live[(i + 37) % 160] ^ round;
  }
#pragma unroll
  for (int i = 0; i < 160; i++) a = a * 3 + live[i];
  return a;
}

int main() {
  SAME((u32 a), collatz_steps(a));
  SAME((u32 a, u32 b), tangled_loops(a, b));
  SAME((u32 a, u32 b), irreducible(a, b));
  SAME((u32 a, u32 b), many_cases(a, b));
  SAME((u32 a, u32 b), ackermann(a % 3, b % 4));
  SAME((u32 a, double b), narrow(widen(a, b), a >> 4));
  SAME((u32 a, u32 b), (add_through_pointer(&a, b), a));
  SAME((u32 a, u32 b), through_table(a, b));
  SAME((u32 a, u32 b), a % 3 ? area_of(Square(), b) : area_of(Shape(), b));
  SAME((u32 a, u32 b, u32 c), private_array<u32, 8>(a, b, c));
  SAME((u32 a, u32 b, u32 c), private_array<u32, 32>(a, b, c));
  SAME((u32 a, u32 b, u32 c), private_array<double, 16>(a, b, c));
  SAME((u32 a, u32 b, u32 c), private_array<u64, 100>(a, b, c));
  SAME((u32 a, u32 b, u32 c), private_array<i8, 200>(a, b, c));
  SAME((u32 a, u32 b, u32 c), private_array<i16, 150>(a, b, c));
  SAME((u32 a, u32 b, u32 c), private_array<Vector<u32, 4>, 40>(a, b, c));
  SAME((u32 a, u64 b), unaligned_private_bytes(a, b));
  SAME((u32 a, u32 b), insertion_sort(a, b));
  SAME((u32 a, u32 b), spills(a, b));
  return tally.finish();
}
