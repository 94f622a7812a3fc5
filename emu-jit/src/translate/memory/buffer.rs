//! Accesses to buffers that count bytes, which are global accesses by the lanes that are in range.

use emu_isa::Generation;
use emu_isa::ir::{self, Access, Space};

use crate::graph::{Action, Value};
use crate::translate::Translator;
use crate::translate::operations::Words;
use crate::translate::sites::{Draft, words_shape};

/// An access as the interpreter would do it.
pub(super) struct RawBuffer<'a, 'g> {
    pub access: Access,
    arguments: &'a [&'a [Value<'g>]],
    /// Whether the descriptor is of the usual kind, and no lane is only partly in range.
    pub is_plain: Value<'g>,
}

impl<'g> RawBuffer<'_, 'g> {
    pub fn pass(&self, draft: &mut Draft<'g>) -> Vec<ir::Value> {
        let pass =
            |(words, is_uniform): (&&[Value<'g>], bool)| draft.pass(words_shape(words.len() as u8, is_uniform), words);
        self.arguments.iter().zip([true, false, false, true]).map(pass).collect()
    }
}

impl<'g> Translator<'g, '_> {
    pub(super) fn in_raw_buffer(
        &mut self,
        action: Action,
        access: Access,
        arguments: &[&[Value<'g>]],
        exec: Value<'g>,
    ) -> Option<Words<'g>> {
        let (&[low, high, records, kind], uniform_offset) = (arguments[0], arguments[3][0]) else { return None };
        if access.is_indexed {
            return None;
        }
        // These bits choose swizzling, and in the last word the type, the range check, and an index for each lane.
        let (swizzling, kinds, raw) = match self.kernel.processor.generation() {
            Generation::Gfx9 => (0x8000_0000, 0xc080_0000, 0),
            Generation::Gfx10 => (0x8000_0000, 0xf080_0000, 0x3000_0000),
            _ => (0xc000_0000, 0xf080_0000, 0x3000_0000),
        };
        let is_raw = (high & swizzling).equals(0) & (kind & kinds).equals(raw);
        let (offset, room) = (arguments[2][0] + i64::from(access.displacement), records - records.min(uniform_offset));
        let lanes_with = |bytes: u8| offset.is_below(room - room.min(i64::from(bytes - 1))).bits() & exec;
        let (reaching, whole) = (lanes_with(access.bytes.min(4)), lanes_with(access.bytes));

        let buffer = RawBuffer { access, arguments, is_plain: is_raw & reaching.equals(whole) };
        let address = low.join(high & 0xffff) + uniform_offset.extend() + offset.extend();
        let (global, lanes) =
            (Access { space: Space::Global, displacement: 0, ..access }, is_raw.select(reaching, exec));
        let data = arguments.get(4).map_or(&[][..], |data| &data[..access.bytes.div_ceil(4).into()]);
        let loaded = self.scattered(action, global, address, data, lanes, Some(buffer));
        Some(loaded.into_iter().map(|word| lanes.lane_bit().select(word, 0)).collect())
    }
}
