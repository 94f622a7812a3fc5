// Instructions and modifiers that compilers seldom choose. The host computes each as AMD's ISA manual defines it.
#include "assembly.h"

// The axis that a direction is mostly along.
int major_axis(float x, float y, float z) { return fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x); }

u32 masked_distance(u32 a, u32 b) { return SUM(8, u8(b >> at) ? std::abs(u8(a >> at) - u8(b >> at)) : 0); }

int main() {
#if GFX < 0x1030
  WORDS("v_add_u32_sdwa %0, %1, %2 dst_sel:DWORD src0_sel:BYTE_2 src1_sel:WORD_1", part(a, 16, 8) + (b >> 16));
  WORDS("v_sub_u32_sdwa %0, sext(%1), sext(%2) dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 src1_sel:WORD_0",
        u32(i8(signed_part(a, 24, 8) - i16(b))) << 8);
  WORDS("v_xor_b32_sdwa %0, %1, %2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:DWORD src1_sel:BYTE_1",
        (c & 0xff00ffff) | u8(a ^ b >> 8) << 16);
  WORDS("v_mul_lo_u16_sdwa %0, %1, %2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:BYTE_0", (a >> 16) * u8(b) << 16);
  WORDS("v_cmp_lt_i32_sdwa vcc, sext(%1), %2 src0_sel:BYTE_1 src1_sel:BYTE_0\ns_nop 1\nv_cndmask_b32 %0, %1, %2, vcc",
        signed_part(a, 8, 8) < u8(b) ? b : a);

  WORDS("v_add_u16 %0, %1, %2", u16(a + b));
  WORDS("v_mad_legacy_u16 %0, %1, %2, %3", u16(a * b + c));
  WORDS("v_add_co_u32 %0, vcc, %1, %2 clamp", clamped(i64(a) + b, 0, ~0u));
  WORDS("v_subrev_co_u32 %0, vcc, %1, %2\ns_nop 1\nv_subbrev_co_u32 %0, vcc, %0, %3, vcc", c - (b - a) - (b < a));
  WORDS("v_cvt_pkaccum_u8_f32 %0, 4.0, %2", c & ~(255 << b % 4 * 8) | 4 << b % 4 * 8);
#endif
#if GFX < 0x1100
  WORDS("v_mad_u16 %0, %1, %2, %3 op_sel:[1,0,1,1]", u16(c) | ((a >> 16) * u16(b) + (c >> 16)) << 16);
  WORDS("v_mad_i16 %0, %1, %2, %3 clamp", (c & 0xffff0000) | u16(clamped(i16(a) * i16(b) + i16(c), -32768, 32767)));
  WORDS("v_alignbyte_b32 %0, %1, %2, %3", (u64(a) << 32 | b) >> 8 * (c & 3));
  WORDS("v_sat_pk_u8_i16 %0, %1", clamped(i16(a), 0, 255) | clamped(i16(a >> 16), 0, 255) << 8);
  WORDS("v_dot4_i32_i8 %0, %1, %2, %3", c + SUM(8, i8(a >> at) * i8(b >> at)));
  WORDS("v_dot2_i32_i16 %0, %1, %2, %3 clamp", clamped(i32(c) + SUM(16, i16(a >> at) * i16(b >> at)), INT32_MIN, INT32_MAX));
  SCALAR("s_ff0_i32_b32 s20, s21", __builtin_ctzg(~a, -1), scc);
  WORDS("v_mad_u32_u16 %0, %1, %2, %3 op_sel:[0,1,0,0]", u16(a) * (b >> 16) + c);
  WORDS("v_mad_i32_i16 %0, %1, %2, %3", i16(a) * i16(b) + c);
#endif
  WORDS("v_mad_u32_u24 %0, %1, %2, %3 clamp", clamped(i64(part(a, 0, 24)) * part(b, 0, 24) + c, 0, ~0u));
  WORDS("v_pk_sub_i16 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,1]", u16((a >> 16) - b) | (a - (b >> 16)) << 16);
  WORDS("v_bfe_i32 %0, %1, %2, %3", c % 32 ? signed_part(i32(a) >> b % 32, 0, c % 32) : 0);
  WORDS("v_bfm_b32 %0, %1, %2", part(~0u, 0, a % 32) << b % 32);
  WORDS("v_perm_b32 %0, %1, %2, %3", SUM(8, permuted_byte(u64(a) << 32 | b, u8(c >> at)) << at));
  WORDS("v_and_b32 %0, 0x0f0f0f0f, %3\nv_perm_b32 %0, %1, %2, %0", SUM(8, permuted_byte(u64(a) << 32 | b, c >> at & 15) << at));
  WORDS("v_ffbh_i32 %0, %1", a == 0 || a == ~0u ? -1 : __builtin_clrsb(a) + 1);
  WORDS("v_sad_u8 %0, %1, %2, %3", c + SUM(8, std::abs(u8(a >> at) - u8(b >> at))));
  WORDS("v_sad_hi_u8 %0, %1, %2, %3", c + (SUM(8, std::abs(u8(a >> at) - u8(b >> at))) << 16));
  WORDS("v_sad_u16 %0, %1, %2, %3", c + SUM(16, std::abs(u16(a >> at) - u16(b >> at))));
  WORDS("v_msad_u8 %0, %1, %2, %3", c + masked_distance(a, b));
  WORDS("v_lerp_u8 %0, %1, %2, %3", SUM(8, u32(u8(a >> at) + u8(b >> at) + (c >> at & 1)) / 2 << at));
#if GFX > 0x906 && GFX < 0x1100
  WORDS("v_dot4c_i32_i8 %0, %1, %2", c + SUM(8, i8(a >> at) * i8(b >> at)));
#endif
  WORDS("v_dot8_u32_u4 %0, %1, %2, %3", c + SUM(4, part(a, at, 4) * part(b, at, 4)));
#if GFX <= 0x90a
  WORDS("v_dot2_u32_u16 %0, %1, %2, %3 op_sel:[1,0,0] op_sel_hi:[0,0,1]", c + (a >> 16) * u16(b) + u32(u16(a)) * u16(b));
#endif
  WORDS("v_mov_b32 %0, 0x42003c00\nv_dot2_f32_f16 %0, %0, %0, 2.0 clamp", bits<u32>(1.f * 1 + 3 * 3 + 2));
#if GFX >= 0x90a && GFX < 0x1030
  MEANS((u32 a), ({ u32 result; asm("v_accvgpr_write_b32 a3, %1\nv_accvgpr_mov_b32 a1, a3\nv_accvgpr_read_b32 %0, a1" : "=v"(result) : "v"(a) : "a1", "a3"); result; }), a);
#endif
  WORDS("v_cvt_f32_u32 %0, %1\nv_cvt_pk_u8_f32 %0, %0, %2, %3", c & ~(255 << b % 4 * 8) | std::min(a, 255u) << b % 4 * 8);
  MEANS((u64 a, u32 b, u64 c), VECTOR(u64, "v_mqsad_pk_u16_u8 %0, %1, %2, %3"), ({
          u64 sums = 0;
          for (int i = 0; i < 4; i++) sums |= u64(u16((c >> 16 * i) + masked_distance(a >> 8 * i, b))) << 16 * i;
          sums;
        }));

  REALS(float, "v_subrev_f32 %0, |%1|, -%2", -b - std::fabs(a));
  REALS(float, "v_cubeid_f32 %0, %1, %2, %3", ({ float axes[] = {a, b, c}; 2 * major_axis(a, b, c) + (axes[major_axis(a, b, c)] < 0); }));
  REALS(float, "v_cubesc_f32 %0, %1, %2, %3", ({ float along[] = {a < 0 ? c : -c, a, c < 0 ? -a : a}; along[major_axis(a, b, c)]; }));
  REALS(float, "v_cubetc_f32 %0, %1, %2, %3", major_axis(a, b, c) != 1 ? -b : b < 0 ? -c : c);
  REALS(float, "v_cubema_f32 %0, %1, %2, %3", ({ float axes[] = {a, b, c}; 2 * axes[major_axis(a, b, c)]; }));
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
  SCALAR("s_wqm_b32 s20, s21", SUM(4, part(a, at, 4) ? 15u << at : 0), d);
  SCALAR("s_pack_hh_b32_b16 s20, s21, s22", a >> 16 | (b & 0xffff0000), scc);
  SCALAR("s_quadmask_b32 s20, s21", SUM(4, (part(a, at, 4) != 0) << at / 4), d);
  SCALAR("s_bitreplicate_b64_b32 s[20:21], s21", SUM(2, (a >> at / 2 & 1) * 3u << at), scc);
#if GFX < 0x1200
  SCALAR("s_cmpk_le_u32 s21, 0xffff", c, a <= 0xffff);
  SCALAR("s_cmpk_gt_i32 s21, 0xffff", c, i32(a) > -1);
#endif
  return tally.finish();
}
