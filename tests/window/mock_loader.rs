//! The command on a GPU that misbehaves, through the mock Vulkan loader in mock_loader.c.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ash::vk;

use crate::support::directory::TestDirectory;
use crate::support::process::wait_until;

static LOADER_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory_path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("loader");
    std::fs::create_dir_all(&directory_path).unwrap();
    let real = Command::new("cc").arg("-print-file-name=libvulkan.so.1").output().unwrap().stdout;
    // Another run of the suite may be using the last one.
    let library = tempfile::NamedTempFile::new_in(&directory_path).unwrap().into_temp_path();
    let status = Command::new("cc")
        .args(["-shared", "-fPIC", "-Wall", "-Werror", "tests/window/mock_loader.c"])
        // Once unloaded, its name would lead to the real loader.
        .arg("-Wl,-z,nodelete")
        .arg(format!("-DREAL_LOADER={:?}", String::from_utf8(real).unwrap().trim()))
        .arg("-o")
        .arg(&library)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status();
    assert!(status.unwrap().success());
    library.persist(directory_path.join("libvulkan.so.1")).unwrap();
    directory_path
});

impl TestDirectory {
    /// The command, with the mock in place of the Vulkan loader.
    pub fn command_with_mock_loader(&self, args: &[&str]) -> Command {
        let mut command = self.command(args);
        command.env("LD_LIBRARY_PATH", &*LOADER_DIRECTORY);
        command
    }

    /// Makes a function fail once `skip_count` more calls have passed.
    pub fn inject_fault(&self, function: &str, result: vk::Result, skip_count: u32) {
        self.write("fault", format!("{function} {} {skip_count}", result.as_raw()));
    }

    /// The frames that a running window has shown, and the bytes on its heap, the driver's included.
    pub fn read_process_statistics(&self) -> [u64; 2] {
        self.write("count", "");
        let text = wait_until("a frame", || std::fs::read_to_string(self.path("census")).ok());
        std::fs::remove_file(self.path("census")).unwrap();
        <[_; 2]>::from(text.split_once(' ').unwrap()).map(|number| number.parse().unwrap())
    }
}
