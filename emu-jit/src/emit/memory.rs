//! Loads of whole parts.

use emu_isa::ir::{Register, Type};
use itertools::Itertools;

use super::Emitter;
use super::text::{DOUBLE_WORD, Operand, POINTER, Ty, compute, put, vector};
use crate::graph::{Guarded, Id, Value};
use crate::site::Placement;

/// Lanes that are on average further apart than this, in bytes, are gathered.
const DENSE: u64 = 16;
pub(super) const CACHE_LINE: u64 = 64;
/// How many of its strides ahead of an access to prefetch.
const AHEAD: u64 = 6;

impl<'a> Emitter<'a> {
    pub(super) fn locate(&mut self, value: Value<'a>, guarded: &Guarded) {
        // A call may move a stack that grows, from under the fetches that have been put off.
        if self.kernel.private_bytes.is_none() {
            self.flush();
        }
        let groups = guarded.placement.groups;
        let pointers = (1..=groups).map(|index| self.scalar(value.argument(index), Type::U64)).collect_vec();
        self.prefetch(value, guarded);
        self.guard(value, guarded, &value.node().arguments[1 + groups..], |_| pointers);
    }

    /// An access usually moves on by the same distance each time that a wave meets it, in a loop or in the next block.
    /// The host cannot tell, since the waves' accesses reach it mixed.
    pub(super) fn prefetch(&mut self, value: Value<'a>, Guarded { site, placement, .. }: &Guarded) {
        let Some(&slot) = self.last_addresses.get(site) else { return };
        let pointers = (1..=placement.groups).map(|index| self.scalar(value.argument(index), Type::U64)).collect_vec();
        let (text, frame) = (&mut self.text, POINTER.named("%frame"));
        let last = text.load(DOUBLE_WORD, &frame, slot);
        text.store(&pointers[0], &frame, slot);
        let stride = text.binary("sub", &pointers[0], &last);
        let ahead = text.binary("mul", &stride, &DOUBLE_WORD.constant(AHEAD));
        for (pointer, offsets) in pointers.iter().zip(placement.by_group()) {
            let later = text.binary("add", pointer, &ahead);
            let later = text.convert("inttoptr", &later, POINTER);
            for line in offsets.iter().map(|offset| offset / CACHE_LINE * CACHE_LINE).unique() {
                let place = text.offset(&later, line as usize);
                put!(text, "  call void @llvm.prefetch.p0({place}, i32 0, i32 2, i32 1)");
            }
        }
    }

    /// Writes `quickly` for when the first argument holds, and else calls the site. Either way leaves the same pointers.
    pub(super) fn guard(
        &mut self,
        value: Value<'a>,
        guarded: &Guarded,
        inputs: &[Id],
        quickly: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) {
        let [checked, done, missed, buffered, found] =
            ["checked", "done", "missed", "buffered", "found"].map(|stem| self.text.fresh(stem));
        let (is_good, mut pointers, mut buffers) = (self.scalar(value.argument(0), Type::Bool), Vec::new(), Vec::new());
        self.text.expect(&is_good, &checked, &missed);
        self.aside(&checked, |emitter| {
            pointers = quickly(emitter);
            put!(emitter.text, "  br label %{done}\n{done}:\n  br label %{found}");
        });
        self.aside(&missed, |emitter| {
            emitter.call(guarded.site, inputs);
            buffers.extend(
                (0..pointers.len() as u16).map(|group| emitter.output(Register::Scalar(2 * group), DOUBLE_WORD, 0)),
            );
            put!(emitter.text, "  br label %{buffered}\n{buffered}:\n  br label %{found}");
        });
        self.text.label(&found);
        let choose = |(own, buffer): (&Operand, Operand)| {
            compute!(self.text, DOUBLE_WORD, "phi i64 [{}, %{done}], [{}, %{buffered}]", own.name, buffer.name)
        };
        let chosen = pointers.iter().zip(buffers).map(choose).collect_vec();
        // Its outputs are the nodes that follow it.
        (1..).zip(chosen).for_each(|(distance, pointer)| self.name(self.value(Id(value.id.0 + distance)), 0, pointer));
    }

    pub(super) fn fetch(
        &mut self,
        value: Value<'a>,
        placement: &Placement,
        offset: u64,
        bytes: u8,
        is_volatile: bool,
        part: usize,
    ) -> Operand {
        let (size, volatile) = (u64::from(bytes), if is_volatile { "volatile" } else { "" });
        let pointer = self.pointer(value.argument(placement.group_of(part * self.lanes)));
        let mut load = |length: u64, start: u64| {
            let (ty, place) =
                (Ty::integer(8 * u32::from(bytes), length as usize), self.text.offset(&pointer, start as usize));
            compute!(self.text, ty, "load {volatile} {ty}, {place}, align 1")
        };
        let offsets = &placement.offsets[part * self.lanes..][..self.lanes];
        let (&least, &most) = offsets.iter().minmax().into_option().expect("a part has lanes");
        let loaded = if value.is_uniform() {
            load(0, offset)
        } else if most - least >= DENSE * self.lanes as u64 {
            self.gather(&pointer, offsets.iter().map(|own| own + offset), bytes)
        } else {
            // The other words of the same elements then share the load.
            let is_interleaved = most - least >= size * self.lanes as u64 && placement.word_stride == 4;
            let (start, end) = if is_interleaved {
                (least, most + u64::from(placement.bytes))
            } else {
                (least + offset, most + offset + size)
            };
            let all = load((end - start) / size, start);
            self.text.shuffle(&all, &all, offsets.iter().map(|own| ((own + offset - start) / size) as usize))
        };
        self.text.convert("zext", &loaded, self.type_of(value, value.ty))
    }

    fn gather(&mut self, pointer: &Operand, offsets: impl Iterator<Item = u64>, bytes: u8) -> Operand {
        let (text, ty) = (&mut self.text, Ty::integer(8 * u32::from(bytes), self.lanes));
        let places = compute!(text, ty.of("ptr"), "getelementptr i8, {pointer}, {}", vector("i32", offsets));
        let (name, all) =
            (format!("llvm.masked.gather.{}.{}", ty.suffix(), places.ty.suffix()), ty.of("i1").constant(1));
        compute!(text, ty, "call {ty} @{name}({places}, i32 1, {all}, {ty} poison)")
    }

    pub(super) fn pointer(&mut self, address: Value<'a>) -> Operand {
        let address = self.scalar(address, Type::U64);
        self.text.convert("inttoptr", &address, POINTER)
    }
}
