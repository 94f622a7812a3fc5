// Floats of 8, 6 and 4 bits. AMD's header is the reference for the first, and the OCP's definitions for the others.
#include "assembly.h"

#include <hip/hip_fp8.h>

constexpr auto FP8 = GFX == 0x942 ? __HIP_E4M3_FNUZ : __HIP_E4M3, BF8 = GFX == 0x942 ? __HIP_E5M2_FNUZ : __HIP_E5M2;

float widened(u8 code, __hip_fp8_interpretation_t kind) {
  return internal::cast_from_f8<float, GFX == 0x942>(code, kind == FP8 ? 3 : 2, kind == FP8 ? 4 : 5);
}

// As a float again, so that any NaN equals any other.
float rounded(float value, __hip_fp8_interpretation_t kind, __hip_saturation_t saturation = __HIP_NOSAT) {
  // The header shifts too far for the tiniest numbers.
  if (std::fabs(value) < 0x1p-30) value *= 0;
  // It also overflows before it rounds, where the OCP rounds first.
  float largest = kind == BF8 ? 57344 : GFX == 0x942 ? 240 : 448;
  float last_to_fit = largest == 448 ? 464 : std::nextafter(kind == BF8 ? 61440.f : 248.f, 0.f);
  if (std::fabs(value) > largest && std::fabs(value) <= last_to_fit) value = std::copysign(largest, value);
  return widened(__hip_cvt_float_to_fp8(value, saturation, kind), kind);
}

// For formats that have only numbers.
float value_of(u32 code, int exponent_bits, int fraction_bits) {
  int exponent = part(code, fraction_bits, exponent_bits), fraction = part(code, 0, fraction_bits);
  float magnitude = std::ldexp(fraction + (exponent ? 1 << fraction_bits : 0), std::max(exponent, 1) - (1 << (exponent_bits - 1)) + 1 - fraction_bits);
  return code >> (exponent_bits + fraction_bits) & 1 ? -magnitude : magnitude;
}

u32 nearest_code(float value, int exponent_bits, int fraction_bits) {
  u32 best = 0, sign = 1 << (exponent_bits + fraction_bits);
  auto error = [&](u32 code) { return std::fabs(value_of(code, exponent_bits, fraction_bits) - std::min(std::fabs(value), 100.f)); };
  for (u32 code = 1; code < sign; code++) best = error(code) < error(best) || (error(code) == error(best) && code % 2 == 0) ? code : best;
  return std::signbit(value) ? best | sign : best;
}

__host__ __device__ float small(i16 number) { return number / 1024.f; }

#if GFX >= 0x1200
#define LOW_HALF ".l"
#else
#define LOW_HALF ""
#endif

using Pair = Vector<float, 2>;
#define SATURATING(text) "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\n" text "\ns_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 0"

int main() {
  MEANS((u32 a), __builtin_amdgcn_cvt_f32_fp8(a, 0), widened(a, FP8));
  MEANS((u32 a), __builtin_amdgcn_cvt_f32_fp8(a, 1), widened(a >> 8, FP8));
  MEANS((u32 a), __builtin_amdgcn_cvt_f32_bf8(a, 2), widened(a >> 16, BF8));
  MEANS((u32 a), __builtin_amdgcn_cvt_pk_f32_bf8(a, true), Pair{widened(a >> 16, BF8), widened(a >> 24, BF8)});
  MEANS((float a, float b), __builtin_amdgcn_cvt_pk_f32_fp8(__builtin_amdgcn_cvt_pk_fp8_f32(a, b, 0, true), true), Pair{rounded(a, FP8), rounded(b, FP8)});
  MEANS((float a, float b), __builtin_amdgcn_cvt_pk_f32_bf8(__builtin_amdgcn_cvt_pk_bf8_f32(a, b, 0, false), false), Pair{rounded(a, BF8), rounded(b, BF8)});
  MEANS((i16 a, float old), u32(__builtin_amdgcn_cvt_pk_fp8_f32(small(a) / 64, 0, bits<u32>(old), false)),
        bits<u32>(old) & 0xffff0000 | __hip_cvt_float_to_fp8(small(a) / 64, __HIP_NOSAT, FP8));
  MEANS((i16 a), ({ float result; asm(SATURATING("v_cvt_pk_fp8_f32 %0" LOW_HALF ", %1, 0") "\nv_cvt_f32_fp8 %0, %0" : "=&v"(result) : "v"(float(a))); result; }),
        rounded(a, FP8, __HIP_SATFINITE));
  // With no random bits it rounds towards zero, and with all of them away from it.
  MEANS((u8 a, u32 random), ({ u32 bytes = __builtin_amdgcn_cvt_sr_fp8_f32(16 + a % 32 / 2.f, random, ~0, 2); bytes & 0xff00ffff ^ u32(__builtin_amdgcn_cvt_f32_fp8(bytes, 2)) << 16; }),
        0xff00ffff ^ 2 * u32(8 + a % 32 / 4. + random / 0x1p32) << 16);

#if GFX >= 0x1200
  MEANS((u32 a, u32 b), __builtin_amdgcn_dot4_f32_fp8_bf8(a & 0xbfbfbfbf | 0x30303030, b & 0x87878787 | 0x38383838, 1), ({
          float sum = 1;
          for (int at = 0; at < 32; at += 8) sum += widened(a >> at & 0xbf | 0x30, FP8) * widened(b >> at & 0x87 | 0x38, BF8);
          sum;
        }));
#endif
#if GFX == 0x950
  MEANS((u32 a), __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(a, 12, 3), Pair{8 * value_of(a >> 24, 2, 1), 8 * value_of(a >> 28, 2, 1)});
  MEANS((u32 a), __builtin_amdgcn_cvt_scalef32_pk_f16_fp8(a, .25, true), Vector<f16, 2>{f16(widened(a >> 16, FP8) / 4), f16(widened(a >> 24, FP8) / 4)});
  MEANS((i16 a, i16 b, u32 old), u32(__builtin_amdgcn_cvt_scalef32_pk_fp4_f32(old, small(a), small(b), 4, 1)),
        old & 0xffff00ff | nearest_code(small(a) / 4, 2, 1) << 8 | nearest_code(small(b) / 4, 2, 1) << 12);
  MEANS((Vector<i16, 32> a), ({
          Vector<float, 16> even, odd;
          for (int i = 0; i < 16; i++) even[i] = small(a[2 * i]), odd[i] = small(a[2 * i + 1]);
          __builtin_amdgcn_cvt_scalef32_pk32_f32_fp6(__builtin_amdgcn_cvt_scalef32_2xpk16_fp6_f32(even, odd, 2), 1);
        }), ({ Vector<float, 32> all; for (int i = 0; i < 32; i++) all[i] = value_of(nearest_code(small(a[i]) / 2, 2, 3), 2, 3); all; }));
  MEANS((Vector<i16, 32> a), ({
          Vector<f16, 32> halves;
          for (int i = 0; i < 32; i++) halves[i] = small(a[i]);
          __builtin_amdgcn_cvt_scalef32_pk32_f32_bf6(__builtin_amdgcn_cvt_scalef32_pk32_bf6_f16(halves, 1), 1);
        }), ({ Vector<float, 32> all; for (int i = 0; i < 32; i++) all[i] = value_of(nearest_code(f16(small(a[i])), 3, 2), 3, 2); all; }));
#endif
  return tally.finish();
}
