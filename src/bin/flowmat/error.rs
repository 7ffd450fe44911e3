//! The errors that end a command.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use flowmat::scene::FileError;
use flowmat::simulation::SimulationError;
use flowmat::terrain::TerrainError;

pub type Result<T> = std::result::Result<T, AppError>;

#[derive(Debug, thiserror::Error)]
pub enum AppError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Renderer(flowmat::Error),
    #[error(transparent)]
    Simulation(SimulationError),
    #[error(transparent)]
    FlowEncoding(#[from] FlowEncodingError),
    #[error(transparent)]
    Package(#[from] PackageError),
    #[error(transparent)]
    Terrain(#[from] TerrainError),
    #[error(transparent)]
    Ribbon(#[from] flowmat::scene::RibbonError),
    #[error("{} has no [terrain] table and no [[rivers]], so there is nothing to simulate", path.display())]
    NoTerrain { path: PathBuf },
    #[error(
        "no cell holds more than {min_depth} m of water, so there is no river to write; raise the discharge or the duration"
    )]
    NoWater { min_depth: f32 },
    #[error("the GPU stopped responding or its driver was reset ({0} reported a lost device)")]
    DeviceLost(&'static str),
    #[error("the window was destroyed, or the connection to the display was lost")]
    DisplayLost,
    #[error("{0}\n{1}")]
    WithUnsavedWork(Box<AppError>, String),
    #[error("{0}")]
    Usage(String),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: std::io::Error },
    #[error("{} exists {reason}", path.display())]
    OutputExists { path: PathBuf, reason: &'static str },
    #[error("cannot encode the PNG: {0}")]
    PngEncoding(#[from] png::EncodingError),
    #[error(
        "no Vulkan loader was found ({0}); install your GPU's driver, on Debian the package libvulkan1, \
         or on macOS the Vulkan SDK"
    )]
    NoLoader(#[from] ash::LoadingError),
    #[error("the Vulkan loader supports only Vulkan 1.0, and flowmat needs 1.2; update your GPU's driver")]
    OutdatedLoader,
    #[error(
        "no driver for Vulkan 1.2 was found; install or update your GPU's driver, \
         or on Debian the package mesa-vulkan-drivers, which also works without a GPU"
    )]
    NoDriver,
    #[error("{0}; `flowmat devices` lists what there is")]
    NoDevice(String),
    #[error(
        "the validation layer is not installed; it comes with the Vulkan SDK, or on Debian as vulkan-validationlayers"
    )]
    NoValidationLayer,
    #[error("the validation layer reported {0} problems")]
    Validation(usize),
    #[error(
        "cannot open a window ({0}); set DISPLAY or WAYLAND_DISPLAY, or use `flowmat render`, which needs no display"
    )]
    NoDisplay(String),
    #[error(
        "a capture needs flowmat to be started under RenderDoc: use its Launch Application tab, \
         or `renderdoccmd capture --wait-for-exit --working-dir . flowmat ...`"
    )]
    NoRenderDoc,
    #[error(
        "ffmpeg could not be started ({0}); install it from ffmpeg.org, or on Debian with `apt install ffmpeg`, and put it on the PATH"
    )]
    NoFfmpeg(std::io::Error),
    #[error("interrupted; nothing was written")]
    Interrupted,
    #[error("a background thread panicked; its message is on standard error")]
    WorkerPanicked,
    #[error("cannot draw the overlay: {0}")]
    Overlay(#[from] egui_ash_renderer::RendererError),
}

/// A flow map cannot be stored as requested.
#[derive(Debug, thiserror::Error)]
pub enum FlowEncodingError {
    #[error("{name}: a flow map's name must end in .png, .tga, .exr, .dds or .ktx2")]
    Extension { name: String },
    #[error("{name}: --bits is {actual}, but this format has {expected} bits a channel")]
    BitCount { name: String, actual: u8, expected: &'static str },
    #[error(
        "the map needs values from {min:.3} to {max:.3} at a midpoint of {midpoint}, and the format holds 0 to 1; \
         write .exr, move --midpoint towards 0.5, or lower --scale"
    )]
    Range { min: f32, max: f32, midpoint: f32 },
}

/// A scene cannot be packaged.
#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error(
        "{scene} has no object with a flow, water, river or texture material; \
         for a terrain, splines or live water, run `flowmat simulate -o` and package the scene that it writes"
    )]
    NoSurface { scene: String },
    #[error(
        "the objects have more than {max_count} combinations of a material and effect controls, which is a package's limit"
    )]
    MaterialCount { max_count: usize },
    #[error("the objects have more than {max_count} vertices together, which is a package's limit")]
    VertexCount { max_count: usize },
}

impl AppError {
    pub fn write(path: &Path, cause: std::io::Error) -> Self {
        Self::Write { path: path.into(), cause }
    }

    /// 2 for wrong usage, as clap returns, and otherwise 1.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(
            if matches!(self, Self::Usage(_) | Self::FlowEncoding(_) | Self::OutputExists { .. }) {
                2
            } else {
                1
            },
        )
    }
}

impl From<SimulationError> for AppError {
    fn from(error: SimulationError) -> Self {
        match error {
            SimulationError::Device(error) => error.into(),
            other => Self::Simulation(other),
        }
    }
}

impl From<flowmat::Error> for AppError {
    fn from(error: flowmat::Error) -> Self {
        match error {
            flowmat::Error::Vulkan { call, result: ash::vk::Result::ERROR_DEVICE_LOST } => {
                Self::DeviceLost(call)
            }
            other => Self::Renderer(other),
        }
    }
}
