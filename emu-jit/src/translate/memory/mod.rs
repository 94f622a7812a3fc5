//! Loads, stores and atomics. Compiled code checks each against the memory that it may reach. If that fails, the
//! interpreter does the access, and finds any real fault.
//!
//! A load first finds a pointer for each group of lanes, into memory or into a buffer, and then fetches from there.

mod buffer;
mod regular;
mod scattered;

use std::mem::offset_of;
use std::rc::Rc;

use emu_isa::ir::{self, Access, LANES, PRIVATE_APERTURE, Register, SHARED_APERTURE, Space, Type};
use itertools::Itertools;

use self::regular::Regular;
use super::Translator;
use super::operations::{Words, joined};
use super::start::distance;
use crate::graph::{Action, Facts, Lanes, Op, RUN, Value};
use crate::site::Placement;
use crate::{Context, Window};

/// In private memory, the same word of all lanes makes a row.
const ROW_BYTES: u64 = 4 * LANES as u64;

/// Memory that an access may reach.
struct Bounds<'g> {
    start: Value<'g>,
    /// Where the host has `start`.
    host: Value<'g>,
    /// For global memory, the places at which the access may start. For other memory, its bytes.
    size: Value<'g>,
}

impl<'g> Translator<'g, '_> {
    pub(super) fn load(&mut self, access: Access, arguments: &[&[Value<'g>]], exec: Value<'g>) -> Option<Words<'g>> {
        // Compiled code may read word by word, which could tear an element that others are writing.
        if access.cache.is_coherent() && access.bytes > 4 {
            return None;
        }
        let Some((access, address)) = self.resolve(access, arguments) else {
            return self.in_raw_buffer(Action::Load, access, arguments, exec);
        };
        if let Some(words) = self.of_launch_data(access, address) {
            return Some(words);
        }
        Some(match Regular::new(access, address) {
            Some(regular) => self.load_regular(&regular, ir::Op::Load(access), exec),
            None => self.scattered(Action::Load, access, address, &[], exec, None),
        })
    }

    pub(super) fn uniform_load(&mut self, access: Access, address: Value<'g>) -> Words<'g> {
        let whole = Access { displacement: 0, ..access };
        self.of_launch_data(access, address).unwrap_or_else(|| {
            let regular = Regular::new(whole, (address + i64::from(access.displacement)) & !3).expect("it is uniform");
            self.load_regular(&regular, ir::Op::UniformLoad(whole), self.graph.double_word(1))
        })
    }

    pub(super) fn store(&mut self, access: Access, arguments: &[&[Value<'g>]], exec: Value<'g>) -> Option<Words<'g>> {
        let Some((access, address)) = self.resolve(access, arguments) else {
            return self.in_raw_buffer(Action::Store, access, arguments, exec);
        };
        let words = &arguments.last()?[..access.bytes.div_ceil(4).into()];
        match Regular::new(access, address).filter(Regular::is_storable) {
            Some(regular) => self.store_regular(&regular, words, exec),
            None => _ = self.scattered(Action::Store, access, address, words, exec, None),
        }
        Some(Vec::new())
    }

    pub(super) fn atomic(
        &mut self,
        access: Access,
        action: Action,
        arguments: &[&[Value<'g>]],
        exec: Value<'g>,
    ) -> Option<Words<'g>> {
        let (resolved, address) = self.resolve(access, arguments)?;
        // What becomes of a float in global memory depends on the kind of that memory.
        let is_integer = matches!(action, Action::Update(_, ty) if !ty.is_float());
        let is_simple = resolved.space == Space::Shared || is_integer && resolved.space != Space::Private;
        (is_simple && action.opcode().is_some())
            .then(|| self.scattered(action, resolved, address, arguments[access.space.argument_count()], exec, None))
    }

    /// Finds the memory behind a flat address or a buffer, where that is known.
    fn resolve(&self, access: Access, arguments: &[&[Value<'g>]]) -> Option<(Access, Value<'g>)> {
        let word = |argument: usize, index: usize| arguments[argument][index];
        let (space, address) = match access.space {
            Space::Buffer => {
                let is_stack = [1, 3].map(|index| word(0, index).as_constant())
                    == self.kernel.stack_buffer.map(|word| Some(word.into()));
                (
                    is_stack.then_some(Space::Private)?,
                    ((word(0, 0) + word(3, 0)) >> i64::from(self.graph.lanes.ilog2())) + word(2, 0),
                )
            }
            Space::Flat if word(0, 1).as_constant() == Some(SHARED_APERTURE.into()) => (Space::Shared, word(0, 0)),
            Space::Flat if word(0, 1).as_constant() == Some(PRIVATE_APERTURE.into()) => (Space::Private, word(0, 0)),
            space => (space, joined(arguments[0])),
        };
        Some((Access { space, ..access }, address))
    }

    fn of_launch_data(&self, access: Access, address: Value<'g>) -> Option<Words<'g>> {
        let start = distance(self.launch_data(), address)?.checked_add_signed(access.displacement.into())?;
        let bytes = u64::from(access.bytes);
        let words = self.kernel.launch_data.get(start as usize / 4..)?.get(..bytes.div_ceil(4) as usize)?;
        let part = |word| if bytes < 4 { word >> (8 * (start % 4) as i64) & ((1 << (8 * bytes)) - 1) } else { word };
        start.is_multiple_of(bytes.min(4)).then(|| words.iter().map(|&word| part(self.given(word))).collect())
    }

    /// For the site that is added next.
    fn bounds(&self, space: Space) -> Bounds<'g> {
        let graph = self.graph;
        let of_wave = |field| graph.uniform(Op::OfWave(field), &[], Type::U64);
        let (host, known_size, size) = match space {
            Space::Shared => (
                self.setting(offset_of!(Context, shared)),
                self.kernel.shared_bytes,
                self.setting(offset_of!(Context, shared_bytes)),
            ),
            Space::Private => (
                of_wave(offset_of!(Context, private)),
                self.kernel.private_bytes,
                of_wave(offset_of!(Context, private_bytes)),
            ),
            _ => {
                let fields = [offset_of!(Window, start), offset_of!(Window, host), offset_of!(Window, places)];
                let [start, host, size] =
                    fields.map(|field| graph.uniform(Op::Window(self.sites.len(), field), &[], Type::U64));
                return Bounds { start, host: if space == Space::Flat { host } else { start }, size };
            }
        };
        Bounds {
            start: graph.double_word(0),
            host,
            size: known_size.map_or(size, |bytes| graph.double_word(bytes.into())),
        }
    }

    /// The pointers that an operation has left, one for each group.
    fn pointers_of(&self, operation: Value<'g>, groups: usize) -> Vec<Value<'g>> {
        let pointer =
            |group| self.graph.uniform(Op::Output(Register::Scalar(2 * group as u16)), &[operation], Type::U64);
        (0..groups).map(pointer).collect()
    }

    fn fetch(&self, placement: &Rc<Placement>, pointers: &[Value<'g>], is_volatile: bool) -> Words<'g> {
        // Elements that overlap are put together from pieces that do not.
        let steps = placement.offsets.chunks(RUN).flat_map(|run| run.iter().map(|offset| offset.abs_diff(run[0])));
        let piece = 1 << steps.fold(8, |all, step| all | step).trailing_zeros();
        let word = |index: u8| {
            let (start, bytes) = (u64::from(index) * placement.word_stride, placement.bytes.min(4));
            let pieces = (0..bytes).step_by(piece.into()).map(|at| {
                self.fetch_piece(placement, pointers, start + u64::from(at), bytes.min(piece), is_volatile)
                    << i64::from(8 * at)
            });
            pieces.reduce(|a, b| a | b).expect("a word has bytes")
        };
        let words = (0..placement.bytes.div_ceil(4)).map(word).collect_vec();
        // Whichever form goes unused is dropped.
        for (index, &[low, high]) in (0..).zip(words.as_chunks().0).filter(|_| placement.word_stride == 4 && piece == 8)
        {
            self.fetch_piece(placement, pointers, 8 * index, 8, is_volatile).note_words(low, high);
        }
        words
    }

    fn fetch_piece(
        &self,
        placement: &Rc<Placement>,
        pointers: &[Value<'g>],
        offset: u64,
        bytes: u8,
        is_volatile: bool,
    ) -> Value<'g> {
        let (ty, facts) =
            (if bytes == 8 { Type::U64 } else { Type::U32 }, Facts::exactly(u64::MAX >> (64 - 8 * bytes)));
        if !placement.offsets.chunks(RUN).all(|run| run.iter().all_equal()) {
            let op = Op::Fetch { placement: placement.clone(), offset, bytes, is_volatile };
            return self.graph.add(op, pointers, ty, false, facts);
        }
        let scalar = |(group, offset): (usize, u64)| {
            let placement = Rc::new(Placement { groups: 1, offsets: vec![0; self.graph.lanes], bytes, word_stride: 4 });
            self.graph.add(Op::Fetch { placement, offset, bytes, is_volatile }, &[pointers[group]], ty, true, facts)
        };
        let places =
            (0..self.graph.lanes).step_by(RUN).map(|lane| (placement.group_of(lane), placement.offsets[lane] + offset));
        let bases =
            places.dedup_with_count().flat_map(|(count, place)| std::iter::repeat_n(scalar(place), count)).collect();
        Lanes::level(bases).into_value()
    }
}

/// The words of an element, as double words if they all came from such.
fn widest<'g>(words: &[Value<'g>], space: Space) -> Vec<Value<'g>> {
    let is_wide =
        space != Space::Private && words.chunks(2).all(|pair| matches!(*pair, [low, high] if low.is_paired_with(high)));
    words.chunks(1 + usize::from(is_wide)).map(joined).collect()
}
