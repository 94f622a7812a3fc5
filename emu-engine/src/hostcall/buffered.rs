//! The `printf` of `-mprintf-kind=buffered`: threads append records to a buffer, which is printed when the launch ends.

use emu_core::{Allocation, MemoryKind};
use emu_isa::PrintfFormats;

use super::printf;
use crate::Function;

/// As in AMD's runtime. Once it is full, `printf` prints nothing and returns −1.
const BYTES: u32 = 4 << 20;
/// The bytes that are taken, and those that there is room for.
const HEADER_BYTES: u32 = 8;

/// Bits of the word that starts a record. Above them is its size.
const TO_STDERR: u32 = 1;
const HAS_HASHED_FORMAT: u32 = 2;

pub(crate) struct PrintfBuffer {
    function: Function,
    memory: Allocation,
}

impl PrintfBuffer {
    pub fn new(function: &Function) -> emu_core::Result<Self> {
        let mut memory = function.device().allocate(MemoryKind::Pinned, BYTES.into(), 0)?;
        memory.bytes_mut()[..HEADER_BYTES as usize].copy_from_slice(bytemuck::bytes_of(&[0, BYTES - HEADER_BYTES]));
        Ok(Self { function: function.clone(), memory })
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }
}

impl Drop for PrintfBuffer {
    fn drop(&mut self) {
        let (header, room) = self.memory.bytes_mut().split_at(HEADER_BYTES as usize);
        let taken = bytemuck::pod_read_unaligned::<[u32; 2]>(header)[0] as usize;
        let mut records = &room[..taken.min(room.len())];
        while let Some(message) = next_message(&mut records, self.function.printf_formats()) {
            printf::print(&message);
        }
    }
}

/// Takes a record, and gives it the form of a hostcall's message. A kernel can scribble on it, which ends the output.
fn next_message(records: &mut &[u8], formats: &PrintfFormats) -> Option<Vec<u64>> {
    let control = u32::from_le_bytes(*records.first_chunk()?);
    let mut record = records.split_off(..control as usize >> 2)?.get(size_of::<u32>()..)?;
    let mut bytes = u64::from(control & TO_STDERR).to_le_bytes().to_vec();
    if control & HAS_HASHED_FORMAT != 0 {
        bytes.extend(formats.get(&bytemuck::pod_read_unaligned(record.split_off(..size_of::<u64>())?))?);
        bytes.resize((bytes.len() + 1).next_multiple_of(size_of::<u64>()), 0);
    }
    bytes.extend(record);
    Some(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}
