//! MP4 and WebM, piped to the user's ffmpeg.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use glam::UVec2;

use super::options::ExportFormat;
use super::plan::ExportPlan;
use super::sink::{FrameEncoder, FrameSink};
use super::yuv::convert_to_yuv;
use crate::error::{AppError, Result};

/// The pixels are sRGB. They are converted with the BT.709 matrix, and tagged as exactly that.
const COLOR_OPTIONS: &str =
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv";
/// Since ffmpeg 7.1 the frames' own tags take precedence over `COLOR_OPTIONS`.
const TAG_FILTER: &str = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv";
const MP4_CODEC_OPTIONS: &str = "-c:v libx264 -crf 17 -movflags +faststart -f mp4";
const WEBM_CODEC_OPTIONS: &str =
    "-c:v libvpx-vp9 -crf 24 -b:v 0 -cpu-used 4 -row-mt 1 -frame-parallel 0 -f webm";
const MAX_LOG_BYTES: u64 = 2000;

pub struct VideoSink<'a> {
    plan: &'a ExportPlan,
    process: Child,
    /// ffmpeg's standard error. A file, since a full pipe would block it.
    log_file: File,
    output_path: PathBuf,
}

impl<'a> VideoSink<'a> {
    pub fn new(plan: &'a ExportPlan, output_path: PathBuf) -> Result<Self> {
        let log_file = tempfile::tempfile().map_err(|cause| plan.write_error(cause))?;
        // With its protocol named, no path is read as an option or as another protocol.
        let target = OsString::from_iter(["file:".as_ref(), output_path.as_os_str()]);
        let process = Command::new("ffmpeg")
            .args(format_ffmpeg_options(plan).split(' '))
            .arg(target)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log_file.try_clone().map_err(|cause| plan.write_error(cause))?)
            .spawn()
            .map_err(AppError::NoFfmpeg)?;
        Ok(Self { plan, process, log_file, output_path })
    }

    /// Closes ffmpeg's input and waits. Any message is an error, since it logs nothing else.
    fn wait_for_exit(&mut self) -> io::Result<()> {
        let status = self.process.wait()?;
        let mut log = vec![];
        self.log_file.rewind()?;
        (&self.log_file).take(MAX_LOG_BYTES).read_to_end(&mut log)?;
        if !status.success() || !log.is_empty() {
            return Err(io::Error::other(format!(
                "ffmpeg failed ({status}): {}",
                String::from_utf8_lossy(&log).trim()
            )));
        }
        Ok(())
    }
}

/// Players accept H.264 only with even sides, so the last row or column is repeated.
fn get_video_size(plan: &ExportPlan) -> UVec2 {
    if plan.format == ExportFormat::Mp4 { plan.size + plan.size % 2 } else { plan.size }
}

fn format_ffmpeg_options(plan: &ExportPlan) -> String {
    let pixel_format = if plan.alpha.is_some() { "yuva420p" } else { "yuv420p" };
    let codec_options = if plan.format == ExportFormat::Mp4 { MP4_CODEC_OPTIONS } else { WEBM_CODEC_OPTIONS };
    let size = get_video_size(plan);
    format!(
        "-hide_banner -loglevel error -xerror -y -f rawvideo -pix_fmt {pixel_format} -video_size {}x{} \
         -framerate {} -i pipe:0 -vf {TAG_FILTER} -pix_fmt {pixel_format} {COLOR_OPTIONS} {codec_options}",
        size.x, size.y, plan.fps
    )
}

impl FrameSink for VideoSink<'_> {
    fn create_encoder(&mut self, _: u32) -> Result<FrameEncoder> {
        let size = get_video_size(self.plan);
        Ok(Box::new(move |frame| Ok(convert_to_yuv(&frame, size))))
    }

    fn write_frame(&mut self, _: u32, planes: Vec<u8>) -> Result<()> {
        if let Some(pipe) = &mut self.process.stdin
            && let Err(cause) = pipe.write_all(&planes)
        {
            // ffmpeg's log explains more than a broken pipe does.
            self.wait_for_exit().map_err(|cause| self.plan.write_error(cause))?;
            return Err(self.plan.write_error(io::Error::other(format!("ffmpeg stopped early: {cause}"))));
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Option<String>> {
        self.wait_for_exit()?;
        if self.output_path.metadata()?.len() == 0 {
            return Err(io::Error::other("ffmpeg wrote nothing"));
        }
        let size = get_video_size(self.plan);
        if size == self.plan.size {
            return Ok(None);
        }
        Ok(Some(format!("MP4 needs even sides, so the video is {}x{}", size.x, size.y)))
    }
}

impl Drop for VideoSink<'_> {
    fn drop(&mut self) {
        // Both fail only if ffmpeg has already exited.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
