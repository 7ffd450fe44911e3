//! The quantities that a diagram shows as colours, and their legends.

use glam::{UVec2, Vec2, Vec4};

use crate::document::{Document, FlowMap, Layout, PaintSurface, SurfaceKey, TILE_SIZE};
use flowmat::material::{ColorSpace, FlowBlue, Pixels, Slot, Texels, iter_coordinates};
use flowmat::scene::{LoadReport, SceneMaterialId, read_field};

const MAX_FIELD_SIDE: u32 = 512;
const HEATMAP_ALPHA: u8 = 215;
/// A legend's range holds this fraction of the values that are not zero.
const RANGE_QUANTILE: f32 = 0.995;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quantity {
    Depth,
    Speed,
    Foam,
    Stretch,
}

/// Values in a flow map's uv, top row first. NaN is transparent.
pub struct ScalarField {
    pub size: UVec2,
    pub values: Vec<f32>,
}

/// The scale of a heatmap, which starts at zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Legend {
    pub quantity: Quantity,
    pub max_value: f32,
}

impl Legend {
    /// Ends at a round number that holds nearly all of `fields`.
    pub fn new<'a>(quantity: Quantity, fields: impl Iterator<Item = &'a ScalarField>) -> Self {
        if matches!(quantity, Quantity::Foam | Quantity::Stretch) {
            return Self { quantity, max_value: 100.0 };
        }
        let values = fields.flat_map(|field| field.values.iter().copied());
        let mut values = Vec::from_iter(values.filter(|&value| value > 1e-6 && value.is_finite()));
        if values.is_empty() {
            return Self { quantity, max_value: 1.0 };
        }
        let rank = (RANGE_QUANTILE * (values.len() - 1) as f32) as usize;
        let value = f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1);
        let decade = 10f64.powf(value.log10().floor());
        let steps = [1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0].map(|step| step * decade);
        Self { quantity, max_value: steps.into_iter().find(|&step| step >= value).unwrap_or(value) as f32 }
    }

    /// The colour at `fraction` of the range.
    pub fn get_color(&self, fraction: f32) -> [u8; 3] {
        let fraction = f64::from(fraction);
        let color = match self.quantity {
            Quantity::Depth => colorous::YELLOW_GREEN_BLUE.eval_continuous(fraction),
            Quantity::Speed => colorous::VIRIDIS.eval_continuous(fraction),
            Quantity::Foam => colorous::BLUES.eval_continuous(1.0 - fraction),
            Quantity::Stretch => colorous::RED_YELLOW_GREEN.eval_continuous(1.0 - fraction),
        };
        color.into_array()
    }

    pub fn draw_heatmap(&self, field: &ScalarField) -> Option<Pixels> {
        let palette = Vec::from_iter((0..=255u8).map(|index| self.get_color(f32::from(index) / 255.0)));
        let get_texel = |&value: &f32| {
            let [red, green, blue] = palette[usize::from((255.0 * value / self.max_value + 0.5) as u8)];
            [red, green, blue, if value.is_nan() { 0 } else { HEATMAP_ALPHA }]
        };
        Pixels::new(field.size.x, field.size.y, Texels::U8(field.values.iter().map(get_texel).collect())).ok()
    }
}

impl Quantity {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Depth => "m",
            Self::Speed => "m/s",
            Self::Foam | Self::Stretch => "%",
        }
    }

    /// Returns `None` if the material has no data for it.
    pub fn measure_field(
        self,
        document: &Document,
        material: SceneMaterialId,
        map: FlowMap,
    ) -> Option<ScalarField> {
        match self {
            Self::Depth => measure_depth(document, material),
            Self::Speed => measure_speed(document, material, map),
            Self::Foam if map.flow.flow_blue != FlowBlue::Foam => None,
            Self::Foam => Some(sample_image(map.pixels, |_, texel| 100.0 * texel.z)),
            Self::Stretch => Some(measure_stretch(map)),
        }
    }
}

pub fn measure_stretch(map: FlowMap) -> ScalarField {
    let field = map.field();
    let values = field.stretch().into_iter().map(|stretch| 100.0 * stretch * map.flow.strength.abs());
    ScalarField { size: field.size, values: values.collect() }
}

fn get_field_size(pixels: &Pixels) -> UVec2 {
    pixels.size().min(UVec2::splat(MAX_FIELD_SIDE))
}

/// `get_value` takes the position in the field and the texel there.
fn sample_image(pixels: &Pixels, get_value: impl Fn(UVec2, Vec4) -> f32) -> ScalarField {
    let pixels = pixels.decompressed();
    let size = get_field_size(&pixels);
    let values = iter_coordinates(size)
        .map(|cell| get_value(cell, pixels.at((2 * cell + 1) * pixels.size() / (2 * size))));
    ScalarField { size, values: values.collect() }
}

/// From the material's depth map, or else from the depths that a simulation left with the terrain.
fn measure_depth(document: &Document, material: SceneMaterialId) -> Option<ScalarField> {
    if let Some(texture) = document.scene.materials[material].textures.get(&Slot::Depth) {
        return Some(sample_image(document.assets.images.get(&texture.source)?, |_, texel| texel.x));
    }
    let source = document.scene.terrain.as_ref()?.water_depth.as_ref()?;
    let (size, values) = read_field(source, &mut LoadReport::default()).ok()?;
    Some(ScalarField { size, values })
}

/// The speed of the texture in the world, on the first object that has the material.
fn measure_speed(document: &Document, material: SceneMaterialId, map: FlowMap) -> Option<ScalarField> {
    let object = document.scene.objects.values().find(|object| object.material == material)?;
    let size = get_field_size(map.pixels);
    let mesh = document.assets.meshes.get(&object.mesh)?.clone();
    let surface = PaintSurface::new(SurfaceKey::new(&document.scene, object, mesh, size));
    let tile_counts = (size + TILE_SIZE - 1) / TILE_SIZE;
    let mut tiles = vec![];
    if surface.layout == Layout::Unique {
        tiles.extend(
            iter_coordinates(tile_counts).map(|tile| surface.rasterize_tile((tile * TILE_SIZE).into())),
        );
    }
    let plane = surface.find_frame(Vec2::ZERO).filter(|_| surface.layout == Layout::Planar);
    let color_space = if map.srgb && !map.pixels.is_float() { ColorSpace::Linear } else { ColorSpace::Gamma };
    let rate = (map.flow.strength * map.flow.speed as f32).abs();
    let is_coarse = map.pixels.is_coarse();
    Some(sample_image(map.pixels, |cell, texel| {
        let motion = map.flow.motion(color_space.decode(texel), is_coarse) * rate;
        let tile = tiles.get((cell.y / TILE_SIZE * tile_counts.x + cell.x / TILE_SIZE) as usize);
        let frame =
            tile.and_then(|tile| tile.get_frame(cell % TILE_SIZE)).map(|(frame, _)| frame).or(plane.as_ref());
        match frame {
            Some(frame) => frame.convert_to_world(motion).length(),
            None if tile.is_some() => 0.0,
            None => motion.length() * surface.reference_length,
        }
    }))
}
