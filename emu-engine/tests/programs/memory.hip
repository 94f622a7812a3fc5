// Ways to memory that compilers seldom choose.
#include "differential.h"

using Words = Vector<u32, 4>;

template <class R, class F> __global__ void each_lane(R* results, F function) { results[threadIdx.x] = function(threadIdx.x); }

// `on_device` runs in one wave. The last argument is what lane `i` must get.
#define GIVES(Result, on_device, ...) \
  { \
    Shared<Result> results(LANES); \
    each_lane<<<1, LANES>>>(results.data, [=] __device__(u32 i) { on_device }); \
    expect(#on_device, results, [&](u32 i) { return Result(__VA_ARGS__); }); \
  }

// `text` has its result in %0, the address of the lane's own pair of words in %1, and more in %2 and %3. Those words
// start as 5 * i and 100, and come out beside the result.
#define IN_SHARED(text, first, second, ...) \
  GIVES(Words, \
        __shared__ u32 pairs[2 * LANES]; u64 result = 0; \
        pairs[2 * i] = 5 * i; pairs[2 * i + 1] = 100; \
        asm volatile("s_waitcnt 0\n" text "\ns_waitcnt 0" : "+&v"(*(RESULT*)&result) : "v"(u32(u64(pairs + 2 * i))), "v"(first), "v"(second) : "memory"); \
        return (Words{u32(result), u32(result >> 32), pairs[2 * i], pairs[2 * i + 1]});, \
        Words{__VA_ARGS__})

void in_shared_memory() {
#define RESULT u64
  IN_SHARED("ds_wrxchg2_rtn_b32 %0, %1, %2, %3 offset0:1 offset1:0", 7, 8, 100, 5 * i, 8, 7);
  IN_SHARED("ds_condxchg32_rtn_b64 %0, %1, %2", u64(0x80000009) << 32 * (i % 2) | 2, 0, 5 * i, 100, i % 2 ? 5 * i : 11, i % 2 ? 9u : 100u);
#undef RESULT
#define RESULT u32
#if GFX < 0x1200
  IN_SHARED("ds_wrap_rtn_b32 %0, %1, %2, %3", 40, 1000, 5 * i, 0, 5 * i >= 40 ? 5 * i - 40 : 5 * i + 1000, 100);
#else
  IN_SHARED("ds_cond_sub_rtn_u32 %0, %1, %2", 40, 0, 5 * i, 0, 5 * i >= 40 ? 5 * i - 40 : 5 * i, 100);
  IN_SHARED("ds_sub_clamp_rtn_u32 %0, %1, %2", 40, 0, 5 * i, 0, 5 * i >= 40 ? 5 * i - 40 : 0, 100);
#endif
  GIVES(u32, __shared__ int counter; counter = 9; __syncthreads();
        u32 old = i % 4 ? __builtin_amdgcn_ds_append((__attribute__((address_space(3))) int*)&counter) : 0; __syncthreads();
        return old << 16 | counter;, (i % 4 ? 9 << 16 : 0) | 9 + LANES / 4 * 3);
  GIVES(u32, __shared__ u32 row[LANES + 2]; u32 result; row[i + 2] = 3 * i;
        asm volatile("s_waitcnt 0\ns_mov_b32 m0, %1\ns_nop 4\nds_read_addtid_b32 %0 offset:8\ns_waitcnt 0" : "=v"(result) : "s"(u32(u64(row))) : "memory", "m0");
        return result;, 3 * i);
}

void by_the_scalar_unit(u32* memory) {
  // Each word that is out of range is zero.
  Words buffer{u32(u64(memory)), u32(u64(memory) >> 32), 24, GFX < 0x1030 ? 0x20000u : 0x31014000u};
  GIVES(Words, Words result; asm volatile("s_buffer_load_dwordx4 %0, %1, 16\ns_waitcnt 0" : "=&s"(result) : "s"(buffer) : "memory"); return result;,
        Words{memory[4], memory[5], 0, 0});
#if GFX >= 0x1200
  GIVES(u32, u32 result; asm volatile("s_load_i8 %0, %1, %2 offset:2\ns_waitcnt 0" : "=&s"(result) : "s"(memory), "s"(5) : "memory"); return result;,
        i32(memory[1]) >> 24);
#endif
#if GFX < 0x1030
  // Once for the wave, even if its first lane is idle.
  GIVES(u32, u32 result = 5;
        if (i > 0) asm volatile("s_store_dword %2, %1, 0\ns_waitcnt 0\ns_atomic_add %0, %1, 0 glc\ns_waitcnt 0" : "+&s"(result) : "s"(memory), "s"(70) : "memory");
        return result;, i > 0 ? 70 : 5);
  GIVES(u32, return memory[0];, 75);
#endif
}

// Each group of lanes loads the rows of a matrix, and gets its columns.
void transposed(u32* memory) {
  auto halves = (u16*)memory;
#if GFX == 0x950
  GIVES(u64, __shared__ u64 rows[LANES]; u64 result; rows[i] = ((u64*)memory)[i];
        asm volatile("s_waitcnt 0\nds_read_b64_tr_b16 %0, %1\ns_waitcnt 0" : "=v"(result) : "v"(u32(u64(rows + i))) : "memory"); return result;,
        ({ u64 column = 0; for (u32 row = 0; row < 4; row++) column |= u64(halves[i / 16 * 64 + 16 * row + i % 16]) << 16 * row; column; }));
#elif GFX >= 0x1200 && LANES == 32
  GIVES(Words, Words result; asm volatile("global_load_tr_b128 %0, %1, off\ns_waitcnt 0" : "=&v"(result) : "v"(memory + 4 * i) : "memory"); return result;,
        ({ Vector<u16, 8> column; for (u32 row = 0; row < 8; row++) column[row] = halves[i / 8 * 64 + 8 * row + i % 8]; bits<Words>(column); }));
#endif
}

int main() {
  Random<u32> memory(1024);
  in_shared_memory();
  by_the_scalar_unit(memory.data);
  transposed(memory.data);
  return tally.finish();
}
