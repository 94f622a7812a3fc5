// The operations that IEEE 754 specifies exactly, in half, single and double precision.
#include "differential.h"

// Which of two zeros is the lesser is left open.
template <class T> __host__ __device__ T without_negative_zero(T value) { return value + T(0); }

template <class T> void of_precision() {
  SAME((T a, T b), T(a + b));
  SAME((T a, T b), T(a - b));
  SAME((T a, T b), T(a * b));
  SAME((T a, T b), T(-__builtin_elementwise_abs(a) * b));
  SAME((T a, T b), T(T(4) - T(a * T(0.5)) + T(b * T(1.2345))));
  SAME((T a, T b), without_negative_zero(__builtin_elementwise_min(a, b)));
  SAME((T a, T b, T c), without_negative_zero(__builtin_elementwise_max(__builtin_elementwise_max(a, b), c)));
  SAME((T a), without_negative_zero(__builtin_elementwise_min(__builtin_elementwise_max(T(a * a), T(0)), T(1))));
  SAME((T a), without_negative_zero(__builtin_elementwise_min(__builtin_elementwise_max(T(a + a), T(-2)), T(4))));
  SAME((T a, T b), __builtin_elementwise_copysign(a, T(b == b ? b : T(1))));
  SAME((T a), __builtin_elementwise_floor(a));
  SAME((T a), __builtin_elementwise_ceil(a));
  SAME((T a), __builtin_elementwise_trunc(a));
  SAME((T a), __builtin_elementwise_rint(a));
  SAME((T a), __builtin_elementwise_round(a));
}

template <class T> void comparisons() {
  SAME((T a, T b), (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b) + 16 * (a >= b) + 32 * (a != b));
  SAME((T a, T b), !(a < b) + 2 * !(a <= -b) + 4 * !(-a > b) + 8 * !(a >= T(2)) + 16 * !(a < b || a > b));
  SAME((T a, T b), __builtin_islessgreater(a, b) + 2 * __builtin_isunordered(a, b) + 4 * !__builtin_isunordered(-a, T(b * b)));
  SAME((T a), __builtin_fpclassify(0, 1, 2, 3, 4, a) + 8 * __builtin_isfpclass(a, 0x2a6) + 16 * __builtin_isfpclass(a, 0x158));
  SAME((T a, T b, T c), a < b ? T(-c) : __builtin_elementwise_abs(b));
}

template <class T> void single_and_double() {
  SAME((T a, T b, T c), __builtin_elementwise_fma(a, b, c));
  SAME((T a, T b, T c), __builtin_elementwise_fma(-a, b, -c));
  SAME((T a, T b), __builtin_elementwise_fma(a, T(1.7), b) + __builtin_elementwise_fma(a, -b, T(3.3)));
  SAME((T a, T b), a / b);
  SAME((T a), T(1) / a);
  // Quotients that are denormal, and often ties or close to them.
  SAME((u8 a, u8 b), T(a) * std::numeric_limits<T>::denorm_min() / T(b % 16));
  SAME((T a, T b), a * std::numeric_limits<T>::min() / b);
  SAME((T a, T b), a / (b * std::numeric_limits<T>::max()));
  SAME((T a), sqrt(a));
  SAME((T a, i16 b), ldexp(a, b / 16));
  SAME((T a, i32 b), ldexp(a, b));
  SAME((T a, i32 b), frexp(a, &b));
  SAME((T a, i32 b), (frexp(a, &b), std::isfinite(a) ? b : 0));
  SAME((T a, T b), fmod(a, b));
  SAME((T a, T b), remainder(a, b));
  SAME((T a, T b), nextafter(a, b));
}

int main() {
  of_precision<f16>();
  of_precision<float>();
  of_precision<double>();
  comparisons<f16>();
  comparisons<float>();
  comparisons<double>();
  single_and_double<float>();
  single_and_double<double>();

  // The host's own half-precision FMA rounds twice. In double precision, the one rounding is the one that counts.
  MEANS((f16 a, f16 b, f16 c), __builtin_fmaf16(a, b, c), f16(std::fma(double(a), double(b), double(c))));
  SAME((f16 a), f16(__builtin_sqrtf(a)));
  WITHIN(1, (f16 a, f16 b), f16(a / b));
  MEANS((f16 a, i8 b), __builtin_ldexpf16(a, b), f16(std::ldexp(double(a), b)));
  SAME((f16 a, f16 b, float c), __builtin_fmaf(a, -b, c));
  SAME((Vector<f16, 2> a, f16 b), f16(__builtin_fmaf(a.y, b, __builtin_fabsf(a.x))));

  using Halves = Vector<f16, 2>;
  using Singles = Vector<float, 2>;
  SAME((Halves a, Halves b), Halves((a + b) * b.yx - a.xx));
  SAME((Halves a), Halves(a * Halves{2, 2} + Halves{1, 0} - Halves{0, 0.5} * a + Halves{3, 7}));
  SAME((Halves a, Halves b), without_negative_zero(Halves(__builtin_elementwise_min(a, -b) * __builtin_elementwise_max(a, b))));
  SAME((Halves a, f16 b), Halves{f16(a.y * b), f16(a.x + b)});
  MEANS((Halves a, Halves b, Halves c), __builtin_elementwise_fma(a, b.yx, -c),
        Halves{f16(std::fma(double(a.x), double(b.y), -double(c.x))), f16(std::fma(double(a.y), double(b.x), -double(c.y)))});
  SAME((Singles a, Singles b), Singles((a + b) * b.yx - a.xx));
  SAME((Singles a, Singles b, Singles c), __builtin_elementwise_fma(a, -b.yy, c.yx));
  SAME((Singles a), Singles(a * Singles{2, 2} + Singles{1, 1}));
  SAME((Singles a), Singles(a * Singles{1, 0} + Singles{0, 4}));
  SAME((Singles a), Singles(a * Singles{0.5, 3} + Singles{-1, 0}));
  return tally.finish();
}
