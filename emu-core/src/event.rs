//! Events: points in a stream that can be awaited and timed.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::capture::CapturePosition;
use crate::interprocess_event::Sharing;
use crate::scheduler::Completion;
use crate::{Device, Error, Result};

pub struct Event {
    device: &'static Device,
    is_timed: bool,
    record: Mutex<Record>,
    pub(crate) sharing: Option<Sharing>,
}

/// Where an event was last recorded.
#[derive(Clone)]
pub(crate) enum Record {
    Never,
    Submitted(Completion),
    Captured(CapturePosition),
}

impl Event {
    pub fn new(device: &'static Device, is_timed: bool) -> Arc<Self> {
        Arc::new(Self::with_sharing(device, is_timed, None))
    }

    pub(crate) fn with_sharing(device: &'static Device, is_timed: bool, sharing: Option<Sharing>) -> Self {
        Self { device, is_timed, record: Mutex::new(Record::Never), sharing }
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// Waits for the latest record. An event that was never recorded is complete.
    pub fn synchronize(&self) -> Result<()> {
        let reached = self.completion()?;
        if reached.as_ref().is_some_and(|reached| reached.stream() != self.device.null_stream().id()) {
            self.device.runtime().captures().forbid_unsafe_call()?;
        }
        self.shared_wait().into_iter().for_each(|wait| wait());
        reached.iter().for_each(|reached| self.device.runtime().scheduler.wait_for_all(std::slice::from_ref(reached)));
        self.device.release_pool_memory();
        reached.map_or(Ok(()), |reached| self.take_fault(&reached))
    }

    /// Like [`synchronize`](Self::synchronize), but fails with [`Error::NotReady`] instead of waiting.
    pub fn query(&self) -> Result<()> {
        match self.completion()? {
            _ if self.shared_wait().is_some() => Err(Error::NotReady),
            Some(reached) if self.has_passed(&reached) => self.take_fault(&reached),
            Some(_) => Err(Error::NotReady),
            None => Ok(()),
        }
    }

    /// Negative if this event was reached before `start`.
    pub fn milliseconds_since(&self, start: &Self) -> Result<f64> {
        if self.device.ordinal() != start.device.ordinal() {
            return Err(Error::InvalidHandle("the events belong to different devices"));
        }
        if !(self.is_timed && start.is_timed) {
            return Err(Error::InvalidHandle("an event was created without timing"));
        }
        let (Record::Submitted(start), Record::Submitted(end)) = (start.record(), self.record()) else {
            return Err(Error::InvalidHandle("an event was never recorded"));
        };
        let times = [start, end].map(|point| self.has_passed(&point).then(|| point.time()).flatten());
        let (start, end) = times[0].zip(times[1]).ok_or(Error::NotReady)?;
        Ok(((end - start).as_secs_f64() - (start - end).as_secs_f64()) * 1e3)
    }

    pub fn is_captured(&self) -> bool {
        matches!(self.record(), Record::Captured(_))
    }

    pub(crate) fn record(&self) -> Record {
        self.record.lock().clone()
    }

    pub(crate) fn set_record(&self, record: Record) {
        *self.record.lock() = record;
    }

    fn completion(&self) -> Result<Option<Completion>> {
        match self.record() {
            Record::Never => Ok(None),
            Record::Submitted(reached) => Ok(Some(reached)),
            Record::Captured(position) => self.device.runtime().captures().forbid_event(&position).map(|()| None),
        }
    }

    fn has_passed(&self, point: &Completion) -> bool {
        self.device.runtime().scheduler.poll(std::slice::from_ref(point))
    }

    fn take_fault(&self, reached: &Completion) -> Result<()> {
        self.device.runtime().scheduler.take_fault(|stream| stream == reached.stream())
    }
}
