//! What a kernel finds when it starts: its arguments, the dispatch packet, and its first registers.

use std::ops::Range;

use emu_core::{Dim3, LaunchShape};
use emu_isa::ir::{PRIVATE_APERTURE, SHARED_APERTURE};
use emu_isa::{Hidden, UserRegister};

use crate::Function;
use crate::hostcall::Hostcalls;
use crate::interpreter::Chunk;

/// Offsets in the [`LaunchData`].
const PACKET: usize = 0;
const QUEUE: usize = 64;
const ARGUMENTS: usize = 192;
/// Compilers widen loads past the last argument.
const ARGUMENT_SLACK: usize = 64;

/// In the second and fourth words of a buffer's descriptor: lanes are interleaved, each at its own index.
pub(crate) const SWIZZLED: u32 = 1 << 31;
pub(crate) const INDEXED_BY_LANE: u32 = 1 << 23;

/// The memory that belongs to one launch, which its waves may read. It is outside device memory, so it costs no page.
pub(crate) struct LaunchData(Vec<Chunk>);

impl LaunchData {
    pub fn new(function: &Function, shape: LaunchShape, private_bytes: u32, arguments: &[u8]) -> Self {
        let info = function.info();
        let size = ARGUMENTS + info.argument_bytes as usize + ARGUMENT_SLACK;
        let mut data = Self(vec![Chunk::default(); size.div_ceil(size_of::<Chunk>())]);
        let (grid, block) = (shape.grid.to_array(), shape.block.to_array());
        let threads = [0, 1, 2].map(|axis| u64::from(grid[axis]) * u64::from(block[axis]));
        let dimensions = threads.iter().rposition(|&count| count > 1).unwrap_or(0) as u64 + 1;

        // `hsa_kernel_dispatch_packet_t`
        data.put(PACKET, 2, 2);
        data.put(PACKET + 2, 2, dimensions);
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

        let given = arguments.len().min(info.parameter_bytes() as usize);
        data.bytes_mut()[ARGUMENTS..][..given].copy_from_slice(&arguments[..given]);
        for &(which, place) in &info.hidden {
            let value = match which {
                Hidden::BlockCount(axis) => grid[axis].into(),
                Hidden::BlockSize(axis) => block[axis].into(),
                Hidden::Dimensions => dimensions,
                Hidden::DynamicSharedBytes => shape.dynamic_shared_bytes.into(),
                Hidden::HostcallBuffer => Hostcalls::of(function.device()).map_or(0, Hostcalls::buffer_address),
                Hidden::Heap => Hostcalls::of(function.device()).map_or(0, Hostcalls::heap_address),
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

    /// The scalar registers that are the same for every block, from the first on.
    pub fn user_registers(&self, function: &Function, private_bytes: u32) -> Vec<u32> {
        let descriptor = &function.info().descriptor;
        let pointer = |offset| bytemuck::cast::<u64, [u32; 2]>(self.address_of(offset));
        let mut words = Vec::new();
        for register in &descriptor.user_registers {
            match register {
                // Each wave has its private memory to itself, so its base is zero.
                UserRegister::ScratchBuffer => words.extend([0, SWIZZLED, u32::MAX, INDEXED_BY_LANE]),
                UserRegister::FlatScratch | UserRegister::DispatchId => words.extend([0, 0]),
                UserRegister::DispatchPacket => words.extend(pointer(PACKET)),
                UserRegister::Queue => words.extend(pointer(QUEUE)),
                UserRegister::Arguments => words.extend(pointer(ARGUMENTS)),
                UserRegister::ScratchSize => words.push(private_bytes),
            }
        }
        let arguments = &bytemuck::cast_slice::<_, u32>(&self.0)[ARGUMENTS / 4..];
        words.extend(descriptor.preloaded_words.clone().map(|index| arguments.get(index).copied().unwrap_or(0)));
        words.resize(descriptor.first_system_register.into(), 0);
        words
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

/// The scalar registers that follow the user registers.
pub(crate) fn system_registers(function: &Function, block: Dim3, wave: u32, waves: u32) -> impl Iterator<Item = u32> {
    let descriptor = &function.info().descriptor;
    let indices = block.to_array().into_iter().zip(descriptor.wants_block_index);
    let info = descriptor.wants_block_info.then_some(u32::from(wave == 0) << 31 | waves);
    let scratch_offset = 0;
    indices.filter_map(|(index, is_wanted)| is_wanted.then_some(index)).chain(info).chain([scratch_offset])
}

/// The first vector register of each thread of a block: ten bits for each axis that the kernel wants.
pub(crate) fn thread_indices(block: Dim3, dimensions: usize) -> impl Iterator<Item = u32> {
    let wanted = (1 << (10 * dimensions)) - 1;
    let rows = (0..block.z).flat_map(move |z| (0..block.y).map(move |y| z << 20 | y << 10));
    rows.flat_map(move |row| (0..block.x).map(move |x| (row | x) & wanted))
}
