//! The copies that have an array in their names. Their offsets and widths count bytes.

use emu_core::{Array, CallForm};

use super::memcpy::{End, Memcpy, check_kind, check_pitch};
use crate::prelude::*;

/// Declares the two directions of one form of 2-D copy.
macro_rules! row_copies {
    ($to_array:ident, $from_array:ident, $form:expr $(, #[$implicit:ident])?) => {
        #[hip_api(per_thread_twin)]
        fn $to_array(
            to: Handle<Array>,
            column: u64,
            row: u64,
            from: Address,
            pitch: u64,
            width: u64,
            height: u64,
            kind: hipMemcpyKind,
            $(#[$implicit])? stream: StreamHandle,
        ) -> Result<()> {
            let rows = Rows::new(width, height, kind, $form)?;
            let from = rows.in_memory(from, pitch)?;
            rows.copy(rows.in_array(to, column, row)?, from, stream)
        }

        #[hip_api(per_thread_twin)]
        fn $from_array(
            to: Address,
            pitch: u64,
            from: Handle<Array>,
            column: u64,
            row: u64,
            width: u64,
            height: u64,
            kind: hipMemcpyKind,
            $(#[$implicit])? stream: StreamHandle,
        ) -> Result<()> {
            let rows = Rows::new(width, height, kind, $form)?;
            let from = rows.in_array(from, column, row)?;
            rows.copy(rows.in_memory(to, pitch)?, from, stream)
        }
    };
}

row_copies!(hipMemcpy2DToArray, hipMemcpy2DFromArray, CallForm::Plain, #[implicit]);
row_copies!(hipMemcpy2DToArrayAsync, hipMemcpy2DFromArrayAsync, CallForm::Async);

#[hip_api]
fn hipMemcpy2DArrayToArray(
    to: Handle<Array>,
    to_column: u64,
    to_row: u64,
    from: Handle<Array>,
    from_column: u64,
    from_row: u64,
    width: u64,
    height: u64,
    kind: hipMemcpyKind,
) -> Result<()> {
    let rows = Rows::new(width, height, kind, CallForm::Plain)?;
    let from = rows.in_array(from, from_column, from_row)?;
    rows.copy(rows.in_array(to, to_column, to_row)?, from, StreamHandle::default())
}

/// Declares the two directions of a copy between memory and the first row of an array.
macro_rules! first_row_copies {
    ($to_array:ident: $to_kind:ident, $from_array:ident: $from_kind:ident, $form:expr $(, #[$implicit:ident])?) => {
        #[hip_api]
        fn $to_array(
            to: Handle<Array>,
            offset: u64,
            from: Address,
            bytes: u64,
            $(#[$implicit])? stream: StreamHandle,
        ) -> Result<()> {
            let row = Rows::new(bytes, 1, $to_kind, $form)?;
            row.copy(row.in_first_row(to, offset)?, row.in_memory(from, bytes)?, stream)
        }

        #[hip_api]
        fn $from_array(
            to: Address,
            from: Handle<Array>,
            offset: u64,
            bytes: u64,
            $(#[$implicit])? stream: StreamHandle,
        ) -> Result<()> {
            let row = Rows::new(bytes, 1, $from_kind, $form)?;
            let from = row.in_first_row(from, offset)?;
            row.copy(row.in_memory(to, bytes)?, from, stream)
        }
    };
}

first_row_copies!(
    hipMemcpyHtoA: hipMemcpyHostToDevice, hipMemcpyAtoH: hipMemcpyDeviceToHost, CallForm::Plain, #[implicit]
);
first_row_copies!(
    hipMemcpyHtoAAsync: hipMemcpyHostToDevice, hipMemcpyAtoHAsync: hipMemcpyDeviceToHost, CallForm::Async
);
first_row_copies!(
    hipMemcpyDtoA: hipMemcpyDeviceToDevice, hipMemcpyAtoD: hipMemcpyDeviceToDevice, CallForm::Plain, #[implicit]
);

#[hip_api]
fn hipMemcpyAtoA(to: Handle<Array>, to_offset: u64, from: Handle<Array>, from_offset: u64, bytes: u64) -> Result<()> {
    let row = Rows::new(bytes, 1, hipMemcpyDeviceToDevice, CallForm::Plain)?;
    row.copy(row.in_first_row(to, to_offset)?, row.in_first_row(from, from_offset)?, StreamHandle::default())
}

#[hip_api]
fn hipMemcpyToArray(
    to: Handle<Array>,
    column: u64,
    row: u64,
    from: Address,
    bytes: u64,
    kind: hipMemcpyKind,
) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    let copy = Memcpy::linear(run_across_rows(to, column, row, bytes)?, from, bytes, kind);
    copy.issue(current_device().null_stream(), CallForm::WithArray)
}

#[hip_api(per_thread_twin)]
fn hipMemcpyFromArray(
    to: Address,
    from: Handle<Array>,
    column: u64,
    row: u64,
    bytes: u64,
    kind: hipMemcpyKind,
    #[implicit] stream: StreamHandle,
) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    let copy = Memcpy::linear(to, run_across_rows(from, column, row, bytes)?, bytes, kind);
    copy.issue(&*stream.get()?, CallForm::WithArray)
}

/// The start of a run of bytes that goes on from the end of one row to the start of the next.
fn run_across_rows(array: Handle<Array>, column: u64, row: u64, bytes: u64) -> Result<Address> {
    let array = array.get().or_status(hipErrorInvalidValue)?;
    let start = row.saturating_mul(array.row_bytes()).saturating_add(column);
    let is_inside = start.saturating_add(bytes) <= array.row_bytes() * array.shape.counts()[1];
    require(is_inside && column <= array.row_bytes(), "the range is not inside the array")?;
    Ok(Address(array.address + start))
}

/// A copy whose ends are still to be checked.
#[derive(Clone, Copy)]
struct Rows {
    width: u64,
    height: u64,
    kind: hipMemcpyKind,
    form: CallForm,
}

impl Rows {
    fn new(width: u64, height: u64, kind: hipMemcpyKind, form: CallForm) -> Result<Self> {
        if form == CallForm::Plain {
            runtime().captures().forbid_implicit_stream()?;
        }
        check_kind(kind).and(Ok(Self { width, height, kind, form }))
    }

    fn in_memory(self, ptr: Address, pitch: u64) -> Result<End> {
        ptr.check()?;
        check_pitch(self.width.max(1), pitch)?;
        let must_be_device = matches!(self.kind, hipMemcpyDeviceToDevice | hipMemcpyDeviceToDeviceNoCU);
        require(!must_be_device || runtime().memory().find(ptr.0).is_some(), "the address is not device memory")?;
        Ok(End::in_memory(hipPitchedPtr { ptr, pitch, xsize: self.width, ysize: self.height }))
    }

    fn in_array(self, handle: Handle<Array>, column: u64, row: u64) -> Result<End> {
        let array = handle.get()?;
        require(column.saturating_add(self.width) <= array.row_bytes(), "the rows are wider than the array")?;
        require(row.saturating_add(self.height) <= array.shape.counts()[1], "the array has too few rows")?;
        End::in_array(*handle, [column, row, 0])
    }

    fn in_first_row(self, array: Handle<Array>, offset: u64) -> Result<End> {
        require(self.width > 0, "the copy is empty")?;
        self.in_array(array, offset, 0).or_status(hipErrorInvalidValue)
    }

    fn copy(self, to: End, from: End, stream: StreamHandle) -> Result<()> {
        let stream = stream.get().or_status(hipErrorInvalidValue)?;
        let extent = hipExtent { width: self.width, height: self.height, depth: 1 };
        Memcpy::in_bytes(to, from, extent, self.kind)?.issue(&stream, self.form)
    }
}
