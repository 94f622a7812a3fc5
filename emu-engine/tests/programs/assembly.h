// Runs one instruction on random operands, beside its definition in AMD's ISA manuals.
#pragma once
#include <algorithm>
#include <cfloat>

#include "differential.h"

// The destination starts out as `c`.
#define VECTOR(Result, text) \
  ({ Result result = c; asm("s_nop 1\n" text "\ns_nop 1" : "+&v"(result) : "v"(a), "v"(b), "v"(c) : "vcc", "m0"); result; })
#define WORDS(text, ...) MEANS((u32 a, u32 b, u32 c), VECTOR(u32, text), u32(__VA_ARGS__))
#define REALS(T, text, ...) MEANS((T a, T b, T c), VECTOR(T, text), T(__VA_ARGS__))

// Runs once for each lane, with `a`, `b` and `c` in s21, s22 and s20, which is the destination. The condition code goes
// in as the low bit of `c`, and comes out above the result.
#define SCALAR(text, result, condition) \
  MEANS((u32 a, u32 b, u32 c), ({ \
    u64 outcome = 0; \
    for (u32 lane = 0; lane < LANES; lane++) { \
      u32 value, flag; \
      asm volatile("v_readfirstlane_b32 s23, %5\ns_nop 4\nv_readlane_b32 s21, %2, s23\nv_readlane_b32 s22, %3, s23\n" \
                   "v_readlane_b32 s20, %4, s23\ns_bitcmp1_b32 s20, 0\n" text "\ns_cselect_b32 s23, 1, 0\n" \
                   "v_mov_b32 %0, s20\nv_mov_b32 %1, s23" \
                   : "=v"(value), "=v"(flag) : "v"(a), "v"(b), "v"(c), "v"(lane) : "scc", "s20", "s21", "s22", "s23"); \
      if (lane == __lane_id()) outcome = u64(flag) << 32 | value; \
    } \
    outcome; \
  }), ({ u32 d = result; bool scc = c & 1; u64(bool(condition)) << 32 | d; }))

i32 signed_part(u32 word, int offset, int width) { return i32(word << (32 - offset - width)) >> (32 - width); }
u32 part(u32 word, int offset, int width) { return word >> offset & ((1u << width) - 1); }

template <class Term> i64 sum_over(int width, Term term) {
  i64 sum = 0;
  for (int offset = 0; offset < 32; offset += width) sum += term(offset);
  return sum;
}
#define SUM(width, ...) sum_over(width, [=](int at) { return i64(__VA_ARGS__); })

u32 permuted_byte(u64 bytes, u32 selector) {
  return selector < 8 ? u8(bytes >> 8 * selector) : selector < 12 ? 255 * (bytes >> (16 * (selector - 8) + 15) & 1) : selector == 12 ? 0 : 255;
}

u32 clamped(i64 value, i64 least, i64 most) { return std::clamp(value, least, most); }
