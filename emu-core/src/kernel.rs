//! What the scheduler knows of a kernel: a number of blocks, and a way to run some of them.

use std::any::Any;
use std::fmt;

use crate::{Batch, DeviceModel, Error, Result, Touch};

/// A size or an index in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl Dim3 {
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }

    /// The number of points in a box of this size, saturating.
    #[inline]
    pub fn volume(self) -> u64 {
        (u64::from(self.x) * u64::from(self.y)).saturating_mul(u64::from(self.z))
    }

    /// The `n`th point of a box of this size, x varying fastest.
    #[inline]
    pub fn nth(self, n: u64) -> Self {
        let (width, height) = (u64::from(self.x), u64::from(self.y));
        if n < width {
            return Self::new(n as u32, 0, 0);
        }
        let row = n / width;
        Self::new((n % width) as u32, (row % height) as u32, (row / height) as u32)
    }

    pub fn to_array(self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self::new(x, 1, 1)
    }
}

impl From<(u32, u32)> for Dim3 {
    fn from((x, y): (u32, u32)) -> Self {
        Self::new(x, y, 1)
    }
}

impl From<(u32, u32, u32)> for Dim3 {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self::new(x, y, z)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// The first three values between `<<<` and `>>>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    /// In blocks.
    pub grid: Dim3,
    /// In threads.
    pub block: Dim3,
    pub dynamic_shared_bytes: u32,
}

impl LaunchShape {
    /// Checks the shape against the limits of a device.
    pub fn validate(&self, model: &DeviceModel) -> Result<()> {
        let problem = if self.grid.volume() == 0 || self.block.volume() == 0 {
            "the grid or the block is empty"
        } else if self.block.volume() > DeviceModel::MAX_THREADS_PER_BLOCK.into() {
            "a block has more than 1024 threads"
        } else if self.overflows() {
            "a dimension of the grid has 2^32 threads or more"
        } else if self.dynamic_shared_bytes > model.shared_bytes_per_block {
            "a block asks for more shared memory than the device has"
        } else {
            return Ok(());
        };
        Err(Error::InvalidConfiguration(problem))
    }

    /// Whether the threads along some dimension are too many for a 32-bit index.
    pub fn overflows(&self) -> bool {
        let mut dimensions = self.grid.to_array().into_iter().zip(self.block.to_array());
        dimensions.any(|(blocks, size)| blocks.checked_mul(size).is_none())
    }
}

/// A kernel bound to its shape and arguments. A graph runs the same one many times.
pub trait Kernel: Any + Send + Sync {
    fn name(&self) -> String;

    fn block_count(&self) -> u64;

    /// How many blocks the device would hold at once. That many may wait for one another.
    fn resident_blocks(&self) -> usize;

    /// Whether [`run`](Self::run) always returns soon. The scheduler then times a first block before it wakes more
    /// cores, which would slow a small launch.
    fn is_preemptible(&self) -> bool;

    /// Runs blocks that it takes from `batch`. It may stop early: the rest are offered again.
    fn run(&self, batch: &mut Batch) -> Result<Progress, Fault>;

    /// For an observer: what it does to memory, if that is known beforehand.
    fn touches(&self) -> Vec<Touch> {
        Vec::new()
    }

    /// Ends the run with this [`Batch::launch_id`], before anyone learns that it is over.
    fn finish(&self, _launch_id: u64) {}
}

/// A block that gave up its core before it finished.
pub trait ParkedBlock: Send {
    fn resume(self: Box<Self>) -> Result<Progress, Fault>;

    /// For each unfinished wave: where in the code it is, and which it is.
    fn waves(&self) -> Vec<[String; 2]>;
}

/// What became of the last block that a kernel started or resumed.
pub enum Progress {
    Finished,
    Parked(Box<dyn ParkedBlock>),
}

/// Why a launch stopped. Its remaining blocks never start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kernel}: {detail}")]
pub struct Fault {
    pub kind: FaultKind,
    pub kernel: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An access to memory that the device cannot reach.
    IllegalAddress,
    /// The kernel stopped itself, as a failed `assert` does.
    Trap,
    /// The kernel needs something that the emulator lacks. This is not the program's bug.
    Unsupported,
    /// The launch has taken longer than [`Options::timeout`](crate::Options::timeout).
    Timeout,
    /// Rust code panicked.
    Panic,
}

impl Fault {
    /// Describes a panic that `catch_unwind` caught in `kernel`.
    pub fn from_panic(kernel: String, payload: &(dyn Any + Send)) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self { kind: FaultKind::Panic, kernel, detail: format!("panicked: {message}") }
    }
}
