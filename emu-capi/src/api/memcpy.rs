//! What every form of copy becomes: a `hipMemcpy3DParms`, which is also what a graph node reports.

#![allow(non_snake_case)]

use bytemuck::Zeroable;
use emu_core::{Array, CallForm, Extent, Operation, Pitched, Stream, Transfer};

use super::NodeParams;
use super::properties::MAX_PITCH;
use crate::boundary::foreign;
use crate::prelude::*;

/// A copy that has passed the checks particular to its form.
#[derive(Clone, Copy)]
pub struct Memcpy(pub hipMemcpy3DParms);

/// One end of a copy: an array, where positions count texels, or else memory, where they count bytes.
#[derive(Clone, Copy, Zeroable)]
pub struct End {
    pub array: Address,
    pub memory: hipPitchedPtr,
    pub position: hipPos,
}

impl Memcpy {
    /// If either end is an array, the width counts its texels.
    pub fn between(to: End, from: End, extent: hipExtent, kind: hipMemcpyKind) -> Self {
        let End { array: dstArray, memory: dstPtr, position: dstPos } = to;
        let End { array: srcArray, memory: srcPtr, position: srcPos } = from;
        Self(hipMemcpy3DParms { srcArray, srcPos, srcPtr, dstArray, dstPos, dstPtr, extent, kind })
    }

    /// Like [`between`](Self::between), but the width and the columns count bytes in arrays too.
    pub fn in_bytes(mut to: End, mut from: End, mut extent: hipExtent, kind: hipMemcpyKind) -> Result<Self> {
        let texel_bytes = texel_bytes(to, from)?;
        extent.width /= texel_bytes;
        for end in [&mut to, &mut from].into_iter().filter(|end| !end.array.is_null()) {
            end.position.x /= texel_bytes;
        }
        Ok(Self::between(to, from, extent, kind))
    }

    pub fn linear(to: Address, from: Address, bytes: u64, kind: hipMemcpyKind) -> Self {
        Self::flat((to, bytes), (from, bytes), bytes, 1, kind)
    }

    /// Each end is an address and a pitch.
    pub fn rows(
        to: (Address, u64),
        from: (Address, u64),
        width: u64,
        height: u64,
        kind: hipMemcpyKind,
    ) -> Result<Self> {
        check_kind(kind)?;
        if width > 0 && height > 0 {
            check_pitch(width, to.1).and(check_pitch(width, from.1))?;
        }
        Self::flat(to, from, width, height, kind).with_honest_kind()
    }

    pub fn boxed(params: hipMemcpy3DParms) -> Result<Self> {
        let [to, from] = Self(params).ends();
        for End { array, memory, position } in [from, to] {
            require(array.is_null() != memory.ptr.is_null(), "each end is either an array or a pointer")?;
            check_pitch(memory.xsize, memory.pitch)?;
            let is_within_pitch = position.x.saturating_add(params.extent.width) <= memory.pitch;
            require(is_within_pitch || Self(params).has_array(), "the box runs past the pitch")?;
        }
        check_kind(params.kind)?;
        Self(params).with_honest_kind()
    }

    /// Unlike a linear copy, a pitched one believes its kind where that says "device".
    fn with_honest_kind(self) -> Result<Self> {
        let claims = [hipMemcpyHostToDevice, hipMemcpyDeviceToHost]
            .map(|it| [it, hipMemcpyDeviceToDevice].contains(&self.0.kind));
        let is_pageable = |end: End| end.array.is_null() && runtime().memory().find(end.memory.ptr.0).is_none();
        let is_honest = self.ends().into_iter().zip(claims).all(|(end, is_device)| !(is_device && is_pageable(end)));
        require(
            is_honest || self.is_empty() || current_device().model().has_xnack(),
            "the kind calls pageable memory the device's",
        )?;
        Ok(self)
    }

    /// The destination and the source.
    pub fn ends(&self) -> [End; 2] {
        let Self(params) = self;
        [
            End { array: params.dstArray, memory: params.dstPtr, position: params.dstPos },
            End { array: params.srcArray, memory: params.srcPtr, position: params.srcPos },
        ]
    }

    /// With its width in bytes.
    pub fn extent(&self) -> Result<Extent> {
        let ([to, from], extent) = (self.ends(), self.0.extent);
        Ok(Extent { width: extent.width.saturating_mul(texel_bytes(to, from)?), ..extent.into() })
    }

    pub fn is_empty(&self) -> bool {
        Extent::from(self.0.extent).bytes() == 0
    }

    /// As a graph node.
    pub fn operation(self) -> Result<Operation> {
        Ok(Operation::Transfer(Arc::new(self.transfer()?)).with_note(NodeParams::Memcpy(self.0)))
    }

    /// The addresses decide what is copied where. The kind is checked only when neither end is known to the device.
    pub fn transfer(&self) -> Result<Transfer> {
        let (Self(params), extent) = (self, self.extent()?);
        let [to, from] = self.ends().map(|end| match end.array()? {
            Some(array) => Ok(array.locate([end.position.x, end.position.y, end.position.z], params.extent.into())?),
            None => end.memory.ptr.check().map(|()| corner(packed_by_default(end.memory, extent), end.position)),
        });
        let (to, from) = (to?, from?);
        check_kind(params.kind)?;
        let transfer = foreign::transfer(to, from, extent)?;
        let reaches_device = transfer.source_allocation.or(transfer.destination_allocation).is_some();
        let may_stay_on_host = matches!(params.kind, hipMemcpyHostToHost | hipMemcpyDefault);
        require(reaches_device || may_stay_on_host, "neither end of the copy is device memory")?;
        Ok(transfer)
    }

    pub fn issue(self, stream: &Stream, form: CallForm) -> Result<()> {
        if stream.takes_nodes()? {
            Ok(stream.enqueue(self.operation()?)?)
        } else if self.is_empty() {
            Ok(())
        } else {
            let form = if form == CallForm::Plain && self.has_array() { CallForm::WithArray } else { form };
            Ok(stream.copy(self.transfer()?, form)?)
        }
    }

    fn has_array(&self) -> bool {
        self.ends().iter().any(|end| !end.array.is_null())
    }

    fn flat(to: (Address, u64), from: (Address, u64), width: u64, height: u64, kind: hipMemcpyKind) -> Self {
        let end = |(ptr, pitch)| End::in_memory(hipPitchedPtr { ptr, pitch, xsize: width, ysize: height });
        Self::between(end(to), end(from), hipExtent { width, height, depth: 1 }, kind)
    }
}

impl End {
    pub fn in_memory(memory: hipPitchedPtr) -> Self {
        Self { memory, ..Self::zeroed() }
    }

    pub fn in_array(array: Address, [x, y, z]: [u64; 3]) -> Result<Self> {
        array.check()?;
        Ok(Self { array, position: hipPos { x, y, z }, ..Self::zeroed() })
    }

    fn array(self) -> Result<Option<Arc<Array>>> {
        (!self.array.is_null()).then(|| Handle::from(self.array).get().or_status(hipErrorInvalidValue)).transpose()
    }
}

/// What one step along a row of a copy is: a texel if either end is an array, or else a byte.
pub fn texel_bytes(to: End, from: End) -> Result<u64> {
    let [to, from] = [to.array()?, from.array()?].map(|array| array.map(|array| array.format.bytes()));
    require(to.zip(from).is_none_or(|(to, from)| to == from), "the texels of the two arrays differ in size")?;
    Ok(to.or(from).unwrap_or(1))
}

/// A pitch or a height of 0 stands for the box's own.
fn packed_by_default(memory: hipPitchedPtr, extent: Extent) -> hipPitchedPtr {
    let or = |given, own| if given == 0 { own } else { given };
    hipPitchedPtr { pitch: or(memory.pitch, extent.width), ysize: or(memory.ysize, extent.height), ..memory }
}

/// Where the box at `position` starts. An overflow gives an address that no memory has.
pub fn corner(memory: hipPitchedPtr, position: hipPos) -> Pitched {
    let (row_pitch, slice_pitch) = (memory.pitch, memory.pitch.saturating_mul(memory.ysize));
    let offsets = [position.x, position.y.saturating_mul(row_pitch), position.z.saturating_mul(slice_pitch)];
    Pitched { address: offsets.into_iter().fold(memory.ptr.0, u64::saturating_add), row_pitch, slice_pitch }
}

pub fn check_pitch(width: u64, pitch: u64) -> Result<()> {
    require(width <= pitch, "a row is wider than its pitch").or_status(hipErrorInvalidPitchValue)?;
    require(pitch < MAX_PITCH, "the pitch is too large")
}

pub fn check_kind(kind: hipMemcpyKind) -> Result<()> {
    require(kind.name().is_some(), "the direction is unknown").or_status(hipErrorInvalidMemcpyDirection)
}
