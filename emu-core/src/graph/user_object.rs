//! Reference-counted objects of the program's, which graphs keep alive.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

/// Has one total of references. At zero its destructor runs on the releasing thread, and later calls do nothing.
pub struct UserObject(Mutex<Option<Alive>>);

struct Alive {
    references: u64,
    destructor: Box<dyn FnOnce() + Send>,
}

impl UserObject {
    pub fn new(references: u32, destructor: impl FnOnce() + Send + 'static) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Some(Alive { references: references.into(), destructor: Box::new(destructor) }))))
    }

    pub fn retain(&self, count: u32) {
        if let Some(alive) = &mut *self.0.lock() {
            alive.references += u64::from(count);
        }
    }

    /// Releasing more than the total does nothing. Returns whether the references were released.
    pub fn release(&self, count: u64) -> bool {
        let mut state = self.0.lock();
        let Some(alive) = state.as_mut().filter(|alive| count <= alive.references) else { return false };
        alive.references -= count;
        if let Some(dead) = state.take_if(|alive| alive.references == 0) {
            drop(state);
            (dead.destructor)();
        }
        true
    }
}

/// The references that one graph owns, released when it goes. They are listed by the object's address.
#[derive(Default)]
pub(super) struct Claims(Mutex<IndexMap<usize, (Arc<UserObject>, u64)>>);

impl Claims {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn add(&self, object: &Arc<UserObject>, count: u32) {
        self.0.lock().entry(Arc::as_ptr(object).addr()).or_insert_with(|| (object.clone(), 0)).1 += u64::from(count);
    }

    pub fn release(&self, object: &Arc<UserObject>, count: u32) {
        let key = Arc::as_ptr(object).addr();
        let is_claimed = self.0.lock().contains_key(&key);
        // The destructor may call back, so no lock is held across it.
        if is_claimed && object.release(count.into()) {
            let mut claims = self.0.lock();
            match claims.get_mut(&key) {
                Some((_, claim)) if *claim > count.into() => *claim -= u64::from(count),
                _ => drop(claims.swap_remove(&key)),
            }
        }
    }

    /// The claims of a clone or an executable: one new reference to each object.
    pub fn share(&self) -> Self {
        let claims = self.0.lock();
        claims.values().for_each(|(object, _)| object.retain(1));
        Self(Mutex::new(claims.iter().map(|(&key, (object, _))| (key, (object.clone(), 1))).collect()))
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        for (object, claim) in self.0.get_mut().values() {
            object.release(*claim);
        }
    }
}
