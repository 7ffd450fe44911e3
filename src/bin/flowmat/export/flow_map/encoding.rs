//! The conventions of a flow map file, and the conversion of a map to them.

use std::path::Path;

use flowmat::material::{ColorSpace, Flow, FlowAxes, FlowBlue, Pixels, Texels};
use flowmat::scene::Swizzle;
use glam::{Vec2, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::bc5::compress_bc5;
use super::containers::{encode_dds, encode_ktx2};
use crate::document::FlowMap;
use crate::error::{AppError, FlowEncodingError, Result};
use crate::output::{encode_pixels, get_extension};

/// A smaller component is one of the two 16-bit codes beside the midpoint, and so still.
const STILL_TOLERANCE: f32 = 1.5 / 65535.0;
/// An integer format may clip a value by this much, which a midpoint of 128/255 needs.
const MAX_CLIPPING: f32 = 1.01 / 255.0;

/// How the texels of a file are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StorageFormat {
    Bits8,
    Bits16,
    Float,
    /// Red and green, with mips.
    Bc5,
}

impl StorageFormat {
    /// The format for the extension of `path` and the value of `--bits`. A PNG has 16 bits unless `is_coarse`.
    pub fn select(path: &Path, bit_count: Option<u8>, is_coarse: bool) -> Result<Self> {
        let name = path.display().to_string();
        let (format, expected) = match (get_extension(path).as_str(), bit_count) {
            ("png", Some(8)) | ("tga", _) => (Self::Bits8, "8"),
            ("png", None) if is_coarse => (Self::Bits8, "8"),
            ("png", _) => (Self::Bits16, "16"),
            ("exr", _) => (Self::Float, "32"),
            ("dds" | "ktx2", _) => (Self::Bc5, "8"),
            _ => return Err(FlowEncodingError::Extension { name }.into()),
        };
        match bit_count {
            Some(actual) if actual.to_string() != expected => {
                Err(FlowEncodingError::BitCount { name, actual, expected }.into())
            }
            _ => Ok(format),
        }
    }

    /// The code that stands for 1, or `None` for floats.
    fn max_code(self) -> Option<f32> {
        match self {
            Self::Bits8 | Self::Bc5 => Some(255.0),
            Self::Bits16 => Some(65535.0),
            Self::Float => None,
        }
    }

    /// Moves `midpoint` to the nearest code, so that still water is exact. 0.5 stays, since readers expect it.
    pub fn round_midpoint(self, midpoint: f32) -> f32 {
        match self.max_code() {
            Some(max_code) if midpoint != 0.5 => (midpoint * max_code).round() / max_code,
            _ => midpoint,
        }
    }

    /// Quantizes the value for the index of each texel. BC5 keeps exact each channel of a texel that equals that of `still_value`.
    pub fn create_pixels(
        self,
        size: glam::UVec2,
        get_value: &(dyn Fn(usize) -> Vec4 + Sync),
        still_value: Vec2,
    ) -> Result<Pixels> {
        let values_in_parallel = (0..size.element_product() as usize).into_par_iter().map(get_value);
        let texels = match self {
            Self::Bits8 => {
                Texels::U8(values_in_parallel.map(|value| (value * 255.0 + 0.5).as_u8vec4().into()).collect())
            }
            Self::Bits16 => Texels::U16(
                values_in_parallel.map(|value| (value * 65535.0 + 0.5).as_u16vec4().into()).collect(),
            ),
            Self::Float => Texels::F32(values_in_parallel.map(|value| value.to_array()).collect()),
            Self::Bc5 => {
                compress_bc5(size, values_in_parallel.map(|value| value.xy()).collect(), still_value)
            }
        };
        Ok(Pixels::new(size.x, size.y, texels)?)
    }
}

/// What the values of a flow map file mean.
#[derive(Debug, Clone, Copy)]
pub struct FlowEncoding {
    pub axes: FlowAxes,
    /// The value that means still.
    pub midpoint: f32,
    /// Multiplies every vector.
    pub scale: f32,
    /// Applied last, to a texel with the vector in red and green.
    pub swizzle: Swizzle,
    pub format: StorageFormat,
}

impl FlowEncoding {
    pub fn new(axes: FlowAxes, format: StorageFormat) -> Self {
        Self { axes, midpoint: 0.5, scale: 1.0, swizzle: Swizzle::default(), format }
    }

    /// Whether a speed in the blue channel is multiplied into red and green, for lack of a third channel.
    pub fn merges_speed(&self, flow: &Flow) -> bool {
        self.format == StorageFormat::Bc5 && flow.flow_blue == FlowBlue::Speed
    }

    /// Returns `map` in this encoding. Blue and alpha keep their values.
    pub fn convert_map(&self, map: &FlowMap) -> Result<Pixels> {
        let is_coarse = map.pixels.is_coarse();
        let pixels = map.pixels.decompressed();
        let color_space = if map.srgb && !pixels.is_float() { ColorSpace::Linear } else { ColorSpace::Gamma };
        let flow_blue = if self.merges_speed(&map.flow) { FlowBlue::Speed } else { FlowBlue::None };
        let flow = Flow { flow_blue, ..map.flow };
        let gain = self.axes.direction() * self.scale * self.midpoint.max(1.0 - self.midpoint);
        let convert_texel = |index| {
            let texel = color_space.decode(pixels.texel(index));
            let motion = flow.motion(texel, is_coarse);
            let motion = Vec2::select(motion.abs().cmplt(Vec2::splat(STILL_TOLERANCE)), Vec2::ZERO, motion);
            Vec4::from((self.midpoint + motion * gain, texel.zw()))
        };
        let texel_count = pixels.size().element_product() as usize;
        // Each texel is converted twice, since the values would take four times the memory of an 8-bit map.
        if self.format != StorageFormat::Float {
            self.check_range(texel_count, &convert_texel)?;
        }
        let get_value = |index| self.swizzle.apply_to_texel(convert_texel(index));
        let still_value =
            self.swizzle.apply_to_texel(Vec4::new(self.midpoint, self.midpoint, f32::NAN, f32::NAN));
        self.format.create_pixels(pixels.size(), &get_value, still_value.xy())
    }

    /// Returns the file that holds `map` in this encoding.
    pub fn encode_file(&self, path: &Path, map: &FlowMap) -> Result<Vec<u8>> {
        let pixels = self.convert_map(map)?;
        match (pixels.texels(), get_extension(path).as_str()) {
            (Texels::Blocks { levels, bytes, .. }, "dds") => {
                encode_dds(pixels.size(), *levels, bytes).map_err(|cause| AppError::write(path, cause))
            }
            (Texels::Blocks { levels, bytes, .. }, _) => {
                encode_ktx2(pixels.size(), *levels, bytes).map_err(|cause| AppError::write(path, cause))
            }
            _ => encode_pixels(path, &pixels),
        }
    }

    fn check_range(&self, texel_count: usize, get_value: &(dyn Fn(usize) -> Vec4 + Sync)) -> Result<()> {
        let vectors = (0..texel_count).into_par_iter().map(|index| get_value(index).xy());
        let ranges = vectors.map(|vector| [vector.min_element(), vector.max_element()]);
        let [min, max] = ranges.reduce(|| [self.midpoint; 2], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        if min < -MAX_CLIPPING || max > 1.0 + MAX_CLIPPING {
            return Err(FlowEncodingError::Range { min, max, midpoint: self.midpoint }.into());
        }
        Ok(())
    }
}
