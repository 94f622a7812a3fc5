//! What a kernel finds when it starts: its arguments, the dispatch packet, and its first registers.

use std::ops::Range;

use emu_core::{Allocation, Dim3, LaunchShape};
use emu_isa::ir::{PRIVATE_APERTURE, SHARED_APERTURE};
use emu_isa::{Descriptor, Generation, Hidden, UserRegister};
use emu_jit::Word;

use crate::Function;
use crate::grid::GridKind;
use crate::hostcall::{Hostcalls, PrintfBuffer};
use crate::interpreter::{Chunk, Row};
use crate::workspace::Workspace;

/// Offsets in the [`LaunchData`].
const PACKET: usize = 0;
const QUEUE: usize = 64;
const ARGUMENTS: usize = 192;
/// Compilers widen loads past the last argument.
const ARGUMENT_SLACK: usize = 64;
/// HIP dispatches every grid as a box.
const DIMENSIONS: u64 = 3;

/// In the second and fourth words of a buffer's descriptor: lanes are interleaved, each at its own index.
pub(crate) const SWIZZLED: u32 = 1 << 31;
pub(crate) const INDEXED_BY_LANE: u32 = 1 << 23;

/// On gfx12, trap registers tell a wave its place.
const TRAP_REGISTERS: u16 = 108;

/// A wave's first scalar registers, each with where its word comes from.
pub(crate) type FirstScalars = Vec<(u16, Word)>;

/// The memory that belongs to one launch, which its waves may read. It is outside device memory, so it costs no page.
pub(crate) struct LaunchData(Vec<Chunk>);

impl LaunchData {
    pub fn new(
        function: &Function,
        shape: LaunchShape,
        kind: &GridKind,
        workspace: &Workspace,
        private_bytes: u32,
        arguments: &[u8],
    ) -> Self {
        let info = function.info();
        let size = ARGUMENTS + info.argument_bytes as usize + ARGUMENT_SLACK;
        let mut data = Self(vec![Chunk::default(); size.div_ceil(size_of::<Chunk>())]);
        let (block, remainder) = (shape.block.to_array(), kind.remainder());
        let grid = [0, 1, 2].map(|axis| shape.grid.to_array()[axis] - u32::from(remainder[axis] > 0));
        let threads = [0, 1, 2].map(|axis| u64::from(grid[axis]) * u64::from(block[axis]) + u64::from(remainder[axis]));

        // `hsa_kernel_dispatch_packet_t`
        data.put(PACKET, 2, 2);
        data.put(PACKET + 2, 2, DIMENSIONS);
        for axis in 0..3 {
            data.put(PACKET + 4 + 2 * axis, 2, block[axis].into());
            data.put(PACKET + 12 + 4 * axis, 4, threads[axis]);
        }
        data.put(PACKET + 24, 4, private_bytes.into());
        data.put(PACKET + 28, 4, u64::from(info.shared_bytes) + u64::from(shape.dynamic_shared_bytes));
        data.put(PACKET + 32, 8, function.code().base + info.descriptor.offset);
        data.put(PACKET + 40, 8, data.address_of(ARGUMENTS));
        // `amd_queue_t`
        data.put(QUEUE + 64, 4, SHARED_APERTURE.into());
        data.put(QUEUE + 68, 4, PRIVATE_APERTURE.into());

        let (given, hidden) = match workspace.is_in_arguments {
            true => (info.argument_bytes, &[][..]),
            false => (info.parameter_bytes(), &info.hidden[..]),
        };
        let given = arguments.len().min(given as usize);
        data.bytes_mut()[ARGUMENTS..][..given].copy_from_slice(&arguments[..given]);
        for &(which, place) in hidden {
            let value = match which {
                Hidden::BlockCount(axis) => grid[axis].into(),
                Hidden::BlockSize(axis) => block[axis].into(),
                Hidden::Remainder(axis) => remainder[axis].into(),
                Hidden::Dimensions => DIMENSIONS,
                Hidden::DynamicSharedBytes => shape.dynamic_shared_bytes.into(),
                Hidden::HostcallBuffer => Hostcalls::of(function.device()).map_or(0, Hostcalls::buffer_address),
                Hidden::Heap => Hostcalls::of(function.device()).map_or(0, Hostcalls::heap_address),
                Hidden::PrintfBuffer => workspace.printf_buffer.as_ref().map_or(0, PrintfBuffer::address),
                Hidden::GridRecord => workspace.grid_record.as_ref().map_or(0, Allocation::address),
                Hidden::PrivateAperture => PRIVATE_APERTURE.into(),
                Hidden::SharedAperture => SHARED_APERTURE.into(),
                Hidden::Queue => data.address_of(QUEUE),
            };
            data.put(ARGUMENTS + place.offset as usize, place.size.min(8) as usize, value);
        }
        data
    }

    pub fn range(&self) -> Range<u64> {
        self.address_of(0)..self.address_of(size_of_val(&self.0[..]))
    }

    /// Which of its words are the same in every launch with this size of block, unless the grid is ragged.
    pub fn origins(&self, function: &Function) -> Vec<Word> {
        let mut origins: Vec<_> = (0..size_of_val(&self.0[..]) as u64).step_by(4).map(Word::Given).collect();
        let mut fixed = vec![PACKET + 4..PACKET + 12, QUEUE + 64..QUEUE + 72];
        for &(which, place) in &function.info().hidden {
            let start = ARGUMENTS + place.offset as usize;
            match which {
                Hidden::BlockCount(axis) if start.is_multiple_of(4) && place.size == 4 => {
                    origins[start / 4] = Word::GridSize(axis)
                }
                Hidden::BlockSize(_) | Hidden::Remainder(_) | Hidden::PrivateAperture | Hidden::SharedAperture => {
                    fixed.push(start..start + place.size as usize);
                }
                _ => {}
            }
        }
        for (index, origin) in origins.iter_mut().enumerate() {
            if (4 * index..4 * index + 4).all(|byte| fixed.iter().any(|range| range.contains(&byte))) {
                *origin = Word::Constant(self.word(4 * index));
            }
        }
        origins
    }

    /// A word that is the same for all waves of the launch, as a constant.
    #[inline(always)]
    pub fn resolve(&self, origin: Word) -> Word {
        match origin {
            Word::Given(offset) => Word::Constant(self.word(offset as usize)),
            Word::Address(offset, half) => Word::Constant((self.address_of(offset as usize) >> (32 * half)) as u32),
            other => other,
        }
    }

    fn word(&self, offset: usize) -> u32 {
        bytemuck::cast_slice(&self.0).get(offset / 4).copied().unwrap_or(0)
    }

    fn address_of(&self, offset: usize) -> u64 {
        self.0.as_ptr() as u64 + offset as u64
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    fn put(&mut self, offset: usize, size: usize, value: u64) {
        self.bytes_mut()[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
}

pub(crate) fn first_scalars(descriptor: &Descriptor, generation: Generation) -> FirstScalars {
    let pointer = |offset: usize| [0, 1].map(|half| Word::Address(offset as u64, half));
    let mut words = Vec::with_capacity(usize::from(descriptor.first_system_register) + 5);
    for register in &descriptor.user_registers {
        match register {
            // Each wave has its private memory to itself, so its base is zero.
            UserRegister::ScratchBuffer => words.extend([0, SWIZZLED, u32::MAX, INDEXED_BY_LANE].map(Word::Constant)),
            UserRegister::FlatScratch | UserRegister::DispatchId => words.extend([Word::Constant(0); 2]),
            UserRegister::DispatchPacket => words.extend(pointer(PACKET)),
            UserRegister::Queue => words.extend(pointer(QUEUE)),
            UserRegister::Arguments => words.extend(pointer(ARGUMENTS)),
            UserRegister::ScratchSize => words.push(Word::Given(PACKET as u64 + 24)),
        }
    }
    words.extend(descriptor.preloaded_words.clone().map(|index| Word::Given((ARGUMENTS + 4 * index) as u64)));
    words.resize(descriptor.first_system_register.into(), Word::Constant(0));
    let is_in_trap_registers = generation == Generation::Gfx12;
    words.extend(
        (0..3).filter(|&axis| descriptor.wants_block_index[axis] && !is_in_trap_registers).map(Word::BlockIndex),
    );
    words.extend(descriptor.wants_block_info.then_some(Word::BlockInfo));
    let scratch_offset = Word::Constant(0);
    words.push(scratch_offset);
    let place = (TRAP_REGISTERS + 7..).zip([Word::BlockIndexYz, Word::WaveIndex, Word::BlockIndex(0)]);
    (0..TRAP_REGISTERS).zip(words).chain(place.filter(|_| is_in_trap_registers)).collect()
}

/// For each wave of a block: its threads' indices, with ten bits for each wanted axis, and its active lanes.
pub(crate) type Waves = Vec<(Row, u64)>;

pub(crate) fn waves(block: Dim3, descriptor: &Descriptor) -> Waves {
    let wanted = (1 << (10 * descriptor.thread_index_dimensions)) - 1;
    let mut indices = Vec::with_capacity(block.volume() as usize);
    for row in (0..block.z).flat_map(|z| (0..block.y).map(move |y| z << 20 | y << 10)) {
        indices.extend((0..block.x).map(|x| (row | x) & wanted));
    }
    let wave = |threads: &[u32]| {
        let mut register = Row::default();
        bytemuck::cast_slice_mut(&mut register)[..threads.len()].copy_from_slice(threads);
        (register, u64::MAX >> (64 - threads.len()))
    };
    indices.chunks(descriptor.lanes as usize).map(wave).collect()
}
