//! The conversions between floats that pack several values, scale them, or round at random.

use arrayvec::ArrayVec;

use super::{Format, Mnemonic};

#[derive(Clone, Copy)]
pub(crate) struct Packing {
    pub from: Format,
    pub to: Format,
    pub count: u32,
    /// How many sources hold the values, which take them in turn.
    pub holders: u32,
    /// A source of random bits follows those.
    pub is_stochastic: bool,
    /// The last source is a float, whose exponent scales the values.
    pub is_scaled: bool,
}

impl Packing {
    pub fn of(mnemonic: &Mnemonic) -> Option<Self> {
        let &Mnemonic { stem, first_format: to, last_format: from, .. } = mnemonic;
        let has = |word| stem.split('_').any(|own| own == word);
        let (is_stochastic, is_pair, is_split) = (has("sr"), has("pk"), has("2xpk16"));
        let count = if is_split || has("pk32") { 32 } else { 1 + u32::from(is_pair) };
        let holders = 1 + u32::from(is_split || is_pair && from == Format::F32 && !is_stochastic);
        let is_packing = to.is_float() && from.is_float() && (to.bits.min(from.bits) <= 8 || is_pair || is_stochastic);
        (has("cvt") && is_packing).then_some(Self {
            from,
            to,
            count,
            holders,
            is_stochastic,
            is_scaled: has("scalef32"),
        })
    }

    pub fn result(self) -> Format {
        Format::plain(self.count * self.to.bits)
    }

    pub fn sources(self) -> ArrayVec<Format, 3> {
        let each = self.count / self.holders;
        let holder = if each == 1 && self.from.bits >= 16 { self.from } else { Format::plain(each * self.from.bits) };
        let others = [self.is_stochastic.then_some(Format::U32), self.is_scaled.then_some(Format::F32)];
        std::iter::repeat_n(holder, self.holders as usize).chain(others.into_iter().flatten()).collect()
    }
}
