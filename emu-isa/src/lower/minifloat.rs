//! Floats of 16 bits or fewer, to and from single precision, in plain operations.

use super::Lowering;
use super::operands::CLAMP_OVERFLOW;
use crate::Processor;
use crate::instruction::{Class, Format};
use crate::ir::{Alu, Expr, Type};

const SINGLE_FRACTION: u32 = 23;
const SINGLE_BIAS: i64 = 127;
const SINGLE_INFINITY: i64 = 0x7f80_0000;

#[derive(Clone, Copy)]
pub(super) struct Minifloat {
    /// Widths in bits.
    exponent: u32,
    fraction: u32,
    specials: Specials,
}

/// Which patterns are not numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    None,
    /// All ones, with either sign.
    OneNan,
    /// What would be −0. The bias is one more than usual.
    NegativeZero,
    Ieee,
}

impl Minifloat {
    pub fn of(format: Format, processor: Processor) -> Self {
        let has_range = format.class == Class::Bfloat;
        let (exponent, specials) = match (format.bits, has_range) {
            (16, _) => (if has_range { 8 } else { 5 }, Specials::Ieee),
            (8, _) if processor == Processor::Gfx942 => (4 + u32::from(has_range), Specials::NegativeZero),
            (8, true) => (5, Specials::Ieee),
            (8, false) => (4, Specials::OneNan),
            _ => (2 + u32::from(has_range), Specials::None),
        };
        Self { exponent, fraction: format.bits - 1 - exponent, specials }
    }

    /// Bits above its own are ignored.
    pub fn widen(self, bits: Expr) -> Expr {
        let bits = bits.cast(Type::U32);
        match (self.exponent, self.specials) {
            (8, _) => return (bits << 16).cast(Type::F32),
            (5, Specials::Ieee) => return (bits << i64::from(10 - self.fraction)).cast(Type::F16).convert(Type::F32),
            _ => {}
        }
        let magnitude = bits & (self.sign() - 1);
        let normal = (magnitude << self.dropped()) + self.rebias();
        let denormal = magnitude.cast(Type::I32).convert(Type::F32) * self.least();
        let sign = (bits & self.sign()) << i64::from(31 - self.exponent - self.fraction);
        let number = magnitude.is_below(1 << self.fraction).select(denormal, normal) | sign;
        match self.specials {
            Specials::OneNan => magnitude.differs_from(self.sign() - 1).select(number, f64::NAN),
            Specials::NegativeZero => bits.bit_field(0, 8).differs_from(self.sign()).select(number, f64::NAN),
            _ => number,
        }
    }

    /// The bits of the nearest magnitude, which may be out of range. With `random` bits it rounds by those.
    fn rounded<'b>(self, magnitude: Expr<'b>, random: Option<Expr<'b>>) -> Expr<'b> {
        let noise = random.map(|bits| bits >> (32 - self.dropped()));
        let shortened = |bits: Expr<'b>| {
            let increment = noise.unwrap_or_else(|| (bits >> self.dropped() & 1) + ((1 << (self.dropped() - 1)) - 1));
            (bits + increment) >> self.dropped()
        };
        let normal = shortened(magnitude - self.rebias());
        if self.rebias() == 0 {
            return normal;
        }
        let steps = magnitude.cast(Type::F32) * self.least().recip();
        let denormal = match noise {
            Some(_) => shortened((steps * 2_f64.powi(self.dropped() as i32)).convert(Type::U32)),
            None => steps.apply(Alu::RoundEven, &[]).convert(Type::U32),
        };
        magnitude.is_below(self.rebias() + (1 << SINGLE_FRACTION)).select(denormal, normal)
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - i64::from(self.specials != Specials::NegativeZero)
    }

    /// The difference of the biases, in the place of a single's exponent.
    fn rebias(self) -> i64 {
        (SINGLE_BIAS - self.bias()) << SINGLE_FRACTION
    }

    fn least(self) -> f64 {
        2_f64.powi(1 - self.bias() as i32 - self.fraction as i32)
    }

    fn dropped(self) -> i64 {
        (SINGLE_FRACTION - self.fraction).into()
    }

    fn sign(self) -> i64 {
        1 << (self.exponent + self.fraction)
    }
}

impl<'b> Lowering<'b> {
    /// A number that is too great saturates if the mode says so, or if the format has nothing else to give.
    pub(super) fn narrow_to(&self, to: Minifloat, value: Expr<'b>, random: Option<Expr<'b>>) -> Expr<'b> {
        let ones = to.sign() - 1;
        let (most, infinity, nan) = match to.specials {
            Specials::None => (ones, ones, ones),
            Specials::OneNan => (ones - 1, ones, ones),
            Specials::NegativeZero => (ones, to.sign(), to.sign()),
            Specials::Ieee => {
                let infinity = ones >> to.fraction << to.fraction;
                (infinity - 1, infinity, infinity | 1 << (to.fraction - 1))
            }
        };
        let (bits, saturates) = (value.cast(Type::U32), self.next.mode & CLAMP_OVERFLOW != 0);
        let magnitude = bits & i64::from(i32::MAX);
        let finite = to.rounded(magnitude, random).min(if saturates { most } else { infinity });
        let special = magnitude.equals(SINGLE_INFINITY).select(bits.like(infinity), nan);
        let unsigned = magnitude.is_below(SINGLE_INFINITY).select(finite, special);
        let signed = unsigned | bits >> 31 << i64::from(to.exponent + to.fraction);
        if to.specials == Specials::NegativeZero { unsigned.differs_from(0).select(signed, 0) } else { signed }
    }
}
