//! Turns errors and panics into a code and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::vulkan::Context;
use crate::{Error, Result};

/// What a call came to. After a failure, flowmat_last_error() gives the cause.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlowmatResult {
    /// The call did its work.
    FlowmatOk,
    /// A null pointer, an unknown name or enum value, or an unfit size or number.
    FlowmatErrorInvalid,
    /// A handle is null, was removed, or belongs to another renderer.
    FlowmatErrorStale,
    /// What was to be removed is still used by a material or an object.
    FlowmatErrorInUse,
    /// The device, or the features that were declared, cannot do this.
    FlowmatErrorUnsupported,
    /// Vulkan has no memory left. Remove something, and flowmat_prepare() frees it even while it fails.
    FlowmatErrorMemory,
    /// The driver refused a call, or the device is lost.
    FlowmatErrorVulkan,
    /// A bug in flowmat. Destroy the renderer.
    FlowmatErrorInternal,
    /// A file of a scene is missing, corrupt or unsupported. The message names it.
    FlowmatErrorFile,
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The UTF-8 message of the last call that failed on this thread, or "". Never null. It stays
/// valid until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_last_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a C function.
pub(super) fn guard(body: impl FnOnce() -> Result<()>) -> FlowmatResult {
    let (code, text) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return FlowmatResult::FlowmatOk,
        Ok(Err(error)) => (get_result_code(&error), error.to_string()),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            (FlowmatResult::FlowmatErrorInternal, format!("a bug in flowmat: {}", cause.unwrap_or("a panic")))
        }
    };
    // A thread that is ending has nowhere to keep a message, and still gets the code.
    let _ = MESSAGE.try_with(|message| message.replace(Context::create_label(&text)));
    code
}

/// Like [`guard`], for a function that returns a value through `output`.
pub(super) fn guard_into<T: Default>(
    output: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce() -> Result<T>,
) -> FlowmatResult {
    guard(|| {
        let output = output.ok_or_else(|| Error::Invalid("the pointer for the result is null".into()))?;
        // Zeroed first, so that any failure leaves a null handle.
        let output = output.write(T::default());
        *output = body()?;
        Ok(())
    })
}

fn get_result_code(error: &Error) -> FlowmatResult {
    use FlowmatResult::*;
    match error {
        Error::Invalid(_) | Error::Parameter(_) => FlowmatErrorInvalid,
        Error::File(_) => FlowmatErrorFile,
        Error::Stale(_) => FlowmatErrorStale,
        Error::InUse(_) => FlowmatErrorInUse,
        Error::Unsupported(_) => FlowmatErrorUnsupported,
        Error::Memory { .. } => FlowmatErrorMemory,
        Error::Vulkan { .. } if error.is_out_of_memory() => FlowmatErrorMemory,
        Error::Vulkan { .. } => FlowmatErrorVulkan,
    }
}
