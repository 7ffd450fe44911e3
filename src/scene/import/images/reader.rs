//! Dispatch to the decoders, and the checks and conversions that follow all of them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::format::{Format, detect_format};
use super::swizzle::Swizzle;
use super::texels::{DecodedImage, unpremultiply_alpha};
use super::validation::damaged_error;
use super::{common, containers, exr, tiff};
use crate::material::{Pixels, Texels};
use crate::scene::error::{FileError, Problem};
use crate::scene::source::Source;

thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });

/// How a scene uses an image.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ImageOptions {
    /// Premultiplied colours are converted to straight alpha. The alpha of data is only a fourth channel.
    pub is_color: bool,
    pub swizzle: Swizzle,
}

impl ImageOptions {
    /// For a file with two uses. Data is never divided by its alpha.
    pub fn merge(self, other: Self) -> Result<Self, Problem> {
        if self.swizzle != other.swizzle {
            return Err(Problem::Unsupported(format!(
                "is used with the swizzles \"{}\" and \"{}\"; give all its uses one, or copy the file",
                self.swizzle, other.swizzle
            )));
        }
        Ok(Self { is_color: self.is_color && other.is_color, swizzle: self.swizzle })
    }
}

/// Whether a panic on this thread would become the error of [`read_image`].
pub fn is_decoding() -> bool {
    IS_DECODING.get()
}

/// Reads an image file, upright and with its values as stored. Its content decides its format.
pub fn read_image(source: &Source) -> Result<Pixels, FileError> {
    read_image_with_options(source, ImageOptions::default())
}

pub fn read_image_with_options(source: &Source, options: ImageOptions) -> Result<Pixels, FileError> {
    let image = decode_file(source)?;
    run_decoder(source, || {
        let mut pixels = image.pixels;
        if image.is_premultiplied && options.is_color {
            pixels = unpremultiply_alpha(pixels)?;
        }
        require_finite(&pixels)?;
        options.swizzle.apply(pixels)
    })
}

/// Like [`read_image`], but NaN and infinite values are kept.
pub fn read_data_image(source: &Source) -> Result<Pixels, FileError> {
    Ok(decode_file(source)?.pixels)
}

fn decode_file(source: &Source) -> Result<DecodedImage, FileError> {
    let format = read_format(source)?;
    let bytes = source.read()?;
    run_decoder(source, || {
        Ok(match format {
            Format::Dds => containers::decode_dds(&bytes)?,
            Format::Ktx2 => containers::decode_ktx2(&bytes)?,
            Format::Exr => exr::decode(&bytes)?,
            Format::Tiff => tiff::decode(bytes.into_owned())?,
            Format::Common(format) => common::decode(format, &bytes)?,
        })
    })
}

/// The bytes that the image takes once decoded, without mips, from its header alone.
pub fn read_decoded_size(source: &Source) -> Result<u64, FileError> {
    let format = read_format(source)?;
    let reader = source.open()?;
    run_decoder(source, || match format {
        Format::Dds => containers::read_dds_decoded_size(reader),
        Format::Ktx2 => containers::read_ktx2_decoded_size(reader),
        Format::Exr => exr::read_decoded_size(reader),
        Format::Tiff => tiff::read_decoded_size(reader),
        Format::Common(format) => common::read_decoded_size(format, reader),
    })
}

fn read_format(source: &Source) -> Result<Format, FileError> {
    detect_format(&source.read_header()?, &source.extension()).map_err(|problem| problem.in_file(source))
}

/// Turns a decoder's panic into an error, so that its bug does not end the window or a host.
pub fn run_decoder<T>(source: &Source, decode: impl FnOnce() -> Result<T, Problem>) -> Result<T, FileError> {
    let was_decoding = IS_DECODING.replace(true);
    let result = catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    result
        .unwrap_or_else(|_| Err(damaged_error("its decoder failed")))
        .map_err(|problem| problem.in_file(source))
}

/// One NaN would spread through the mips over the whole texture.
fn require_finite(pixels: &Pixels) -> Result<(), Problem> {
    let Texels::F32(texels) = pixels.texels() else { return Ok(()) };
    let Some(index) = texels.iter().position(|texel| !texel.iter().all(|value| value.is_finite())) else {
        return Ok(());
    };
    let x = index % pixels.size().x as usize;
    let y = index / pixels.size().x as usize;
    Err(Problem::Invalid(format!(
        "the texel at {x}, {y} is NaN or infinite; replace such values and export it again"
    )))
}
