//! What winit does not report under X11: that the window is unmapped, or that it or its server is gone.
//!
//! When the server ends, Xlib exits the process from within the call that noticed, and winit's own calls
//! panic. Neither returns to the event loop, so the backup is flushed and the error printed here.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::{Arc, LazyLock, Once};

use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle};
use winit::window::Window;
use x11_dl::xlib::{self, Display, IsViewable, Xlib};

use super::exit::append_backup_location;
use crate::error::AppError;
use crate::output::print_stderr;

static XLIB: LazyLock<Option<Xlib>> = LazyLock::new(|| Xlib::open().ok());

struct X11Window {
    xlib: &'static Xlib,
    display: *mut Display,
    id: xlib::Window,
}

/// Returns `None` under Wayland.
fn get_x11_window(window: &Window) -> Option<X11Window> {
    let RawDisplayHandle::Xlib(display) = window.display_handle().ok()?.as_raw() else { return None };
    let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else { return None };
    Some(X11Window { xlib: XLIB.as_ref()?, display: display.display?.as_ptr().cast(), id: handle.window })
}

pub fn install_error_handlers(window: &Arc<Window>) {
    extern "C" fn handle_io_error(_: *mut Display) -> c_int {
        exit_after_display_loss()
    }
    let Some(X11Window { xlib, .. }) = get_x11_window(window) else { return };
    // SAFETY: the handler calls no Xlib function, and does not return.
    unsafe { (xlib.XSetIOErrorHandler)(Some(handle_io_error)) };
    let window = Arc::downgrade(window);
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if let Some(window) = window.upgrade() {
            // Exits if the panic is winit's reaction to a lost window.
            is_unmapped(&window);
        }
        previous_hook(panic);
    }));
}

/// Exits the process if the window no longer exists.
pub fn is_unmapped(window: &Window) -> bool {
    let Some(X11Window { xlib, display, id }) = get_x11_window(window) else { return false };
    let mut attributes = MaybeUninit::uninit();
    // SAFETY: the window keeps its display open, and winit has initialized Xlib for threads.
    if unsafe { (xlib.XGetWindowAttributes)(display, id, attributes.as_mut_ptr()) } == 0 {
        exit_after_display_loss()
    }
    // SAFETY: the call succeeded, so it initialized `attributes`.
    unsafe { attributes.assume_init() }.map_state != IsViewable
}

fn exit_after_display_loss() -> ! {
    static PRINT_ERROR: Once = Once::new();
    PRINT_ERROR.call_once(|| print_stderr!("error: {}", append_backup_location(AppError::DisplayLost)));
    std::process::exit(1)
}
