// Operations across the lanes of a wave. The host models each as AMD's ISA manual describes it.
#include "differential.h"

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

constexpr u64 ALL = ~u64(0) >> (64 - LANES), SOME = 0xf7ff'0ffe'5a7f'fdf4 & ALL;
// How far a permute reaches.
constexpr u32 REACH = GFX >= 0x1030 && GFX < 0x1200 ? 32 : LANES;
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

#if LANES == 32
#define SET_EXEC(save) "s_or_saveexec_b32 " save ", -1\n"
#define RESTORE_EXEC(save) "s_mov_b32 exec_lo, " save "\n"
using Mask = u32;
#else
#define SET_EXEC(save) "s_or_saveexec_b64 " save ", -1\n"
#define RESTORE_EXEC(save) "s_mov_b64 exec, " save "\n"
using Mask = u64;
#endif
// Runs `text` with each lane's own number in %0, active or not, and 12 in %2.
#define WITH_INACTIVE(text) \
  ({ u32 result; Mask saved; \
     asm volatile(SET_EXEC("%1") "v_mbcnt_lo_u32_b32 %0, -1, 0\nv_mbcnt_hi_u32_b32 %0, -1, %0\n" RESTORE_EXEC("%1") text \
                  : "=&v"(result), "=&s"(saved) : "v"(12) : "scc"); result; })

int main() {
#if GFX < 0x1030 || LANES == 32
  ACROSS(ALL, __shfl(x, 5), wave[5]);
  ACROSS(ALL, __shfl(x, x % LANES), wave[wave[lane] % LANES]);
  ACROSS(ALL, __shfl(x, 3, 8), wave[lane / 8 * 8 + 3]);
  ACROSS(ALL, __shfl_up(x, 3, 32), wave[lane % 32 < 3 ? lane : lane - 3]);
  ACROSS(ALL, __shfl_down(x, 9), wave[lane + 9 < LANES ? lane + 9 : lane]);
  ACROSS(ALL, u64(__shfl_xor(double(x), LANES / 2 + 1)), wave[lane ^ (LANES / 2 + 1)]);
#endif
  ACROSS(SOME, __ballot(x & 1), ballot_of_odd(wave, active));
  ACROSS(SOME, __ballot(1), active);
  ACROSS(SOME, __any(lane == 2) + 2 * __any(lane == 3) + 4 * __all(lane > 1) + 8 * __all(lane > 2), 5);
  ACROSS(SOME, __builtin_amdgcn_mbcnt_hi(SOME >> 32, __builtin_amdgcn_mbcnt_lo(u32(SOME), 0)), __builtin_popcountll(SOME << (63 - lane) << 1));
  ACROSS(SOME, u32(__builtin_amdgcn_readfirstlane(x)), wave[2]);
  ACROSS(SOME, u32(__builtin_amdgcn_readlane(x, LANES - 14)), wave[LANES - 14]);
  ACROSS(SOME, u32(__builtin_amdgcn_ds_bpermute(4 * (lane + 65), x)),
         ({ u32 next = lane / REACH * REACH + (lane + 1) % REACH; active >> next & 1 ? wave[next] : 0; }));
  ACROSS(ALL, u32(__builtin_amdgcn_ds_permute(4 * (lane * 5), x)), wave[lane / REACH * REACH + lane * 13 % REACH]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_permute(4 * (lane % REACH / 2), x)), lane % REACH < REACH / 2 ? wave[lane + lane % REACH + 1] : 0);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0xc060)), wave[lane & 32 | (lane + 3) % 32]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0xc420)), wave[lane & 32 | (lane + 31) % 32]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0xe000)), wave[lane & 32 | __builtin_bitreverse8(lane % 32) >> 3]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x801b)), wave[lane ^ 3]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x401f)), wave[lane ^ 16]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x00b8)), wave[lane / 8 * 8 + 5]);
  ACROSS(ALL, u32(__builtin_amdgcn_ds_swizzle(x, 0x1059)), wave[(lane & 0x39 | 2) ^ 4]);

  dpp<0x39>([](int lane) { return lane / 4 * 4 + (lane + 1) % 4; });
  dpp<0x103>([](int lane) { return lane % 16 < 13 ? lane + 3 : -1; });
  dpp<0x112>([](int lane) { return lane % 16 >= 2 ? lane - 2 : -1; });
  dpp<0x125>([](int lane) { return lane % 16 >= 5 ? lane - 5 : lane + 11; });
  dpp<0x140>([](int lane) { return lane / 16 * 16 + 15 - lane % 16; });
  dpp<0x141>([](int lane) { return lane / 8 * 8 + 7 - lane % 8; });
#if GFX >= 0x90a
  dpp<0x156>([](int lane) { return lane / 16 * 16 + 6; });
#endif
#if GFX < 0x1030
  dpp<0x130>([](int lane) { return lane < 63 ? lane + 1 : -1; });
  dpp<0x134>([](int lane) { return (lane + 1) % 64; });
  dpp<0x138>([](int lane) { return lane - 1; });
  dpp<0x13c>([](int lane) { return (lane + 63) % 64; });
  dpp<0x142>([](int lane) { return lane / 16 * 16 - 1; });
  dpp<0x143>([](int lane) { return lane >= 32 ? 31 : -1; });
#else
  dpp<0x16b>([](int lane) { return lane ^ 11; });
  ACROSS(SOME, __builtin_amdgcn_mov_dpp8(x, 076540123), ({ int from = lane & 4 ? lane : lane ^ 3; active >> from & 1 ? wave[from] : 0; }));
  ACROSS(SOME, __builtin_amdgcn_permlane16(7u, x, 0x89abcdef, 0x01234567, false, false), active >> (lane ^ 15) & 1 ? wave[lane ^ 15] : 7);
  ACROSS(SOME, __builtin_amdgcn_permlanex16(7u, x, 0x76543210, 0xfedcba98, false, true), active >> (lane ^ 16) & 1 ? wave[lane ^ 16] : 0);
  // Inactive lanes have a value too, which only these can fetch.
  ACROSS(SOME, WITH_INACTIVE("v_permlanex16_b32 %0, %0, 0, 0 op_sel:[1,0]"), lane & ~15 ^ 16);
  ACROSS(SOME, WITH_INACTIVE("v_mov_b32_dpp %0, %0 row_xmask:5 fi:1"), lane ^ 5);
#endif
#if GFX >= 0x1100 && LANES == 64
  ACROSS(ALL, __builtin_amdgcn_permlane64(x), wave[lane ^ 32]);
#endif
#if GFX >= 0x1200
  ACROSS(ALL, __builtin_amdgcn_permlanex16_var(7, x, x, false, false), wave[lane & ~15 ^ 16 | wave[lane] % 16]);
  ACROSS(SOME, WITH_INACTIVE("ds_bpermute_fi_b32 %0, %2, %0\ns_wait_dscnt 0"), 3);
#endif
#if GFX == 0x950
  ACROSS(ALL, bits<u64>(__builtin_amdgcn_permlane16_swap(x, ~x, false, false)),
         lane & 16 ? ~wave[lane - 16] | u64(~wave[lane]) << 32 : wave[lane] | u64(wave[lane + 16]) << 32);
  ACROSS(ALL, bits<u64>(__builtin_amdgcn_permlane32_swap(x, ~x, false, false)),
         lane & 32 ? ~wave[lane - 32] | u64(~wave[lane]) << 32 : wave[lane] | u64(wave[lane + 32]) << 32);
#endif
  return tally.finish();
}
