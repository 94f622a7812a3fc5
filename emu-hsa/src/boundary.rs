//! What crosses the C interface: statuses, pointers and handles. Pointers other than null are trusted, as in any C library.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::io::Write;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use emu_core::{Error, Extent, Memory, Pitched, Transfer};
use parking_lot::Mutex;

pub type Result<T = ()> = std::result::Result<T, Status>;

/// `hsa_status_t`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(u32);

macro_rules! statuses {
    ($($name:ident = $number:literal,)*) => {
        impl Status {
            $(pub const $name: Self = Self($number);)*

            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some(concat!("HSA_STATUS_", stringify!($name), "\0")),)*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    SUCCESS = 0,
    ERROR_INVALID_MEMORY_POOL = 40,
    ERROR_MEMORY_FAULT = 43,
    ERROR = 0x1000,
    ERROR_INVALID_ARGUMENT = 0x1001,
    ERROR_INVALID_ALLOCATION = 0x1003,
    ERROR_INVALID_AGENT = 0x1004,
    ERROR_INVALID_SIGNAL = 0x1006,
    ERROR_INVALID_QUEUE = 0x1007,
    ERROR_OUT_OF_RESOURCES = 0x1008,
    ERROR_INVALID_PACKET_FORMAT = 0x1009,
    ERROR_NOT_INITIALIZED = 0x100B,
    ERROR_INCOMPATIBLE_ARGUMENTS = 0x100D,
    ERROR_INVALID_CODE_OBJECT = 0x1010,
    ERROR_INVALID_EXECUTABLE = 0x1011,
    ERROR_INVALID_SYMBOL_NAME = 0x1013,
    ERROR_EXCEPTION = 0x1016,
    ERROR_INVALID_EXECUTABLE_SYMBOL = 0x1019,
    ERROR_INVALID_CODE_OBJECT_READER = 0x1021,
    ERROR_IMAGE_FORMAT_UNSUPPORTED = 0x3000,
    ERROR_IMAGE_SIZE_UNSUPPORTED = 0x3001,
    ERROR_IMAGE_PITCH_UNSUPPORTED = 0x3002,
}

impl Status {
    /// For a failure that the status alone would not explain.
    pub fn announced(self, problem: impl Display) -> Self {
        let _ = std::io::stderr().write_all(format!("hipemu: {problem}\n").as_bytes());
        self
    }

    pub fn into_result(self) -> Result {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfMemory => Self::ERROR_OUT_OF_RESOURCES,
            Error::InvalidValue(_) | Error::NotRegistered => Self::ERROR_INVALID_ARGUMENT,
            other => Self::ERROR.announced(other),
        }
    }
}

pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Status::ERROR_INVALID_ARGUMENT) }
}

pub fn for_status(body: impl FnOnce() -> Result) -> Status {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Status::ERROR)).err().unwrap_or(Status::SUCCESS)
}

/// For a call that has no status to return.
pub fn for_value<T: Default>(name: &str, body: impl FnOnce() -> Result<T>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Status::ERROR));
    outcome.map_err(|status| status.announced(format_args!("{name} was given a bad handle"))).unwrap_or_default()
}

/// What a callback gets back.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Data(u64);

pub type Visitor<T> = Option<extern "C" fn(T, Data) -> Status>;

/// Stops at the first status that is not success, and returns it.
pub fn each<T>(items: impl IntoIterator<Item = T>, visit: Visitor<T>, data: Data) -> Result {
    let visit = visit.ok_or(Status::ERROR_INVALID_ARGUMENT)?;
    items.into_iter().try_for_each(|item| visit(item, data).into_result())
}

#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    pub fn set(self, value: T) -> Result {
        self.set_with(|| Ok(value))
    }

    /// Refuses null before it makes the value, so that nothing is created in vain.
    pub fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result {
        self.0.ok_or(Status::ERROR_INVALID_ARGUMENT)?.write(make()?);
        Ok(())
    }
}

/// An output whose type depends on another argument. Exactly that many bytes must be written.
#[repr(transparent)]
pub struct Value(*mut u8);

impl Value {
    pub fn set(&self, value: impl Pod) -> Result {
        self.set_bytes(bytemuck::bytes_of(&value))
    }

    /// Pads the text with zeros.
    pub fn set_text(&self, text: &str, size: usize) -> Result {
        self.set_bytes(&Vec::from_iter(text.bytes().chain(std::iter::repeat(0)).take(size)))
    }

    pub fn set_bytes(&self, bytes: &[u8]) -> Result {
        require(!self.0.is_null())?;
        // SAFETY: the caller of the entry point vouches for room for the attribute that it named.
        unsafe { self.0.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// For a struct that starts with its own size.
    pub fn stated_size(&self) -> Result<usize> {
        Ok(Array(self.0.cast::<u32>()).first(1usize)?[0] as usize)
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Array<T>(*mut T);

impl<T: Copy> Array<T> {
    pub fn at(address: u64) -> Self {
        Self(address as *mut T)
    }

    pub fn first(self, count: impl TryInto<usize>) -> Result<Vec<T>> {
        let count = count.try_into().map_err(|_| Status::ERROR_INVALID_ARGUMENT)?;
        require(count == 0 || !self.0.is_null())?;
        // SAFETY: the caller of the entry point vouches for the array and its length.
        Ok((0..count).map(|index| unsafe { self.0.add(index).read_unaligned() }).collect())
    }

    pub fn as_output(self) -> Value {
        Value(self.0.cast())
    }
}

impl Array<c_char> {
    pub fn text(self) -> Result<String> {
        require(!self.0.is_null())?;
        // SAFETY: the caller of the entry point vouches for the string and its terminator.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into())
    }
}

/// Objects by their handles or addresses.
pub struct Table<T> {
    objects: Mutex<BTreeMap<u64, T>>,
    if_missing: Status,
}

impl<T> Table<T> {
    pub const fn new(if_missing: Status) -> Self {
        Self { objects: Mutex::new(BTreeMap::new()), if_missing }
    }

    /// The handle is never reused.
    pub fn add(&self, object: T) -> u64 {
        static HANDLES: AtomicU64 = AtomicU64::new(1 << 20);
        self.add_as(HANDLES.fetch_add(1, Relaxed), object)
    }

    pub fn add_as(&self, handle: u64, object: T) -> u64 {
        self.objects.lock().insert(handle, object);
        handle
    }

    pub fn with<R>(&self, handle: u64, visit: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.objects.lock().get_mut(&handle).map(visit).ok_or(self.if_missing)
    }

    pub fn get(&self, handle: u64) -> Result<T>
    where
        T: Clone,
    {
        self.with(handle, |object| object.clone())
    }

    pub fn remove(&self, handle: u64) -> Result<T> {
        self.objects.lock().remove(&handle).ok_or(self.if_missing)
    }
}

/// A copy that the program asked for.
pub fn transfer(memory: &'static Memory, destination: Pitched, source: Pitched, extent: Extent) -> Result<Transfer> {
    // SAFETY: HSA makes the program keep both ends valid, and untouched, until the copy has run.
    Ok(unsafe { Transfer::new(memory, destination, source, extent) }?)
}

/// Shows the program's own memory to the devices.
pub fn register(memory: &Memory, address: u64, size: u64, flags: u32) -> Result {
    // SAFETY: HSA makes the program keep the range for as long as a device uses it.
    Ok(unsafe { memory.register(0, address, size, flags) }?)
}

/// Our own copy of one of the program's file descriptors.
pub fn descriptor(number: i32) -> Result<OwnedFd> {
    require(number >= 0)?;
    // SAFETY: it is only duplicated, which the system refuses for a number that is not open.
    unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map_err(|_| Status::ERROR_INVALID_ARGUMENT)
}
