//! A kernel with its shape and arguments.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Instant;

use emu_check::{Checker, Subject, Watch};
use emu_core::{Access, Batch, Dim3, Jit, LaunchShape, Permissions};
use emu_isa::Descriptor;
use emu_isa::ir::Query;

use crate::Function;
use crate::abi::{self, LaunchData, Waves};
use crate::compiled::Version;
use crate::grid::GridKind;
use crate::workspace::Workspace;

/// The hardware gives out shared and private memory in these units, so a small overrun is harmless there.
pub const SHARED_GRANULE: u32 = 512;
const PRIVATE_GRANULE: u32 = 16;

pub(crate) struct Launch {
    pub function: Function,
    pub shape: LaunchShape,
    /// Of each wave.
    pub lanes: u32,
    waves: Waves,
    /// For a ragged grid, the size and waves of a block, by the bits of the axes along which it is the last.
    edge_blocks: Vec<(Dim3, Waves)>,
    pub shared_bytes: u32,
    /// What a wave may reach of that unremarked.
    pub shared_limit: u32,
    pub checks_memory: bool,
    subject: Option<Arc<Subject>>,
    /// What each thread starts with, and what its stack may grow to.
    pub private_bytes: u32,
    pub max_private_bytes: u32,
    pub workspace: Workspace,
    permissions: &'static Permissions,
    readable: Range<u64>,
    pub data: LaunchData,
    /// None if it must be interpreted.
    pub version: Option<Arc<Version>>,
    pub has_parked: AtomicBool,
    pub this: Weak<Self>,
}

/// Which wave of a launch this is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seat {
    pub block: u64,
    pub wave: u32,
}

impl Launch {
    pub fn new(
        function: Function,
        shape: LaunchShape,
        kind: &GridKind,
        workspace: Workspace,
        arguments: &[u8],
    ) -> Arc<Self> {
        let (info, device) = (function.info(), function.device());
        let checks_memory = Checker::get().is_some_and(Checker::checks_memory);
        let private_bytes = info.private_bytes.next_multiple_of(if checks_memory { 4 } else { PRIVATE_GRANULE });
        let (has_dynamic_stack, shared_bytes) =
            (info.descriptor.has_dynamic_stack, info.shared_bytes + shape.dynamic_shared_bytes);
        let shared_limit = shared_bytes.next_multiple_of(if checks_memory { 1 } else { SHARED_GRANULE });
        let subject = function.code().checked.clone().map(|code| {
            let (name, resident_blocks) = (function.source_name().into(), function.resident_blocks(shape));
            Arc::new(Subject {
                name,
                code,
                shape,
                lanes: info.descriptor.lanes,
                shared_bytes: shared_limit,
                resident_blocks,
            })
        });
        let settings = has_dynamic_stack.then(|| *device.settings());
        let promised_bytes = private_bytes.max(settings.map_or(0, |settings| settings.stack_bytes()));
        // Unoptimised code overruns the default with as little as a `new`, which the hardware does not stop either.
        let limit = settings.map_or(0, |settings| settings.stack_limit.unwrap_or(Descriptor::MAX_PRIVATE_BYTES));
        let data = LaunchData::new(&function, shape, kind, &workspace, promised_bytes, arguments);
        let waves_of = |block| abi::waves(block, &info.descriptor);
        let edges = if kind.remainder() == [0; 3] { 0..0 } else { 0..1 << 3 };
        let is_wanted = device.runtime().options().jit != Jit::Off && device.runtime().options().seed.is_none();
        let may_compile = is_wanted && edges.is_empty() && function.code().interpreter.compiles_to.is_some();
        Arc::new_cyclic(|this| Self {
            shape,
            lanes: info.descriptor.lanes,
            shared_bytes: shared_bytes.next_multiple_of(SHARED_GRANULE),
            shared_limit,
            checks_memory,
            subject,
            private_bytes,
            max_private_bytes: private_bytes.max(limit),
            waves: waves_of(shape.block),
            edge_blocks: edges.map(|edges| kind.cut(shape.block, edges)).map(|size| (size, waves_of(size))).collect(),
            workspace,
            permissions: device.permissions(),
            readable: data.range(),
            data,
            version: may_compile.then(|| function.program().versions.get(shape)),
            has_parked: AtomicBool::new(false),
            this: this.clone(),
            function: function.clone(),
        })
    }

    /// For the blocks of one batch, if a checker watches them.
    #[inline]
    pub fn watch(&self, batch: &Batch) -> Option<Box<Watch>> {
        Some(Box::new(Watch::new(Checker::get()?, batch.observed()?, self.subject.as_ref()?)))
    }

    pub fn jit(&self) -> Jit {
        self.function.device().runtime().options().jit
    }

    /// Of a whole block.
    pub fn wave_count(&self) -> usize {
        self.waves.len()
    }

    /// The size and the waves of the block with this index.
    #[inline(always)]
    pub fn block(&self, index: [u32; 3]) -> (Dim3, &Waves) {
        if self.edge_blocks.is_empty() {
            return (self.shape.block, &self.waves);
        }
        let is_last = |axis: usize| index[axis] + 1 == self.shape.grid.to_array()[axis];
        let (size, waves) = &self.edge_blocks[(0..3).map(|axis| usize::from(is_last(axis)) << axis).sum::<usize>()];
        (*size, waves)
    }

    /// Whether waves may access these bytes. If so, the host may too, for as long as the launch lives.
    #[inline(always)]
    pub fn allows(&self, address: u64, size: u64, access: Access) -> bool {
        access == Access::Read && self.readable.contains(&address) && size <= self.readable.end - address
            || self.permissions.allows(address, size, access)
    }

    /// A range around `address` that [`allows`](Self::allows) the access.
    pub fn window(&self, address: u64, access: Access) -> Option<Range<u64>> {
        let is_own = access == Access::Read && self.readable.contains(&address);
        if is_own { Some(self.readable.clone()) } else { self.permissions.window(address, access) }
    }

    /// Blocks are dealt out to compute units in turn. Clocks follow real time.
    pub fn answer(&self, query: Query, Seat { block, wave }: Seat) -> u64 {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        let model = self.function.device().model();
        let ticks = |khz: u32| (EPOCH.elapsed().as_nanos() * u128::from(khz) / 1_000_000) as u64;
        let unit = block % u64::from(model.compute_units);
        let units_per_die = u64::from(model.compute_units.div_ceil(model.dies));
        match query {
            Query::Clock => ticks(model.clock_khz),
            Query::WallClock => ticks(model.wall_clock_khz),
            Query::Wave => wave.into(),
            Query::Unit => unit % units_per_die,
            Query::Die => unit / units_per_die,
        }
    }
}
