//! Child processes and polling.

use std::process::Child;
use std::time::{Duration, Instant};

/// Killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Polls until `probe` returns `Some`. Panics after 30 seconds.
#[track_caller]
pub fn wait_until<T>(description: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        match probe() {
            Some(value) => return value,
            None if Instant::now() > deadline => panic!("timed out waiting for {description}"),
            None => std::thread::sleep(Duration::from_millis(30)),
        }
    }
}
