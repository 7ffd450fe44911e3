//! Recompiles the GLSL while the window of a development build is open.
//!
//! The compiler is the executable of the build script, so the command does not link shaderc. Only the shaders
//! from which a pipeline was created are compiled after a change, and the others when they are first needed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use flowmat::material::Kind;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tempfile::TempDir;
use twox_hash::XxHash64;

use crate::document::Waker;
use crate::output::print_stderr;

/// Has a line for each compiled-in shader: its name, its source hash and the XXH64 of its SPIR-V.
const MANIFEST: &str = include_str!(concat!(env!("OUT_DIR"), "/manifest.txt"));
/// Sources are compiled once they have not changed for this long, because editors save in several steps.
const DEBOUNCE_INTERVAL: Duration = Duration::from_millis(30);
const DRAW_ENTRY_POINTS: [&str; 3] = ["forward.vert", "forward.frag", "depth.frag"];
const SOURCE_EXTENSIONS: [&str; 4] = ["glsl", "vert", "frag", "comp"];

/// The compiler's diagnostics.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CompileError(String);

/// The names of the shaders in use whose SPIR-V has changed.
pub struct ShaderChanges(BTreeSet<&'static str>);

type CompileResult = Result<ShaderChanges, CompileError>;

struct ShaderSet {
    package_directory: PathBuf,
    names_by_hash: HashMap<u64, &'static str>,
    /// The XXH64 of the SPIR-V that pipelines were last created from, for each shader in use.
    used_hashes: BTreeMap<&'static str, u64>,
    /// Holds the recompiled shaders. It is `None` until the first change has compiled.
    output_directory: Option<TempDir>,
}

pub struct ShaderReloader {
    results: Receiver<CompileResult>,
    _shaders: Arc<Mutex<ShaderSet>>,
    _watcher: RecommendedWatcher,
}

fn lock_shaders(shaders: &Mutex<ShaderSet>) -> MutexGuard<'_, ShaderSet> {
    shaders.lock().unwrap_or_else(PoisonError::into_inner)
}

impl From<std::io::Error> for CompileError {
    fn from(error: std::io::Error) -> Self {
        Self(format!("cannot run the shader compiler: {error}"))
    }
}

impl ShaderChanges {
    /// Returns the material kinds that they draw, or `None` if any has another job. Its results, such as
    /// filtered textures, may be stored anywhere.
    pub fn list_kinds(&self) -> Option<Vec<&'static str>> {
        let mut kinds = Vec::new();
        for name in &self.0 {
            let (kind, entry_point) = name.split_once('.')?;
            if !Kind::NAMES.contains(&kind)
                || !DRAW_ENTRY_POINTS.contains(&entry_point.trim_start_matches("merged."))
            {
                return None;
            }
            kinds.push(kind);
        }
        kinds.dedup();
        Some(kinds)
    }
}

impl ShaderSet {
    fn new(package_directory: PathBuf) -> Self {
        let mut names_by_hash = HashMap::new();
        for line in MANIFEST.lines() {
            if let [name, _, hash] = Vec::from_iter(line.split(' '))[..]
                && let Ok(hash) = u64::from_str_radix(hash, 16)
            {
                names_by_hash.insert(hash, name);
            }
        }
        Self { package_directory, names_by_hash, used_hashes: BTreeMap::new(), output_directory: None }
    }

    fn run_compiler(&self, directory: &Path, names: &BTreeSet<&str>) -> Result<(), CompileError> {
        let mut command = Command::new(env!("FLOWMAT_SHADER_COMPILER"));
        let output = command
            .arg("compile")
            .arg(directory)
            .args(names)
            .current_dir(&self.package_directory)
            .output()?;
        if output.status.success() {
            return Ok(());
        }
        Err(CompileError(String::from_utf8_lossy(&output.stderr).trim_end().into()))
    }

    fn recompile_used(&mut self) -> CompileResult {
        let names = self.used_hashes.keys().copied().collect();
        if let Some(directory) = &self.output_directory {
            self.run_compiler(directory.path(), &names)?;
        } else {
            let directory = tempfile::tempdir()?;
            self.run_compiler(directory.path(), &names)?;
            self.output_directory = Some(directory);
        }
        let mut changed_names = BTreeSet::new();
        for name in names {
            let hash = XxHash64::oneshot(0, &self.read_spirv(name).unwrap_or_default());
            if self.used_hashes.insert(name, hash) != Some(hash) {
                changed_names.insert(name);
            }
        }
        Ok(ShaderChanges(changed_names))
    }

    fn read_spirv(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.output_directory.as_ref()?.path().join(format!("{name}.spv"))).ok()
    }

    fn find_replacement(&mut self, spirv: &[u8]) -> Option<Vec<u8>> {
        let name = *self.names_by_hash.get(&XxHash64::oneshot(0, spirv))?;
        if self.used_hashes.contains_key(name) {
            return self.read_spirv(name);
        }
        if let Some(directory) = &self.output_directory
            && let Err(error) = self.run_compiler(directory.path(), &BTreeSet::from([name]))
        {
            print_stderr!("error: {error}");
        }
        let replacement = self.read_spirv(name);
        self.used_hashes.insert(name, XxHash64::oneshot(0, replacement.as_deref().unwrap_or(spirv)));
        replacement
    }
}

fn is_source_change(event: &notify::Event) -> bool {
    let is_source = |path: &PathBuf| {
        SOURCE_EXTENSIONS.iter().any(|&extension| path.extension() == Some(extension.as_ref()))
    };
    !event.kind.is_access() && event.paths.iter().any(is_source)
}

/// Returns when the watcher is dropped.
fn compile_changes(
    changes: &Receiver<()>,
    shaders: &Weak<Mutex<ShaderSet>>,
    results: &Sender<CompileResult>,
    waker: &Waker,
) {
    while changes.recv().is_ok() {
        while changes.recv_timeout(DEBOUNCE_INTERVAL).is_ok() {}
        let Some(shaders) = shaders.upgrade() else { return };
        if results.send(lock_shaders(&shaders).recompile_used()).is_ok() {
            waker();
        }
    }
}

impl ShaderReloader {
    /// Watches the sources that this program was built from, or those in `FLOWMAT_SOURCE_DIRECTORY`. Returns
    /// `None` in a release build, or if they are gone. Call it before any pipeline is created.
    pub fn start(waker: Waker) -> Option<Self> {
        if !cfg!(all(debug_assertions, feature = "compile-shaders")) {
            return None;
        }
        let package_directory: PathBuf = std::env::var_os("FLOWMAT_SOURCE_DIRECTORY")
            .map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
        let shader_directory = package_directory.join("shaders");
        if !shader_directory.is_dir() {
            return None;
        }
        let (change_sender, changes) = channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| is_source_change(&event)) {
                let _ = change_sender.send(());
            }
        });
        let watcher = watcher
            .and_then(|mut watcher| {
                watcher.watch(&shader_directory, RecursiveMode::Recursive).map(|()| watcher)
            })
            .inspect_err(|error| print_stderr!("note: shaders will not reload: {error}"))
            .ok()?;

        let shaders = Arc::new(Mutex::new(ShaderSet::new(package_directory)));
        let (result_sender, results) = channel();
        let worker_shaders = Arc::downgrade(&shaders);
        std::thread::spawn(move || compile_changes(&changes, &worker_shaders, &result_sender, &waker));
        let override_shaders = Arc::downgrade(&shaders);
        let find_replacement =
            move |spirv: &[u8]| lock_shaders(&*override_shaders.upgrade()?).find_replacement(spirv);
        // SAFETY: the replacements come from the build's own compiler. docs/profiling.md tells the developer
        // that a change of a shader's interface needs a new build.
        unsafe { flowmat::vulkan::set_shader_override(find_replacement) };
        Some(Self { results, _shaders: shaders, _watcher: watcher })
    }

    /// Returns the result of the oldest compilation that it has not returned. After a success, pipelines that are
    /// created get the new shaders. After an error they keep the last good ones.
    pub fn try_receive(&self) -> Option<CompileResult> {
        self.results.try_recv().ok()
    }
}
