//! Copies of boxes, between any two of arrays and pitched memory.

use emu_core::{CallForm, MemoryKind, Stream};

use super::memcpy::{End, Memcpy, texel_bytes};
use crate::prelude::*;

/// `hipMemcpy3DOperandType`.
const POINTER: u32 = 1;
const ARRAY: u32 = 2;

#[hip_api(per_thread_twin)]
fn hipMemcpy3D(params: In<hipMemcpy3DParms>, #[implicit] stream: StreamHandle) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    Memcpy::boxed(params.get()?)?.issue(&*stream.get()?, CallForm::Plain)
}

#[hip_api(per_thread_twin)]
fn hipMemcpy3DAsync(params: In<hipMemcpy3DParms>, stream: StreamHandle) -> Result<()> {
    Memcpy::boxed(params.get()?)?.issue(&*stream.get()?, CallForm::Async)
}

#[hip_api]
fn hipMemcpy3DPeer(params: In<hipMemcpy3DPeerParms>) -> Result<()> {
    hipMemcpy3D(In::to(&[between_peers(params.get()?)?]), StreamHandle::default())
}

#[hip_api]
fn hipMemcpy3DPeerAsync(params: In<hipMemcpy3DPeerParms>, stream: StreamHandle) -> Result<()> {
    hipMemcpy3DAsync(In::to(&[between_peers(params.get()?)?]), stream)
}

fn between_peers(params: hipMemcpy3DPeerParms) -> Result<hipMemcpy3DParms> {
    params.dstDevice.get().and(params.srcDevice.get())?;
    let to = End { array: params.dstArray, memory: params.dstPtr, position: params.dstPos };
    let from = End { array: params.srcArray, memory: params.srcPtr, position: params.srcPos };
    Ok(Memcpy::between(to, from, params.extent, hipMemcpyDeviceToDevice).0)
}

/// Every copy is checked before any is issued.
#[hip_api]
fn hipMemcpy3DBatchAsync(
    count: usize,
    copies: In<hipMemcpy3DBatchOp>,
    failed: Out<usize>,
    flags: u64,
    stream: StreamHandle,
) -> Result<()> {
    failed.set_if_given(usize::MAX);
    require(count > 0 && flags == 0, "a batch has copies, and no flags").and(copies.check())?;
    let stream = stream.get().or_status(hipErrorInvalidHandle)?;
    let check = |index| copies.at(index).and_then(BatchEntry::new).inspect_err(|_| failed.set_if_given(index));
    (0..count).map(check).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|entry| entry.issue(&stream))
}

struct BatchEntry {
    copy: Memcpy,
    /// Whether the program may reuse the source as soon as the call returns.
    reads_at_once: bool,
}

impl BatchEntry {
    fn new(hipMemcpy3DBatchOp { src, dst, extent, srcAccessOrder: order, .. }: hipMemcpy3DBatchOp) -> Result<Self> {
        let must_read_now = order.is_during_the_call()?;
        let end = |operand: hipMemcpy3DOperand, texel_bytes: u64| match (operand.kind, operand.numbers) {
            (ARRAY, position) => End::in_array(operand.memory, position),
            (POINTER, [row, ysize, _]) => {
                let pitch = if row == 0 { extent.width } else { row }.saturating_mul(texel_bytes);
                Ok(End::in_memory(hipPitchedPtr { ptr: operand.memory, pitch, xsize: extent.width, ysize }))
            }
            _ => Err(invalid("an end is neither a pointer nor an array")),
        };
        let texel_bytes = texel_bytes(end(dst, 1)?, end(src, 1)?)?;
        let copy = Memcpy::between(end(dst, texel_bytes)?, end(src, texel_bytes)?, extent, hipMemcpyDefault);
        let source = Memcpy::boxed(copy.0)?.transfer()?.source_allocation;
        require(!copy.is_empty(), "the copy is empty")?;
        let is_host_memory = source.is_some_and(|source| source.kind != MemoryKind::Device);
        Ok(Self { copy, reads_at_once: must_read_now && is_host_memory })
    }

    fn issue(self, stream: &Stream) -> Result<()> {
        if !self.reads_at_once || stream.is_capturing() {
            return self.copy.issue(stream, CallForm::Async);
        }
        let mut transfer = self.copy.transfer()?;
        transfer.stage();
        Ok(stream.copy(transfer, CallForm::Async)?)
    }
}
