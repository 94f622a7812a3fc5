//! Handles: numbers that stand for runtime objects. They are looked up, never dereferenced, and never reused.

use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use emu_check::Checker;
use emu_core::{Event, Graph, GraphExec, MemPool, Stream, UserObject};
use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;

use super::error::{Error, Result};
use super::pointer::Address;
use crate::abi::*;
use crate::thread::{current_device, per_thread_stream};

/// No pointer has this value on x86-64, so a handle is never mistaken for one. Handles are aligned like pointers
/// because some programs keep tags in the low bits.
const BASE: u64 = 1 << 60;
const ALIGNMENT: u64 = 16;

/// Something that C refers to by handle.
pub trait Object: Send + Sync + Sized + 'static {
    const NAME: &'static str;
    /// The status for a null handle, and for any other that names no live object of this type.
    const NULL: Status;
    const STALE: Status;

    fn table() -> &'static Table<Self>;

    /// Equal for two values that must have the same handle.
    fn identity(&self) -> Identity {
        (std::ptr::from_ref(self) as u64, 0)
    }

    /// The handle to issue, for the few objects that programs or kernels read through theirs.
    fn address(&self) -> Option<Address> {
        None
    }
}

pub type Identity = (u64, u64);

/// Fields that a program may read through a handle. They are never freed, so that no handle is issued twice.
pub fn for_ever<T>(fields: T) -> Address {
    Address(Box::into_raw(Box::new(fields)) as u64)
}

/// Gives a type its table and its statuses.
macro_rules! object {
    ($kind:ty, $name:literal, null: $null:expr, stale: $stale:expr $(, $identity:item)?) => {
        impl $crate::boundary::handle::Object for $kind {
            const NAME: &'static str = $name;
            const NULL: Status = $null;
            const STALE: Status = $stale;

            fn table() -> &'static $crate::boundary::handle::Table<Self> {
                static TABLE: $crate::boundary::handle::Table<$kind> = $crate::boundary::handle::Table::new();
                &TABLE
            }

            $($identity)?
        }
    };
}
pub(crate) use object;

object!(Stream, "stream", null: hipErrorInvalidHandle, stale: hipErrorContextIsDestroyed);
object!(Event, "event", null: hipErrorInvalidHandle, stale: hipErrorInvalidHandle);
object!(MemPool, "pool", null: hipErrorInvalidValue, stale: hipErrorInvalidValue);
object!(Graph, "graph", null: hipErrorInvalidValue, stale: hipErrorInvalidValue);
object!(GraphExec, "executable", null: hipErrorInvalidValue, stale: hipErrorInvalidValue);
object!(UserObject, "object", null: hipErrorInvalidValue, stale: hipErrorInvalidValue);

/// The live objects of one type. Objects are dropped outside its lock, since that can run the program's code.
pub struct Table<T>(RwLock<Entries<T>>);

struct Entries<T> {
    objects: HashMap<Address, Arc<T>, FxBuildHasher>,
    handles: HashMap<Identity, Address, FxBuildHasher>,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        let objects = HashMap::with_hasher(FxBuildHasher);
        let handles = HashMap::with_hasher(FxBuildHasher);
        Self(RwLock::new(Entries { objects, handles }))
    }
}

#[derive(bytemuck::Zeroable)]
#[zeroable(bound = "")]
#[repr(transparent)]
pub struct Handle<T>(Address, PhantomData<fn() -> T>);

impl<T: Object> Handle<T> {
    /// The handle that `object` already has, or else a new one. It keeps the object alive until it is destroyed.
    pub fn of(object: Arc<T>) -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(1);
        let issue = || Address(BASE + ALIGNMENT * ISSUED.fetch_add(1, Ordering::Relaxed));
        let mut table = T::table().0.write();
        let handle = *table.handles.entry(object.identity()).or_insert_with(|| object.address().unwrap_or_else(issue));
        table.objects.entry(handle).or_insert(object);
        handle.into()
    }

    /// Like [`of`](Self::of), for an object that the program must destroy.
    pub fn created(object: Arc<T>) -> Self {
        let handle = Self::of(object);
        Checker::get().inspect(|checker| checker.created(T::NAME, handle.0.0));
        handle
    }

    pub fn get(self) -> Result<Arc<T>> {
        T::table().0.read().objects.get(&self.0).cloned().ok_or_else(|| self.not_found())
    }

    /// Makes the handle stale for ever, and returns its object.
    pub fn destroy(self) -> Result<Arc<T>> {
        let mut table = T::table().0.write();
        let object = table.objects.remove(&self.0).ok_or_else(|| self.not_found())?;
        table.handles.remove(&object.identity());
        Checker::get().inspect(|checker| checker.destroyed(self.0.0));
        Ok(object)
    }

    /// The handle that `object` has been given, if any.
    pub fn find(object: &T) -> Option<Self> {
        T::table().0.read().handles.get(&object.identity()).map(|&handle| handle.into())
    }

    pub fn all() -> Vec<(Self, Arc<T>)> {
        T::table().0.read().objects.iter().map(|(&handle, object)| (handle.into(), object.clone())).collect()
    }

    pub fn destroy_all(is_doomed: impl Fn(&T) -> bool) {
        Self::all().into_iter().filter(|(_, object)| is_doomed(object)).for_each(|(handle, _)| drop(handle.destroy()));
    }

    /// Refuses null, and nothing else.
    pub fn check(self) -> Result<()> {
        if self.is_null() { Err(self.not_found()) } else { Ok(()) }
    }

    fn not_found(self) -> Error {
        match self.is_null() {
            true => T::NULL.because(format!("the {} is null", T::NAME)),
            false => T::STALE.because(format!("the {} has been destroyed, or never was one", T::NAME)),
        }
    }
}

impl<T> From<Address> for Handle<T> {
    fn from(address: Address) -> Self {
        Self(address, PhantomData)
    }
}

impl<T> std::ops::Deref for Handle<T> {
    type Target = Address;

    fn deref(&self) -> &Address {
        &self.0
    }
}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Address::NULL.into()
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Object> Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.0.checked_sub(BASE).filter(|&offset| offset < BASE && offset.is_multiple_of(ALIGNMENT)) {
            Some(offset) => write!(f, "{}#{}", T::NAME, offset / ALIGNMENT),
            None => self.0.fmt(f),
        }
    }
}

/// A `hipStream_t`: a handle, or one of three small numbers that stand for the current device's own streams.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct StreamHandle(pub Handle<Stream>);

impl StreamHandle {
    pub fn get(self) -> Result<Arc<Stream>> {
        match *self.0 {
            Address::NULL | hipStreamLegacy => Ok(current_device().null_stream().clone()),
            hipStreamPerThread => Ok(per_thread_stream()),
            _ => self.0.get(),
        }
    }

    pub fn is_null_stream(self) -> bool {
        matches!(*self.0, Address::NULL | hipStreamLegacy)
    }

    /// What this handle means to a program built with `-fgpu-default-stream=per-thread`.
    pub fn or_per_thread(self) -> Self {
        if self.is_null_stream() { Self(hipStreamPerThread.into()) } else { self }
    }
}

impl Debug for StreamHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self.0 {
            hipStreamLegacy => f.write_str("hipStreamLegacy"),
            hipStreamPerThread => f.write_str("hipStreamPerThread"),
            _ => self.0.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_names_one_object_of_one_type_once() {
        let graph = Graph::new();
        let handle = Handle::of(graph.clone());
        assert_eq!(*Handle::of(graph.clone()), *handle);
        assert!(Handle::<Event>::from(*handle).get().is_err());
        assert!(Arc::ptr_eq(&handle.destroy().unwrap(), &graph));
        assert_ne!(*Handle::of(graph), *handle);
        assert!(handle.get().is_err());
    }
}
