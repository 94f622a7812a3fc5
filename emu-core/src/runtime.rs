//! The root of all runtime state, and the memory that programs free by its address.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use crate::graph::Lease;
use crate::scheduler::Scheduler;
use crate::{
    Allocation, Captures, Check, Device, DeviceModel, Error, Fault, GraphMemory, Holder, MODELS, MakeObserver, MemPool,
    Memory, Observer, Operation, Options, Result, Stream,
};

/// What the layer above knows and the runtime does not.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// Chooses the device to emulate when the user names none.
    pub default_device: fn() -> Option<DeviceModel>,
    /// Hears of each fault as it happens, on the thread that ran the kernel.
    pub on_fault: fn(&Fault),
}

pub(crate) static HOOKS: OnceLock<Hooks> = OnceLock::new();
const NO_CHECKERS: &str = "checks, seeds and traces need the emu-check crate: call emu_check::install() first";
static MAKE_OBSERVER: OnceLock<MakeObserver> = OnceLock::new();

/// Never torn down: programs call HIP from their static destructors.
pub struct Runtime {
    options: Options,
    devices: OnceLock<Vec<Device>>,
    memory: Memory,
    captures: Captures,
    loans: Mutex<HashMap<u64, Loan>>,
    /// By address.
    pub(crate) graph_memory: Mutex<HashMap<u64, Weak<GraphMemory>>>,
    pub(crate) scheduler: Scheduler,
}

/// Memory that the program holds as a bare address.
pub(crate) enum Loan {
    Plain(Allocation),
    Pooled(Arc<MemPool>),
    Graph(Lease),
}

/// When freed pool memory may serve another allocation.
enum Reusable<'a> {
    AtOnce,
    OnceIdle,
    InOrderOf(&'a Stream),
}

impl Runtime {
    /// The process's runtime, set up from the environment on first use. No thread starts until there is work.
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: OnceLock<Result<&Runtime>> = OnceLock::new();
        GLOBAL.get_or_init(|| Self::new(Options::from_environment()?)).clone()
    }

    /// Only the first call has an effect.
    pub fn install_hooks(hooks: Hooks) {
        HOOKS.get_or_init(|| hooks);
    }

    /// Only the first call has an effect.
    pub fn install_observer(make: MakeObserver) {
        MAKE_OBSERVER.get_or_init(|| make);
    }

    /// A runtime apart from the process's own, for tests.
    pub fn new(options: Options) -> Result<&'static Self> {
        let models = Self::installed_models(&options);
        let slots = options.rocm.visible_slots(models.len(), options.runtime);
        let visible: Vec<_> = slots.iter().map(|&slot| options.rocm.configure(models[slot])).collect();
        let make = || MAKE_OBSERVER.get().ok_or(NO_CHECKERS)?(&options);
        let observer = options.wants_observer().then(make).transpose().map_err(Error::Startup)?;
        let runtime: &Self = Box::leak(Box::new(Self {
            devices: OnceLock::new(),
            memory: Memory::new(&visible, observer, options.has(Check::Memory))?,
            captures: Captures::default(),
            loans: Mutex::default(),
            graph_memory: Mutex::default(),
            scheduler: Scheduler::new(observer, options.seed, options.timeout),
            options,
        }));
        let devices =
            slots.into_iter().enumerate().map(|(ordinal, slot)| Device::new(runtime, ordinal, slot, visible[ordinal]));
        runtime.devices.get_or_init(|| devices.collect());
        Ok(runtime)
    }

    /// The machine's devices, visible or not.
    pub fn installed_models(options: &Options) -> Vec<DeviceModel> {
        let default = || vec![HOOKS.get().and_then(|hooks| (hooks.default_device)()).unwrap_or(MODELS[0])];
        if options.devices.is_empty() { default() } else { options.devices.clone() }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The visible ones. There may be none.
    pub fn devices(&self) -> &[Device] {
        self.devices.get().map_or(&[], Vec::as_slice)
    }

    pub fn device(&self, ordinal: usize) -> Result<&Device> {
        self.devices().get(ordinal).ok_or(Error::InvalidDevice(ordinal))
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub(crate) fn observer(&self) -> Option<&'static dyn Observer> {
        self.memory.observer
    }

    pub fn captures(&self) -> &Captures {
        &self.captures
    }

    /// Keeps an allocation alive until its address is passed to [`free`](Self::free).
    pub fn lend(&self, allocation: Allocation) -> u64 {
        let address = allocation.address();
        self.observer().inspect(|it| it.allocated(allocation.info(), allocation.size(), Holder::Program, None));
        self.record_loan(address, Loan::Plain(allocation));
        address
    }

    /// Frees lent or pool memory, once every stream of its device has finished.
    pub fn free(&self, address: u64) -> Result<()> {
        self.settle_loan(address, Reusable::OnceIdle)
    }

    /// Like [`free`](Self::free), but pool memory goes back without any wait.
    pub fn free_eagerly(&self, address: u64) -> Result<()> {
        self.settle_loan(address, Reusable::AtOnce)
    }

    /// Frees pool or graph memory in the order of `stream`, without waiting. Other memory is freed as by
    /// [`free`](Self::free). Only the freeing of graph memory can be captured.
    pub fn free_async(&self, address: u64, stream: &Stream) -> Result<()> {
        if stream.takes_nodes()? {
            return stream.enqueue(Operation::Free(GraphMemory::at(self, address)?));
        }
        self.settle_loan(address, Reusable::InOrderOf(stream))
    }

    /// Hides a registered range from the devices, once every stream of the one that registered it has finished.
    pub fn unregister(&self, address: u64) -> Result<()> {
        let range = self.memory.find_registered(address).ok_or(Error::NotRegistered)?;
        self.device(range.device)?.wait_until_idle();
        self.memory.unregister(range.address);
        Ok(())
    }

    pub(crate) fn record_loan(&self, address: u64, loan: Loan) {
        self.loans.lock().insert(address, loan);
    }

    pub(crate) fn has_loan(&self, address: u64) -> bool {
        self.loans.lock().contains_key(&address)
    }

    pub(crate) fn remove_loan(&self, address: u64) -> Option<Loan> {
        self.loans.lock().remove(&address)
    }

    /// Frees everything that the program holds on one idle device.
    pub(crate) fn recall_loans(&self, device: usize) {
        self.memory.unregister_all(device);
        let is_on_device = |_: &u64, loan: &mut Loan| match loan {
            Loan::Plain(allocation) => allocation.info().device == device,
            Loan::Pooled(pool) => pool.device().ordinal() == device,
            Loan::Graph(lease) => lease.memory.device().ordinal() == device,
        };
        let recalled: Vec<_> = self.loans.lock().extract_if(is_on_device).collect();
        for (address, loan) in recalled {
            if let Loan::Pooled(pool) = loan {
                pool.take_back(address, None);
            }
        }
    }

    /// Frees memory that its own device has finished with, once other devices have finished copying it.
    pub(crate) fn release(&'static self, allocation: Allocation) {
        let visits = self.memory.take_visits(allocation.address());
        let allocation = Arc::new(allocation);
        visits.iter().for_each(|visit| self.scheduler.drop_after(visit, allocation.clone()));
    }

    fn settle_loan(&self, address: u64, reusable: Reusable) -> Result<()> {
        let loan = self.remove_loan(address);
        match (loan.ok_or(Error::InvalidValue("no live allocation starts at this address"))?, reusable) {
            (Loan::Plain(allocation), _) => {
                let device = self.device(allocation.info().device)?;
                device.wait_until_idle();
                device.release_pool_memory();
                self.observer().inspect(|observer| observer.freed(address, None));
                device.runtime().release(allocation);
            }
            (Loan::Graph(lease), Reusable::InOrderOf(stream)) => {
                stream.enqueue(Operation::Free(lease.memory.clone()))?
            }
            (Loan::Graph(lease), _) => {
                lease.memory.device().wait_until_idle();
                self.observer().inspect(|observer| observer.freed(address, None));
                lease.memory.pass_free();
            }
            (Loan::Pooled(pool), Reusable::AtOnce) => pool.take_back(address, None),
            (Loan::Pooled(pool), Reusable::InOrderOf(stream)) => pool.take_back(address, Some(stream.mark())),
            (Loan::Pooled(pool), Reusable::OnceIdle) => {
                pool.device().wait_until_idle();
                pool.device().release_pool_memory();
                pool.take_back(address, None);
            }
        }
        Ok(())
    }
}
