//! From rendered pixels to those of a file: supersampling and alpha.

use std::io;

use glam::{UVec2, Vec3, Vec4};

use super::options::AlphaMode;
use super::plan::ExportPlan;
use crate::output;

/// 8-bit RGB or RGBA pixels, top row first.
pub struct Frame {
    pub size: UVec2,
    pub has_alpha: bool,
    pub bytes: Vec<u8>,
}

impl Frame {
    pub fn channel_count(&self) -> usize {
        3 + usize::from(self.has_alpha)
    }

    pub fn encode_png(&self) -> io::Result<Vec<u8>> {
        Ok(output::encode_png(self.size, output::get_png_layout(self.has_alpha), &self.bytes)?)
    }
}

pub struct FrameResolver {
    size: UVec2,
    supersample: usize,
    alpha: Option<AlphaMode>,
    /// For each 8-bit code, its value in the space that the scene blends in.
    decoded_values: [f32; 256],
}

impl FrameResolver {
    pub fn new(plan: &ExportPlan) -> Self {
        let decode = |code| plan.document.scene.color_space.decode(Vec4::splat(code as f32 / 255.0)).x;
        Self {
            size: plan.size,
            supersample: plan.supersample as usize,
            alpha: plan.alpha,
            decoded_values: std::array::from_fn(decode),
        }
    }

    /// Copies RGBA pixels out of a read-back buffer, without alpha if nothing will read it.
    pub fn copy_pixels(&self, mapped: &[u8]) -> Vec<u8> {
        if self.alpha.is_none() && self.supersample == 1 { strip_alpha(mapped) } else { mapped.to_vec() }
    }

    /// `bytes` come from [`Self::copy_pixels`], and are premultiplied.
    pub fn resolve(&self, mut bytes: Vec<u8>) -> Frame {
        if self.supersample > 1 {
            bytes = self.downsample(bytes.as_chunks().0);
            if self.alpha.is_none() {
                bytes = strip_alpha(&bytes);
            }
        }
        if self.alpha == Some(AlphaMode::Straight) {
            for pixel in bytes.as_chunks_mut().0 {
                unpremultiply_alpha(pixel);
            }
        }
        Frame { size: self.size, has_alpha: self.alpha.is_some(), bytes }
    }

    /// A box filter in the space that the scene blends in.
    fn downsample(&self, pixels: &[[u8; 4]]) -> Vec<u8> {
        let factor = self.supersample;
        let width = self.size.x as usize;
        let values = &self.decoded_values;
        let decode = |&[red, green, blue, alpha]: &[u8; 4]| {
            Vec3::from([red, green, blue].map(|code| values[usize::from(code)])).extend(alpha.into())
        };
        let thresholds: [f32; 255] = std::array::from_fn(|code| values[code].midpoint(values[code + 1]));
        let encode = |value: f32| thresholds.partition_point(|&threshold| threshold < value) as u8;

        let mut bytes = Vec::with_capacity(4 * pixels.len() / (factor * factor));
        for rows in pixels.chunks(width * factor * factor) {
            for x in 0..width {
                let samples = rows.chunks(width * factor).flat_map(|row| &row[x * factor..][..factor]);
                let mean = samples.map(decode).sum::<Vec4>() / (factor * factor) as f32;
                bytes.extend([encode(mean.x), encode(mean.y), encode(mean.z), mean.w.round() as u8]);
            }
        }
        bytes
    }
}

fn strip_alpha(rgba: &[u8]) -> Vec<u8> {
    let (groups, remainder) = rgba.as_chunks::<16>();
    // Four pixels become three words, which is several times as fast as moving single bytes.
    let pack_group = |group: &[u8; 16]| {
        let [a, b, c, d] =
            bytemuck::cast::<_, [[u8; 4]; 4]>(*group).map(|pixel| u32::from_le_bytes(pixel) & 0xff_ffff);
        [a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8].map(u32::to_le_bytes)
    };
    let mut packed_groups = Vec::with_capacity(groups.len() + 1);
    packed_groups.extend(groups.iter().map(pack_group));
    let mut rgb = packed_groups.into_flattened().into_flattened();
    rgb.extend(remainder.chunks(4).flat_map(|pixel| &pixel[..3]));
    rgb
}

/// Additive light has colour and no alpha, so alpha is first raised to the brightest channel.
fn unpremultiply_alpha(pixel: &mut [u8; 4]) {
    let alpha = pixel.iter().copied().max().unwrap_or(0);
    *pixel =
        pixel.map(|code| ((u16::from(code) * 255 + u16::from(alpha / 2)) / u16::from(alpha.max(1))) as u8);
    pixel[3] = alpha;
}
