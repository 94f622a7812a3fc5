// Operations across the lanes of a wave. The host models each as AMD's ISA manual describes it.
#include "differential.h"

constexpr u32 LANES = 64;

template <class F> __global__ void wave_kernel(F function, u64 active, const u32* in, u64* out) {
  u32 lane = threadIdx.x % LANES;
  if (active >> lane & 1) out[threadIdx.x] = function(in[threadIdx.x], lane);
}

// `on_host` gets the values of a wave, its active lanes, and one lane.
template <class Device, class Host> void across(const char* name, u64 active, Device on_device, Host on_host) {
  Random<u32> in(4 * LANES);
  Shared<u64> out(4 * LANES);
  wave_kernel<<<1, 4 * LANES>>>(on_device, active, in.data, out.data);
  expect(name, out, [&](u32 i) { return active >> i % LANES & 1 ? u64(on_host(&in[i - i % LANES], active, i % LANES)) : 0; });
}

constexpr u64 ALL = ~u64(0), SOME = 0xf7ff'0ffe'5a7f'fdf4;
#define ACROSS(active_lanes, on_device, ...) \
  across(#on_device, active_lanes, [] __device__(u32 x, u32 lane) { return on_device; }, \
         [](const u32* wave, u64 active, int lane) { return __VA_ARGS__; })

u64 ballot_of_odd(const u32* wave, u64 active) {
  u64 mask = 0;
  for (u32 lane = 0; lane < LANES; lane++) mask |= u64(wave[lane] & 1) << lane;
  return mask & active;
}

// Where there is no source, or it is inactive, the lane reads zero if `reads_zero`, and otherwise keeps its old value.
template <int control, int rows, int banks, bool reads_zero, class Source> void dpp(Source source_of) {
  auto moved = [=](const u32* wave, u64 active, int lane, u32 old) {
    int source = source_of(lane);
    bool is_enabled = (rows >> lane / 16 & banks >> lane % 16 / 4) & 1, has_source = source >= 0 && (active >> source & 1);
    return is_enabled && has_source ? wave[source] : is_enabled && reads_zero ? 0 : old;
  };
  for (u64 active : {ALL, SOME}) {
    across("v_mov_b32_dpp", active, [] __device__(u32 x, u32) { return u32(__builtin_amdgcn_update_dpp(77u, x, control, rows, banks, reads_zero)); },
           [=](const u32* wave, u64 active, int lane) { return moved(wave, active, lane, 77); });
    // The compiler folds this move into the addition.
    across("v_add_u32_dpp", active, [] __device__(u32 x, u32) { return x + __builtin_amdgcn_update_dpp(0u, x, control, rows, banks, reads_zero); },
           [=](const u32* wave, u64 active, int lane) { return wave[lane] + moved(wave, active, lane, 0); });
  }
}

template <int control, class Source> void dpp(Source source_of) {
  dpp<control, 15, 15, true>(source_of);
  dpp<control, 15, 15, false>(source_of);
  dpp<control, 10, 13, false>(source_of);
}

int main() {
  ACROSS(ALL, __shfl(x, 5), wave[5]);
  ACROSS(ALL, __shfl(x, x % 64), wave[wave[lane] % 64]);
  ACROSS(ALL, __shfl(x, 3, 8), wave[lane / 8 * 8 + 3]);
  ACROSS(ALL, __shfl_up(x, 3, 32), wave[lane % 32 < 3 ? lane : lane - 3]);
  ACROSS(ALL, __shfl_down(x, 9), wave[lane + 9 < 64 ? lane + 9 : lane]);
  ACROSS(ALL, u64(__shfl_xor(double(x), 33)), wave[lane ^ 33]);
  ACROSS(SOME, __ballot(x & 1), ballot_of_odd(wave, active));
  ACROSS(SOME, __ballot(1), active);
  ACROSS(SOME, __any(lane == 2) + 2 * __any(lane == 3) + 4 * __all(lane > 1) + 8 * __all(lane > 2), 5);
  ACROSS(SOME, __builtin_amdgcn_mbcnt_hi(SOME >> 32, __builtin_amdgcn_mbcnt_lo(u32(SOME), 0)), __builtin_popcountll(SOME << (63 - lane) << 1));
  ACROSS(SOME, u32(__builtin_amdgcn_readfirstlane(x)), wave[2]);
  ACROSS(SOME, u32(__builtin_amdgcn_readlane(x, 50)), wave[50]);
  ACROSS(SOME, u32(__builtin_amdgcn_ds_bpermute(4 * (lane + 65), x)), active >> (lane + 1) % 64 & 1 ? wave[(lane + 1) % 64] : 0);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_permute(4 * (lane * 5), x)), wave[lane * 13 % 64]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_permute(4 * (lane / 2), x)), lane < 32 ? wave[2 * lane + 1] : 0);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x801b)), wave[lane ^ 3]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x401f)), wave[lane ^ 16]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x00b8)), wave[lane / 8 * 8 + 5]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x1059)), wave[(lane & 0x39 | 2) ^ 4]);

  dpp<0x39>([](int lane) { return lane / 4 * 4 + (lane + 1) % 4; });
  dpp<0x103>([](int lane) { return lane % 16 < 13 ? lane + 3 : -1; });
  dpp<0x112>([](int lane) { return lane % 16 >= 2 ? lane - 2 : -1; });
  dpp<0x125>([](int lane) { return lane % 16 >= 5 ? lane - 5 : lane + 11; });
  dpp<0x130>([](int lane) { return lane < 63 ? lane + 1 : -1; });
  dpp<0x134>([](int lane) { return (lane + 1) % 64; });
  dpp<0x138>([](int lane) { return lane - 1; });
  dpp<0x13c>([](int lane) { return (lane + 63) % 64; });
  dpp<0x140>([](int lane) { return lane / 16 * 16 + 15 - lane % 16; });
  dpp<0x141>([](int lane) { return lane / 8 * 8 + 7 - lane % 8; });
  dpp<0x142>([](int lane) { return lane / 16 * 16 - 1; });
  dpp<0x143>([](int lane) { return lane >= 32 ? 31 : -1; });
  dpp<0x156>([](int lane) { return lane / 16 * 16 + 6; });
  return tally.finish();
}
