//! Grey images as heightmaps.

use rayon::prelude::*;

use super::raster::{Encoding, Raster};
use crate::material::{Pixels, Texels};
use crate::scene::error::Problem;

/// The largest difference between a grey texel's channels, as a fraction of the full scale.
const MAX_CHROMA: f32 = 0.06;

/// The red channel, with fully transparent texels as no-data. Fails if the image is in colour.
pub fn convert_image(format: &'static str, pixels: &Pixels) -> Result<Raster, Problem> {
    let pixels = pixels.decompressed();
    let (values, encoding) = match pixels.texels() {
        Texels::U8(texels) => (extract_heights(texels, u8::MAX.into())?, Encoding::Codes(8)),
        Texels::U16(texels) => (extract_heights(texels, u16::MAX.into())?, Encoding::Codes(16)),
        Texels::F32(texels) => (extract_heights(texels, 1.0)?, Encoding::Floats),
        _ => {
            return Err(Problem::Unsupported(
                "is block-compressed; export the heightmap as a 16-bit PNG".into(),
            ));
        }
    };
    Ok(Raster::new(format, pixels.size(), values, encoding))
}

fn extract_heights<T: Copy + Into<f32> + Sync>(
    texels: &[[T; 4]],
    full_scale: f32,
) -> Result<Vec<f32>, Problem> {
    let texels = texels.par_iter().map(|texel| texel.map(T::into));
    let is_colored = |&[red, green, blue, alpha]: &[f32; 4]| {
        let is_red_only = green == 0.0 && blue == 0.0;
        alpha > 0.0 && !is_red_only && (red - green).abs().max((red - blue).abs()) > MAX_CHROMA * full_scale
    };
    let colored_percentage = 100 * texels.clone().filter(is_colored).count() / texels.len();
    if colored_percentage > 1 {
        return Err(Problem::Unsupported(format!(
            "is in colour ({colored_percentage}% of its texels); expected a grey heightmap, not a shaded map, \
             a flow map or RGB-encoded elevations"
        )));
    }
    // Some exporters leave alpha at zero everywhere.
    let has_alpha = texels.clone().any(|[.., alpha]| alpha > 0.0);
    Ok(texels.map(|[red, .., alpha]| if has_alpha && alpha <= 0.0 { f32::NAN } else { red }).collect())
}
