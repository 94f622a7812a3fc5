//! What a packet of a queue asks for.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use emu_core::{Access, Dim3, Error, Fault, FaultKind, Kernel, LaunchShape, Operation, Stream};

use crate::prelude::*;
use crate::signal::{ANY_CHANGE, Condition, Signal};
use crate::system::timestamp;

pub const WORDS: usize = 8;

/// A packet's first byte.
const VENDOR: u64 = 0;
pub const INVALID: u64 = 1;
const DISPATCH: u64 = 2;
const BARRIER_AND: u64 = 3;
const BARRIER_OR: u64 = 5;
/// The third byte of one of AMD's.
const BARRIER_VALUE: u8 = 2;

pub fn is_invalid(first_word: u64) -> bool {
    first_word & 0xff == INVALID
}

pub struct Packet {
    work: Work,
    done: Option<Signal>,
}

enum Work {
    Launch(Arc<dyn Kernel>),
    AwaitAll(Vec<Signal>),
    AwaitAny(Vec<Signal>),
    AwaitValue { signal: Option<Signal>, wanted: i64, mask: i64, condition: Condition },
}

/// `hsa_kernel_dispatch_packet_t`
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Dispatch {
    header: u32,
    block: [u16; 4],
    threads: [u32; 3],
    private_bytes: u32,
    shared_bytes: u32,
    kernel: u64,
    arguments: u64,
    rest: [u64; 2],
}

fn malformed(problem: impl std::fmt::Display) -> Status {
    Status::ERROR_INVALID_PACKET_FORMAT.announced(format_args!("a queue has a bad packet: {problem}"))
}

impl Packet {
    pub fn decode(words: [u64; WORDS], is_cooperative: bool) -> Result<Self> {
        let work = match words[0] & 0xff {
            DISPATCH => Work::Launch(bytemuck::cast::<_, Dispatch>(words).bind(is_cooperative)?),
            BARRIER_AND => Work::AwaitAll(Signal::all(words[1..6].iter().copied())?),
            BARRIER_OR => Work::AwaitAny(Signal::all(words[1..6].iter().copied())?),
            VENDOR if (words[0] >> 16) as u8 == BARRIER_VALUE => Work::AwaitValue {
                signal: Signal::optional(words[1])?,
                wanted: words[2] as i64,
                mask: words[3] as i64,
                condition: Condition(words[4] as u32),
            },
            _ => return Err(malformed(format_args!("the header {:#x} is not supported", words[0] as u32))),
        };
        Ok(Self { work, done: Signal::optional(words[WORDS - 1])? })
    }

    pub fn run(self, stream: &Stream) -> Result {
        let (start, is_zero) = (timestamp(), |signal: &Signal| signal.value() == 0);
        match self.work {
            Work::Launch(kernel) => stream.run(Operation::Kernel(kernel)).map_err(|error| match error {
                Error::Fault(Fault { kind: FaultKind::IllegalAddress, .. }) => Status::ERROR_MEMORY_FAULT,
                _ => Status::ERROR_EXCEPTION,
            })?,
            Work::AwaitAll(signals) => {
                signals.iter().for_each(|it| it.bell().wait_until(Duration::MAX, || is_zero(it)))
            }
            Work::AwaitAny(signals) => {
                ANY_CHANGE.wait_until(Duration::MAX, || signals.is_empty() || signals.iter().any(is_zero))
            }
            Work::AwaitValue { signal, wanted, mask, condition } => signal
                .iter()
                .for_each(|it| it.bell().wait_until(Duration::MAX, || condition.holds(it.value() & mask, wanted))),
        }
        self.done.inspect(|done| done.complete(start));
        Ok(())
    }
}

impl Dispatch {
    fn bind(&self, is_cooperative: bool) -> Result<Arc<dyn Kernel>> {
        let function =
            crate::executable::function_at(self.kernel).map_err(|_| malformed("it names no loaded kernel"))?;
        let (info, device) = (function.info(), function.device());
        let block = [0, 1, 2].map(|axis| u32::from(self.block[axis]).max(1));
        let [x, y, z] = [0, 1, 2].map(|axis| self.threads[axis].div_ceil(block[axis]));
        let shape = LaunchShape {
            grid: Dim3::new(x, y, z),
            block: Dim3::new(block[0], block[1], block[2]),
            dynamic_shared_bytes: self.shared_bytes.saturating_sub(info.shared_bytes),
        };
        shape.validate(device.model()).map_err(malformed)?;
        let size = info.argument_bytes;
        if size > 0 && !device.permissions().allows(self.arguments, size.into(), Access::Read) {
            return Err(malformed("the device cannot see its arguments"));
        }
        let remainder = [0, 1, 2].map(|axis| self.threads[axis] % block[axis]);
        Ok(function.bind_packet(shape, remainder, is_cooperative, &Array::at(self.arguments).first(size)?))
    }
}
