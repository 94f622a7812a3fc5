//! Runs the blocks that the scheduler hands out, in whichever tier the kernel has reached.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use emu_core::{Batch, Fault, FaultKind, Jit, Kernel, ParkedBlock, Progress};
use emu_jit::Refusal;

use crate::compiled::{Code, Runner};
use crate::launch::{Launch, Seat};
use crate::workgroup::{Workgroup, WorkgroupState};

impl Kernel for Launch {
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
        let Some(version) = &self.version else { return self.interpret(batch) };
        if self.jit() == Jit::Always {
            version.note_time(self, Duration::ZERO);
            if let Err(Refusal::Host(detail)) = version.wait() {
                return Err(Fault { kind: FaultKind::Unsupported, kernel: self.name(), detail: detail.clone() });
            }
        }
        match version.code() {
            Some(code) => self.run_compiled(code, batch),
            // A block stays in the tier in which it began, and these take long. They will be offered again.
            None if self.has_parked.load(Relaxed) && version.is_due() => {
                std::thread::sleep(Duration::from_millis(1));
                Ok(Progress::Finished)
            }
            None => self.timed(|| self.interpret(batch)),
        }
    }
}

impl Launch {
    fn interpret(&self, batch: &mut Batch) -> Result<Progress, Fault> {
        let mut workgroup = Workgroup::for_launch(self, batch);
        let mut work_done = 0;
        while work_done < Workgroup::PATIENCE {
            let Some(block) = batch.next() else { break };
            workgroup.start(self, block);
            match workgroup.run(self)? {
                WorkgroupState::Finished { work } => work_done += work,
                WorkgroupState::Parked => {
                    self.has_parked.store(true, Relaxed);
                    return Ok(self.park(workgroup));
                }
            }
        }
        workgroup.recycle();
        Ok(Progress::Finished)
    }

    /// Counts the time towards compiling the kernel.
    fn timed<T>(&self, interpret: impl FnOnce() -> T) -> T {
        let (start, outcome) = (Instant::now(), interpret());
        self.version.iter().for_each(|version| version.note_time(self, start.elapsed()));
        outcome
    }

    fn run_compiled(&self, code: &Code, batch: &mut Batch) -> Result<Progress, Fault> {
        let mut runner = Runner::new(self, code, self.watch(batch));
        let reach = runner.start(self, code, batch.remaining())?;
        batch.next_blocks(reach.started);
        if reach.is_parked {
            return Ok(self.park(runner));
        }
        runner.recycle();
        Ok(Progress::Finished)
    }

    fn compiled(&self) -> &Code {
        self.version.as_ref().and_then(|version| version.code()).expect("a block has begun in it")
    }

    fn describe(&self, (Seat { block, wave }, address): (Seat, u64)) -> [String; 2] {
        let code = self.function.code();
        let offset = address.wrapping_sub(code.base);
        let line = code.lines.as_ref().and_then(|lines| lines.line(offset)).map_or(String::new(), |line| line + ", ");
        [format!("{line}code offset {offset:#x}"), format!("wave {wave} of block {}", self.shape.grid.nth(block))]
    }

    fn park<B>(&self, block: Box<B>) -> Progress
    where
        Parked<B>: ParkedBlock + 'static,
    {
        let launch = self.this.upgrade().expect("the scheduler holds a running launch");
        Progress::Parked(Box::new(Parked { launch, block }))
    }
}

struct Parked<B> {
    launch: Arc<Launch>,
    block: Box<B>,
}

impl ParkedBlock for Parked<Workgroup> {
    fn resume(mut self: Box<Self>) -> Result<Progress, Fault> {
        self.block.forget_permissions();
        match self.launch.timed(|| self.block.run(&self.launch))? {
            WorkgroupState::Parked => Ok(Progress::Parked(self)),
            WorkgroupState::Finished { .. } => {
                self.block.recycle();
                Ok(Progress::Finished)
            }
        }
    }

    fn waves(&self) -> Vec<[String; 2]> {
        self.block.positions().map(|position| self.launch.describe(position)).collect()
    }
}

impl ParkedBlock for Parked<Runner> {
    fn waves(&self) -> Vec<[String; 2]> {
        let positions = self.block.positions(&self.launch, self.launch.compiled());
        positions.map(|position| self.launch.describe(position)).collect()
    }

    fn resume(mut self: Box<Self>) -> Result<Progress, Fault> {
        if self.block.resume(&self.launch, self.launch.compiled())?.is_parked {
            return Ok(Progress::Parked(self));
        }
        self.block.recycle();
        Ok(Progress::Finished)
    }
}
