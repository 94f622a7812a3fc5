//! Words of memory that a stream writes or waits for, to signal the host, kernels and other streams.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::require;
use crate::{Fault, FaultKind, Memory, Observed, Result, Touch, Usage};

/// How long to sleep in a wait that has taken so long. It ends little late, and costs little.
pub fn pause_after(waited: Duration) -> Duration {
    (waited / 16).clamp(Duration::from_micros(1), Duration::from_millis(1))
}

/// When a wait is over. Each looks only at the bits of the word that the mask selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// As unsigned numbers.
    AtLeast,
    Equal,
    /// Some bit is set in both the word and the value.
    And,
    /// Some bit is set in neither.
    Nor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalAction {
    Write,
    Await { condition: Condition, mask: u64 },
}

/// One write of a 32-bit or 64-bit word of device-visible memory, or one wait for it.
pub struct Signal {
    memory: &'static Memory,
    address: u64,
    bytes: u64,
    value: u64,
    action: SignalAction,
}

impl Signal {
    /// # Safety
    /// Whenever it runs, no Rust reference may point to the word.
    pub unsafe fn new(
        memory: &'static Memory,
        address: u64,
        bytes: u64,
        value: u64,
        action: SignalAction,
    ) -> Result<Self> {
        require(matches!(bytes, 4 | 8), "a word has 4 or 8 bytes")?;
        require(address.is_multiple_of(bytes), "the word is not aligned")?;
        require(memory.locate(address, bytes)?.is_some(), "the device cannot see pageable memory")?;
        Ok(Self { memory, address, bytes, value, action })
    }

    /// Blocks while it waits. Nothing tells us of a store by the host or a kernel, so it polls.
    pub(crate) fn run(&self, observed: Option<&Observed>) -> Result<(), Fault> {
        let tell =
            |usage| observed.inspect(|it| it.touches(Touch::linear(self.address..self.address + self.bytes, usage)));
        let SignalAction::Await { condition, mask } = self.action else {
            tell(Usage::Atomic);
            return self.word().map(|word| word.store(self.value));
        };
        let start = Instant::now();
        while !condition.holds(self.word()?.load(), self.value, mask) {
            observed.inspect(|it| it.observer.stalls(&it.record, self.address));
            thread::sleep(pause_after(start.elapsed()));
        }
        tell(Usage::Await);
        Ok(())
    }

    /// A graph can outlive the memory that it names.
    fn word(&self) -> Result<Word<'_>, Fault> {
        if !matches!(self.memory.locate(self.address, self.bytes), Ok(Some(_))) {
            let detail = format!("the memory at {:#x} has been freed", self.address);
            return Err(Fault { kind: FaultKind::IllegalAddress, kernel: "stream memory operation".into(), detail });
        }
        // SAFETY: the word is aligned and allocated, and the caller of `new` vouches for its use.
        Ok(unsafe {
            match self.bytes {
                4 => Word::Narrow(AtomicU32::from_ptr(self.address as *mut u32)),
                _ => Word::Wide(AtomicU64::from_ptr(self.address as *mut u64)),
            }
        })
    }
}

impl Condition {
    fn holds(self, word: u64, value: u64, mask: u64) -> bool {
        match self {
            Self::AtLeast => word & mask >= value,
            Self::Equal => word & mask == value,
            Self::And => word & value & mask != 0,
            Self::Nor => !(word | value) & mask != 0,
        }
    }
}

enum Word<'a> {
    Narrow(&'a AtomicU32),
    Wide(&'a AtomicU64),
}

impl Word<'_> {
    fn load(&self) -> u64 {
        match self {
            Self::Narrow(word) => word.load(Ordering::Acquire).into(),
            Self::Wide(word) => word.load(Ordering::Acquire),
        }
    }

    fn store(&self, value: u64) {
        match self {
            Self::Narrow(word) => word.store(value as u32, Ordering::Release),
            Self::Wide(word) => word.store(value, Ordering::Release),
        }
    }
}
