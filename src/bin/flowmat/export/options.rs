//! What the user asks of an export.

use std::ops::Range;
use std::path::PathBuf;

use glam::UVec2;

use super::pattern::FramePattern;
use crate::error::{AppError, Result};
use crate::output;

/// The longest side of a rendered image.
pub const MAX_FRAME_SIDE: u32 = 16384;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AlphaMode {
    Straight,
    Premultiplied,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExportFormat {
    Sequence,
    /// Holds the columns and rows.
    Flipbook(UVec2),
    Apng,
    Gif,
    Mp4,
    Webm,
}

/// `None` selects the format's default.
#[derive(Clone, Default)]
pub struct ExportOptions {
    pub output: PathBuf,
    /// Of one frame.
    pub size: Option<UVec2>,
    pub fps: Option<f64>,
    /// In seconds.
    pub duration: Option<f64>,
    pub looping: bool,
    /// Columns and rows.
    pub flipbook: Option<UVec2>,
    pub transparent: Option<AlphaMode>,
    pub supersample: Option<u32>,
    /// The time of frame 0, in seconds.
    pub start: f64,
    /// The frames to write.
    pub range: Option<Range<u32>>,
}

impl ExportOptions {
    pub(super) fn select_format(&self) -> Result<ExportFormat> {
        let is_numbered = FramePattern::parse(&self.output).is_some();
        let refuse = |advice: &str| Err(AppError::Usage(format!("{}: {advice}", self.output.display())));
        match (output::get_extension(&self.output).as_str(), self.flipbook) {
            ("png", Some(grid_size)) if !is_numbered => Ok(ExportFormat::Flipbook(grid_size)),
            (_, Some(_)) => refuse("a flipbook is one file whose name ends in .png"),
            ("png", None) if is_numbered => Ok(ExportFormat::Sequence),
            ("png", None) => {
                refuse("put a number in the name, as in frames/%04d.png, or use --flipbook or .apng")
            }
            ("apng", None) => Ok(ExportFormat::Apng),
            ("gif", None) => Ok(ExportFormat::Gif),
            ("mp4", None) if self.transparent.is_some() => {
                refuse("MP4 holds no transparency; use .webm, .apng or PNG frames")
            }
            ("mp4", None) => Ok(ExportFormat::Mp4),
            ("webm", None) => Ok(ExportFormat::Webm),
            _ => refuse("the name must end in .png, .apng, .gif, .mp4 or .webm"),
        }
    }
}

impl ExportFormat {
    pub fn default_frame_size(self) -> UVec2 {
        match self {
            Self::Flipbook(_) => UVec2::splat(256),
            Self::Gif | Self::Apng => UVec2::new(640, 360),
            Self::Sequence | Self::Mp4 | Self::Webm => UVec2::new(1920, 1080),
        }
    }

    pub fn default_fps(self) -> f64 {
        if self == Self::Gif { 25.0 } else { 30.0 }
    }

    /// Browsers show a frame whose delay is under 11 ms for 100 ms. A GIF's delay is a multiple of 10 ms.
    pub fn max_browser_fps(self) -> Option<f64> {
        match self {
            Self::Gif => Some(50.0),
            Self::Apng => Some(90.0),
            _ => None,
        }
    }
}
