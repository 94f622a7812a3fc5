// Matrix instructions. Where each element lies is written here as AMD's matrix instruction calculator prints it.
#include "differential.h"

struct Place { u32 lane, element; };
using Layout = Place (*)(u32 block, u32 index, u32 term);

// How small whole numbers are held in a register.
struct Kind { u32 bits; u64 (*encode)(int); };
constexpr Kind F64{64, [](int n) { return raw(double(n)); }}, F32{32, [](int n) { return raw(float(n)); }}, F16{16, [](int n) { return raw(f16(n)); }},
    BF16{16, [](int n) { return raw(float(n)) >> 16; }}, I32{32, [](int n) { return u64(u32(n)); }}, I8{8, [](int n) { return u64(u8(n)); }},
    I4{4, [](int n) { return u64(n & 15); }},
    // On gfx942 the bias is one more.
    FP8{8, [](int n) -> u64 { return n ? (n < 0) << 7 | ((raw(std::fabs(float(n))) >> 20) - (GFX == 0x942 ? 119 : 120) * 8) : 0; }},
    BF8{8, [](int n) -> u64 { return n ? (n < 0) << 7 | ((raw(std::fabs(float(n))) >> 21) - (GFX == 0x942 ? 111 : 112) * 4) : 0; }},
    FP4{4, [](int n) -> u64 { return (n < 0) << 3 | "\0\2\4\5"[std::abs(n)]; }}, FP6{6, [](int n) -> u64 { return (n < 0) << 5 | "\0\10\20\24"[std::abs(n)]; }};

// Room for any operand of one lane.
struct alignas(128) Registers {
  u32 words[32];
  template <class T> __device__ operator T() const { return *(const T*)words; }
  template <class T> __device__ void operator=(T value) { *(T*)words = value; }
  void put(u32 element, Kind kind, int number) {
    for (u32 bit = 0; bit < kind.bits; bit++) words[(element * kind.bits + bit) / 32] |= (kind.encode(number) >> bit & 1) << (element * kind.bits + bit) % 32;
  }
};

struct Operands { Registers a, b, c, places; };
template <class F> __global__ void multiply(Operands* lanes, F function) {
  Operands& own = lanes[threadIdx.x];
  own.c = function(own.a, own.b, own.c, own.places);
}

struct Product {
  u32 side, depth, blocks;
  Kind a, b, sum;
  Layout of_a, of_b, of_sums;
  // For a sparse A, the first bit of its places. Its layout is then that of the pairs that are stored.
  int first_place = -1;
  int factor = 1;
  // The block that lends its A.
  u32 (*lender)(u32) = [](u32 block) { return block; };
};

template <class F> void check(const char* name, Product it, F function) {
  Shared<Operands> lanes(LANES);
  std::vector<Registers> expected(LANES);
  auto draw = [](u32 count) { std::vector<int> numbers(count); for (int& n : numbers) n = int(next_random() % 7) - 3; return numbers; };
  auto a = draw(it.blocks * it.side * it.depth), b = draw(a.size());
  auto at = [&](u32 block, u32 index, u32 term) { return (block * it.side + index) * it.depth + term; };
  // On gfx11 every sixteenth lane has the same factors.
  auto each_copy = [](Place place, auto put) { for (u32 lane = place.lane; lane < LANES; lane += GFX >> 8 == 0x11 ? 16 : LANES) put(lane, place.element); };
  for (u32 block = 0; block < it.blocks; block++)
    for (u32 i = 0; i < it.side; i++)
      for (u32 k = 0, kept[2]; k < it.depth; k++) {
        each_copy(it.of_b(block, i, k), [&](u32 lane, u32 element) { lanes[lane].b.put(element, it.b, b[at(block, i, k)]); });
        u32 stored = k;
        if (it.first_place >= 0) {
          if (k % 4 == 0) kept[0] = next_random() % 3, kept[1] = kept[0] + 1 + next_random() % (3 - kept[0]);
          if (k % 4 != kept[0] && k % 4 != kept[1]) { a[at(block, i, k)] = 0; continue; }
          stored = k / 4 * 2 + (k % 4 == kept[1]);
          Place place = it.of_a(block, i, stored);
          lanes[place.lane].places.words[0] |= k % 4 << (it.first_place + 2 * place.element);
        }
        each_copy(it.of_a(block, i, stored), [&](u32 lane, u32 element) { lanes[lane].a.put(element, it.a, a[at(block, i, k)]); });
      }
  for (u32 block = 0; block < it.blocks; block++)
    for (u32 i = 0; i < it.side; i++)
      for (u32 j = 0; j < it.side; j++) {
        int addend = int(next_random() % 9) - 4, sum = 0;
        for (u32 k = 0; k < it.depth; k++) sum += a[at(it.lender(block), i, k)] * b[at(block, j, k)];
        Place place = it.of_sums(block, i, j);
        lanes[place.lane].c.put(place.element, it.sum, addend);
        expected[place.lane].put(place.element, it.sum, addend + it.factor * sum);
      }
  multiply<<<1, LANES>>>(lanes.data, function);
  require(hipDeviceSynchronize());
  Shared<u32> results(LANES * 32);
  for (u32 i = 0; i < results.size; i++) results[i] = lanes[i / 32].c.words[i % 32];
  expect(name, results, [&](u32 i) { return expected[i / 32].words[i % 32]; });
}

#define CHECK(instruction, arguments, ...) \
  check(#instruction #arguments, {__VA_ARGS__}, [] __device__(Registers a, Registers b, Registers c, Registers places) { \
    return __builtin_amdgcn_##instruction arguments; })
#define AT(...) [](u32 block, u32 i, u32 k) { return Place{__VA_ARGS__}; }

#if GFX < 0x1030
// Each lane has `count` consecutive terms.
template <u32 side, u32 blocks, u32 count> constexpr Layout FACTOR = AT(i + side * (block + blocks * (k / count)), k % count);
// It has two runs of `count`, half of the depth apart.
template <u32 side, u32 count> constexpr Layout SPLIT = AT(i + side * (k / count % (64 / side)), k / (count * 64 / side) * count + k % count);
constexpr Layout SUMS_32 = AT(32 * (i / 4 % 2) + k, 16 * block + 4 * (i / 8) + i % 4), SUMS_16 = AT(16 * (i / 4) + k, 4 * block + i % 4),
                 SUMS_4 = AT(4 * block + k, i);
#define MFMA(instruction, side, depth, blocks, kind, sum) \
  CHECK(instruction, (a, b, c, 0, 0, 0), side, depth, blocks, kind, kind, sum, FACTOR<side, blocks, side * depth * blocks / 64>, \
        FACTOR<side, blocks, side * depth * blocks / 64>, SUMS_##side)

void products() {
  MFMA(mfma_f32_32x32x1f32, 32, 1, 2, F32, F32);
  MFMA(mfma_f32_16x16x4f32, 16, 4, 1, F32, F32);
  MFMA(mfma_f32_32x32x8f16, 32, 8, 1, F16, F32);
  MFMA(mfma_f32_16x16x4f16, 16, 4, 4, F16, F32);
  MFMA(mfma_f32_4x4x4f16, 4, 4, 16, F16, F32);
  MFMA(mfma_i32_16x16x4i8, 16, 4, 4, I8, I32);
  CHECK(mfma_f32_16x16x1f32, (a, b, c, 1, 1, 0), 16, 1, 4, F32, F32, F32, FACTOR<16, 4, 1>, FACTOR<16, 4, 1>, SUMS_16, -1, 1, [](u32 block) { return block | 1; });
  CHECK(mfma_f32_16x16x4f32, (a, b, c, 0, 0, 3), 16, 4, 1, F32, F32, F32, FACTOR<16, 1, 1>, AT((i + 16 * k + 16) % 64, 0), SUMS_16);
#if GFX <= 0x90a
  MFMA(mfma_f32_32x32x4bf16, 32, 4, 1, BF16, F32);
  MFMA(mfma_i32_32x32x8i8, 32, 8, 1, I8, I32);
#endif
#if GFX >= 0x90a
  MFMA(mfma_f32_16x16x16bf16_1k, 16, 16, 1, BF16, F32);
  CHECK(mfma_f64_16x16x4f64, (a, b, c, 0, 0, 0), 16, 4, 1, F64, F64, F64, FACTOR<16, 1, 1>, FACTOR<16, 1, 1>, AT(16 * (i % 4) + k, i / 4));
  CHECK(mfma_f64_4x4x4f64, (a, b, c, 0, 0, 0), 4, 4, 4, F64, F64, F64, FACTOR<4, 4, 1>, FACTOR<4, 4, 1>, AT(16 * i + 4 * block + k, 0));
#endif
#if GFX >= 0x942
  MFMA(mfma_i32_16x16x32_i8, 16, 32, 1, I8, I32);
  CHECK(mfma_f32_32x32x16_fp8_bf8, (a, b, c, 0, 0, 0), 32, 16, 1, FP8, BF8, F32, FACTOR<32, 1, 8>, FACTOR<32, 1, 8>, SUMS_32);
  CHECK(smfmac_f32_16x16x32_f16, (a, b, c, places, 0, 2), 16, 32, 1, F16, F16, F32, FACTOR<16, 1, 4>, FACTOR<16, 1, 8>, SUMS_16, 16);
  CHECK(smfmac_i32_32x32x32_i8, (a, b, c, places, 0, 1), 32, 32, 1, I8, I8, I32, FACTOR<32, 1, 8>, FACTOR<32, 1, 16>, SUMS_32, 16);
#endif
#if GFX == 0x942
  MFMA(mfma_f32_16x16x8_xf32, 16, 8, 1, F32, F32);
#endif
#if GFX == 0x950
  MFMA(mfma_f32_32x32x16_bf16, 32, 16, 1, BF16, F32);
  CHECK(smfmac_f32_16x16x64_f16, (a, b, c, places, 0, 0), 16, 64, 1, F16, F16, F32, FACTOR<16, 1, 8>, SPLIT<16, 8>, SUMS_16, 0);
  CHECK(mfma_scale_f32_16x16x128_f8f6f4, (a, b, c, 0, 4, 1, 129 << 8 | threadIdx.x, 0, 128), 16, 128, 1, FP8, FP4, F32, SPLIT<16, 16>, FACTOR<16, 1, 32>, SUMS_16, -1, 8);
  CHECK(mfma_scale_f32_32x32x64_f8f6f4, (a, b, c, 2, 1, 0, 0, 0, 0), 32, 64, 1, FP6, BF8, F32, FACTOR<32, 1, 32>, SPLIT<32, 16>, SUMS_32);
#endif
}
#elif GFX < 0x1200
constexpr u32 GROUPS = LANES / 16;
constexpr Layout FACTOR = AT(i, k), SUMS = AT(16 * (i % GROUPS) + k, i / GROUPS), HIGH_HALVES = AT(16 * (i % GROUPS) + k, i / GROUPS * 2 + 1);
#define WMMA(instruction, ...) WITH_SIZE(instruction, LANES, __VA_ARGS__)
#define WITH_SIZE(instruction, lanes, ...) NAMED(instruction, lanes, __VA_ARGS__)
#define NAMED(instruction, lanes, ...) CHECK(wmma_##instruction##_w##lanes, __VA_ARGS__)

void products() {
  WMMA(f32_16x16x16_f16, (a, b, c), 16, 16, 1, F16, F16, F32, FACTOR, FACTOR, SUMS);
  WMMA(f32_16x16x16_bf16, (a, b, c), 16, 16, 1, BF16, BF16, F32, FACTOR, FACTOR, SUMS);
  WMMA(f16_16x16x16_f16_tied, (a, b, c, true), 16, 16, 1, F16, F16, F16, FACTOR, FACTOR, HIGH_HALVES);
  WMMA(i32_16x16x16_iu8, (true, a, true, b, c, true), 16, 16, 1, I8, I8, I32, FACTOR, FACTOR, SUMS);
  WMMA(i32_16x16x16_iu4, (true, a, true, b, c, false), 16, 16, 1, I4, I4, I32, FACTOR, FACTOR, SUMS);
}
#elif LANES == 32
constexpr Layout HALVES = AT(16 * (k / 4 % 2) + i, k / 8 * 4 + k % 4), BYTES = AT(16 * (k / 8) + i, k % 8), SUMS = AT(16 * (i / 8) + k, i % 8);

void products() {
  CHECK(wmma_f32_16x16x16_f16_w32_gfx12, (a, b, c), 16, 16, 1, F16, F16, F32, HALVES, HALVES, SUMS);
  CHECK(wmma_bf16_16x16x16_bf16_w32_gfx12, (a, b, c), 16, 16, 1, BF16, BF16, BF16, HALVES, HALVES, SUMS);
  CHECK(wmma_f32_16x16x16_bf8_fp8_w32_gfx12, (a, b, c), 16, 16, 1, BF8, FP8, F32, BYTES, BYTES, SUMS);
  CHECK(wmma_i32_16x16x16_iu4_w32_gfx12, (true, a, true, b, c, false), 16, 16, 1, I4, I4, I32, BYTES, BYTES, SUMS);
  CHECK(swmmac_f32_16x16x32_f16_w32, (a, b, c, places), 16, 32, 1, F16, F16, F32, HALVES, AT(16 * (k / 8 % 2) + i, k / 16 * 8 + k % 8), SUMS, 0);
  CHECK(swmmac_i32_16x16x32_iu8_w32, (true, a, true, b, c, u32(places) >> 16, false), 16, 32, 1, I8, I8, I32, BYTES, AT(16 * (k / 16) + i, k % 16), SUMS, 16);
}
#else
constexpr Layout HALVES = AT(16 * (k / 4) + i, k % 4), BYTES = AT(32 * (k / 4 % 2) + 16 * (k / 8) + i, k % 4), NIBBLES = AT(16 * (k / 8) + i, k % 8),
                 LONG = AT(32 * (k / 8 % 2) + 16 * (k / 16) + i, k % 8), SUMS = AT(32 * (i / 4 % 2) + 16 * (i / 8) + k, i % 4);

void products() {
  CHECK(wmma_f16_16x16x16_f16_w64_gfx12, (a, b, c), 16, 16, 1, F16, F16, F16, HALVES, HALVES, SUMS);
  CHECK(wmma_i32_16x16x16_iu8_w64_gfx12, (true, a, true, b, c, false), 16, 16, 1, I8, I8, I32, BYTES, BYTES, SUMS);
  CHECK(wmma_i32_16x16x16_iu4_w64_gfx12, (true, a, true, b, c, false), 16, 16, 1, I4, I4, I32, NIBBLES, NIBBLES, SUMS);
  CHECK(swmmac_i32_16x16x32_iu4_w64, (true, a, true, b, c, places, false), 16, 32, 1, I4, I4, I32, NIBBLES, LONG, SUMS, 0);
}
#endif

int main() {
  products();
  return tally.finish();
}
