// Accesses through buffer descriptors. The range checks are those that AMD's simulator, rocjitsu, describes.
#include <algorithm>

#include "differential.h"

using Words = Vector<u32, 4>;
using Floats = Vector<float, 4>;

#if GFX == 0x942 || GFX == 0x950
#define GLOBAL_TO_SHARED "global_load_lds_dword %0, off"
#define RETURNING "sc0"
#else
#define GLOBAL_TO_SHARED "global_load_dword %0, off lds"
#define RETURNING GFX12_OR("th:TH_ATOMIC_RETURN", "glc")
#endif

#if GFX < 0x1030
#define FORMAT(data, number) "format:[BUF_DATA_FORMAT_" #data ",BUF_NUM_FORMAT_" #number "]"
#else
#define FORMAT(data, number) "format:[BUF_FMT_" #data "_" #number "]"
#endif

#if GFX < 0x1200
#define GFX12_OR(recent, earlier) earlier
#else
#define GFX12_OR(recent, earlier) recent
#endif
#define NONE GFX12_OR("null", "0")

constexpr u32 THREADS = 128;
// A format's number on gfx9, on gfx10 and on later generations, as `llvm-mc` encodes them.
struct Format { u32 data, number, gfx10, gfx11; };
constexpr Format UINT_32{4, 4, 20, 20}, UNORM_8{1, 0, 1, 1}, UNORM_8_8_8_8{10, 0, 56, 42}, SNORM_16_16{5, 1, 24, 24}, FLOAT_32_32{11, 7, 64, 50};

// The last word of a descriptor: by default the channels X, Y, Z and W in order, and a format.
constexpr u32 format(Format it, u32 selectors = 07654) {
  return selectors | (GFX < 0x1030 ? it.number | it.data << 3 : GFX < 0x1100 ? it.gfx10 : it.gfx11) << 12;
}

// From gfx10 on the descriptor says whether the range counts records, or bytes.
Words descriptor(const void* base, u32 records, u32 stride = 0, u32 last = format(UINT_32), bool counts_records = true) {
  u32 check = GFX < 0x1030 ? 0 : stride && counts_records ? 1 : 3;
  return {u32(u64(base)), u32(u64(base) >> 32) | stride << 16, records, last | check << 28};
}

template <class R, class F> __global__ void each_thread(R* results, F function) { results[threadIdx.x] = function(threadIdx.x); }

// `text` has its data in %0, which starts as `given`, its address in %1, `buffer` in %2 and 8 in %3.
#define RUN(Data, text, address, given) \
  Shared<Data> results(THREADS); \
  each_thread<<<1, THREADS>>>(results.data, [buffer] __device__(u32 i) { \
    Data data = given; \
    asm volatile("s_nop 4\n" text "\ns_waitcnt vmcnt(0)" : "+&v"(data) : "v"(address), "s"(buffer), "s"(8) : "memory"); \
    return data; \
  })
#define LOADS(Data, text, address, ...) \
  { RUN(Data, text, address, Data(77)); expect(text, results, [&](u32 i) { return Data(__VA_ARGS__); }); }
// Afterwards, element `i` of `memory` must be the last argument.
#define STORES(Data, text, address, given, memory, ...) \
  { RUN(Data, text, address, given); expect(text, memory, [&](u32 i) { return __VA_ARGS__; }); }

void raw_loads() {
  Random<u32> memory(1024);
  for (u32 count : {0, 1, 101, 1024}) {
    Words buffer = descriptor(memory.data, 4 * count);
    auto at = [&](u32 index) { return index < count ? memory[index] : 0; };
    LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " offen", 4 * i, at(i));
    LOADS(u32, "buffer_load_dword %0, %1, %2, %3 offen offset:12", 4 * i, at(i + 5));
    LOADS(u32, "buffer_load_dword %0, off, %2, %3", 0, at(2));
    LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " offen", i % 3 ? 8 * i : 0x80000000, i % 3 ? at(2 * i) : 0);
    LOADS(u32, "buffer_load_sbyte %0, %1, %2, " NONE " offen", 4 * i + 3, i32(at(i)) >> 24);
    LOADS(Words, "buffer_load_dwordx4 %0, %1, %2, " NONE " offen", 16 * i, Words{at(4 * i), at(4 * i + 1), at(4 * i + 2), at(4 * i + 3)});
    // Without an index, the stride does not count.
    buffer = descriptor(memory.data, 4 * count, 16, format(UINT_32), false);
    LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " offen", 4 * i, at(i));
  }
  Words buffer = descriptor(memory.data, 50, 12);
  LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " idxen offset:4", i, i < 50 ? memory[3 * i + 1] : 0);
  LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " idxen offen", i | u64(i % 3 * 4) << 32, i < 50 ? memory[3 * i + i % 3] : 0);
  // An access must end in range, and the lane's offset wraps when the instruction's is added.
  buffer = descriptor(memory.data, 11);
  LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " offen offset:8", 4 * i - 8, i < 2 ? memory[i] : 0);
  LOADS(u32, "buffer_load_ushort %0, %1, %2, " NONE " offen", 2 * i, i < 5 ? u16(memory[i / 2] >> i % 2 * 16) : 0);
  LOADS(u32, "buffer_load_format_x %0, %1, %2, " NONE " offen", 4 * i, i < 2 ? memory[i] : 0);
  buffer = descriptor(nullptr, 0);
  LOADS(u32, "buffer_load_dword %0, %1, %2, " NONE " offen", 4 * i, 0);
}

void raw_stores() {
  Shared<u32> memory(1024);
  Words buffer = descriptor(memory.data, 4 * 101);
  STORES(Words, "buffer_store_dwordx4 %0, %1, %2, " NONE " offen", 16 * i, Words(i + 1), memory, i < 101 ? i / 4 + 1 : 0);
  STORES(u32, "buffer_store_dword %0, %1, %2, " NONE " offen", 4 * i, 3 * i, memory, i < 101 ? 3 * i : 0);
  STORES(u32, "buffer_atomic_add %0, %1, %2, " NONE " offen", 4 * i, i, memory, i < 101 ? 4 * i : 0);
  LOADS(u32, "buffer_atomic_swap %0, %1, %2, " NONE " offen " RETURNING, 4 * i, i < 101 ? 4 * i : 0);
}

void typed_loads() {
  Random<u32> memory(1024);
  auto field = [&](u32 i, u32 first, u32 count) { return memory[i] >> first & ((1 << count) - 1); };
  auto snorm = [&](u32 i, u32 first) { return std::max(i16(field(i, first, 16)) / 32767.f, -1.f); };
  auto small_float = [&](u32 i, u32 first, u32 fraction) {
    u32 exponent = field(i, first + fraction, 5), rest = field(i, first, fraction);
    if (exponent == 31) return rest ? NAN : INFINITY;
    return std::ldexp(float(rest + (exponent ? 1 << fraction : 0)), int(std::max(exponent, 1u)) - 15 - int(fraction));
  };
  // The channels Z and X, then one and zero.
  Words buffer = descriptor(memory.data, 100, 4, format(UNORM_8_8_8_8, 00146));
  LOADS(Floats, "buffer_load_format_xyzw %0, %1, %2, " NONE " idxen", i,
        i < 100 ? Floats{field(i, 16, 8) / 255.f, field(i, 0, 8) / 255.f, 1, 0} : Floats{0, 0, 1, 0});
  buffer = descriptor(memory.data, THREADS, 4, format(SNORM_16_16, 01054));
  LOADS(Floats, "buffer_load_format_xyzw %0, %1, %2, " NONE " idxen", i, Floats{snorm(i, 0), snorm(i, 16), 0, 1});
  LOADS(u32, "buffer_load_format_d16_xy %0, %1, %2, " NONE " idxen", i, raw(f16(snorm(i, 0))) | raw(f16(snorm(i, 16))) << 16);
  LOADS(u32, "buffer_load_format_d16_hi_x %0, %1, %2, " NONE " idxen", i, raw(f16(snorm(i, 0))) << 16 | (GFX < 0x1030 ? 0 : 77));
  LOADS(u32, "tbuffer_load_format_x %0, %1, %2, " NONE " " FORMAT(8, SINT) " idxen offset:1", i,
        i8(field(i, 8, 8)));
  LOADS(Floats, "tbuffer_load_format_xyzw %0, %1, %2, " NONE " " FORMAT(2_10_10_10, USCALED) " idxen", i,
        Floats{float(field(i, 0, 10)), float(field(i, 10, 10)), float(field(i, 20, 10)), float(field(i, 30, 2))});
  LOADS(Floats, "tbuffer_load_format_xyzw %0, %1, %2, " NONE " " FORMAT(10_11_11, FLOAT) " idxen", i,
        Floats{small_float(i, 0, 6), small_float(i, 11, 6), small_float(i, 22, 5), 1});
}

void typed_stores() {
  Shared<u8> bytes(THREADS);
  Words buffer = descriptor(bytes.data, 120, 1, format(UNORM_8));
  STORES(float, "buffer_store_format_x %0, %1, %2, " NONE " idxen", i, (i - 9.f) / 64, bytes,
         u8(i < 120 ? std::nearbyint(std::clamp((i - 9.) / 64, 0., 1.) * 255) : 0));
  STORES(i32, "tbuffer_store_format_x %0, %1, %2, " NONE " " FORMAT(8, SINT) " idxen", i, 3 * i - 200, bytes,
         u8(i < 120 ? std::clamp(3 * i32(i) - 200, -128, 127) : 0));
  Shared<float> floats(2 * THREADS);
  buffer = descriptor(floats.data, THREADS, 8, format(FLOAT_32_32));
  STORES(u32, "buffer_store_format_d16_xy %0, %1, %2, " NONE " idxen", i, bits<u16>(f16(i)) | 0xc000 << 16, floats,
         i % 2 ? -2.f : float(i / 2));
}

#if GFX < 0x1100
// Each lane's word lands beside its neighbour's, from M0 plus the offset.
__global__ void through_shared(u32* results, const u32* memory, Words buffer) {
  __shared__ u32 shared[256];
  u32 i = threadIdx.x, start = u32(u64(shared));
  asm volatile("s_mov_b32 m0, %2\ns_nop 4\nbuffer_load_dword %0, %1, 0 offen offset:16 lds" ::"v"(8 * i), "s"(buffer), "s"(start) : "memory");
  asm volatile("s_add_u32 m0, %1, 512\ns_nop 4\n" GLOBAL_TO_SHARED "\ns_waitcnt vmcnt(0)" ::"v"(memory + 3 * i), "s"(start) : "memory", "scc");
  results[i] = shared[4 + i];
  results[LANES + i] = shared[128 + i];
}

void loads_to_shared_memory() {
  Random<u32> memory(1024);
  Shared<u32> results(2 * LANES);
  through_shared<<<1, LANES>>>(results.data, memory.data, descriptor(memory.data, 400));
  expect("to shared memory", results, [&](u32 i) { return i >= LANES ? memory[3 * (i - LANES)] : i < 48 ? memory[2 * i + 4] : 0; });
}
#endif

int main() {
  raw_loads();
  raw_stores();
  typed_loads();
  typed_stores();
#if GFX < 0x1100
  loads_to_shared_memory();
#endif
  return tally.finish();
}
