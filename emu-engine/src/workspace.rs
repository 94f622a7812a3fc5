//! Launches whose blocks share something that must start afresh each time, since a graph runs one launch many times.

use std::collections::HashMap;
use std::sync::Arc;

use emu_core::{Allocation, Batch, Fault, FaultKind, Kernel, LaunchShape, Progress};
use emu_isa::Hidden;
use parking_lot::Mutex;

use crate::Function;
use crate::grid::{GridBarrier, GridKind};
use crate::hostcall::PrintfBuffer;
use crate::launch::Launch;

/// What one run of a launch has to itself. Most need nothing.
#[derive(Default)]
pub(crate) struct Workspace {
    pub grid_barrier: Option<GridBarrier>,
    pub grid_record: Option<Allocation>,
    pub printf_buffer: Option<PrintfBuffer>,
    /// Whether the launcher has set up the rest itself, and given the hidden arguments.
    pub is_in_arguments: bool,
}

/// Becomes a new [`Launch`] whenever it runs, so it holds no device memory while it is queued.
pub(crate) struct Recipe {
    function: Function,
    shape: LaunchShape,
    grid: GridKind,
    arguments: Vec<u8>,
    /// By launch id.
    runs: Mutex<HashMap<u64, Arc<Launch>>>,
}

impl Workspace {
    pub fn is_needed(function: &Function, grid: &GridKind) -> bool {
        grid.is_cooperative() || function.info().takes(Hidden::PrintfBuffer)
    }

    fn new(function: &Function, shape: LaunchShape, grid: &GridKind) -> emu_core::Result<Self> {
        let (is_cooperative, prints) = (grid.is_cooperative(), function.info().takes(Hidden::PrintfBuffer));
        Ok(Self {
            grid_barrier: is_cooperative.then(GridBarrier::default),
            grid_record: is_cooperative.then(|| grid.record(function.device(), shape.grid.volume())).transpose()?,
            printf_buffer: prints.then(|| PrintfBuffer::new(function)).transpose()?,
            is_in_arguments: false,
        })
    }
}

impl Recipe {
    pub fn new(function: Function, shape: LaunchShape, grid: GridKind, arguments: &[u8]) -> Arc<Self> {
        Arc::new(Self { function, shape, grid, arguments: arguments.into(), runs: Mutex::default() })
    }

    fn launch(&self, id: u64) -> emu_core::Result<Arc<Launch>> {
        let mut runs = self.runs.lock();
        if let Some(launch) = runs.get(&id) {
            return Ok(launch.clone());
        }
        let workspace = Workspace::new(&self.function, self.shape, &self.grid)?;
        let launch = Launch::new(self.function.clone(), self.shape, &self.grid, workspace, &self.arguments);
        Ok(runs.entry(id).or_insert(launch).clone())
    }
}

impl Kernel for Recipe {
    fn name(&self) -> String {
        self.function.source_name()
    }

    fn block_count(&self) -> u64 {
        self.shape.grid.volume()
    }

    fn resident_blocks(&self) -> usize {
        self.function.resident_blocks(self.shape)
    }

    fn is_preemptible(&self) -> bool {
        true
    }

    fn run(&self, batch: &mut Batch) -> Result<Progress, Fault> {
        let cannot_start = |error| {
            let detail = format!("cannot set up the launch: {error}");
            Fault { kind: FaultKind::Unsupported, kernel: self.name(), detail }
        };
        self.launch(batch.launch_id()).map_err(cannot_start)?.run(batch)
    }

    fn finish(&self, launch_id: u64) {
        let _dropped_outside_the_lock = self.runs.lock().remove(&launch_id);
    }
}
