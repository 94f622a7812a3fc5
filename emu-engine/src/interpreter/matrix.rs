//! Matrix products, as sums of outer products that stay in the host's registers.

use bytemuck::{Pod, cast};
use emu_isa::ir::{LANES, MatrixProduct, Run, Type};

use super::chunk::{CHUNK_LANES, Words};
use super::lanewise::{Lane, Layout};
use super::place::Place;
use super::placement::Site;
use super::simd::{Simd, infallible_step};
use super::{Frame, Step};
use crate::math::Real;

/// The words of a [`Run`].
#[derive(Clone, Copy)]
struct Stretch {
    places: [Place; 2],
    first_lane: usize,
}

struct Tile<const SIDE: usize> {
    addends: [Stretch; SIDE],
    results: [Stretch; SIDE],
    terms: Vec<[Stretch; 2]>,
}

pub(super) fn step<S: Simd>(simd: S, site: &Site, product: &MatrixProduct) -> Step {
    match (product.ty, product.side) {
        (Type::F64, 4) => specialised::<S, f64, 4>(simd, site, product),
        (Type::F64, _) => specialised::<S, f64, 16>(simd, site, product),
        (_, 4) => specialised::<S, f32, 4>(simd, site, product),
        _ => specialised::<S, f32, 16>(simd, site, product),
    }
}

fn specialised<S: Simd, T: Real + Lane + Pod, const SIDE: usize>(
    simd: S,
    site: &Site,
    product: &MatrixProduct,
) -> Step {
    let words = usize::from(product.ty.words());
    let stretch = |places: &[Place], run: Run| {
        let first = usize::from(run.element) * words;
        Stretch { places: [places[first], places[first + words - 1]], first_lane: run.first_lane.into() }
    };
    let factors = &site.arguments[..2];
    assert!(factors.iter().flatten().all(|place| place.is_plain() && !place.is_uniform()));
    let tile = |tile: &emu_isa::ir::Tile| Tile::<SIDE> {
        addends: std::array::from_fn(|row| stretch(&site.arguments[2], tile.rows[row])),
        results: std::array::from_fn(|row| stretch(&site.result, tile.rows[row])),
        terms: tile.terms.iter().map(|&[a, b]| [stretch(&factors[0], a), stretch(&factors[1], b)]).collect(),
    };
    let tiles: Vec<_> = product.tiles.iter().map(tile).collect();
    infallible_step!(simd, |frame| for tile in &tiles {
        tile.multiply::<S, T>(simd, frame);
    })
}

impl<const SIDE: usize> Tile<SIDE> {
    /// The results may take the place of any operand, so they are written last.
    #[inline(always)]
    fn multiply<S: Simd, T: Real + Lane + Pod>(&self, simd: S, frame: &mut Frame) {
        let mut sums = [[T::zero(); SIDE]; SIDE];
        let together = (S::HELD_CHUNKS * 4 / size_of::<T>()).min(SIDE);
        for top in (0..SIDE).step_by(together) {
            let mut held = [[T::zero(); SIDE]; SIDE];
            for (row, held) in held.iter_mut().enumerate().take(together) {
                *held = self.addends[top + row].read(frame);
            }
            for [a, b] in &self.terms {
                let b: [T; SIDE] = b.of_factor().read(frame);
                for (row, held) in held.iter_mut().enumerate().take(together) {
                    let a = a.of_factor().element::<T, SIDE>(frame, top + row);
                    if is_chunk::<T, SIDE>() {
                        *held = cast(simd.mul_add(cast(a), cast(b), cast(*held)));
                    } else {
                        held.iter_mut().zip(b).for_each(|(sum, b)| *sum = a.mul_add(b, *sum));
                    }
                }
            }
            sums[top..top + together].copy_from_slice(&held[..together]);
        }
        for (result, row) in self.results.iter().zip(&sums) {
            result.write(frame, row);
        }
    }
}

/// Whether a row is sixteen floats, which then move as one.
const fn is_chunk<T, const SIDE: usize>() -> bool {
    size_of::<[T; SIDE]>() == size_of::<Words>()
}

impl Stretch {
    /// The same, in a form that tells the compiler what was checked when the step was made.
    #[inline(always)]
    fn of_factor(&self) -> Self {
        Self { places: [self.places[0].assuming(false), self.places[1].assuming(false)], ..*self }
    }

    #[inline(always)]
    fn element<T: Lane, const SIDE: usize>(&self, frame: &Frame, index: usize) -> T {
        let lane = self.first_lane % LANES / SIDE * SIDE + index;
        T::from_words([frame.lane(self.places[0], lane), frame.lane(self.places[1], lane)])
    }

    #[inline(always)]
    fn read<T: Real + Lane + Pod, const SIDE: usize>(&self, frame: &Frame) -> [T; SIDE] {
        let (chunk, first) = self.start::<SIDE>();
        if is_chunk::<T, SIDE>() {
            return cast(frame.words(self.places[0], chunk));
        }
        let (low, high, mut values) =
            (frame.words(self.places[0], chunk), frame.words(self.places[1], chunk), [T::zero(); SIDE]);
        for (lane, value) in (first..).zip(&mut values) {
            *value = T::from_words([low[lane], high[lane]]);
        }
        values
    }

    #[inline(always)]
    fn write<T: Lane + Pod, const SIDE: usize>(&self, frame: &mut Frame, values: &[T; SIDE]) {
        let (chunk, first) = self.start::<SIDE>();
        if is_chunk::<T, SIDE>() {
            return *frame.words_mut(self.places[0], chunk) = cast(*values);
        }
        for word in 0..1 + usize::from(T::LAYOUT == Layout::DoubleWord) {
            let words = &mut frame.words_mut(self.places[word], chunk)[first..first + SIDE];
            words.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.to_words()[word]);
        }
    }

    /// Its chunk, and its first lane there.
    #[inline(always)]
    fn start<const SIDE: usize>(&self) -> (usize, usize) {
        (self.first_lane / CHUNK_LANES, self.first_lane % CHUNK_LANES / SIDE * SIDE)
    }
}
