// The rounding modes other than to nearest, against the host's own.
#include <cfenv>

#include "differential.h"

// The volatile copies keep the arithmetic between the two changes of mode.
#define ON_HOST(mode, Result, ...) \
  ({ std::fesetround(mode); volatile auto x = a, y = b, z = c; volatile Result result = __VA_ARGS__; std::fesetround(FE_TONEAREST); static_cast<Result>(result); })
#if GFX < 0x1030
#define SET_ROUNDING "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), "
#else
#define SET_ROUNDING "s_round_mode "
#endif
#define ON_DEVICE(mode, Result, text) \
  ({ Result result; asm(SET_ROUNDING #mode "\ns_nop 1\n" text "\n" SET_ROUNDING "0" \
                        : "=&v"(result) : "v"(a), "v"(b), "v"(c)); result; })
#define IN_MODE(device, host, Result, T, text, ...) \
  MEANS((T a, T b, T c), ON_DEVICE(device, Result, text), ON_HOST(host, Result, __VA_ARGS__))
#define DIRECTED(...) IN_MODE(5, FE_UPWARD, __VA_ARGS__), IN_MODE(10, FE_DOWNWARD, __VA_ARGS__), IN_MODE(15, FE_TOWARDZERO, __VA_ARGS__)

// The host's library ignores the mode for halves, but its instruction does not.
__attribute__((target("f16c"), noinline)) f16 to_half(float value) { return f16(value); }

int main() {
  DIRECTED(float, float, "v_add_f32 %0, %1, %2", x + y);
  DIRECTED(float, float, "v_sub_f32 %0, %1, %1", x - x);
  DIRECTED(float, float, "v_mul_f32 %0, %1, %2", x * y);
  DIRECTED(float, float, "v_fma_f32 %0, %1, %2, %3", std::fma(x, y, z));
  DIRECTED(float, float, "v_floor_f32 %0, %1", std::floor(x));
  DIRECTED(double, double, "v_add_f64 %0, %1, -%2", x - y);
  DIRECTED(double, double, "v_mul_f64 %0, %1, %2", x * y);
  DIRECTED(double, double, "v_fma_f64 %0, %1, %2, %3", std::fma(x, y, z));
  DIRECTED(f16, f16, "v_add_f16 %0, %1, %2", to_half(float(x) + float(y)));
  DIRECTED(f16, f16, "v_fma_f16 %0, %1, %2, %3", to_half(std::fma(float(x), float(y), float(z))));
  DIRECTED(float, double, "v_cvt_f32_f64 %0, %1", float(x));
  DIRECTED(float, i32, "v_cvt_f32_i32 %0, %1", float(x));
  DIRECTED(f16, float, "v_cvt_f16_f32 %0, %1", to_half(x));
  return tally.finish();
}
