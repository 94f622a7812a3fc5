//! Places where compiled code has the interpreter do an operation: one that is rare, irregular, or about to fault.

use emu_isa::ir::{Access, Block, LANES, Register};
use itertools::Itertools;

pub struct Site {
    /// Reads its operands from registers, and leaves its results in them.
    pub block: Block,
    /// Whether it may be how a wave waits for another.
    pub(crate) polls: bool,
    /// Where compiled code puts its inputs. EXEC is the first. A double word takes the next register too.
    pub(crate) inputs: Vec<Register>,
    /// For an access that compiled code does itself when it can.
    pub access: Option<CheckedAccess>,
}

impl Site {
    /// How many vector registers a site may use.
    pub const VECTOR_REGISTERS: u16 = 112;
}

/// An access that failed its quick check. The caller moves the site's [`Window`](crate::Window) to it. Then it lays the
/// results out in a buffer, as the placement says, and leaves a pointer for each group in the first scalar registers.
pub struct CheckedAccess {
    pub access: Access,
    pub writes: bool,
    /// If there is one, compiled code passes only its scalars, and the caller spells it out in the first vector registers.
    pub address: Option<Address>,
    /// How many bytes each place in the window must have.
    pub span: u64,
    pub placement: Placement,
    pub results: Vec<Register>,
}

/// A base for each group of lanes, a step for each lane, and perhaps a multiple of an index of the same form.
pub struct Address {
    pub(crate) groups: usize,
    pub(crate) steps: Vec<u64>,
    pub(crate) index: Option<Index>,
}

pub(crate) struct Index {
    pub steps: Vec<u64>,
    pub is_signed: bool,
    pub scale: u64,
}

impl Address {
    /// `scalars` are the double words in the first scalar registers. Also tells whether an index wrapped within a group.
    pub fn of_lanes(&self, scalars: &[u64]) -> ([u64; LANES], bool) {
        let (mut addresses, mut has_wrapped, size) = ([0; LANES], false, self.steps.len() / self.groups);
        addresses[..self.steps.len()].copy_from_slice(&self.steps);
        for (group, addresses) in addresses.chunks_mut(size).take(self.groups).enumerate() {
            addresses.iter_mut().for_each(|address| *address = address.wrapping_add(scalars[group]));
            let Some(Index { steps, is_signed, scale }) = &self.index else { continue };
            let extend = |word: u64| if *is_signed { word as i32 as u64 } else { (word as u32).into() };
            let first = extend(scalars[self.groups + group]);
            for (address, &step) in addresses.iter_mut().zip(&steps[group * size..]) {
                let unwrapped = first.wrapping_add(step as i32 as u64);
                has_wrapped |= extend(unwrapped) != unwrapped;
                *address = address.wrapping_add(extend(unwrapped).wrapping_mul(*scale));
            }
        }
        (addresses, has_wrapped)
    }
}

/// Where each lane's bytes lie, from a pointer for its group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    pub groups: usize,
    pub offsets: Vec<u64>,
    /// Of one lane.
    pub bytes: u8,
    /// From one word of a lane to its next.
    pub word_stride: u64,
}

impl Placement {
    pub fn group_of(&self, lane: usize) -> usize {
        lane * self.groups / self.offsets.len()
    }

    pub(crate) fn by_group(&self) -> impl Iterator<Item = &[u64]> {
        self.offsets.chunks(self.offsets.len() / self.groups)
    }

    /// Whether all lanes have one address.
    pub(crate) fn is_single(&self) -> bool {
        self.groups == 1 && self.offsets.iter().all(|&offset| offset == 0)
    }

    /// Whether no two lanes of a group share a byte.
    pub(crate) fn keeps_lanes_apart(&self) -> bool {
        let are_apart = |group: &[u64]| group.iter().sorted().tuple_windows().all(|(a, b)| b - a >= self.bytes.into());
        self.by_group().all(are_apart)
    }

    /// How many bytes from its pointer a group reaches.
    pub fn span(&self) -> u64 {
        let last_word = u64::from(self.bytes - 1) / 4;
        self.offsets.iter().max().unwrap_or(&0) + last_word * self.word_stride + u64::from(self.bytes) - 4 * last_word
    }
}
