//! Writing and awaiting words of memory in the order of a stream. Like AMD's runtime, a capture leaves these out.

use emu_core::{Condition, Operation, Signal, SignalAction};

use crate::boundary::foreign;
use crate::prelude::*;

const MAX_BATCH: u32 = 256;

/// Declares the two calls for one size of word.
macro_rules! signals {
    ($wait:ident, $write:ident: $word:ty) => {
        #[hip_api]
        fn $wait(stream: StreamHandle, address: Address, value: $word, flags: u32, mask: $word) -> Result<()> {
            issue(address, stream, || signal::<$word>(address, value.into(), awaiting(flags, mask.into())?))
        }

        #[hip_api]
        fn $write(stream: StreamHandle, address: Address, value: $word, _flags: u32) -> Result<()> {
            issue(address, stream, || signal::<$word>(address, value.into(), SignalAction::Write))
        }
    };
}

signals!(hipStreamWaitValue32, hipStreamWriteValue32: u32);
signals!(hipStreamWaitValue64, hipStreamWriteValue64: u64);

#[hip_api]
fn hipStreamBatchMemOp(
    stream: StreamHandle,
    count: u32,
    operations: In<hipStreamBatchMemOpParams>,
    flags: u32,
) -> Result<()> {
    let batch = Batch::read(operations, count, flags)?;
    stream.get()?.enqueue_uncaptured(batch.operation()?);
    Ok(())
}

/// Our copy of the program's list of operations.
#[derive(Debug)]
pub struct Batch(pub Vec<hipStreamBatchMemOpParams>);

impl Batch {
    pub fn read(operations: In<hipStreamBatchMemOpParams>, count: u32, flags: u32) -> Result<Self> {
        require(flags == 0, "the flags must be 0")?;
        require((1..=MAX_BATCH).contains(&count), "a batch has from 1 to 256 operations")?;
        (0..count as usize).map(|index| operations.at(index)).collect::<Result<_>>().map(Self)
    }

    pub fn operation(&self) -> Result<Operation> {
        let convert = |&hipStreamBatchMemOpParams { operation, address, value, flags, .. }| {
            let low_half = u64::from(u32::MAX);
            match operation {
                hipStreamMemOpWaitValue32 => signal::<u32>(address, value & low_half, awaiting(flags, low_half)?),
                hipStreamMemOpWaitValue64 => signal::<u64>(address, value, awaiting(flags, u64::MAX)?),
                hipStreamMemOpWriteValue32 => signal::<u32>(address, value, SignalAction::Write),
                hipStreamMemOpWriteValue64 => signal::<u64>(address, value, SignalAction::Write),
                _ => Err(invalid("a batch can only wait and write")),
            }
        };
        self.0.iter().map(convert).collect::<Result<_>>().map(Operation::Signals)
    }
}

fn issue(address: Address, stream: StreamHandle, signal: impl FnOnce() -> Result<Signal>) -> Result<()> {
    address.check()?;
    stream.get()?.enqueue_uncaptured(Operation::Signals(Arc::new([signal()?])));
    Ok(())
}

fn signal<Word>(address: Address, value: u64, action: SignalAction) -> Result<Signal> {
    foreign::signal(address, size_of::<Word>() as u64, value, action)
}

fn awaiting(flags: u32, mask: u64) -> Result<SignalAction> {
    let condition = match flags {
        hipStreamWaitValueGte => Condition::AtLeast,
        hipStreamWaitValueEq => Condition::Equal,
        hipStreamWaitValueAnd => Condition::And,
        hipStreamWaitValueNor => Condition::Nor,
        _ => return Err(invalid("the condition is unknown")),
    };
    Ok(SignalAction::Await { condition, mask })
}
