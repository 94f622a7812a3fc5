//! What a wave starts with, and the two addresses that other addresses are relative to.

use std::mem::offset_of;

use emu_isa::ir::{Alu, Register, Type};
use itertools::Itertools;

use super::Translator;
use super::operations::words_of;
use super::registers::{EXEC, Registers};
use crate::graph::{Facts, Input, Lanes, Op, Pattern, Steps, Value};
use crate::{Context, Word};

impl<'g> Translator<'g, '_> {
    pub(super) fn first_registers(&self) -> Registers<'g> {
        let (kernel, graph) = (self.kernel, self.graph);
        let mut registers = Registers::undefined(graph, kernel.descriptor.vector_registers.into());
        if kernel.has_shadows {
            registers.add_shadows();
        }
        kernel
            .scalars
            .iter()
            .for_each(|&(register, word)| registers.write(Register::Scalar(register), self.given(word)));
        let (last, last_lanes) = (kernel.waves.len() - 1, kernel.waves[kernel.waves.len() - 1].1);
        let exec = self.wave().is_below(last as i64).select(graph.all_lanes(), last_lanes as i64);
        (EXEC..).zip(words_of(exec)).for_each(|(index, word)| registers.scalars[index] = word);
        let indices = self.thread_indices();
        match kernel.descriptor.has_packed_thread_index {
            true => registers.write(Register::Vector(0), indices),
            false => (0..kernel.descriptor.thread_index_dimensions as u16)
                .for_each(|axis| registers.write(Register::Vector(axis), indices >> (10 * i64::from(axis)) & 0x3ff)),
        }
        registers
    }

    pub(super) fn wave(&self) -> Value<'g> {
        match self.kernel.waves.len() {
            1 => self.graph.word(0),
            count => self.graph.input(Input::Wave, Type::U32, Facts::at_most(count as u64 - 1)),
        }
    }

    fn thread_indices(&self) -> Value<'g> {
        let (graph, waves) = (self.graph, &self.kernel.waves);
        // Lanes without a thread may as well go on counting.
        let row = |(indices, active): &(Vec<u32>, u64)| {
            let last = active.ilog2() as usize;
            (0..graph.lanes).map(|lane| u64::from(indices[lane.min(last)]) + lane.saturating_sub(last) as u64).collect()
        };
        let rows: Vec<Pattern> = waves.iter().map(row).collect();
        let Some(steps) = Steps::of_rows(&rows) else {
            return graph.input(Input::ThreadIndex(None), Type::U32, Facts::of_all(rows.iter().flatten()));
        };
        let base = |lane: usize| {
            let firsts = rows.iter().map(|row| row[lane]).collect_vec();
            match firsts.iter().tuple_windows().map(|(a, b)| b.wrapping_sub(*a)).all_equal_value() {
                Ok(stride) => self.wave() * stride as i64 + firsts[0] as i64,
                Err(None) => graph.word(firsts[0] as u32),
                Err(_) => graph.input(Input::ThreadIndex(Some(lane)), Type::U32, Facts::of_all(&firsts)),
            }
        };
        let bases = (0..graph.lanes).step_by(graph.lanes / steps.groups).map(base).collect();
        Lanes { bases, pattern: steps.pattern, term: None }.into_value()
    }

    pub(super) fn given(&self, word: Word) -> Value<'g> {
        let graph = self.graph;
        // No axis of a grid has 2^32 threads.
        let blocks = |axis: usize| Facts::at_most((u32::MAX / self.kernel.threads[axis]).into());
        match word {
            Word::Constant(bits) => graph.word(bits),
            Word::Given(offset) if offset / 4 >= self.kernel.launch_data.len() as u64 => graph.word(0),
            Word::Given(offset) => graph.input(Input::LaunchData(offset), Type::U32, Facts::unknown(Type::U32)),
            Word::Address(offset, half) => (self.launch_data() + offset as i64).split()[half],
            Word::BlockIndex(axis) => graph.input(Input::BlockIndex(axis), Type::U32, blocks(axis)),
            Word::GridSize(axis) => graph.input(Input::GridSize(axis), Type::U32, blocks(axis)),
            Word::BlockIndexYz => self.given(Word::BlockIndex(1)) & 0xffff | self.given(Word::BlockIndex(2)) << 16,
            Word::BlockInfo => self.wave().equals(0).select(graph.word(1 << 31), 0) | self.kernel.waves.len() as i64,
            Word::WaveIndex => self.wave() << i64::from(Word::WAVE_INDEX_SHIFT),
        }
    }

    pub(super) fn setting(&self, offset: usize) -> Value<'g> {
        self.graph.input(Input::Context(offset), Type::U64, Facts::unknown(Type::U64))
    }

    pub(super) fn launch_data(&self) -> Value<'g> {
        self.setting(offset_of!(Context, launch_data))
    }

    pub(super) fn address_in_module(&self, address: u64) -> Value<'g> {
        let parts =
            [self.setting(offset_of!(Context, module)), self.graph.double_word(address.wrapping_sub(self.kernel.base))];
        // Code for gfx12 extends the sign of its own address from 48 bits. No process has such an address.
        self.graph.add(Op::Alu(Alu::Add, Type::U64), &parts, Type::U64, true, Facts::at_most(u64::MAX >> 17))
    }

    pub(super) fn code_address(&self, address: Value<'g>) -> Option<u64> {
        Some(self.kernel.base.wrapping_add(distance(self.setting(offset_of!(Context, module)), address)?))
    }
}

/// How far `address` is beyond `start`, if that is a constant.
pub(super) fn distance<'g>(start: Value<'g>, address: Value<'g>) -> Option<u64> {
    match address.made_by(Alu::Add) {
        Some([base, offset]) if base == start => offset.as_constant(),
        _ => (address == start).then_some(0),
    }
}
