//! Turns a function of one lane, such as `|a: f32, b: f32| a + b`, into a step for a whole wave.

use super::chunk::{CHUNK_LANES, Words, chunk_mask, chunks_of};
use super::place::Place;
use super::placement::Site;
use super::simd::{Simd, infallible_step};
use super::{Frame, Step};

const MAX_ARGUMENTS: usize = 4;

/// How a type is held in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Absent,
    Word,
    DoubleWord,
    /// One bit of a mask for each lane.
    Truth,
}

pub(super) trait Lane: Copy {
    const LAYOUT: Layout;
    fn from_words(words: [u32; 2]) -> Self;
    fn to_words(self) -> [u32; 2];
}

macro_rules! lanes {
    ($($ty:ty: $layout:ident, |$words:pat_param| $from:expr, |$value:ident| $to:expr;)*) => {
        $(impl Lane for $ty {
            const LAYOUT: Layout = Layout::$layout;

            #[inline(always)]
            fn from_words($words: [u32; 2]) -> Self {
                $from
            }

            #[inline(always)]
            fn to_words(self) -> [u32; 2] {
                let $value = self;
                $to
            }
        })*
    };
}

lanes! {
    bool: Truth, |[low, _]| low != 0, |truth| [if truth { u32::MAX } else { 0 }, 0];
    u32: Word, |[low, _]| low, |word| [word, 0];
    i32: Word, |[low, _]| low as i32, |word| [word as u32, 0];
    f32: Word, |[low, _]| f32::from_bits(low), |float| [float.to_bits(), 0];
    u64: DoubleWord, |[low, high]| u64::from(low) | u64::from(high) << 32, |wide| [wide as u32, (wide >> 32) as u32];
    i64: DoubleWord, |words| u64::from_words(words) as i64, |wide| (wide as u64).to_words();
    f64: DoubleWord, |words| f64::from_bits(u64::from_words(words)), |float| float.to_bits().to_words();
    // For operations that are faster on the halves of a 64-bit value, which lie in separate registers.
    [u32; 2]: DoubleWord, |words| words, |words| words;
}

/// A [`Lane`], perhaps with a flag of its own.
pub(super) trait Results: Copy {
    type Value: Lane;
    const HAS_OWN_FLAG: bool;
    /// Two words of value, then the flag as a word.
    fn split(self) -> [u32; 3];
}

impl<T: Lane> Results for T {
    type Value = T;
    const HAS_OWN_FLAG: bool = false;

    #[inline(always)]
    fn split(self) -> [u32; 3] {
        let [low, high] = self.to_words();
        (self, low | high != 0).split()
    }
}

impl<T: Lane> Results for (T, bool) {
    type Value = T;
    const HAS_OWN_FLAG: bool = true;

    #[inline(always)]
    fn split(self) -> [u32; 3] {
        let [low, high] = self.0.to_words();
        [low, high, self.1.to_words()[0]]
    }
}

/// A function of up to four [`Lane`]s.
pub(super) trait LaneFunction<Arguments>: Copy + Send + Sync + 'static {
    type Output: Results;
    const LAYOUTS: [Layout; MAX_ARGUMENTS];
    fn call(self, arguments: [[u32; 2]; MAX_ARGUMENTS]) -> Self::Output;
}

macro_rules! lane_function {
    ($($argument:ident $index:tt),*) => {
        impl<F, R: Results, $($argument: Lane),*> LaneFunction<($($argument,)*)> for F
        where
            F: Fn($($argument),*) -> R + Copy + Send + Sync + 'static,
        {
            type Output = R;
            const LAYOUTS: [Layout; MAX_ARGUMENTS] = {
                let mut layouts = [Layout::Absent; MAX_ARGUMENTS];
                $(layouts[$index] = $argument::LAYOUT;)*
                layouts
            };

            #[inline(always)]
            fn call(self, arguments: [[u32; 2]; MAX_ARGUMENTS]) -> R {
                self($($argument::from_words(arguments[$index])),*)
            }
        }
    };
}
lane_function!(A 0);
lane_function!(A 0, B 1);
lane_function!(A 0, B 1, C 2);
lane_function!(A 0, B 1, C 2, D 3);

pub(super) fn lanewise<S: Simd, Arguments, F: LaneFunction<Arguments>>(simd: S, site: &Site, function: F) -> Step {
    let arguments = std::array::from_fn(|index| site.argument(index));
    let operands = Operands { arguments, result: site.results(), flag: site.flag() };
    if site.is_uniform {
        return infallible_step!(simd, |frame| operands.apply_once(frame, function));
    }
    // The commonest cases get steps that need not ask which of their arguments are uniform.
    match operands.uniform_arguments(F::LAYOUTS) {
        Some(0) => {
            infallible_step!(simd, |frame| operands.assuming(F::LAYOUTS, 0).apply_to_lanes(simd, frame, function))
        }
        Some(1) => {
            infallible_step!(simd, |frame| operands.assuming(F::LAYOUTS, 1).apply_to_lanes(simd, frame, function))
        }
        Some(2) => {
            infallible_step!(simd, |frame| operands.assuming(F::LAYOUTS, 2).apply_to_lanes(simd, frame, function))
        }
        _ => infallible_step!(simd, |frame| operands.apply_to_lanes(simd, frame, function)),
    }
}

#[derive(Clone, Copy)]
struct Operands {
    arguments: [[Place; 2]; MAX_ARGUMENTS],
    result: [Place; 2],
    flag: Option<[Place; 2]>,
}

impl Operands {
    /// One bit for each argument. None if an argument's words differ in this, or a vector is a constant.
    fn uniform_arguments(&self, layouts: [Layout; MAX_ARGUMENTS]) -> Option<u32> {
        let mut read_as_lanes = (0..)
            .zip(self.arguments)
            .zip(layouts)
            .filter(|(_, layout)| matches!(layout, Layout::Word | Layout::DoubleWord));
        read_as_lanes.try_fold(0, |mask, ((index, [low, high]), _)| {
            let is_plain = low.is_uniform() == high.is_uniform() && low.is_plain() && high.is_plain();
            is_plain.then_some(mask | u32::from(low.is_uniform()) << index)
        })
    }

    #[inline(always)]
    fn assuming(mut self, layouts: [Layout; MAX_ARGUMENTS], uniform_arguments: u32) -> Self {
        for (index, places) in self.arguments.iter_mut().enumerate() {
            let is_uniform = uniform_arguments >> index & 1 == 1;
            if layouts[index] != Layout::Truth {
                *places = [places[0].assuming(is_uniform), places[1].assuming(is_uniform)];
            }
        }
        self
    }

    #[inline(always)]
    fn apply_once<Arguments, F: LaneFunction<Arguments>>(&self, frame: &mut Frame, function: F) {
        let [a, b, c, d] = &self.arguments;
        let read = |&[low, high]: &[Place; 2]| [frame.word(low), frame.word(high)];
        let [low, high, flag] = function.call([read(a), read(b), read(c), read(d)]).split();
        frame.set_word(self.result[0], low);
        if <F::Output as Results>::Value::LAYOUT == Layout::DoubleWord {
            frame.set_word(self.result[1], high);
        }
        if let Some([place, _]) = self.flag {
            frame.set_word(place, flag);
        }
    }

    #[inline(always)]
    fn apply_to_lanes<Arguments, F: LaneFunction<Arguments>>(&self, simd: impl Simd, frame: &mut Frame, function: F) {
        let layout = <F::Output as Results>::Value::LAYOUT;
        let exec = frame.exec();
        let mut truths = 0;
        for chunk in chunks_of(exec) {
            let a = load(simd, frame, self.arguments[0], F::LAYOUTS[0], chunk);
            let b = load(simd, frame, self.arguments[1], F::LAYOUTS[1], chunk);
            let c = load(simd, frame, self.arguments[2], F::LAYOUTS[2], chunk);
            let d = load(simd, frame, self.arguments[3], F::LAYOUTS[3], chunk);
            let [mut low, mut high, mut flag] = [[0; CHUNK_LANES]; 3];
            for lane in 0..CHUNK_LANES {
                let of = |[low, high]: &[Words; 2]| [low[lane], high[lane]];
                [low[lane], high[lane], flag[lane]] = function.call([of(&a), of(&b), of(&c), of(&d)]).split();
            }
            if layout == Layout::Truth || F::Output::HAS_OWN_FLAG {
                truths |= u64::from(simd.top_bits(flag)) << (chunk * CHUNK_LANES);
            }
            if layout != Layout::Truth {
                frame.set_lanes(simd, self.result[0], chunk, chunk_mask(exec, chunk), low);
            }
            if layout == Layout::DoubleWord {
                frame.set_lanes(simd, self.result[1], chunk, chunk_mask(exec, chunk), high);
            }
        }
        match self.flag {
            _ if layout == Layout::Truth => frame.set_double_word(self.result, truths & exec),
            Some(flag) if F::Output::HAS_OWN_FLAG => frame.set_double_word(flag, truths & exec),
            _ => {}
        }
    }
}

#[inline(always)]
fn load(simd: impl Simd, frame: &Frame, places: [Place; 2], layout: Layout, chunk: usize) -> [Words; 2] {
    const ZEROS: Words = [0; CHUNK_LANES];
    match layout {
        Layout::Absent => [ZEROS; 2],
        Layout::Word => [frame.words(places[0], chunk), ZEROS],
        Layout::DoubleWord => [frame.words(places[0], chunk), frame.words(places[1], chunk)],
        Layout::Truth => {
            [simd.blend(chunk_mask(frame.double_word(places), chunk), [u32::MAX; CHUNK_LANES], ZEROS), ZEROS]
        }
    }
}
