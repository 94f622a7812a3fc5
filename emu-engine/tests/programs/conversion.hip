// Conversions between every pair of number types.
#include "differential.h"

// C++ defines the conversion only within range.
template <class To, class From> void real_to_integer() {
  SAME((From a), double(a) > double(std::numeric_limits<To>::min()) - 1 && double(a) < double(std::numeric_limits<To>::max()) ? To(a) : To(0));
}

template <class Real, class... Integer> void with_integers() {
  (real_to_integer<Integer, Real>(), ...);
  (SAME((Integer a), Real(a)), ...);
}

template <class To> To saturated(double value) {
  using Limits = std::numeric_limits<To>;
  return value != value ? 0 : value <= Limits::min() ? Limits::min() : value >= Limits::max() ? Limits::max() : To(value);
}

// The nearest half that is no further from zero.
f16 towards_zero(float value) {
  f16 nearest = f16(value);
  return std::fabs(float(nearest)) > std::fabs(value) ? bits<f16>(u16(bits<u16>(nearest) - 1)) : nearest;
}

#define INSTRUCTION(Result, text, operand) ({ Result result; asm(text " %0, %1" : "=v"(result) : "v"(operand)); result; })

int main() {
  with_integers<f16, i8, u8, i16, u16, i32>();
  with_integers<float, i8, u8, i16, u16, i32, u32, i64, u64>();
  with_integers<double, i8, u16, i32, u32, i64, u64>();
  SAME((f16 a), float(a));
  SAME((f16 a), double(a));
  SAME((float a), f16(a));
  SAME((float a), double(a));
  SAME((double a), float(a));
  SAME((double a), f16(a));
  SAME((Vector<float, 2> a), __builtin_convertvector(a, Vector<f16, 2>));
  SAME((Vector<f16, 2> a), __builtin_convertvector(a, Vector<float, 2>));
  SAME((Vector<u8, 4> a), __builtin_convertvector(a, Vector<float, 4>));
  SAME((Vector<i8, 4> a), __builtin_convertvector(a, Vector<float, 4>));
  SAME((Vector<i16, 2> a), __builtin_convertvector(a, Vector<f16, 2>));
  SAME((float a), std::fabs(a) < 1e9f ? i32(floorf(a)) + lrintf(a) + lroundf(a) : 0);
  SAME((double a), std::fabs(a) < 1e18 ? llrint(a) + llround(a) : 0);

  // Out of range, the hardware saturates.
  MEANS((float a), INSTRUCTION(i32, "v_cvt_i32_f32", a), saturated<i32>(a));
  MEANS((float a), INSTRUCTION(u32, "v_cvt_u32_f32", a), saturated<u32>(a));
  MEANS((double a), INSTRUCTION(i32, "v_cvt_i32_f64", a), saturated<i32>(a));
  MEANS((double a), INSTRUCTION(u32, "v_cvt_u32_f64", a), saturated<u32>(a));
  MEANS((f16 a), INSTRUCTION(i16, "v_cvt_i16_f16", a), saturated<i16>(a));
  MEANS((f16 a), INSTRUCTION(u16, "v_cvt_u16_f16", a), saturated<u16>(a));
  MEANS((float a), INSTRUCTION(i32, "v_cvt_flr_i32_f32", a), saturated<i32>(std::floor(a)));
  MEANS((float a), INSTRUCTION(i32, "v_cvt_rpi_i32_f32", a), saturated<i32>(std::floor(a + 0.5f)));
  MEANS((u32 a), INSTRUCTION(float, "v_cvt_off_f32_i4", a), float(i32(a << 28) >> 28) / 16);
  MEANS((i32 a, i32 b), __builtin_amdgcn_cvt_pk_i16(a, b), Vector<i16, 2>{saturated<i16>(a), saturated<i16>(b)});
  MEANS((u32 a, u32 b), __builtin_amdgcn_cvt_pk_u16(a, b), Vector<u16, 2>{saturated<u16>(a), saturated<u16>(b)});
  MEANS((float a, float b), __builtin_amdgcn_cvt_pknorm_u16(a, b),
        Vector<u16, 2>{saturated<u16>(std::rint(a * 65535.0)), saturated<u16>(std::rint(b * 65535.0))});
  MEANS((float a, float b), (bits<Vector<f16, 2>>(__builtin_amdgcn_cvt_pkrtz(a, b))), Vector<f16, 2>{towards_zero(a), towards_zero(b)});
  return tally.finish();
}
