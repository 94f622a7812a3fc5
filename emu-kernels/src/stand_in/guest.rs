//! The library's side of a call: it reads the arguments, and runs the closure in the same loops as any launch.

use std::ops::Range;
use std::time::Duration;

use emu_core::FaultKind;

use super::argument::Argument;
use super::table::{Call, Slice, Span};
use crate::execute::{self, Failure, Feed};
use crate::{Block, Thread};

/// Reads a call's arguments in order.
pub struct Arguments<'a> {
    call: &'a Call<'a>,
    end: usize,
    count: usize,
}

impl<'a> Arguments<'a> {
    pub fn read<A: Argument<'a, Kind>, Kind>(&mut self) -> Result<A, Failure> {
        let bytes = &self.call.arguments.get()[A::LAYOUT.place(&mut self.end)..self.end];
        self.count += usize::from(!bytes.is_empty());
        A::read(bytes, self.call).map_err(|problem| Failure {
            kind: FaultKind::IllegalAddress,
            detail: format!("argument {}: {problem}", self.count),
        })
    }
}

impl Call<'_> {
    /// Tells the runtime if `run` fails.
    pub fn serve<'a>(&'a self, run: impl FnOnce(&mut Arguments<'a>) -> Result<(), Failure>) {
        if let Err(Failure { kind, detail }) = run(&mut Arguments { call: self, end: 0, count: 0 }) {
            (self.fail)(self.context, kind == FaultKind::Panic, Slice::new(detail.as_bytes()));
        }
    }

    pub fn per_thread(&self, body: impl Fn(Thread)) -> Result<(), Failure> {
        execute::per_thread(&self.grid, self, &body)
    }

    pub fn per_block(&self, body: impl Fn(&Block)) -> Result<(), Failure> {
        execute::per_block(&self.grid, self, &body)
    }
}

impl Feed for Call<'_> {
    fn take(&self, count: u64) -> Range<u64> {
        let Span { start, end } = (self.take)(self.context, count);
        start..end
    }

    fn nap(&self, time: Duration) -> bool {
        (self.nap)(self.context, time.as_nanos() as u64)
    }
}
