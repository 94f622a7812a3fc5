//! Moves and swaps between registers, whose numbers M0 may add to.

use super::{Lowering, Result};
use crate::instruction::{Format, Operand, Part, Rest, VectorForm, bit};
use crate::ir::Expr;

impl<'b> Lowering<'b> {
    pub(super) fn move_relative(&self, destination: Operand, source: Operand, format: Format) -> Result<()> {
        let [from, to] = self.distances()?;
        let value = from.map_or_else(|| self.read(source, format), |distance| self.read_indexed(source, distance))?;
        match to {
            Some(distance) => self.write_indexed(destination, distance, value),
            None => self.write(destination, value),
        }
    }

    pub(super) fn swap(&self, form: &VectorForm, destination: Operand, format: Format) -> Result<()> {
        let source = form.sources[0];
        if let [Some(from), Some(to)] = self.distances()? {
            let (first, second) = (self.read_indexed(destination, to)?, self.read_indexed(source, from)?);
            return self.write_indexed(destination, to, second).and(self.write_indexed(source, from, first));
        }
        let part = |position| {
            if format.bits == 16 { Part::half(bit(form.modifiers.high_half, position)) } else { Part::WHOLE }
        };
        let read = |operand, part: Part| Ok(self.read_bits(operand)? >> i64::from(part.offset));
        let moves = [(destination, part(3), read(source, part(0))?), (source, part(0), read(destination, part(3))?)];
        moves.into_iter().try_for_each(|(register, part, value)| {
            self.write(register, self.place(value, part, Rest::Preserve, || self.read_bits(register))?)
        })
    }

    /// For the source and for the destination.
    fn distances(&self) -> Result<[Option<Expr<'b>>; 2]> {
        let m0 = self.read_bits(Operand::M0)?;
        Ok(match self.mnemonic.stem {
            "movrels" => [Some(m0), None],
            "movreld" => [None, Some(m0)],
            "movrelsd" => [Some(m0); 2],
            "movrelsd_2" | "swaprel" => [0, 16].map(|offset| Some(m0.bit_field(offset, 10))),
            _ => [None; 2],
        })
    }
}
