// AMD's device library against the host's. Bounds are OpenCL's, which that library meets, plus one for the host.
#include "differential.h"

template <class T> void of_precision() {
  WITHIN(4, (T a), exp(a));
  WITHIN(4, (T a), exp2(a));
  WITHIN(4, (T a), expm1(a));
  WITHIN(4, (T a), log(a));
  WITHIN(4, (T a), log2(a));
  WITHIN(4, (T a), log10(a));
  WITHIN(3, (T a), log1p(a));
  WITHIN(17, (T a, T b), pow(a, b));
  WITHIN(5, (T a), sin(a));
  WITHIN(5, (T a), cos(a));
  WITHIN(6, (T a), tan(a));
  WITHIN(5, (T a), asin(a));
  WITHIN(5, (T a), acos(a));
  WITHIN(6, (T a), atan(a));
  WITHIN(7, (T a, T b), atan2(a, b));
  WITHIN(5, (T a), sinh(a));
  WITHIN(5, (T a), cosh(a));
  WITHIN(6, (T a), tanh(a));
  WITHIN(5, (T a), asinh(a));
  WITHIN(5, (T a), acosh(a));
  WITHIN(6, (T a), atanh(a));
  WITHIN(5, (T a), cbrt(a));
  WITHIN(5, (T a, T b), hypot(a, b));
  WITHIN(17, (T a), erf(a));
  WITHIN(17, (T a), erfc(a));
  WITHIN(17, (T a), tgamma(fabs(a)));
  SAME((T a, T b), fdim(a, b));
  SAME((T a, T b), modf(a, &b));
  SAME((T a), logb(a));
}

// These are one instruction each, or close to it. Their errors are absolute where the result is near zero.
#define FAST(ulps, parameters, on_device, on_host) \
  compare(#on_device, ulps, [] __device__ parameters { return on_device; }, [] __host__ parameters { return on_host; })

int main() {
  of_precision<float>();
  of_precision<double>();
  FAST(2, (float a), rsqrtf(a), float(1 / std::sqrt(double(a))));
  FAST(2, (double a), rsqrt(a), double(1 / std::sqrt((long double)a)));
  FAST(4, (i16 a), 3 + __sinf(a / 8192.f), float(3 + std::sin(a / 8192.)));
  FAST(4, (i16 a), 3 + __cosf(a / 8192.f), float(3 + std::cos(a / 8192.)));
  FAST(8, (i16 a), __expf(a / 8192.f), float(std::exp(a / 8192.)));
  FAST(4, (u16 a), __log2f(a + 2.f), float(std::log2(a + 2.)));
  FAST(1, (f16 a), __builtin_amdgcn_rcph(a), f16(1 / double(a)));
  FAST(1, (f16 a), __builtin_amdgcn_rsqh(a), f16(1 / std::sqrt(double(a))));
  FAST(1, (f16 a), __builtin_exp2f16(a), f16(std::exp2(double(a))));
  FAST(1, (f16 a), __builtin_log2f16(a), f16(std::log2(double(a))));
  return tally.finish();
}
