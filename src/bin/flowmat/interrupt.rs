//! Defers Ctrl-C and termination signals while temporary files exist, so that they are removed.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{AppError, Result};

/// The status with which shells report a process that SIGINT ended.
const INTERRUPTED_EXIT_CODE: i32 = 130;

static GUARD_COUNT: AtomicUsize = AtomicUsize::new(0);
static SIGNAL_COUNT: AtomicUsize = AtomicUsize::new(0);

/// While a guard exists, a signal is recorded for [`check`] and does not end the process.
pub struct InterruptGuard {
    initial_signal_count: usize,
}

impl InterruptGuard {
    pub fn new() -> Self {
        static INSTALL_HANDLER: Once = Once::new();
        GUARD_COUNT.fetch_add(1, Ordering::SeqCst);
        // Without a handler, a signal still ends the process and only leaves temporary files.
        INSTALL_HANDLER.call_once(|| drop(ctrlc::set_handler(handle_signal)));
        Self { initial_signal_count: SIGNAL_COUNT.load(Ordering::SeqCst) }
    }

    /// Fails if a signal has arrived since this guard was created.
    pub fn check(&self) -> Result<()> {
        check_since(self.initial_signal_count)
    }
}

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        GUARD_COUNT.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Fails if any signal has been deferred. Long loops call this while a guard exists.
pub fn check() -> Result<()> {
    check_since(0)
}

fn check_since(signal_count: usize) -> Result<()> {
    if SIGNAL_COUNT.load(Ordering::SeqCst) > signal_count {
        return Err(AppError::Interrupted);
    }
    Ok(())
}

fn handle_signal() {
    SIGNAL_COUNT.fetch_add(1, Ordering::SeqCst);
    if GUARD_COUNT.load(Ordering::SeqCst) == 0 {
        std::process::exit(INTERRUPTED_EXIT_CODE);
    }
}
