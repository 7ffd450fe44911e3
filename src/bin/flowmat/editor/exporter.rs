//! The settings of an export, and the export that runs on a background thread.

use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;

use super::jobs::{Job, Progress};
use crate::document::Document;
use crate::error::{AppError, Result};
use crate::export::package::{Engine, PackageOptions, write_package};
use crate::export::{AssetKind, ExportOptions, ExportPlan, export_assets, run_export};
use crate::host::camera::OrbitCamera;
use crate::host::gpu::GpuOptions;
use crate::output;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AnimationFormat {
    Gif,
    Apng,
    Mp4,
    Webm,
    Frames,
    Flipbook,
}

impl AnimationFormat {
    pub const ALL: [Self; 6] = [Self::Gif, Self::Apng, Self::Mp4, Self::Webm, Self::Frames, Self::Flipbook];

    pub fn label(self) -> &'static str {
        match self {
            Self::Gif => "GIF",
            Self::Apng => "Animated PNG",
            Self::Mp4 => "MP4 video",
            Self::Webm => "WebM video",
            Self::Frames => "PNG frames",
            Self::Flipbook => "PNG flipbook",
        }
    }

    /// What follows the stem of a suggested file name.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Gif => ".gif",
            Self::Apng => ".apng",
            Self::Mp4 => ".mp4",
            Self::Webm => ".webm",
            Self::Frames => "-%04d.png",
            Self::Flipbook => "-flipbook.png",
        }
    }
}

pub struct Exporter {
    pub asset_kinds: Vec<AssetKind>,
    pub engine: Engine,
    pub format: AnimationFormat,
    /// Its `output` and `flipbook` are set when an export starts.
    pub options: ExportOptions,
    /// Columns and rows.
    pub flipbook_size: UVec2,
    gpu_options: GpuOptions,
    /// Returns the summary of the export.
    job: Option<Job<String>>,
}

impl Exporter {
    pub fn new(gpu_options: GpuOptions) -> Self {
        Self {
            asset_kinds: vec![AssetKind::FlowMap, AssetKind::TerrainMap, AssetKind::WaterMesh],
            engine: Engine::Unity,
            format: AnimationFormat::Gif,
            options: ExportOptions { looping: true, duration: Some(4.0), ..ExportOptions::default() },
            flipbook_size: UVec2::splat(8),
            gpu_options,
            job: None,
        }
    }

    pub fn progress(&self) -> Option<&Arc<Progress>> {
        self.job.as_ref().map(|job| &job.progress)
    }

    /// Returns the summary of an export that has just ended.
    pub fn take_summary(&mut self) -> Option<Result<String>> {
        let outcome = self.job.as_mut()?.take_outcome()?;
        let is_cancelled = self.job.take()?.progress.is_cancelled();
        Some(match outcome {
            Err(AppError::Interrupted) if is_cancelled => {
                Ok("the export was cancelled; nothing was written".into())
            }
            outcome => outcome,
        })
    }

    /// Exports the maps and meshes of `document`, with its unsaved work.
    pub fn start_asset_export(&mut self, document: &Document, directory: PathBuf) {
        let document = document.clone();
        let kinds = self.asset_kinds.clone();
        self.job = Some(Job::start(move |_| {
            let paths = export_assets(&document, &kinds, &directory)?;
            let names =
                Vec::from_iter(paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy())));
            Ok(format!("exported {} to {}", names.join(", "), directory.display()))
        }));
    }

    /// Packages `document` with its unsaved work.
    pub fn start_package_export(&mut self, document: &Document, directory: PathBuf) {
        let document = document.clone();
        let options = PackageOptions { engine: self.engine, directory, is_forced: false };
        let gpu_options = self.gpu_options.clone();
        self.job = Some(Job::start(move |_| write_package(&document, &options, &gpu_options)));
    }

    /// Exports `document` with its unsaved work, as `camera` sees it.
    pub fn start_animation_export(
        &mut self,
        document: &Document,
        camera: OrbitCamera,
        mut path: PathBuf,
    ) -> Result<()> {
        if output::get_extension(&path).is_empty() {
            path.as_mut_os_string().push(self.format.suffix());
            // The dialog has not asked about replacing this name.
            output::check_writable(&path, output::Overwrite::Never)?;
        }
        let flipbook = (self.format == AnimationFormat::Flipbook).then_some(self.flipbook_size);
        let mut options = ExportOptions { output: path, flipbook, ..self.options.clone() };
        options.looping &= !document.scene.has_live_water();
        if flipbook.is_some() {
            options.fps = None;
        }
        let plan = ExportPlan::new(document.clone(), &options)?;
        let gpu_options = self.gpu_options.clone();
        self.job = Some(Job::start(move |progress| {
            let frame_count = plan.range.len();
            let note = run_export(&plan, &camera, &gpu_options, &|finished_count| {
                let fraction = finished_count as f32 / frame_count as f32;
                progress.report(Some(fraction), format!("frame {finished_count} of {frame_count}")).is_ok()
            })?;
            let mut lines = vec![format!("saved {}", plan.output.display())];
            lines.extend(plan.notes);
            lines.extend(note);
            Ok(lines.join("\n"))
        }));
        Ok(())
    }
}
