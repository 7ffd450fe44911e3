//! The renderers that C holds handles to.
//!
//! Each has two reader-writer locks, and no lock is shared between renderers. One guards the `Entry`
//! and the other the `QueryState`. A call that takes both takes the entry's first.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{PoisonError, RwLock};

use slotmap::{DefaultKey, SlotMap};

use super::handle_ids::Ids;
use super::loaded_scene::LoadedScene;
use super::query_state::QueryState;
use super::status::{FlowmatResult, guard, guard_into};
use super::version::HeaderVersion;
use crate::image::ColorSpace;
use crate::renderer::{MaterialId, OutputId, View};
use crate::{Error, Renderer, Result};

const MAX_RENDERER_COUNT: usize = 256;

/// Names a renderer: a retained set of flowing surfaces on your device.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct FlowmatRenderer {
    /// Zero is null.
    pub id: u64,
}

/// A renderer, with what the C API keeps beside it.
pub(super) struct Entry {
    pub renderer: Renderer,
    pub handle: FlowmatRenderer,
    pub ids: Ids,
    pub header_version: HeaderVersion,
    pub scenes: SlotMap<DefaultKey, LoadedScene>,
    /// Reused by every frame, as is `fills`.
    pub views: Vec<View>,
    pub fills: Vec<(OutputId, MaterialId)>,
}

impl Entry {
    /// Copies a material's parameters to the query state, or removes them if the material was removed.
    pub fn publish_material(&self, key: MaterialId) -> Result<()> {
        modify_queries(self.handle, |queries| {
            match self.renderer.material(key) {
                Ok(material) => queries.materials.insert(key, material),
                Err(_) => queries.materials.remove(key),
            };
            Ok(())
        })
    }
}

/// A value with the handle of the renderer that it belongs to. Aligned so that two locks never share a
/// cache line.
#[repr(align(128))]
struct HandleLock<T>(RwLock<Option<(FlowmatRenderer, Box<T>)>>);

impl<T> HandleLock<T> {
    const fn new() -> Self {
        Self(RwLock::new(None))
    }

    fn insert(&self, handle: FlowmatRenderer, value: T) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some((handle, Box::new(value)));
    }

    fn remove(&self, handle: FlowmatRenderer) -> Result<Box<T>> {
        let mut contents = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let (_, value) = contents.take_if(|(owner, _)| *owner == handle).ok_or(Error::Stale("renderer"))?;
        Ok(value)
    }

    fn read<R>(&self, handle: FlowmatRenderer, body: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        match &*self.0.read().unwrap_or_else(PoisonError::into_inner) {
            Some((owner, value)) if *owner == handle => body(value),
            _ => Err(Error::Stale("renderer")),
        }
    }

    fn modify<R>(&self, handle: FlowmatRenderer, body: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        match &mut *self.0.write().unwrap_or_else(PoisonError::into_inner) {
            Some((owner, value)) if *owner == handle => body(value),
            _ => Err(Error::Stale("renderer")),
        }
    }
}

struct RegistrySlot {
    /// The id of the renderer in this slot, or zero.
    owner_id: AtomicU64,
    entry: HandleLock<Entry>,
    queries: HandleLock<QueryState>,
}

static SLOTS: [RegistrySlot; MAX_RENDERER_COUNT] = [const {
    RegistrySlot { owner_id: AtomicU64::new(0), entry: HandleLock::new(), queries: HandleLock::new() }
}; MAX_RENDERER_COUNT];
static NEXT_GENERATION: AtomicU64 = AtomicU64::new(1);

fn get_slot(handle: FlowmatRenderer) -> &'static RegistrySlot {
    &SLOTS[(handle.id % MAX_RENDERER_COUNT as u64) as usize]
}

pub(super) fn insert_renderer(
    renderer: Renderer,
    color_space: ColorSpace,
    header_version: HeaderVersion,
) -> Result<FlowmatRenderer> {
    let generation = NEXT_GENERATION.fetch_add(1, Relaxed);
    let ids = Ids::new(generation);
    for (slot, id) in SLOTS.iter().zip(generation * MAX_RENDERER_COUNT as u64..) {
        if slot.owner_id.compare_exchange(0, id, Acquire, Relaxed).is_ok() {
            let handle = FlowmatRenderer { id };
            let entry = Entry {
                renderer,
                handle,
                ids,
                header_version,
                scenes: SlotMap::new(),
                views: Vec::new(),
                fills: Vec::new(),
            };
            slot.entry.insert(handle, entry);
            slot.queries.insert(handle, QueryState::new(ids, color_space));
            return Ok(handle);
        }
    }
    Err(Error::Unsupported(format!("there are {MAX_RENDERER_COUNT} renderers already; destroy one first")))
}

pub(super) fn remove_renderer(handle: FlowmatRenderer) -> Result<()> {
    let slot = get_slot(handle);
    slot.entry.remove(handle)?;
    slot.queries.remove(handle)?;
    slot.owner_id.store(0, Release);
    Ok(())
}

/// Runs `body` with exclusive access to the renderer.
pub(super) fn write_renderer<T>(
    handle: FlowmatRenderer,
    body: impl FnOnce(&mut Entry) -> Result<T>,
) -> Result<T> {
    get_slot(handle).entry.modify(handle, body)
}

/// Runs `body` with shared access to the renderer.
pub(super) fn read_renderer<T>(handle: FlowmatRenderer, body: impl FnOnce(&Entry) -> Result<T>) -> Result<T> {
    get_slot(handle).entry.read(handle, body)
}

/// Runs the body of a C function with exclusive access to its renderer.
pub(super) fn modify_renderer(
    handle: FlowmatRenderer,
    body: impl FnOnce(&mut Entry) -> Result<()>,
) -> FlowmatResult {
    guard(|| write_renderer(handle, body))
}

/// Like [`modify_renderer`], for a function that returns a value through `output`.
pub(super) fn modify_renderer_into<T: Default>(
    handle: FlowmatRenderer,
    output: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce(&mut Entry) -> Result<T>,
) -> FlowmatResult {
    guard_into(output, || write_renderer(handle, body))
}

/// Like [`modify_renderer_into`], with shared access: such calls run concurrently.
pub(super) fn read_renderer_into<T: Default>(
    handle: FlowmatRenderer,
    output: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce(&Entry) -> Result<T>,
) -> FlowmatResult {
    guard_into(output, || read_renderer(handle, body))
}

/// Runs `body` with shared access to the query state, without locking the renderer.
pub(super) fn read_queries<T>(
    handle: FlowmatRenderer,
    body: impl FnOnce(&QueryState) -> Result<T>,
) -> Result<T> {
    get_slot(handle).queries.read(handle, body)
}

/// Like [`read_queries`], with exclusive access. Queries wait for `body`, so it must be short.
pub(super) fn modify_queries<T>(
    handle: FlowmatRenderer,
    body: impl FnOnce(&mut QueryState) -> Result<T>,
) -> Result<T> {
    get_slot(handle).queries.modify(handle, body)
}
