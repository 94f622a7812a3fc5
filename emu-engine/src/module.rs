//! A code object loaded into one device's memory.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use emu_core::{Allocation, Device, Kernel, LaunchShape, MemoryKind, Operation, PAGE, Stream, StreamKind};
use emu_isa::{CodeObject, Descriptor, FormatError, Generation, Image, KernelInfo, PrintfFormats, Role, Symbol};

use crate::grid::{GridBarrier, GridKind};
use crate::interpreter::Interpreter;
use crate::launch::Launch;
use crate::program::{Code, Program};
use crate::workspace::{Recipe, Workspace};

/// On gfx9. Later generations have enough for any number of waves.
const SCALAR_REGISTERS_PER_SIMD: u32 = 800;
const SCALAR_REGISTER_GRANULE: u32 = 16;
const SIMDS_PER_COMPUTE_UNIT: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("{}", explain_missing_code(device, targets))]
    NoCodeForDevice { device: &'static str, targets: Vec<String> },
    #[error(transparent)]
    Runtime(#[from] emu_core::Error),
}

fn explain_missing_code(device: &str, targets: &[String]) -> String {
    let processor = device.split(':').next().unwrap_or(device);
    let mut text =
        format!("there is no code for {device}, only for {targets:?}: build with --offload-arch={processor}");
    let runs_something =
        |model: &&emu_core::DeviceModel| targets.iter().any(|id| emu_isa::runs_on(id, model.target_id));
    if let Some(model) = emu_core::MODELS.iter().find(runs_something) {
        text += &format!(", or run with --device {0} (HIPEMU_DEVICES={0})", model.name);
    }
    text
}

/// Stays in memory for as long as any of its kernels may run.
pub struct Module {
    device: &'static Device,
    image: Allocation,
    code: Code,
    variables: HashMap<String, Symbol>,
    kernels: Vec<(KernelInfo, OnceLock<Program>)>,
    kernel_indices: HashMap<String, usize>,
    printf_formats: PrintfFormats,
}

/// A `__device__` or `__constant__` variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub address: u64,
    pub size: u64,
}

/// A kernel of a module.
#[derive(Clone)]
pub struct Function {
    module: Arc<Module>,
    index: usize,
}

impl Module {
    /// Loads the code that a bundle, or a bare code object, has for `device`.
    pub fn load(device: &'static Device, image: &[u8]) -> Result<Arc<Self>, LoadError> {
        let (image, target) = (Image::parse(image)?, device.model().target_id);
        let missing = || LoadError::NoCodeForDevice { device: target, targets: image.targets() };
        let bytes = image.code_for(target)?.ok_or_else(missing)?;
        let object = CodeObject::parse(&bytes)?;

        let mut image = device.allocate(MemoryKind::Device, object.size().max(1), 0)?;
        let base = image.address();
        object.write_image(image.bytes_mut(), base);
        for segment in object.segments.iter().filter(|segment| !segment.is_writable) {
            // Segments start on pages of their own.
            image.make_read_only(segment.range.start / PAGE * PAGE..segment.range.end.next_multiple_of(PAGE));
        }
        image.have_checked(emu_core::Holder::Owner);
        let checked = emu_check::Checker::get().map(|checker| checker.add_code(&bytes, base));
        let options = device.runtime().options();
        let mut code = Code::new(&object, base, Interpreter::choose(options.simd)?, checked);
        code.lines = options.timeout.map(|_| emu_check::Code::new(&bytes, base));
        let CodeObject { variables, kernels, printf_formats, .. } = object;
        let kernel_indices = kernels.iter().enumerate().map(|(index, kernel)| (kernel.name.clone(), index)).collect();
        let kernels = kernels.into_iter().map(|kernel| (kernel, OnceLock::new())).collect();
        Ok(Arc::new(Self { device, image, code, variables, kernels, kernel_indices, printf_formats }))
    }

    pub fn function(self: &Arc<Self>, mangled_name: &str) -> Option<Function> {
        self.kernel_indices.get(mangled_name).map(|&index| Function { module: self.clone(), index })
    }

    pub fn functions(self: &Arc<Self>, role: Role) -> impl Iterator<Item = Function> {
        let all = (0..self.kernels.len()).map(|index| Function { module: self.clone(), index });
        all.filter(move |function| function.info().role == role)
    }

    /// Runs the constructors of its variables, ahead of any work that is queued.
    pub fn construct(self: &Arc<Self>) -> emu_core::Result<()> {
        self.functions(Role::Constructor).try_for_each(|function| function.run_one_thread())
    }

    /// Runs their destructors, once no kernel can be using them.
    pub fn destruct(self: &Arc<Self>) -> emu_core::Result<()> {
        self.functions(Role::Destructor).try_for_each(|function| {
            self.device.wait_until_idle();
            function.run_one_thread()
        })
    }

    /// Mangled.
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    pub fn variable(&self, mangled_name: &str) -> Option<Variable> {
        let symbol = self.variables.get(mangled_name)?;
        Some(Variable { address: self.image.address() + symbol.offset, size: symbol.size })
    }
}

impl Function {
    /// Mangled.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    pub(crate) fn source_name(&self) -> String {
        emu_isa::demangle(self.name())
    }

    pub fn info(&self) -> &KernelInfo {
        &self.module.kernels[self.index].0
    }

    /// The occupancy: how many blocks of this size one compute unit holds at once.
    pub fn blocks_per_compute_unit(&self, threads: u32, dynamic_shared_bytes: u32) -> u32 {
        let (model, info) = (self.module.device.model(), self.info());
        let scalar_granules = info.scalar_registers.div_ceil(SCALAR_REGISTER_GRANULE).max(1);
        let by_scalars = SCALAR_REGISTERS_PER_SIMD / SCALAR_REGISTER_GRANULE / scalar_granules;
        let by_scalars = if self.code().processor.generation() == Generation::Gfx9 { by_scalars } else { u32::MAX };
        let Descriptor { lanes, vector_registers, .. } = info.descriptor;
        let by_vectors = model.registers_per_simd
            / (u32::from(vector_registers) * lanes / model.wave_size).next_multiple_of(model.register_granule);
        let waves = (by_scalars.min(by_vectors) * SIMDS_PER_COMPUTE_UNIT).min(model.waves_per_compute_unit);
        let by_registers = waves / threads.div_ceil(lanes).max(1);
        by_registers.min(model.blocks_per_compute_unit(threads, info.shared_bytes.saturating_add(dynamic_shared_bytes)))
    }

    /// Makes a launch of a valid shape. `arguments` are the program's, laid out as [`KernelInfo::parameters`] says.
    pub fn bind(&self, shape: LaunchShape, arguments: &[u8]) -> Arc<dyn Kernel> {
        self.bind_grid(shape, &GridKind::Plain, arguments)
    }

    /// Like [`bind`](Self::bind), for any kind of grid. A cooperative one must fit on the device at once.
    pub fn bind_grid(&self, shape: LaunchShape, kind: &GridKind, arguments: &[u8]) -> Arc<dyn Kernel> {
        match Workspace::is_needed(self, kind) {
            true => Recipe::new(self.clone(), shape, kind.clone(), arguments),
            false => Launch::new(self.clone(), shape, kind, Workspace::default(), arguments),
        }
    }

    /// For a packet of a queue, whose writer has filled in the hidden arguments too. It may run only once.
    pub fn bind_packet(
        &self,
        shape: LaunchShape,
        remainder: [u32; 3],
        is_cooperative: bool,
        arguments: &[u8],
    ) -> Arc<dyn Kernel> {
        let grid_barrier = is_cooperative.then(GridBarrier::default);
        let workspace = Workspace { grid_barrier, is_in_arguments: true, ..Workspace::default() };
        Launch::new(self.clone(), shape, &GridKind::Ragged(remainder), workspace, arguments)
    }

    fn run_one_thread(&self) -> emu_core::Result<()> {
        let shape = LaunchShape { grid: 1.into(), block: 1.into(), dynamic_shared_bytes: 0 };
        Stream::new(self.device(), StreamKind::NonBlocking, 0).run(Operation::Kernel(self.bind(shape, &[])))
    }

    pub(crate) fn resident_blocks(&self, shape: LaunchShape) -> usize {
        let per_unit = self.blocks_per_compute_unit(shape.block.volume() as u32, shape.dynamic_shared_bytes);
        (per_unit.max(1) * self.device().model().compute_units) as usize
    }

    pub(crate) fn printf_formats(&self) -> &PrintfFormats {
        &self.module.printf_formats
    }

    pub fn device(&self) -> &'static Device {
        self.module.device
    }

    pub(crate) fn code(&self) -> &Code {
        &self.module.code
    }

    pub(crate) fn program(&self) -> &Program {
        let (info, program) = &self.module.kernels[self.index];
        program.get_or_init(|| Program::new(&info.descriptor, self.code()))
    }
}
