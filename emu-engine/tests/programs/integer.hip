// Integer arithmetic of every width, on the vector and the scalar unit.
#include <algorithm>

#include "differential.h"

template <class U, class S> void of_width() {
  constexpr int width = 8 * sizeof(U);
  using Promoted = std::conditional_t<width == 64, u64, u32>;
  SAME((U a, U b), U(a + b));
  SAME((U a, U b), U(a - b));
  SAME((U a, U b, U c), U(Promoted(a) * b + c));
  SAME((U a, U b), U(b ? a / b : 0));
  SAME((U a, U b), U(b ? a % b : 0));
  SAME((S a, S b), S(b > 0 || b < -1 ? a / b : 0));
  SAME((S a, S b), S(b > 0 || b < -1 ? a % b : 0));
  SAME((U a, S b), U(a / 7 + b / 10));
  SAME((U a, U b), U(Promoted(a) << b % width));
  SAME((U a, U b), U(a >> b % width));
  SAME((S a, U b), S(a >> b % width));
  SAME((U a, U b, U c), U((a & b) | (~a & c)));
  SAME((U a, U b, U c), U(~(a ^ b) + (~(a & c) ^ ~(b | c)) + (a | ~c)));
  SAME((U a, U b, U c), U(std::max(a, b) ^ std::min(b, c) ^ std::min({a, b, c})));
  SAME((S a, S b, S c), S(std::min(a, b) ^ std::max(b, c) ^ std::max({a, b, c})));
  SAME((S a, S b, S c), std::max(std::min(a, b), std::min(std::max(a, b), c)));
  SAME((U a, U b, U c), std::max(std::min(a, b), std::min(std::max(a, b), c)));
  SAME((U a, U b), (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > U(b + 1)) + 16 * (a != U(b + 2)));
  SAME((S a, S b), (a < b) + 2 * (a <= S(b ^ 1)) + 4 * (a >= 100) + 8 * (a > -300) + 16 * (a == 1000));
  SAME((S a), U(a < 0 ? 0 - U(a) : U(a)));
  SAME((U a, U b), Vector<U, 2>(__builtin_elementwise_add_sat(Vector<U, 2>{a, b}, Vector<U, 2>{b, b})));
  SAME((U a, U b), Vector<U, 2>(__builtin_elementwise_sub_sat(Vector<U, 2>{a, b}, Vector<U, 2>{b, a})));
  SAME((S a, S b), Vector<S, 2>(__builtin_elementwise_add_sat(Vector<S, 2>{a, b}, Vector<S, 2>{b, b})));
  SAME((S a, S b), Vector<S, 2>(__builtin_elementwise_sub_sat(Vector<S, 2>{a, b}, Vector<S, 2>{b, a})));
  SAME((S a, S b), __builtin_add_overflow(a, b, &a) + 2 * __builtin_mul_overflow(a, b, &b));
  SAME((U a, U b), __builtin_sub_overflow(a, b, &a) + 2 * __builtin_mul_overflow(a, b, &b));
  SAME((U a), __builtin_popcountg(a) + 100 * __builtin_clzg(a, width) + 10000 * __builtin_ctzg(a, width));
}

template <class T> void packed() {
  SAME((T a, T b, T c), T(a * b + c));
  SAME((T a, T b), T((a + b) ^ (a - b.yx) ^ (a.xx * b)));
  SAME((T a, T b), T((a << (b & 7)) ^ (a >> (b.yx & 7))));
  SAME((T a, T b), T(__builtin_elementwise_min(a, b) - __builtin_elementwise_max(a, b.yy)));
  SAME((T a), T(a * 3 + T{1, 20}));
}

int main() {
  of_width<u8, i8>();
  of_width<u16, i16>();
  of_width<u32, i32>();
  of_width<u64, i64>();
  packed<Vector<u16, 2>>();
  packed<Vector<i16, 2>>();
  packed<Vector<u32, 2>>();

  SAME((u32 a, u32 b), u32(u64(a) * b >> 32));
  SAME((i32 a, i32 b), i32(i64(a) * b >> 32));
  SAME((u32 a, u32 b, u64 c), u64(a) * b + c);
  SAME((i32 a, i32 b, u64 c), u64(i64(a) * b) + c);
  SAME((u64 a, u64 b), u64((unsigned __int128)a * b >> 64));
  SAME((u32 a, u32 b), u64(a & 0xffffff) * (b & 0xffffff));
  SAME((i32 a, i32 b), i64(a >> 8) * (b >> 8));
  SAME((u32 a, u32 b, u32 c), (a & 0xffffff) * (b >> 8) + c);
  SAME((i32 a, i32 b, u32 c), u32(a >> 8) * u32(b >> 8) + c);
  SAME((u32 a, u32 b, u32 c), (a + b + c) ^ ((a << 3) + b) ^ ((a + c) << 5) ^ (b << 7 | c) ^ ((a ^ c) + b) ^ (a | b | c));
  SAME((u64 a, u64 b), (a << 3) + b);
  SAME((u32 a, u32 b), (a >> 5 & 0x7ff) + u32(i32(b << 3) >> 20) + u32(i8(a)) + u32(i16(b)));
  SAME((u64 a), (a >> 21 & 0x7ffffff) + u64(i64(a << 9) >> 30) + u64(i64(i8(a))));
  SAME((u32 a, u32 b, u32 c), a >> b % 32 & ((1u << c % 32) - 1));
  SAME((u32 a, u32 b), ((1u << a % 32) - 1) << b % 32);
  SAME((u32 a, u32 b), (a >> b % 32 & 1) ? a | 1u << 20 : b & ~(1u << 9));
  SAME((u32 a, u32 b), std::max(a, b) - std::min(a, b) + b);
  SAME((u32 a, u32 b), __builtin_rotateleft32(a, b) ^ __builtin_bswap32(b) ^ __builtin_bitreverse32(a));
  SAME((u64 a, u32 b), __builtin_rotateright64(a, b) ^ __builtin_bswap64(a) ^ __builtin_bitreverse64(a));
  SAME((i32 a, i64 b), __builtin_clrsb(a) + 100 * __builtin_clrsbll(b) + 10000 * __builtin_ffs(a));
  SAME((u32 a, u32 b), (a & 0xff00) << 16 | (b & 0xff) << 16 | a >> 24 << 8 | (b >> 16 & 0xff));
  SAME((u32 a, u32 b), (a >> 16) * (b & 0xffff) + (a >> 8 & 0xff) * (b >> 24) + u32(i8(a >> 16) * i16(b >> 16)));
  SAME((u32 a, u32 b), (a & 0xffff) | (b & 0xffff0000));
  SAME((u32 a, u32 b), a >> 16 | (b & 0xffff0000));
  SAME((Vector<u8, 4> a, Vector<u8, 4> b), Vector<u8, 4>((a + b.wzyx) * b - (a >> 2)));
  SAME((Vector<i8, 4> a, Vector<i8, 4> b), Vector<i8, 4>(__builtin_elementwise_max(a, b) ^ (a < b) ^ (b >> 3)));
  SAME((u64 a, u64 b, u32 c), u64((((unsigned __int128)a << 64 | b) + ((unsigned __int128)b << c % 128)) >> 40));
  return tally.finish();
}
