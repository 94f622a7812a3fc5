//! The host's instruction sets. The compiler vectorises our loops for each; only masks, addresses and matrices need its own.

use std::arch::x86_64::*;

use bytemuck::cast;
use emu_jit::InstructionSet;

use super::chunk::{CHUNK_LANES, LaneMask, Words};
use super::{Frame, Outcome, Step};

/// A value of such a type proves that the CPU has its instructions.
pub(super) trait Simd: Copy + Send + Sync + 'static {
    const COMPILES_TO: Option<InstructionSet>;
    /// How many chunks it can keep in registers, with some left over.
    const HELD_CHUNKS: usize;

    fn detect() -> Option<Self>;

    /// Compiles `body`, which must be `#[inline(always)]`, for this instruction set.
    fn step(self, body: impl Fn(&mut Frame) -> Outcome + Send + Sync + 'static) -> Step;

    /// Takes the lanes in `mask` from `new`, and the others from `old`.
    #[inline(always)]
    fn blend(self, mask: LaneMask, new: Words, mut old: Words) -> Words {
        for lane in 0..CHUNK_LANES {
            old[lane] = if u32::from(mask) & 1 << lane != 0 { new[lane] } else { old[lane] };
        }
        old
    }

    /// The lanes whose top bit is set.
    #[inline(always)]
    fn top_bits(self, words: Words) -> LaneMask {
        (0..CHUNK_LANES).fold(0, |mask, lane| mask | ((words[lane] >> 31) as LaneMask) << lane)
    }

    // Addresses are checked with the next three, because the compiler does not reliably vectorise around scalar code.

    #[inline(always)]
    fn add(self, mut a: Words, b: Words) -> Words {
        a.iter_mut().zip(b).for_each(|(a, b)| *a = a.wrapping_add(b));
        a
    }

    /// The lanes in which `a` is the greater, without sign.
    #[inline(always)]
    fn exceeds(self, a: Words, b: Words) -> LaneMask {
        (0..CHUNK_LANES).fold(0, |mask, lane| mask | LaneMask::from(a[lane] > b[lane]) << lane)
    }

    #[inline(always)]
    fn differs(self, a: Words, b: Words) -> LaneMask {
        (0..CHUNK_LANES).fold(0, |mask, lane| mask | LaneMask::from(a[lane] != b[lane]) << lane)
    }

    /// Left to itself, the compiler takes sums apart between the turns of a loop.
    #[inline(always)]
    fn mul_add(self, a: f32, b: [f32; CHUNK_LANES], c: [f32; CHUNK_LANES]) -> [f32; CHUNK_LANES] {
        std::array::from_fn(|lane| a.mul_add(b[lane], c[lane]))
    }
}

/// Calls [`Simd::step`] with a closure that cannot fail.
macro_rules! infallible_step {
    ($simd:ident, |$frame:ident| $body:expr) => {
        $simd.step(
            #[inline(always)]
            move |$frame| {
                $body;
                Ok(())
            },
        )
    };
}
pub(super) use infallible_step;

/// Defines `detect` and `step` for the features that a set stands for.
macro_rules! requiring {
    ($($feature:tt),*) => {
        fn detect() -> Option<Self> {
            ($(is_x86_feature_detected!($feature))&&*).then_some(Self(()))
        }

        fn step(self, body: impl Fn(&mut Frame) -> Outcome + Send + Sync + 'static) -> Step {
            // A closure has the features of the function that defines it.
            $(#[target_feature(enable = $feature)])*
            fn specialise(body: impl Fn(&mut Frame) -> Outcome + Send + Sync + 'static) -> Step {
                Box::new(move |squad| {
                    for index in 0..squad.len() {
                        let mut frame = squad.frame(index);
                        body(&mut frame).map_err(|trouble| trouble.in_wave(&frame))?;
                    }
                    Ok(())
                })
            }
            // SAFETY: `self` exists, so `detect` has found these features.
            unsafe { specialise(body) }
        }
    };
}

#[derive(Clone, Copy)]
pub(super) struct Avx512(());

impl Simd for Avx512 {
    const COMPILES_TO: Option<InstructionSet> = Some(InstructionSet::Avx512);
    const HELD_CHUNKS: usize = 16;

    requiring!("avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512cd", "movbe", "bmi1", "bmi2", "lzcnt", "popcnt");

    #[inline(always)]
    fn blend(self, mask: LaneMask, new: Words, old: Words) -> Words {
        // SAFETY: `self` proves that the CPU has AVX-512.
        cast(unsafe { _mm512_mask_blend_epi32(mask, cast(old), cast(new)) })
    }

    #[inline(always)]
    fn top_bits(self, words: Words) -> LaneMask {
        // SAFETY: `self` proves that the CPU has AVX-512.
        unsafe { _mm512_movepi32_mask(cast(words)) }
    }

    #[inline(always)]
    fn add(self, a: Words, b: Words) -> Words {
        // SAFETY: `self` proves that the CPU has AVX-512.
        cast(unsafe { _mm512_add_epi32(cast(a), cast(b)) })
    }

    #[inline(always)]
    fn exceeds(self, a: Words, b: Words) -> LaneMask {
        // SAFETY: `self` proves that the CPU has AVX-512.
        unsafe { _mm512_cmpgt_epu32_mask(cast(a), cast(b)) }
    }

    #[inline(always)]
    fn differs(self, a: Words, b: Words) -> LaneMask {
        // SAFETY: `self` proves that the CPU has AVX-512.
        unsafe { _mm512_cmpneq_epi32_mask(cast(a), cast(b)) }
    }

    #[inline(always)]
    fn mul_add(self, a: f32, b: [f32; CHUNK_LANES], c: [f32; CHUNK_LANES]) -> [f32; CHUNK_LANES] {
        // SAFETY: `self` proves that the CPU has AVX-512.
        cast(unsafe { _mm512_fmadd_ps(_mm512_set1_ps(a), cast(b), cast(c)) })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Simd for Avx2 {
    const COMPILES_TO: Option<InstructionSet> = Some(InstructionSet::Avx2);
    const HELD_CHUNKS: usize = 4;

    requiring!("avx2", "fma", "f16c", "movbe", "bmi1", "bmi2", "lzcnt", "popcnt");

    #[inline(always)]
    fn blend(self, mask: LaneMask, new: Words, old: Words) -> Words {
        let ([new, old], mask): ([[__m256; 2]; 2], i32) = (cast([new, old]), mask.into());
        // SAFETY: `self` proves that the CPU has AVX2.
        cast(unsafe {
            let to_top = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
            let low = _mm256_sllv_epi32(_mm256_set1_epi32(mask), to_top);
            let high = _mm256_sllv_epi32(_mm256_set1_epi32(mask >> 8), to_top);
            [_mm256_blendv_ps(old[0], new[0], cast(low)), _mm256_blendv_ps(old[1], new[1], cast(high))]
        })
    }

    #[inline(always)]
    fn top_bits(self, words: Words) -> LaneMask {
        let [low, high] = cast(words);
        // SAFETY: `self` proves that the CPU has AVX2.
        unsafe { (_mm256_movemask_ps(low) | _mm256_movemask_ps(high) << 8) as LaneMask }
    }

    #[inline(always)]
    fn add(self, a: Words, b: Words) -> Words {
        let [a, b]: [[__m256i; 2]; 2] = cast([a, b]);
        // SAFETY: `self` proves that the CPU has AVX2.
        cast(unsafe { [_mm256_add_epi32(a[0], b[0]), _mm256_add_epi32(a[1], b[1])] })
    }

    #[inline(always)]
    fn exceeds(self, a: Words, b: Words) -> LaneMask {
        let [a, limit]: [[__m256i; 2]; 2] = cast([a, b]);
        // SAFETY: `self` proves that the CPU has AVX2.
        self.differs(cast(unsafe { [_mm256_max_epu32(a[0], limit[0]), _mm256_max_epu32(a[1], limit[1])] }), b)
    }

    #[inline(always)]
    fn differs(self, a: Words, b: Words) -> LaneMask {
        let [a, b]: [[__m256i; 2]; 2] = cast([a, b]);
        // SAFETY: `self` proves that the CPU has AVX2.
        !self.top_bits(cast(unsafe { [_mm256_cmpeq_epi32(a[0], b[0]), _mm256_cmpeq_epi32(a[1], b[1])] }))
    }

    #[inline(always)]
    fn mul_add(self, a: f32, b: [f32; CHUNK_LANES], c: [f32; CHUNK_LANES]) -> [f32; CHUNK_LANES] {
        let ([a], b, c): ([__m256; 1], [__m256; 2], [__m256; 2]) = (cast([a; 8]), cast(b), cast(c));
        // SAFETY: `self` proves that the CPU has FMA.
        cast(unsafe { [_mm256_fmadd_ps(a, b[0], c[0]), _mm256_fmadd_ps(a, b[1], c[1])] })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Baseline(());

impl Simd for Baseline {
    const COMPILES_TO: Option<InstructionSet> = None;
    const HELD_CHUNKS: usize = 2;

    requiring!("sse2");
}
