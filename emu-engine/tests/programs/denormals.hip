// Built with -fgpu-flush-denormals-to-zero: the kernel starts in another mode, and divisions switch it on their way.
#include "differential.h"

float flushed(float value) { return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.f, value) : value; }

int main() {
  MEANS((float a, float b), a + b, flushed(flushed(a) + flushed(b)));
  MEANS((float a, float b), a * b, flushed(flushed(a) * flushed(b)));
  MEANS((float a, float b), a < b, flushed(a) < flushed(b));
  MEANS((float a), double(a), double(flushed(a)));
  MEANS((i32 a, i32 b), float(a) / float(b) * 0x1p-120f, flushed(float(a) / float(b) * 0x1p-120f));
  SAME((double a, double b), a * b);
  SAME((f16 a, f16 b), f16(a * b));
  return tally.finish();
}
