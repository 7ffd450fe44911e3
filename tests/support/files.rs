//! Opening a test directory's files through the library, as saved and as damaged.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use flowmat::scene::{Assets, FileError, Loader, Scene, Source};
use proptest::prelude::*;

use super::directory::TestDirectory;
use super::heap::TOTAL_BYTES;
use super::mutation::{apply_mutations, generate_mutations};
use super::property::create_config;

/// The limit on the sum of the allocations that a file of a few kilobytes causes.
const MAX_ALLOCATED_BYTES: usize = 256 << 20;

pub struct LoadedScene {
    pub scene: Scene,
    pub assets: Assets,
    pub notes: String,
}

/// The text as various editors save it.
pub fn encode_text_variants(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    [text.trim_end().into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes), windows.clone().into()]
}

impl TestDirectory {
    pub fn try_open(&self, name: &str) -> Result<LoadedScene, FileError> {
        let mut loader = Loader::default();
        let (scene, assets, _) = loader.open(&Source::new(self.path(name)))?;
        Ok(LoadedScene { scene, assets, notes: loader.report().notes.join("\n") })
    }

    #[track_caller]
    pub fn open(&self, name: &str, contents: impl AsRef<[u8]>) -> LoadedScene {
        self.write(name, contents);
        self.try_open(name).unwrap()
    }

    #[track_caller]
    pub fn assert_open_fails(&self, name: &str, contents: impl AsRef<[u8]>, cause: &str) {
        self.write(name, contents);
        let message = self.try_open(name).err().expect(cause).to_string();
        assert!(message.contains(cause) && message.contains(name), "`{cause}` is not in: {message}");
    }

    /// Applies [`check_read`] to opening `entry`.
    pub fn check_open(&self, entry: &str) -> Result<Option<String>, String> {
        check_read(&|| self.try_open(entry).map(drop))
    }

    /// Applies [`check_read`] to `read` with `case_count` mutations of `valid` stored as `name`, which is valid
    /// again afterwards. Returns the number of refusals.
    pub fn count_refused_mutations(
        &self,
        name: &str,
        valid: &[u8],
        case_count: u32,
        read: ReadFunction,
    ) -> u32 {
        self.write(name, valid);
        read().unwrap();
        let refusal_count = Cell::new(0);
        proptest!(create_config(case_count), |(mutations in generate_mutations(valid))| {
            let bytes = apply_mutations(valid, &mutations);
            self.write(name, &bytes);
            let describe = |fault| TestCaseError::fail(format!("{name}: {fault}, on: {}", bytes.escape_ascii()));
            let refusal = check_read(read).map_err(describe)?;
            refusal_count.update(|count| count + u32::from(refusal.is_some()));
        });
        self.write(name, valid);
        refusal_count.get()
    }

    /// Calls `read` with many mutations of `valid` stored as `name`. It must survive all, and refuse some.
    pub fn assert_reader_survives_mutations(&self, name: &str, valid: &[u8], read: ReadFunction) {
        assert!(
            self.count_refused_mutations(name, valid, 150, read) > 0,
            "no mutation of {name} was refused"
        );
    }

    /// Like [`Self::assert_reader_survives_mutations`], for opening `entry`.
    pub fn assert_survives_mutations(&self, entry: &str, name: &str, valid: &[u8]) {
        self.assert_reader_survives_mutations(name, valid, &|| self.try_open(entry).map(drop));
    }
}

pub type ReadFunction<'a> = &'a (dyn Fn() -> Result<(), FileError> + Sync);

/// Fails if `read` panics, even inside a decoder, or allocates too much. Otherwise it returns the message of
/// any refusal.
fn check_read(read: ReadFunction) -> Result<Option<String>, String> {
    // With one thread, all allocations are counted together.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let measure_read = || (read().err().map(|error| error.to_string()), TOTAL_BYTES.get());
    match catch_unwind(AssertUnwindSafe(|| pool.install(measure_read))) {
        Err(_) => Err("it panicked".into()),
        Ok((Some(message), _)) if message.contains("its decoder failed") => Err(message),
        Ok((_, byte_count)) if byte_count > MAX_ALLOCATED_BYTES => {
            Err(format!("it allocated {byte_count} bytes"))
        }
        Ok((refusal, _)) => Ok(refusal),
    }
}
