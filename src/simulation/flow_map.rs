//! Encodes a flow field as a flow map.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::field::FlowField;
use crate::image::dilate;
use crate::material::{FlowAxes, Pixels, Texels};
use crate::parallel;

/// Dry texels this near the water continue its values, so that filtering leaves no still rim.
const DILATION_TEXEL_COUNT: usize = 4;

/// A flow field as a texture, with a texel for each cell.
#[derive(Debug, Clone, PartialEq)]
pub struct FlowMap {
    /// 16-bit RGBA: the velocity in uv units and the default axes in red and green, and foam in blue.
    pub pixels: Pixels,
    /// The speed, in uv units a second, that the ends of the range stand for. A material moves at the
    /// true speed when `strength * speed` equals it.
    pub full_scale: f32,
}

impl FlowMap {
    /// Scales the map so that the fastest wet cell just fits.
    pub fn new(field: &FlowField) -> crate::Result<Self> {
        let grid = field.grid;
        let mut has_value =
            parallel::create_elements(field.depth.len(), |index| field.depth[index] > FlowField::WET_DEPTH);
        let get_value = |index: usize| {
            if has_value[index] { field.get_uv_velocity(index).extend(field.foam[index]) } else { Vec3::ZERO }
        };
        let mut values = parallel::create_elements(grid.cell_count(), get_value);
        let max_component =
            values.par_iter().map(|value| value.truncate().abs().max_element()).reduce(|| 0.0, f32::max);
        // Still water gets the range of a slow current rather than one that magnifies rounding error.
        let full_scale = max_component.max(0.01 / grid.extent().max_element());

        dilate(
            grid.size(),
            &mut has_value,
            DILATION_TEXEL_COUNT,
            |_| true,
            |index, sources| {
                values[index] =
                    sources.iter().map(|&source| values[source]).sum::<Vec3>() / sources.len() as f32;
            },
        );

        let scale: Vec2 = 0.5 * FlowAxes::LeftDown.direction() / full_scale;
        let encode_texel = |value: &Vec3| {
            let color = (0.5 + scale * value.truncate()).extend(value.z).extend(1.0);
            (color * 65535.0 + 0.5).as_u16vec4().to_array()
        };
        let texels =
            Texels::U16(parallel::create_elements(values.len(), |index| encode_texel(&values[index])));
        Ok(Self { pixels: Pixels::new(grid.size().x, grid.size().y, texels)?, full_scale })
    }
}
