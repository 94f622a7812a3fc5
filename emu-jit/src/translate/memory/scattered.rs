//! Accesses whose addresses are known only at run time. Each lane is checked, and then moved by itself unless the lanes
//! turn out to be consecutive.

use std::rc::Rc;

use emu_isa::ir::{self, Access, LANES, Space, Type};
use itertools::{Itertools, chain};

use super::buffer::RawBuffer;
use super::{Bounds, ROW_BYTES, widest};
use crate::graph::{Action, Guarded, Op, RUN, Value};
use crate::site::{CheckedAccess, Placement};
use crate::translate::Translator;
use crate::translate::operations::{Words, words_of};
use crate::translate::sites::{Draft, words_shape};

impl<'g> Translator<'g, '_> {
    /// `data` is what is stored, or the operand of an atomic. An access to a `buffer` has been made global.
    pub(super) fn scattered(
        &mut self,
        action: Action,
        access: Access,
        address: Value<'g>,
        data: &[Value<'g>],
        exec: Value<'g>,
        buffer: Option<RawBuffer<'_, 'g>>,
    ) -> Words<'g> {
        let (graph, Access { space, bytes, .. }) = (self.graph, access);
        let bounds = self.bounds(space);
        let (offsets, mut is_stray, mut is_good) =
            offsets_within(&bounds, access, address + i64::from(access.displacement));
        let alignment = match action {
            _ if space == Space::Private => bytes.min(4),
            Action::Update(..) => bytes,
            _ => 1,
        };
        is_stray = is_stray | (offsets & i64::from(alignment - 1)).differs_from(0);
        is_good = is_good & (is_stray.bits() & exec).equals(0);
        is_good = buffer.as_ref().map_or(is_good, |buffer| is_good & buffer.is_plain);
        let lanes = graph.lane_constants(Type::U32, |lane| 4 * lane as u64);
        let offsets =
            if space == Space::Private { (offsets & !3) * LANES as i64 + lanes + (offsets & 3) } else { offsets };

        let mut draft = Draft::new(self.address, exec);
        let shape = |words: &[Value]| words_shape(words.len() as u8, false);
        let address = draft.pass(shape(&words_of(address)), &words_of(address));
        let (original, address) =
            buffer.map_or((access, vec![address]), |buffer| (buffer.access, buffer.pass(&mut draft)));
        let operand = (!data.is_empty()).then(|| draft.pass(shape(data), data));
        let (op, words) = match action {
            Action::Load => (ir::Op::Load(original), bytes.div_ceil(4)),
            Action::Store => (ir::Op::Store(original), 0),
            Action::Update(atomic, ty) => (ir::Op::Atomic(original, atomic, ty), ty.words()),
        };
        let result = draft.push(op, &chain!(address, operand, operand).collect_vec(), words_shape(words, words == 0));
        let results = draft.keep(result);

        let in_buffer = (0..graph.lanes).map(|lane| (lane % RUN) as u64 * u64::from(bytes)).collect();
        let placement = Placement { groups: graph.lanes / RUN, offsets: in_buffer, bytes, word_stride: 4 };
        let inputs = chain!(
            [is_good, bounds.host, exec.lane_bit().select(offsets, 0)],
            draft.values(),
            widest(data, Space::Global)
        );
        let guarded = Guarded {
            site: self.sites.len(),
            placement: Rc::new(placement.clone()),
            is_exclusive: matches!(space, Space::Shared | Space::Private),
        };
        let (buffered, word_stride) = (guarded.placement.clone(), if space == Space::Private { ROW_BYTES } else { 4 });
        let done = graph.uniform(Op::Scattered { guarded, action, word_stride }, &inputs.collect_vec(), Type::Bool);
        let writes = action != Action::Load;
        self.sites.push(draft.finish(Some(CheckedAccess {
            access,
            writes,
            address: None,
            span: bytes.into(),
            placement,
            results,
        })));
        if words == 0 {
            Vec::new()
        } else {
            self.fetch(&buffered, &self.pointers_of(done, buffered.groups), access.cache.is_coherent())
        }
    }
}

/// Each lane's offset in the bounds, whether it strays from them, and whether those two can be trusted.
fn offsets_within<'g>(
    &Bounds { start, size, .. }: &Bounds<'g>,
    access: Access,
    address: Value<'g>,
) -> (Value<'g>, Value<'g>, Value<'g>) {
    if address.width() == 32 {
        let bytes = i64::from(access.bytes);
        return (address, (size.low() - bytes).is_below(address), size.like(bytes).is_at_most(size));
    }
    let (offsets, has_room) = (address - start, size.differs_from(0));
    // An index of moderate size needs no double words.
    if let Some(lanes) =
        offsets.as_lanes().filter(|lanes| lanes.bases.len() == 1 && lanes.pattern.iter().all(|&step| step == 0))
        && let Some((term, index)) = lanes.term.filter(|(term, _)| (1..1 << 20).contains(&term.scale))
    {
        let most = (1 << 30) / term.scale as i64;
        let is_large = index.like(2 * most).is_at_most(index + if term.is_signed { most } else { 0 });
        let is_near = (lanes.bases[0] + (1 << 30)).is_below(1 << 31);
        return (offsets.low(), is_large | size.low().is_at_most(offsets.low()), has_room & is_near);
    }
    (offsets.low(), size.is_at_most(offsets), has_room)
}
