//! Events that several processes record and await. Their records are counted in a shared file.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;
use rustix::thread::futex;

use crate::event::Record;
use crate::memory::{MemoryFile, SharedCounters};
use crate::scheduler::Work;
use crate::{Device, Error, Event, Result, Ticket};

/// Records on different streams are reached in any order, so each of the latest has a slot of its own.
const SLOTS: usize = 512;

/// What an interprocess event has beyond others. There is no file until it is exported.
#[derive(Default)]
pub(crate) struct Sharing(Mutex<Option<Arc<Records>>>);

/// For each slot the number of the latest record that has reached it, and then the number of the latest record.
struct Records(SharedCounters<{ SLOTS + 1 }>);

impl Event {
    pub fn interprocess(device: &'static Device) -> Arc<Self> {
        Arc::new(Self::with_sharing(device, false, Some(Sharing::default())))
    }

    /// Another process's event.
    pub fn import(device: &'static Device, ticket: &Ticket) -> Result<Arc<Self>> {
        let records = Arc::new(Records(SharedCounters::map(ticket.open()?)?));
        Ok(Arc::new(Self::with_sharing(device, false, Some(Sharing(Mutex::new(Some(records)))))))
    }

    /// The ticket holds until this event is dropped.
    pub fn export(&self) -> Result<Ticket> {
        let sharing = self.sharing.as_ref().ok_or(Error::InvalidConfiguration("the event is not interprocess"))?;
        let mut exported = sharing.0.lock();
        if let Some(records) = &*exported {
            return Ok(records.0.file().ticket());
        }
        let file = MemoryFile::new(SharedCounters::<{ SLOTS + 1 }>::BYTES as u64)?;
        let records = exported.insert(Arc::new(Records(SharedCounters::map(file)?))).clone();
        drop(exported);
        if let Record::Submitted(reached) = self.record()
            && !reached.is_complete()
        {
            self.device().runtime().scheduler.submit(reached.stream()).add(self.arrival(), [&reached]);
        }
        Ok(records.0.file().ticket())
    }

    /// Begins a record, and returns what its stream does on reaching it.
    pub(crate) fn arrival(&self) -> Work {
        let Some(records) = self.records() else { return Work::Marker };
        let number = records.latest().fetch_add(1, SeqCst).wrapping_add(1);
        Work::host(move || records.reach(number))
    }

    /// If the latest record of any process has not been reached, a function that waits until it is.
    pub(crate) fn shared_wait(&self) -> Option<impl FnOnce() + Send + use<>> {
        let records = self.records()?;
        let number = records.latest().load(SeqCst);
        records.earlier_than(number).map(|_| move || records.wait_for(number))
    }

    fn records(&self) -> Option<Arc<Records>> {
        self.sharing.as_ref()?.0.lock().clone()
    }
}

impl Records {
    fn latest(&self) -> &AtomicU32 {
        &self.0.get()[SLOTS]
    }

    fn slot(&self, number: u32) -> &AtomicU32 {
        &self.0.get()[number as usize % SLOTS]
    }

    /// What the record's slot holds, until that record is reached.
    fn earlier_than(&self, number: u32) -> Option<u32> {
        Some(self.slot(number).load(SeqCst)).filter(|&reached| precedes(reached, number))
    }

    fn reach(&self, number: u32) {
        let _overtaken = self.slot(number).fetch_update(SeqCst, SeqCst, |it| precedes(it, number).then_some(number));
        let _ = futex::wake(self.slot(number), futex::Flags::empty(), i32::MAX as u32);
    }

    fn wait_for(&self, number: u32) {
        while let Some(earlier) = self.earlier_than(number) {
            let _ = futex::wait(self.slot(number), futex::Flags::empty(), earlier, None);
        }
    }
}

/// The numbers wrap around.
fn precedes(first: u32, second: u32) -> bool {
    first.wrapping_sub(second).cast_signed() < 0
}
