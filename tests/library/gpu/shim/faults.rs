//! Which calls fail, and what a renderer must do about it.

use std::collections::BTreeMap;

use ash::vk;
use flowmat::{Error, Result};

use super::{Shim, state};

#[derive(Default, Clone)]
pub struct Faults {
    /// How many more calls succeed before one fails.
    countdown: Option<usize>,
    /// Every allocation gets a block of its own, so that every one can fail.
    pub(super) separate_blocks: bool,
    /// How many blocks of memory the device has room for.
    pub(super) room: Option<usize>,
    /// How often each function has been made to fail.
    pub injected: BTreeMap<&'static str, usize>,
    /// How many fallible calls there have been.
    pub calls: usize,
    last: Option<vk::Result>,
    /// A watched call may succeed despite a fault, as `prepare` does without a tile.
    allows_fallback: bool,
}

impl Faults {
    /// The error that this call is to return, if its turn has come.
    pub(super) fn take_fault(&mut self, function: &'static str) -> Option<vk::Result> {
        // The allocator tries a second type of memory, which must fail too for the call to.
        if self.last.is_some() && function == "vkAllocateMemory" {
            return self.last;
        }
        self.calls += 1;
        let due = self.countdown == Some(0);
        self.countdown = self.countdown.and_then(|left| left.checked_sub(1));
        due.then(|| {
            let errors = [vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, vk::Result::ERROR_OUT_OF_HOST_MEMORY];
            *self.injected.entry(function).or_default() += 1;
            let error = errors[self.total() % errors.len()];
            *self.last.insert(error)
        })
    }

    pub(super) fn is_armed(&self) -> bool {
        self.countdown.is_some()
    }

    pub fn total(&self) -> usize {
        self.injected.values().sum()
    }

    pub fn get_snapshot() -> Self {
        state(|state| state.faults.clone())
    }

    pub fn separate_blocks() {
        state(|state| state.faults.separate_blocks = true);
    }

    pub fn allow_fallback(is_allowed: bool) {
        state(|state| state.faults.allows_fallback = is_allowed);
    }

    /// Leaves the device room for no more blocks of memory than there are now.
    pub fn fill_memory() {
        state(|state| state.faults.room = Some(state.count(vk::ObjectType::DEVICE_MEMORY)));
    }

    /// Lets so many more calls succeed and fails the next, or with `None` fails none.
    pub fn arm(countdown: Option<usize>) {
        state(|state| state.faults.countdown = countdown);
    }

    /// Returns the error of a fault that has struck since the last call, and ends that fault.
    pub fn take_injected() -> Option<vk::Result> {
        state(|state| state.faults.last.take())
    }

    /// Runs `body` without failing or counting its calls.
    pub fn suspend<T>(body: impl FnOnce() -> T) -> T {
        let saved = Self::get_snapshot();
        Self::arm(None);
        let result = body();
        state(|state| state.faults = saved);
        result
    }

    /// Runs a call of the renderer's, which must fail if and only if a fault strikes. Then it must
    /// pass the fault on, and have recorded nothing.
    #[track_caller]
    pub fn watch<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = state(|state| state.barriers);
        let result = call();
        let (fault, barriers) = state(|state| (state.faults.last.take(), state.barriers));
        match (&result, fault) {
            (Ok(_), None) => return result,
            (Ok(_), Some(_)) if state(|state| state.faults.allows_fallback) => return result,
            (Err(Error::Memory { .. }), Some(_)) => {}
            (Err(Error::Vulkan { result, .. }), Some(fault)) => assert_eq!(*result, fault),
            (result, fault) => panic!("the fault was {fault:?}, and the error {:?}", result.as_ref().err()),
        }
        assert_eq!(barriers, before, "a call that failed has recorded commands");
        result
    }

    /// Repeats a call until it succeeds, and fails each Vulkan call in it in turn.
    #[track_caller]
    pub fn fail_each<T>(mut call: impl FnMut() -> Result<T>) -> T {
        let (mut turn, mut most) = (0, Shim::get_object_count());
        loop {
            Self::arm(Some(turn));
            let result = Self::watch(&mut call);
            Self::arm(None);
            if let Ok(value) = result {
                return value;
            }
            // What an attempt keeps is not made again, so the next one's calls are numbered anew.
            turn = if Shim::get_object_count() > most { 0 } else { turn + 1 };
            most = most.max(Shim::get_object_count());
        }
    }
}
