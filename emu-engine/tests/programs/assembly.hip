// Instructions and modifiers that compilers seldom choose. The host computes each as AMD's ISA manual defines it.
#include <algorithm>

#include "differential.h"

// The destination starts out as `c`.
#define VECTOR(Result, text) \
  ({ Result result = c; asm("s_nop 1\n" text "\ns_nop 1" : "+&v"(result) : "v"(a), "v"(b), "v"(c) : "vcc", "a1", "a3"); result; })
#define WORDS(text, ...) MEANS((u32 a, u32 b, u32 c), VECTOR(u32, text), u32(__VA_ARGS__))
#define REALS(T, text, ...) MEANS((T a, T b, T c), VECTOR(T, text), T(__VA_ARGS__))

// For modifiers that later processors have lost.
#ifdef __gfx90a__
#define ON_GFX90A(text, elsewhere) text
#else
#define ON_GFX90A(text, elsewhere) elsewhere
#endif

// Runs once for each lane, with `a`, `b` and `c` in s21, s22 and s20, which is the destination. The condition code goes
// in as the low bit of `c`, and comes out above the result.
#define SCALAR(text, result, condition) \
  MEANS((u32 a, u32 b, u32 c), ({ \
    u64 outcome = 0; \
    for (u32 lane = 0; lane < 64; lane++) { \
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

int main() {
  WORDS("v_add_u32_sdwa %0, %1, %2 dst_sel:DWORD src0_sel:BYTE_2 src1_sel:WORD_1", part(a, 16, 8) + (b >> 16));
  WORDS("v_sub_u32_sdwa %0, sext(%1), sext(%2) dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 src1_sel:WORD_0",
        u32(i8(signed_part(a, 24, 8) - i16(b))) << 8);
  WORDS("v_xor_b32_sdwa %0, %1, %2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:DWORD src1_sel:BYTE_1",
        (c & 0xff00ffff) | u8(a ^ b >> 8) << 16);
  WORDS("v_mul_lo_u16_sdwa %0, %1, %2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:BYTE_0", (a >> 16) * u8(b) << 16);
  WORDS("v_cmp_lt_i32_sdwa vcc, sext(%1), %2 src0_sel:BYTE_1 src1_sel:BYTE_0\ns_nop 1\nv_cndmask_b32 %0, %1, %2, vcc",
        signed_part(a, 8, 8) < u8(b) ? b : a);

  WORDS("v_add_u16 %0, %1, %2", u16(a + b));
  WORDS("v_mad_u16 %0, %1, %2, %3 op_sel:[1,0,1,1]", u16(c) | ((a >> 16) * u16(b) + (c >> 16)) << 16);
  WORDS("v_mad_i16 %0, %1, %2, %3 clamp", (c & 0xffff0000) | u16(clamped(i16(a) * i16(b) + i16(c), -32768, 32767)));
  WORDS("v_mad_legacy_u16 %0, %1, %2, %3", u16(a * b + c));
  WORDS("v_mad_u32_u16 %0, %1, %2, %3 op_sel:[0,1,0,0]", u16(a) * (b >> 16) + c);
  WORDS("v_mad_i32_i16 %0, %1, %2, %3", i16(a) * i16(b) + c);
  WORDS("v_mad_u32_u24 %0, %1, %2, %3 clamp", clamped(i64(part(a, 0, 24)) * part(b, 0, 24) + c, 0, ~0u));
  WORDS("v_add_co_u32 %0, vcc, %1, %2 clamp", clamped(i64(a) + b, 0, ~0u));
  WORDS("v_subrev_co_u32 %0, vcc, %1, %2\ns_nop 1\nv_subbrev_co_u32 %0, vcc, %0, %3, vcc", c - (b - a) - (b < a));
  WORDS("v_pk_sub_i16 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,1]", u16((a >> 16) - b) | (a - (b >> 16)) << 16);
  WORDS("v_bfe_i32 %0, %1, %2, %3", c % 32 ? signed_part(i32(a) >> b % 32, 0, c % 32) : 0);
  WORDS("v_bfm_b32 %0, %1, %2", part(~0u, 0, a % 32) << b % 32);
  WORDS("v_alignbyte_b32 %0, %1, %2, %3", (u64(a) << 32 | b) >> 8 * (c & 3));
  WORDS("v_perm_b32 %0, %1, %2, %3", SUM(8, permuted_byte(u64(a) << 32 | b, u8(c >> at)) << at));
  WORDS("v_and_b32 %0, 0x0f0f0f0f, %3\nv_perm_b32 %0, %1, %2, %0", SUM(8, permuted_byte(u64(a) << 32 | b, c >> at & 15) << at));
  WORDS("v_ffbh_i32 %0, %1", a == 0 || a == ~0u ? -1 : __builtin_clrsb(a) + 1);
  WORDS("v_sad_u8 %0, %1, %2, %3", c + SUM(8, std::abs(u8(a >> at) - u8(b >> at))));
  WORDS("v_sad_hi_u8 %0, %1, %2, %3", c + (SUM(8, std::abs(u8(a >> at) - u8(b >> at))) << 16));
  WORDS("v_sad_u16 %0, %1, %2, %3", c + SUM(16, std::abs(u16(a >> at) - u16(b >> at))));
  WORDS("v_msad_u8 %0, %1, %2, %3", c + SUM(8, u8(b >> at) ? std::abs(u8(a >> at) - u8(b >> at)) : 0));
  WORDS("v_lerp_u8 %0, %1, %2, %3", SUM(8, u32(u8(a >> at) + u8(b >> at) + (c >> at & 1)) / 2 << at));
  WORDS("v_sat_pk_u8_i16 %0, %1", clamped(i16(a), 0, 255) | clamped(i16(a >> 16), 0, 255) << 8);
  WORDS("v_dot4_i32_i8 %0, %1, %2, %3", c + SUM(8, i8(a >> at) * i8(b >> at)));
  WORDS("v_dot4c_i32_i8 %0, %1, %2", c + SUM(8, i8(a >> at) * i8(b >> at)));
  WORDS("v_dot8_u32_u4 %0, %1, %2, %3", c + SUM(4, part(a, at, 4) * part(b, at, 4)));
  WORDS("v_dot2_i32_i16 %0, %1, %2, %3 clamp", clamped(i32(c) + SUM(16, i16(a >> at) * i16(b >> at)), INT32_MIN, INT32_MAX));
  WORDS(ON_GFX90A("v_dot2_u32_u16 %0, %1, %2, %3 op_sel:[1,0,0] op_sel_hi:[0,0,1]",
                  "v_mad_u32_u16 %0, %1, %2, %3\nv_mad_u32_u16 %0, %1, %2, %0 op_sel:[1,0,0,0]"),
        c + (a >> 16) * u16(b) + u32(u16(a)) * u16(b));
  WORDS("v_mov_b32 %0, 0x42003c00\nv_dot2_f32_f16 %0, %0, %0, 2.0 clamp", bits<u32>(1.f * 1 + 3 * 3 + 2));
  WORDS("v_accvgpr_write_b32 a3, %1\nv_accvgpr_mov_b32 a1, a3\nv_accvgpr_read_b32 %0, a1", a);

  REALS(float, "v_subrev_f32 %0, |%1|, -%2", -b - std::fabs(a));
  REALS(float, "v_mul_legacy_f32 %0, %1, %2", a == 0 || b == 0 ? 0 : a * b);
  REALS(float, "v_add_f32 %0, %1, %2 clamp", a + b > 0 ? std::min(a + b, 1.f) : 0);
  REALS(float, "v_mul_f32 %0, 0.15915494, %1", 0.15915494f * a);
  REALS(float, "v_fract_f32 %0, %1", std::isinf(a) ? NAN : std::min(a - std::floor(a), 0x1.fffffep-1f));
  REALS(double, "v_fract_f64 %0, %1", std::isinf(a) ? NAN : std::min(a - std::floor(a), 0x1.fffffffffffffp-1));
  REALS(float, "v_min_f32 %0, %1, -%1", a != a ? a : -std::fabs(a));
  REALS(double, "v_max_f64 %0, -%1, %1", std::fabs(a));

  SCALAR("s_addc_u32 s20, s21, s22", a + b + (c & 1), u64(a) + b + scc >> 32);
  SCALAR("s_subb_u32 s20, s21, s22", a - b - (c & 1), u64(b) + scc > a);
  SCALAR("s_add_i32 s20, s21, s22", a + b, i64(i32(a)) + i32(b) != i32(d));
  SCALAR("s_sub_i32 s20, s21, s22", a - b, i64(i32(a)) - i32(b) != i32(d));
  SCALAR("s_addk_i32 s20, 0xfff0", c - 16, i32(c) < INT32_MIN + 16);
  SCALAR("s_mulk_i32 s20, 0x8001", c * -32767, scc);
  SCALAR("s_cmov_b32 s20, s21", c & 1 ? a : c, scc);
  SCALAR("s_min_i32 s20, s21, s22", std::min<i32>(a, b), i32(a) < i32(b));
  SCALAR("s_max_u32 s20, s21, s22", std::max(a, b), a > b);
  SCALAR("s_absdiff_i32 s20, s21, s22", i32(a - b) < 0 ? b - a : a - b, d);
  SCALAR("s_lshl3_add_u32 s20, s21, s22", 8 * a + b, (8 * u64(a) + b) >> 32);
  SCALAR("s_bfe_u32 s20, s21, s22", u64(a >> b % 32) & ((u64(1) << std::min(b >> 16 & 127, 32u)) - 1), d);
  SCALAR("s_bfe_i32 s20, s21, 0x60019", signed_part(a, 25, 6), d);
  SCALAR("s_bitset0_b32 s20, s21", c & ~(1u << a % 32), scc);
  SCALAR("s_bcnt0_i32_b32 s20, s21", __builtin_popcount(~a), d);
  SCALAR("s_ff0_i32_b32 s20, s21", __builtin_ctzg(~a, -1), scc);
  SCALAR("s_wqm_b32 s20, s21", SUM(4, part(a, at, 4) ? 15u << at : 0), d);
  SCALAR("s_pack_hh_b32_b16 s20, s21, s22", a >> 16 | (b & 0xffff0000), scc);
  SCALAR("s_cmpk_le_u32 s21, 0xffff", c, a <= 0xffff);
  SCALAR("s_cmpk_gt_i32 s21, 0xffff", c, i32(a) > -1);
  return tally.finish();
}
