//! What compiled code leaves to the interpreter: rare operations, and accesses that fail its quick check.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use emu_core::{Access, Fault, Kernel, PAGE};
use emu_isa::ir::{Register, SHARED_APERTURE, Space};
use emu_jit::{CheckedAccess, Context, Window};

use super::{Code, Runner};
use crate::interpreter::{BlockMemory, Squad, WaveMemory, lanes_of};
use crate::launch::{Launch, Seat};
use crate::trouble::Cause;
use crate::workgroup::Wave;

#[derive(Default)]
pub(super) struct Services {
    pub memory: BlockMemory,
    /// Their registers only carry operands. Their private memory is the real one.
    #[expect(clippy::vec_box, reason = "that is what a squad takes")]
    pub waves: Vec<Box<Wave>>,
    /// One for each site.
    pub windows: Vec<Window>,
    /// The code that they are for, and the revision of the permissions that they stand on. None if one of them is on
    /// memory that belongs to a launch.
    windows_hold_for: Option<(u64, u64)>,
    buffers: Vec<Vec<u8>>,
    /// Set while compiled code runs.
    pub running: Option<(NonNull<Launch>, NonNull<Code>)>,
    pub fault: Option<Fault>,
}

// SAFETY: the pointers are there only while one thread is in compiled code.
unsafe impl Send for Services {}

pub(super) extern "C" fn enter(context: *mut Context, site: u32) -> bool {
    // SAFETY: compiled code is only ever given the context of a runner, which does nothing else meanwhile.
    let Runner { context, services, .. } = unsafe { &mut *context.cast::<Runner>() };
    let Some((launch, code)) = services.running else { return false };
    // SAFETY: whoever entered compiled code still borrows both.
    let (launch, code) = unsafe { (launch.as_ref(), code.as_ref()) };
    let outcome = catch_unwind(AssertUnwindSafe(|| services.run(context, launch, code, site as usize)));
    let outcome = outcome.unwrap_or_else(|panic| Err(Fault::from_panic(launch.name(), &*panic)));
    outcome.map_err(|fault| services.fault = Some(fault)).is_ok()
}

pub(super) fn seat(context: &Context) -> Seat {
    let block =
        (0..3).rev().fold(0, |number, axis| number * u64::from(context.grid[axis]) + u64::from(context.block[axis]));
    Seat { block, wave: context.wave }
}

pub(super) fn describe_wave(context: &mut Context, index: usize, wave: &mut WaveMemory) {
    context.registers[index] = wave.words(Register::Scalar(0)).as_mut_ptr() as u64;
    context.private[index] = wave.private.as_mut_ptr() as u64;
    context.private_bytes[index] = 4 * wave.private.len() as u64;
}

impl Services {
    /// For the start of each slice, since memory may have been freed meanwhile.
    pub fn review_permissions(&mut self, launch: &Launch, code: &Code) {
        self.memory.windows.clear();
        let now = Some((code.id, launch.function.device().permissions().revision()));
        // What the memory check allows depends on the launch.
        if std::mem::replace(&mut self.windows_hold_for, now) != now || launch.checks_memory {
            self.windows.fill(Window::default());
        }
    }

    #[inline]
    fn run(&mut self, context: &mut Context, launch: &Launch, code: &Code, index: usize) -> Result<(), Fault> {
        let (site, wave) = (&code.compiled.sites[index], context.wave as usize);
        let has_wrapped = site.access.as_ref().is_some_and(|access| self.prepare(launch, access, index, wave));
        let routine = code.routines[index].get_or_init(|| (launch.function.code().interpreter.compile)(&site.block));
        (self.memory.index, self.waves[wave].memory.seat) = (context.block, seat(context));
        let mut squad = Squad::new(launch, &mut self.memory, &mut self.waves[wave..=wave]);
        routine.run(&mut squad).map_err(|trouble| trouble.into_fault(launch))?;
        // The stack may have grown.
        describe_wave(context, wave, &mut self.waves[wave].memory);
        match &site.access {
            Some(access) if !access.results.is_empty() && !self.lay_out(access, index, wave, has_wrapped) => {
                let what = "a load whose lanes overlap although their index wraps needs --jit off";
                Err(Cause::Unsupported(what.into())
                    .in_lane(None)
                    .in_seat(seat(context))
                    .at(site.block.next.address)
                    .into_fault(launch))
            }
            _ => Ok(()),
        }
    }

    /// Spells out each lane's address, and moves the site's window there. Returns whether an index wrapped.
    fn prepare(&mut self, launch: &Launch, checked: &CheckedAccess, site: usize, wave: usize) -> bool {
        let (wave, mut has_wrapped) = (&mut self.waves[wave].memory, false);
        if let Some(address) = &checked.address {
            let addresses;
            (addresses, has_wrapped) = address.of_lanes(bytemuck::cast_slice(&wave.words(Register::Scalar(0))[..16]));
            for half in 0..2 {
                let words = wave.words(Register::Vector(half)).iter_mut();
                words.zip(addresses).for_each(|(word, address)| *word = (address >> (32 * half)) as u32);
            }
        }
        if let (Some(lane), Space::Global | Space::Flat) = (lanes_of(wave.exec()).next(), checked.access.space) {
            let address: u64 = bytemuck::cast([0, 1].map(|half| wave.words(Register::Vector(half))[lane]));
            let window = self.window(launch, checked, address.wrapping_add_signed(checked.access.displacement.into()));
            self.windows[site] = window.unwrap_or(self.windows[site]);
        }
        has_wrapped
    }

    fn window(&mut self, launch: &Launch, checked: &CheckedAccess, address: u64) -> Option<Window> {
        let (range, host) = if checked.access.space == Space::Flat && address >> 32 == u64::from(SHARED_APERTURE) {
            let start = address >> 32 << 32;
            (start..start + u64::from(launch.shared_limit), self.memory.shared().as_mut_ptr() as u64)
        } else {
            let range =
                self.memory.window(launch, address, if checked.writes { Access::Write } else { Access::Read })?;
            let start = range.start.max(address.saturating_sub(Window::MAX_PLACES / 2) / PAGE * PAGE);
            (start..range.end, start)
        };
        if host != range.start || launch.data.range().contains(&address) {
            self.windows_hold_for = None;
        }
        let places = (range.end - range.start + 1).saturating_sub(checked.span).min(Window::MAX_PLACES);
        Some(Window { start: range.start, places, host })
    }

    /// Puts what the active lanes have loaded where compiled code expects it. Returns whether all of it is there.
    fn lay_out(
        &mut self,
        CheckedAccess { placement, results, .. }: &CheckedAccess,
        site: usize,
        wave: usize,
        may_clash: bool,
    ) -> bool {
        self.buffers.resize_with(self.buffers.len().max(site + 1), Vec::new);
        let (wave, buffer, span) = (&mut self.waves[wave].memory, &mut self.buffers[site], placement.span() as usize);
        buffer.resize(placement.groups * span, 0);
        let mut is_whole = true;
        for is_checking in [false, true].into_iter().take(1 + usize::from(may_clash)) {
            for (index, &register) in (0..).zip(results) {
                let (exec, words) = (wave.exec(), wave.words(register));
                for lane in lanes_of(exec) {
                    let place = placement.group_of(lane) * span
                        + (placement.offsets[lane] + index * placement.word_stride) as usize;
                    let (place, bytes) =
                        (&mut buffer[place..], words[if register.is_uniform() { 0 } else { lane }].to_le_bytes());
                    match placement.bytes {
                        size if is_checking => is_whole &= place.starts_with(&bytes[..size.min(4).into()]),
                        1 => place[0] = bytes[0],
                        2 => place[..2].copy_from_slice(&bytes[..2]),
                        _ => place[..4].copy_from_slice(&bytes),
                    }
                }
            }
        }
        let pointers: &mut [u64] =
            bytemuck::cast_slice_mut(&mut wave.words(Register::Scalar(0))[..2 * placement.groups]);
        pointers.iter_mut().zip(buffer.chunks(span)).for_each(|(pointer, own)| *pointer = own.as_ptr() as u64);
        is_whole
    }
}
