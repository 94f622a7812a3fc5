// Instructions and encodings that came with gfx950 or with RDNA.
#include "assembly.h"

#if LANES == 32
#define VCC "vcc_lo"
#else
#define VCC "vcc"
#endif

float bfloat(u32 word) { return bits<float>(word << 16); }
float half(u32 word) { return bits<f16>(u16(word)); }
u32 with_low(u32 word, u16 low) { return word & 0xffff0000 | low; }
u32 with_high(u32 word, u16 high) { return u16(word) | u32(high) << 16; }

// IEEE 754's functions of these names.
float minimum(float a, float b) { return a != a || b != b ? NAN : a == b ? (std::signbit(a) ? a : b) : std::min(a, b); }
float maximum(float a, float b) { return -minimum(-a, -b); }
float minimum_number(float a, float b) { return a != a ? b : b != b ? a : minimum(a, b); }
float maximum_number(float a, float b) { return -minimum_number(-a, -b); }

u32 by_table(u32 table, u32 a, u32 b, u32 c) { return SUM(1, (table >> (4 * part(a, at, 1) + 2 * part(b, at, 1) + part(c, at, 1)) & 1) << at); }

// Small whole numbers, in the halves of a word or as a float, so that sums of their products are exact.
#define SMALL_BFLOATS "v_and_b32 %0, 0x80e080e0, %1\nv_or_b32 %0, 0x40004000, %0\n"
u32 small_bfloats(u32 word) { return word & 0x80e080e0 | 0x40004000; }

// Only where no NaN can come of it, since its bits would differ.
#define FINITE(x) bits<float>(x & 0xbfffffff)
#define SCALAR_FLOAT(text, ...) SCALAR("s_bitset0_b32 s20, 30\ns_bitset0_b32 s21, 30\ns_bitset0_b32 s22, 30\n" text, __VA_ARGS__)

int main() {
#if GFX == 0x950
  WORDS("v_bitop3_b32 %0, %1, %2, %3 bitop3:0xca", by_table(0xca, a, b, c));
  WORDS("v_bitop3_b32 %0, %1, %2, %3 bitop3:0x17", by_table(0x17, a, b, c));
  WORDS("v_bitop3_b16 %0, %1, %2, %3 bitop3:0x68 op_sel:[1,0,0,1]", with_high(c, by_table(0x68, a >> 16, b, c)));
  WORDS("v_prng_b32 %0, %1", a << 1 ^ (a >> 31 ? 197 : 0));
  WORDS("v_ashr_pk_i8_i32 %0, %1, %2, %3", with_low(c, u8(clamped(i32(a) >> c % 32, -128, 127)) | clamped(i32(b) >> c % 32, -128, 127) << 8));
  WORDS("v_ashr_pk_u8_i32 %0, %1, %2, %3", with_low(c, clamped(i32(a) >> c % 32, 0, 255) | clamped(i32(b) >> c % 32, 0, 255) << 8));
  MEANS((float a), float(__bf16(a)), a != a ? a : bfloat((bits<u32>(a) + 0x7fff + part(bits<u32>(a), 16, 1)) >> 16));
  SAME((Vector<float, 2> a), __builtin_convertvector(a, Vector<f16, 2>));
#endif
#if GFX == 0x950 || GFX >= 0x1200
  REALS(float, "v_minimum3_f32 %0, %1, %2, %3", minimum(minimum(a, b), c));
  REALS(float, "v_maximum3_f32 %0, %1, -%2, %3", maximum(maximum(a, -b), c));
#endif
#if GFX == 0x950 || GFX >= 0x1100
  WORDS(SMALL_BFLOATS "v_dot2_f32_bf16 %0, %0, %0, 2.0",
        ({ u32 pair = small_bfloats(a); bits<u32>(bfloat(pair) * bfloat(pair) + bfloat(pair >> 16) * bfloat(pair >> 16) + 2); }));
#endif

#if GFX >= 0x1030
  WORDS("v_xor3_b32 %0, %1, 0x12345678, %3", a ^ 0x12345678 ^ c);
  WORDS("v_sub_co_u32 %0, " VCC ", %1, %2\nv_subrev_co_ci_u32 %0, null, %0, %3, " VCC, c - (a - b) - (a < b));
  WORDS("v_add_nc_i32 %0, %1, %2 clamp", clamped(i64(i32(a)) + i32(b), INT32_MIN, INT32_MAX));
  WORDS("s_mov_b32 m0, 0\nv_movrels_b32 %0, %2", b);
  MEANS((u32 a, u32 b), ({ u32 result; asm("v_mov_b32 v41, %1\nv_mov_b32 v52, %2\ns_mov_b32 m0, 0x20001\nv_swaprel_b32 v50, v40\n"
                                           "v_movrelsd_2_b32 v60, v40\nv_sub_nc_u32 %0, v62, v52"
                                           : "=v"(result) : "v"(a), "v"(b) : "v40", "v41", "v50", "v52", "v60", "v62", "m0"); result; }), b - a);
  REALS(float, "v_fma_legacy_f32 %0, %1, %2, %3", a == 0 || b == 0 ? c : std::fma(a, b, c));
  REALS(float, "s_denorm_mode 12\nv_add_f32 %0, %1, %1\ns_denorm_mode 15", std::fabs(a) < FLT_MIN ? std::copysign(0.f, a) : a + a);
#endif
#if GFX == 0x1030
  WORDS("v_add_nc_u16 %0, %1, %2", with_low(c, a + b));
#endif

#if GFX >= 0x1100 && GFX != 0x1150
  WORDS("v_add_nc_u16 %0.h, %1.l, %2.h", with_high(c, a + (b >> 16)));
  WORDS("v_mov_b16_e32 %0.l, %1.h", with_low(c, a >> 16));
  WORDS("v_not_b16_e32 %0.h, %2.h", with_high(c, ~b >> 16));
  WORDS("v_swap_b16 %0.l, %0.h", c >> 16 | c << 16);
  WORDS("v_cmp_lt_i16_e32 " VCC ", %1.h, %2.l\nv_cndmask_b16 %0.h, %1.l, %2.h, " VCC, with_high(c, i16(a >> 16) < i16(b) ? b >> 16 : a));
  WORDS("v_cvt_i32_i16_e32 %0, %1.h", i32(a) >> 16);
  WORDS("v_and_b32 %0, 0xbfffbfff, %1\nv_fmac_f16_e32 %0.h, 2.0, %0.l",
        with_high(a & 0xbfff, raw(f16(2.0 * half(a & 0xbfff) + half(a >> 16 & 0xbfff)))));
#endif
#if GFX >= 0x1100
  WORDS("v_minmax_i32 %0, %1, %2, %3", std::max(std::min<i32>(a, b), i32(c)));
  WORDS("v_maxmin_u32 %0, %1, %2, %3", std::min(std::max(a, b), c));
  WORDS("v_dot4_i32_iu8 %0, %1, %2, %3 neg_lo:[0,1,0]", c + SUM(8, u8(a >> at) * i8(b >> at)));
  WORDS("v_dot8_i32_iu4 %0, %1, %2, %3 neg_lo:[1,0,0] clamp",
        clamped(i32(c) + SUM(4, signed_part(a, at, 4) * i32(part(b, at, 4))), INT32_MIN, INT32_MAX));
  WORDS("v_cvt_f32_i32 %0, %1\nv_cvt_pk_i16_f32 %0, %0, -4.0", with_high(clamped(i32(a), -32768, 32767), -4));
  WORDS("v_add3_u32_e64_dpp %0, %1, %2, %3 quad_perm:[0,1,2,3]", a + b + c);
  SCALAR("s_and_not1_b32 s20, s21, s22", a & ~b, d);
  SCALAR("s_cls_i32 s20, s21", a == 0 || a == ~0u ? -1 : __builtin_clrsb(a) + 1, scc);
  SCALAR("s_pack_hl_b32_b16 s20, s21, s22", a >> 16 | b << 16, scc);
#endif
#if GFX >= 0x1100 && LANES == 32
  // Each half reads what the other overwrites.
  MEANS((u32 a, u32 b), ({ u32 result; asm("v_mov_b32 v40, %1\nv_mov_b32 v41, %2\nv_dual_mov_b32 v40, v41 :: v_dual_lshlrev_b32 v41, 3, v40\n"
                                           "v_sub_nc_u32 %0, v40, v41" : "=v"(result) : "v"(a), "v"(b) : "v40", "v41"); result; }), b - 8 * a);
#endif

#if GFX >= 0x1150
  SCALAR_FLOAT("s_fmac_f32 s20, s21, s22", bits<u32>(std::fma(FINITE(a), FINITE(b), FINITE(c))), scc);
  SCALAR_FLOAT("s_fmamk_f32 s20, s21, 0x40490fdb, s22", bits<u32>(std::fma(FINITE(a), 3.14159274f, FINITE(b))), scc);
  SCALAR_FLOAT("s_cvt_f16_f32 s20, s21", raw(f16(FINITE(a))), scc);
  SCALAR_FLOAT("s_cvt_hi_f32_f16 s20, s21", bits<u32>(half(a >> 16 & 0xbfff)), scc);
  SCALAR("s_cmp_nlt_f32 s21, s22", c, !(bits<float>(a) < bits<float>(b)));
  SCALAR("s_cvt_f32_i32 s20, s21", bits<u32>(float(i32(a))), scc);
#endif
#if GFX >= 0x1200
  // Even a signalling NaN loses.
  WORDS("v_cvt_f32_u32 %0, %1\nv_min_num_f32 %0, 0x7f800001, %0", bits<u32>(float(a)));
  REALS(float, "v_maxmin_num_f32 %0, %1, %2, %3", minimum_number(maximum_number(a, b), c));
  REALS(float, "v_minimummaximum_f32 %0, %1, %2, %3", maximum(minimum(a, b), c));
  SCALAR("s_cvt_f32_u32 s21, s21\nv_s_sqrt_f32 s20, s21", bits<u32>(std::sqrt(float(a))), scc);
  SCALAR("s_add_nc_u64 s[20:21], s[20:21], 7\ns_mov_b32 s20, s21", a + (c + 7 < c), scc);
#endif
  return tally.finish();
}
