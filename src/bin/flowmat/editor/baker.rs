//! Bakes the water on a background thread, with the code of `flowmat simulate`.
//!
//! Each bake writes a directory of its own, so that undo and backups can still refer to earlier files.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::jobs::{Job, Progress};
use crate::document::{BakeResult, Document, WaterPainting, refers_to_directory};
use crate::error::{AppError, Result};
use crate::host::gpu::{Gpu, GpuOptions};
use crate::output::{self, Overwrite};
use crate::simulate::carved_files::is_unmodified_carved_file;
use crate::simulate::input::{SceneInput, SimulationInput};
use crate::simulate::output_directory::{OutputDirectory, write_files};
use crate::simulate::ribbon_files::bake_ribbon_files;
use crate::simulate::river_files::RiverFiles;
use crate::simulate::solve::{describe_status, solve};
use flowmat::scene::Scene;
use flowmat::simulation::{Goal, RunStatus, SolverOptions};

pub struct FinishedBake {
    pub result: BakeResult,
    /// For the user.
    pub summary: String,
}

pub struct Baker {
    gpu_options: GpuOptions,
    job: Option<Job<FinishedBake>>,
    /// The directories that this document's bakes wrote, and that no other scene file can refer to.
    directories: Vec<PathBuf>,
}

impl Baker {
    pub fn new(gpu_options: GpuOptions) -> Self {
        Self { gpu_options, job: None, directories: vec![] }
    }

    pub fn progress(&self) -> Option<&Arc<Progress>> {
        self.job.as_ref().map(|job| &job.progress)
    }

    pub fn start_bake(&mut self, document: &Document) {
        let parent = document.get_directory().join(format!("{}-bakes", document.source.stem()));
        let mut number = 1;
        let is_used = |path: &Path| {
            path.symlink_metadata().is_ok() || self.directories.iter().any(|other| other == path)
        };
        while is_used(&parent.join(number.to_string())) {
            number += 1;
        }
        let directory = parent.join(number.to_string());
        self.directories.push(directory.clone());
        // The painting may change while the bake runs, so it is repeated afterwards.
        let scene = Scene { flow_maps: vec![], ..document.scene.clone() };
        let scene_file = Some((document.source.clone(), scene.clone()));
        let input = SceneInput { scene, scene_file, path: document.source.to_string().into() };
        let gpu_options = self.gpu_options.clone();
        self.job = Some(Job::start(move |progress| bake_scene(input, directory, &gpu_options, progress)));
    }

    /// Returns a bake that has just ended, and has the present painting of `document`. A cancelled one is
    /// [`AppError::Interrupted`].
    pub fn take_bake(&mut self, document: &Document) -> Option<Result<FinishedBake>> {
        let outcome = self.job.as_mut()?.take_outcome()?;
        if self.job.take()?.progress.is_cancelled() {
            return Some(Err(AppError::Interrupted));
        }
        let painting = WaterPainting::from_document(document);
        match outcome {
            Ok(mut bake) if bake.result.painting() != painting.as_ref() => {
                self.job = Some(Job::start(move |progress| {
                    progress.report(Some(1.0), "repeating the painting")?;
                    bake.result.set_painting(painting);
                    Ok(bake)
                }));
                None
            }
            outcome => Some(outcome),
        }
    }

    /// Never removes the bakes that `scene` refers to, because its file is no longer this document's.
    pub fn keep_bakes_of(&mut self, scene: &Scene) {
        self.directories.retain(|directory| !refers_to_directory(scene, directory));
    }

    /// Cancels a running bake, and removes the files of the bakes that `saved_scene` does not refer to,
    /// unless they were edited.
    pub fn remove_unused_bakes(&mut self, saved_scene: &Scene) {
        self.job = None;
        self.keep_bakes_of(saved_scene);
        for directory in self.directories.drain(..) {
            let mut paths = Vec::from_iter(
                directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()),
            );
            paths.retain(|path| output::is_unmodified(path) || is_unmodified_carved_file(path));
            // What cannot be removed only takes up space.
            for path in paths {
                let _ = std::fs::remove_file(path);
            }
            let _ = std::fs::remove_dir(&directory)
                .and_then(|()| std::fs::remove_dir(output::parent_directory(&directory)));
        }
    }
}

fn bake_scene(
    input: SceneInput,
    directory: PathBuf,
    gpu_options: &GpuOptions,
    progress: &Progress,
) -> Result<FinishedBake> {
    progress.report(Some(0.0), "preparing")?;
    let mut summary = format!("baked into {}", directory.display());
    let scene = input.scene.clone();
    let directory = OutputDirectory { path: directory, overwrite: Overwrite::Never };
    let (baked_scene, mut files) = if input.is_ribbon() {
        bake_ribbon_files(&input, &directory, &|fraction| match progress.report(Some(fraction), "") {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        })?
    } else {
        let gpu = Gpu::new_headless(gpu_options)?;
        let mut input = SimulationInput::new(input)?;
        let domain = input.create_domain(&gpu.context)?;
        let river_files = RiverFiles::new(directory, &input)?;
        let options = SolverOptions { foam: true, ..SolverOptions::default() };
        let report_status =
            |status: RunStatus| progress.report(Some(status.fraction as f32), describe_status(status));
        let result = solve(&gpu, domain, Goal::SteadyState, options, &report_status)?.result;
        if !result.converged {
            summary += &format!(
                "\nthe flow was not steady after {:.0} s; a basin may still be filling",
                result.simulated_seconds
            );
        }
        progress.report(Some(1.0), "writing the maps")?;
        river_files.encode(&input, &result)?
    };
    progress.report(Some(1.0), "writing the maps")?;
    // The open document is the scene of these files.
    files.retain(|file| output::get_extension(&file.path) != "toml");
    write_files(files)?;
    Ok(FinishedBake { result: BakeResult::load(scene, baked_scene)?, summary })
}
