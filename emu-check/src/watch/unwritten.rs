//! Carries unwritten bits between registers and memory, and reports those that decide something.

use emu_core::Check;
use emu_isa::ir::{Decision, Probe, Space};

use super::{At, Data, Lanes, Watch};
use crate::instrument::DECIDED;
use crate::report::{Finding, Note, Place};

impl Lanes<'_> {
    /// Each byte of each lane, by lane and number.
    fn bytes_of_all(&self) -> impl Iterator<Item = (usize, u64)> + use<> {
        let bytes = u64::from(self.bytes);
        self.each().flat_map(move |lane| (0..bytes).map(move |byte| (lane, byte)))
    }
}

fn stored_bits(data: &dyn Data, lane: usize, byte: u64) -> u8 {
    (data.unwritten(lane, byte as usize / 4) >> (byte % 4 * 8)) as u8
}

fn load_bits(data: &mut dyn Data, lane: usize, byte: u64, bits: u8) {
    data.add_unwritten(lane, byte as usize / 4, u32::from(bits) << (byte % 4 * 8));
}

impl Watch {
    /// Private memory starts as written, and keeps every bit's state, since registers are spilled there.
    pub(super) fn access_private(&mut self, at: At, probe: Probe, lanes: &Lanes, data: &mut dyn Data) {
        let private = &mut self.wave(at).private;
        let key = |lane: usize, byte| (lane as u8, lanes.address(lane) + byte);
        match probe {
            Probe::Read(_) if !private.is_empty() => lanes.bytes_of_all().for_each(|(lane, byte)| {
                private.get(&key(lane, byte)).inspect(|&&bits| load_bits(data, lane, byte, bits));
            }),
            Probe::Write(_) if !private.is_empty() || data.has_unwritten() => {
                lanes.bytes_of_all().for_each(|(lane, byte)| match stored_bits(data, lane, byte) {
                    0 => _ = private.remove(&key(lane, byte)),
                    bits => _ = private.insert(key(lane, byte), bits),
                });
            }
            _ => {}
        }
    }

    pub(super) fn load_unwritten(&mut self, at: At, site: u32, lanes: &Lanes, data: &mut dyn Data) {
        let mut last = 0;
        for (lane, start) in lanes.each().map(|lane| (lane, lanes.address(lane))) {
            self.visit(
                lanes.space,
                start..start.saturating_add(lanes.bytes.into()),
                |address, line, bytes, is_tracked| {
                    let mut missing = if is_tracked { bytes & !line.written } else { 0 };
                    while missing != 0 {
                        load_bits(data, lane, address + u64::from(missing.trailing_zeros()) - start, u8::MAX);
                        (missing, last) = (missing & (missing - 1), start);
                    }
                },
            );
        }
        self.wave(at).last_unwritten = Some((site, self.region_at(lanes.space, last)));
    }

    /// A byte of which any bit is written counts as written, so that bit fields raise no alarm.
    pub(super) fn store_unwritten(&mut self, at: At, site: u32, lanes: &Lanes, data: &dyn Data) {
        let mut decided = 0;
        for (lane, start) in lanes.each().map(|lane| (lane, lanes.address(lane))) {
            let (bytes, mut unwritten) = (u64::from(lanes.bytes), 0_u64);
            for (byte, bits) in (0..bytes).map(|byte| (byte, stored_bits(data, lane, byte))) {
                let is_decided = data.unwritten(lane, byte as usize / 4) == DECIDED;
                decided |= u64::from(is_decided && lanes.space == Space::Global) << lane;
                unwritten |= u64::from(bits == u8::MAX || is_decided && lanes.space == Space::Shared) << byte;
            }
            self.visit(
                lanes.space,
                start..start.saturating_add(bytes) * u64::from(unwritten != 0),
                |address, line, _, _| {
                    line.written &=
                        !if address <= start { unwritten << (start - address) } else { unwritten >> (address - start) };
                },
            );
        }
        self.report_decision(at, site, Decision::Comparison, decided);
    }

    pub(super) fn report_decision(&self, at: At, site: u32, decision: Decision, lanes: u64) {
        let Some((origin, region)) = self.block.waves[at.wave as usize].last_unwritten.as_ref().filter(|_| lanes != 0)
        else {
            return;
        };
        self.report(Check::Uninit, origin, || {
            let memory = if region.is_some() { "global" } else { "shared" };
            let decided = match decision {
                Decision::Branch => "a branch",
                Decision::Address => "an address",
                Decision::Comparison => "a comparison, whose outcome is stored here",
            };
            let place = self.place(at, site, Some(lanes.trailing_zeros() as usize));
            let read = Place { kernel: None, ..self.subject.place(*origin, None, None) };
            let finding = Finding::new(Check::Uninit, format!("unwritten {memory} memory decides {decided}"), place);
            let finding = finding.against(Note::new("the wave last read unwritten memory here".into(), read));
            region.iter().map(|region| region.note()).fold(finding, Finding::with)
        });
    }

    pub(super) fn report_unwritten_atomic(&mut self, at: At, site: u32, lanes: &Lanes) {
        let region = self.region_at(lanes.space, lanes.address(lanes.first()));
        self.report(Check::Uninit, site, || {
            let message =
                format!("an atomic updates unwritten {} memory", if region.is_some() { "global" } else { "shared" });
            let finding = Finding::new(Check::Uninit, message, self.place(at, site, None));
            region.iter().map(|region| region.note()).fold(finding, Finding::with)
        });
    }
}
