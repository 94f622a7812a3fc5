//! Tells a block's watch of an access, in terms of the memory that its lanes reach.

use emu_check::{Data, Lanes};
use emu_core::Access::Read;
use emu_isa::ir::{Access, LANES, Probe, Space};

use super::addressing::{Addressing, Region};
use crate::interpreter::chunk::{CHUNK_LANES, CHUNKS, chunks_of, lanes_of};
use crate::interpreter::place::Place;
use crate::interpreter::placement::Site;
use crate::interpreter::simd::{Simd, infallible_step};
use crate::interpreter::{Frame, Step};

/// Of a scalar load.
const MOST_WORDS: usize = 16;

struct AccessProbe {
    probe: Probe,
    access: Access,
    addressing: Addressing,
    is_scalar: bool,
    has_waited: Place,
    /// Of a store.
    unwritten: Vec<Place>,
    data: Vec<Place>,
    result: Vec<Place>,
}

struct Values<'a, 'f> {
    probe: &'a AccessProbe,
    frame: &'a mut Frame<'f>,
    has_unwritten: bool,
    /// By lane, then word. Empty until there are any.
    loaded: Vec<u32>,
}

pub(in crate::interpreter) fn step<S: Simd>(simd: S, site: &Site, probe: Probe) -> Step {
    let (Probe::Read(access) | Probe::Write(access) | Probe::Update(access, _) | Probe::Acquire(access)) = probe else {
        let (address, mask) = (site.address, site.arguments.first().cloned().unwrap_or(Place::EXEC.into()));
        return infallible_step!(simd, |frame| {
            let lanes = mask.iter().rfold(0, |lanes, &word| lanes << 32 | u64::from(frame.word(word)));
            if lanes != 0 || probe == Probe::Barrier {
                frame.with_watch(address, |watch, at, _| watch.probe(at, probe, lanes));
            }
        });
    };
    let argument =
        |index: usize| site.arguments.get(access.space.argument_count() + index).cloned().unwrap_or_default();
    let probe = AccessProbe {
        probe,
        access,
        addressing: Addressing::new(site, access),
        is_scalar: site.is_uniform,
        has_waited: argument(0)[0],
        unwritten: argument(1),
        data: argument(2),
        result: site.result.clone(),
    };
    infallible_step!(simd, |frame| probe.run(simd, frame))
}

impl AccessProbe {
    #[inline(always)]
    fn run(&self, simd: impl Simd, frame: &mut Frame) {
        let exec = if self.is_scalar { 1 } else { frame.exec() };
        let differs = |frame: &Frame, place, word| {
            chunks_of(exec).fold(0, |mask, chunk| {
                mask | u64::from(simd.differs(frame.words(place, chunk), [word; CHUNK_LANES])) << (CHUNK_LANES * chunk)
            })
        };
        let has_unwritten = self.unwritten.iter().any(|&place| differs(frame, place, 0) & exec != 0);
        let (mut has_waited, mut rest, mut loaded) = (frame.word(self.has_waited) != 0, exec, Vec::new());
        loop {
            let (first, mut offsets) = (rest.trailing_zeros() as usize % LANES, [[0; CHUNK_LANES]; CHUNKS]);
            let (space, base, bias) = match self.addressing.region(frame, self.access.space, first) {
                Region::Global { base } if self.is_scalar => {
                    (Space::Global, base.wrapping_sub(base.wrapping_add(frame.word(self.addressing.low).into()) & 3), 0)
                }
                Region::Global { base } => (Space::Global, base, 0),
                Region::Shared => (Space::Shared, 0, self.access.displacement as u32),
                Region::Private { base } => (Space::Private, 0, base),
                Region::OtherBuffer => (Space::Buffer, 0, 0),
            };
            for chunk in chunks_of(exec) {
                offsets[chunk] = simd.add(frame.words(self.addressing.low, chunk), [bias; CHUNK_LANES]);
            }
            let (offsets, high) = (bytemuck::cast_mut(&mut offsets), self.addressing.high);
            let is_wide = matches!(self.access.space, Space::Global | Space::Flat);
            let mut active = if is_wide { rest & !differs(frame, high, frame.lane(high, first)) } else { rest };
            rest &= !active;
            let (space, base) = if space == Space::Buffer {
                (Space::Global, self.spell_out(frame, offsets, &mut active))
            } else {
                (space, base)
            };
            // Arguments never change.
            active *= u64::from(
                space != Space::Global
                    || !frame.launch.data.range().contains(&base.wrapping_add(offsets[first].into())),
            );
            let lanes = Lanes { space, base, offsets, active, bytes: self.access.bytes, is_scalar: self.is_scalar };
            frame.with_watch(self.addressing.instruction, |watch, at, frame| {
                let mut values = Values { probe: self, frame, has_unwritten, loaded: std::mem::take(&mut loaded) };
                watch.access(at, self.probe, &lanes, std::mem::take(&mut has_waited), &mut values);
                loaded = values.loaded;
            });
            if rest == 0 {
                break;
            }
        }
        for (word, &place) in self.result.iter().enumerate() {
            let bits = |lane: usize| loaded.get(lane * MOST_WORDS + word).copied().unwrap_or(0);
            if self.is_scalar {
                frame.set_word(place, bits(0));
                continue;
            }
            for chunk in chunks_of(exec) {
                let words = if loaded.is_empty() {
                    [0; CHUNK_LANES]
                } else {
                    std::array::from_fn(|lane| bits(chunk * CHUNK_LANES + lane))
                };
                frame.set_lanes(simd, place, chunk, (exec >> (chunk * CHUNK_LANES)) as u16, words);
            }
        }
    }

    /// For a buffer: gives a base for the offsets, and leaves only the lanes that are in range.
    #[inline(never)]
    fn spell_out(&self, frame: &Frame, offsets: &mut [u32; LANES], active: &mut u64) -> u64 {
        let mut base = None;
        for lane in lanes_of(*active) {
            match self.addressing.locate(frame, Space::Buffer, lane, self.access.bytes.into()) {
                (_, address, bytes) if bytes == u64::from(self.access.bytes) => {
                    offsets[lane] = address.wrapping_sub(*base.get_or_insert(address.saturating_sub(1 << 31))) as u32;
                }
                _ => *active &= !(1 << lane),
            }
        }
        base.unwrap_or(0)
    }
}

impl Data for Values<'_, '_> {
    fn has_unwritten(&self) -> bool {
        self.has_unwritten
    }

    fn unwritten(&self, lane: usize, word: usize) -> u32 {
        self.probe.unwritten.get(word).map_or(0, |&place| self.frame.lane(place, lane))
    }

    fn changes_nothing(&mut self, lane: usize) -> bool {
        let AccessProbe { addressing, access, data, .. } = self.probe;
        let (space, address, bytes) = addressing.locate(self.frame, access.space, lane, access.bytes.into());
        let stored = Vec::from_iter(data.iter().flat_map(|&place| self.frame.lane(place, lane).to_le_bytes()));
        (address..).zip(stored).take(bytes as usize).all(|(address, byte)| match space {
            Space::Shared => self.frame.shared().get(address as usize) == Some(&byte),
            _ if !self.frame.launch.allows(address, 1, Read) => false,
            // SAFETY: the launch allows this byte.
            _ => byte == unsafe { (address as *const u8).read_volatile() },
        })
    }

    fn add_unwritten(&mut self, lane: usize, word: usize, bits: u32) {
        self.loaded.resize(LANES * MOST_WORDS, 0);
        self.loaded[lane * MOST_WORDS + word] |= bits;
    }
}
