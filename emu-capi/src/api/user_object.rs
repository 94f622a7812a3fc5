//! The program's own reference-counted objects, which graphs can keep alive.

use std::sync::OnceLock;

use emu_core::{Graph, UserObject};

use crate::prelude::*;

#[hip_api]
fn hipUserObjectCreate(
    object: Out<Handle<UserObject>>,
    data: Address,
    destructor: hipHostFn_t,
    references: u32,
    flags: u32,
) -> Result<()> {
    let destructor = destructor.ok_or(invalid("the destructor is null"))?;
    require(flags == hipUserObjectNoDestructorSync, "the flags must be hipUserObjectNoDestructorSync")?;
    check_count(references)?;
    object.set_with(|| {
        let handle = Arc::new(OnceLock::<Handle<UserObject>>::new());
        let own_handle = handle.clone();
        let object = UserObject::new(references, move || {
            drop(own_handle.get().map(|handle| handle.destroy()));
            destructor(data);
        });
        Ok(*handle.get_or_init(|| Handle::of(object)))
    })
}

#[hip_api]
fn hipUserObjectRetain(object: Handle<UserObject>, count: u32) -> Result<()> {
    if_alive(object, count, |object| object.retain(count))
}

#[hip_api]
fn hipUserObjectRelease(object: Handle<UserObject>, count: u32) -> Result<()> {
    if_alive(object, count, |object| object.release(count.into()))
}

#[hip_api]
fn hipGraphRetainUserObject(graph: Handle<Graph>, object: Handle<UserObject>, count: u32, flags: u32) -> Result<()> {
    let graph = graph.get()?;
    require(matches!(flags, 0 | hipGraphUserObjectMove), "the flags are unknown")?;
    if_alive(object, count, |object| {
        if flags != hipGraphUserObjectMove {
            object.retain(count);
        }
        graph.claim(object, count);
    })
}

#[hip_api]
fn hipGraphReleaseUserObject(graph: Handle<Graph>, object: Handle<UserObject>, count: u32) -> Result<()> {
    let graph = graph.get()?;
    if_alive(object, count, |object| graph.release(object, count))
}

/// Using an object that has been destroyed succeeds and does nothing. AMD's tests rely on that.
fn if_alive<T>(object: Handle<UserObject>, count: u32, action: impl FnOnce(&Arc<UserObject>) -> T) -> Result<()> {
    object.check().and(check_count(count))?;
    if let Ok(object) = object.get() {
        action(&object);
    }
    Ok(())
}

fn check_count(count: u32) -> Result<()> {
    require((1..=i32::MAX as u32).contains(&count), "a count is from 1 to INT_MAX")
}
