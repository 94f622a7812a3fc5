//! Compiles one version of a kernel, on a thread of its own.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use emu_core::{Dim3, Options};
use emu_jit::{Cache, Kernel, Refusal, Translated, Word};
use parking_lot::Mutex;

use super::{Code, Version};
use crate::Function;
use crate::abi::{self, INDEXED_BY_LANE, SWIZZLED};
use crate::interpreter::VECTOR_OFFSET;
use crate::launch::Launch;

/// Compilers recurse along chains of values.
const STACK_BYTES: usize = 64 << 20;

/// It does not hold the launch, whose memory must go when the launch is over.
pub(super) struct Job {
    version: Arc<Version>,
    function: Function,
    block: Dim3,
    launch_data: Vec<Word>,
    shared_bytes: Option<u32>,
    private_bytes: Option<u32>,
    checks_memory: bool,
}

impl Job {
    pub fn new(launch: &Launch, version: Arc<Version>) -> Self {
        let has_dynamic_stack = launch.function.info().descriptor.has_dynamic_stack;
        Self {
            version,
            function: launch.function.clone(),
            block: launch.shape.block,
            launch_data: launch.data.origins(&launch.function),
            shared_bytes: (launch.shape.dynamic_shared_bytes == 0).then_some(launch.shared_limit),
            checks_memory: launch.checks_memory,
            private_bytes: (!has_dynamic_stack).then_some(launch.private_bytes),
        }
    }

    pub fn start(self) {
        let version = self.version.clone();
        let thread = std::thread::Builder::new().name("hipemu-jit".into()).stack_size(STACK_BYTES);
        if let Err(error) = thread.spawn(move || self.run()) {
            version.code.get_or_init(|| Err(Refusal::Host(error.to_string())));
        }
    }

    fn run(&self) {
        // One at a time leaves the other cores to kernels.
        static TURN: Mutex<()> = Mutex::new(());
        let (_turn, start) = (TURN.lock(), Instant::now());
        let panicked = |_| Err(Refusal::Host("the compiler panicked".into()));
        let Some(outcome) = catch_unwind(AssertUnwindSafe(|| self.compile())).unwrap_or_else(panicked).transpose()
        else {
            return;
        };
        self.log(&match &outcome {
            Ok((_, source)) => format!("was {source} in {} ms", start.elapsed().as_millis()),
            Err(refusal) => format!("stays interpreted: {refusal}"),
        });
        self.version.code.get_or_init(|| outcome.map(|(code, _)| code));
    }

    /// Also says where the code came from. Gives none if it is too early to pay for it.
    fn compile(&self) -> Result<Option<(Code, &'static str)>, Refusal> {
        let (translated, cache) = (self.translate()?, users_cache());
        let (object, source) = match cache.as_ref().and_then(|cache| translated.find_in(cache)) {
            Some(object) => (object, "found in the cache"),
            None if self.version.approves(translated.cost(), self.options().jit) => {
                (translated.compile(cache.as_ref())?, "compiled")
            }
            None => return Ok(None),
        };
        Ok(Some((Code::new(translated.load(&object)?), source)))
    }

    fn translate(&self) -> Result<Translated, Refusal> {
        let (code, descriptor) = (self.function.code(), &self.function.info().descriptor);
        let waves = abi::waves(self.block, descriptor);
        let lanes = descriptor.lanes as usize;
        Translated::new(&Kernel {
            processor: code.processor,
            descriptor,
            base: code.base,
            entry: self.function.program().start(code),
            code: &self.function,
            scalars: &self.function.program().first_scalars,
            waves: waves
                .iter()
                .map(|(indices, active)| (bytemuck::cast_slice(indices)[..lanes].into(), *active))
                .collect(),
            threads: self.block.to_array(),
            launch_data: &self.launch_data,
            shared_bytes: self.shared_bytes,
            has_shared_margin: !self.checks_memory,
            has_shadows: self.function.program().has_shadows(),
            private_bytes: self.private_bytes,
            stack_buffer: [SWIZZLED, INDEXED_BY_LANE],
            instructions: code.interpreter.compiles_to.expect("without one a launch has no version"),
            vector_offset: VECTOR_OFFSET,
        })
    }

    fn log(&self, fate: &str) {
        if self.options().log {
            let line = format!("hipemu: {:?}, for blocks of {}, {fate}\n", self.function.source_name(), self.block);
            // One write keeps the line whole, and a closed stream is no reason to stop.
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    fn options(&self) -> &Options {
        self.function.device().runtime().options()
    }
}

fn users_cache() -> Option<Cache> {
    emu_core::private_folder("code").ok().map(|folder| Cache::new(folder, 256 << 20))
}
