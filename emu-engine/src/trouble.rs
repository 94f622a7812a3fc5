//! What can go wrong in a wave, and how each case is worded.

use emu_core::{Access, Device, Fault, FaultKind, Kernel, PAGE};
use emu_isa::ir::LANES;

use crate::interpreter::Frame;
use crate::launch::{Launch, Seat};

/// Each layer that it passes through adds what it knows.
pub(crate) struct Trouble {
    cause: Cause,
    seat: Seat,
    /// None if it concerns the whole wave.
    lane: Option<usize>,
    /// Of the instruction.
    address: u64,
}

pub(crate) enum Cause {
    IllegalAccess {
        address: u64,
        bytes: usize,
        access: Access,
    },
    MisalignedAtomic {
        address: u64,
    },
    OutsideStack {
        offset: u32,
    },
    /// A jump led outside the module's code.
    NoCode,
    /// It reached the grid's barrier, which its launch has not set up.
    NotCooperative,
    Trap(u8),
    Unsupported(String),
}

impl Cause {
    #[cold]
    pub fn in_lane(self, lane: impl Into<Option<usize>>) -> Box<Trouble> {
        Box::new(Trouble { cause: self, seat: Seat::default(), lane: lane.into(), address: 0 })
    }
}

impl Trouble {
    #[cold]
    pub fn at(mut self: Box<Self>, address: u64) -> Box<Self> {
        self.address = address;
        self
    }

    pub fn in_seat(mut self: Box<Self>, seat: Seat) -> Box<Self> {
        self.seat = seat;
        self
    }

    /// The first active lane stands for the whole wave.
    #[inline(always)]
    pub fn in_wave(mut self: Box<Self>, frame: &Frame) -> Box<Self> {
        self.seat = frame.seat();
        self.lane.get_or_insert(frame.exec().trailing_zeros() as usize % LANES);
        self
    }

    pub fn into_fault(self, launch: &Launch) -> Fault {
        let (kind, what, advice) = match self.cause {
            Cause::IllegalAccess { address, bytes, access } => {
                let verb = if access == Access::Write { "write" } else { "read" };
                let what = format!("illegal {verb} of {bytes} bytes at {address:#x}");
                (FaultKind::IllegalAddress, what, describe_memory(launch.function.device(), address))
            }
            Cause::MisalignedAtomic { address } => {
                let advice = "the address is not a multiple of the value's size".into();
                (FaultKind::IllegalAddress, format!("illegal atomic operation at {address:#x}"), advice)
            }
            Cause::OutsideStack { offset } => {
                let mut advice = format!("each thread has {} bytes", launch.max_private_bytes);
                if launch.function.info().descriptor.has_dynamic_stack {
                    advice += ", so the stack has probably overflowed; raise hipLimitStackSize with hipDeviceSetLimit";
                }
                (FaultKind::IllegalAddress, format!("illegal access to private memory at offset {offset:#x}"), advice)
            }
            Cause::NoCode => {
                let advice = "the kernel's module has no code there".into();
                (FaultKind::IllegalAddress, format!("illegal jump to {:#x}", self.address), advice)
            }
            Cause::NotCooperative => {
                let advice = "launch the kernel with hipLaunchCooperativeKernel".into();
                (FaultKind::Trap, "grid synchronisation in an ordinary launch".into(), advice)
            }
            Cause::Trap(code) => {
                (FaultKind::Trap, format!("trap {code}"), "an assertion failed, or the kernel called abort".into())
            }
            Cause::Unsupported(what) => {
                let advice =
                    "hipemu cannot run this kernel; replace it with a closure (--kernels), or report it".into();
                (FaultKind::Unsupported, what, advice)
            }
        };
        let block = launch.shape.grid.nth(self.seat.block);
        let (size, _) = launch.block(block.to_array());
        let thread = size.nth(((self.seat.wave * launch.lanes) as usize + self.lane.unwrap_or(0)) as u64);
        let code = launch.function.code();
        let place = code.offset_of(self.address).map_or(String::new(), |offset| format!(", code offset {offset:#x}"));
        let detail = format!("{what} (block {block}, thread {thread}{place}): {advice}");
        Fault { kind, kernel: launch.name(), detail }
    }
}

pub(crate) fn describe_memory(device: &Device, address: u64) -> String {
    match device.runtime().memory().locate(address, 1) {
        _ if address < PAGE => "the pointer is null, or close to it".into(),
        Ok(Some(_)) if device.permissions().allows(address, 1, Access::Write) => {
            "the access runs off the end of its allocation".into()
        }
        Ok(Some(_)) if device.permissions().allows(address, 1, Access::Read) => "the memory is read-only".into(),
        Ok(Some(owner)) => format!("the memory is device {}'s, and this is device {}", owner.device, device.ordinal()),
        Ok(None) => "the device cannot see this memory; use hipMalloc, hipHostMalloc or hipMallocManaged".into(),
        Err(_) => "the address is outside every allocation, or its allocation was freed".into(),
    }
}
