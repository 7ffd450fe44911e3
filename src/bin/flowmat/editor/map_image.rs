//! The textures of the 2D view: a reduced copy of the flow map, and the uv layout.

use egui::{Color32, ColorImage, TextureHandle, TextureOptions};
use glam::{UVec2, Vec3, Vec4};
use tiny_skia::{Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::document::PaintSurface;
use flowmat::material::{Pixels, iter_coordinates};
use flowmat::scene::{ChangeSet, ImageChange, ImageRegion, Source};

/// A larger map is shown with every second or fourth texel, and so on.
const MAX_IMAGE_SIDE: u32 = 1024;
const LAYOUT_SIDE: f32 = 1024.0;
const TEXTURE_OPTIONS: TextureOptions =
    TextureOptions { magnification: egui::TextureFilter::Nearest, ..TextureOptions::LINEAR };

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Channel {
    #[default]
    Color,
    Red,
    Green,
    Blue,
    Alpha,
    /// The colours of the map's mask.
    Mask,
}

impl Channel {
    pub const ALL: [Self; 6] = [Self::Color, Self::Red, Self::Green, Self::Blue, Self::Alpha, Self::Mask];

    fn get_color(self, texel: Vec4) -> Color32 {
        let color = match self {
            Self::Color | Self::Mask => texel.truncate(),
            Self::Red => Vec3::splat(texel.x),
            Self::Green => Vec3::splat(texel.y),
            Self::Blue => Vec3::splat(texel.z),
            Self::Alpha => Vec3::splat(texel.w),
        };
        let color = (color * 255.0 + 0.5).as_u8vec3();
        Color32::from_rgb(color.x, color.y, color.z)
    }
}

pub struct MapImage {
    pub source: Source,
    pub channel: Channel,
    pub texture: TextureHandle,
    /// The parts of the map that changed since they were copied. `None` if all of it did.
    stale_regions: Option<Vec<ImageRegion>>,
}

fn get_stride(pixels: &Pixels) -> u32 {
    pixels.size().max_element().div_ceil(MAX_IMAGE_SIDE)
}

/// Returns the position in the reduced image of the part that shows `region`, and that part.
fn copy_region(pixels: &Pixels, channel: Channel, region: ImageRegion) -> (UVec2, ColorImage) {
    let stride = get_stride(pixels);
    let origin = region.origin / stride;
    let size = (region.end + stride - 1) / stride - origin;
    let colors =
        iter_coordinates(size).map(|offset| channel.get_color(pixels.at((origin + offset) * stride)));
    (origin, ColorImage::new([size.x as usize, size.y as usize], colors.collect()))
}

impl MapImage {
    pub fn new(context: &egui::Context, source: Source, channel: Channel) -> Self {
        let texture =
            context.load_texture("flow map", ColorImage::filled([1, 1], Color32::BLACK), TEXTURE_OPTIONS);
        Self { source, channel, texture, stale_regions: None }
    }

    pub fn record_changes(&mut self, changes: &ChangeSet) {
        // A hidden view collects regions without end.
        const MAX_REGION_COUNT: usize = 256;
        match (changes.images.get(&self.source), &mut self.stale_regions) {
            (None, _) => {}
            (Some(ImageChange::Regions(regions)), Some(stale)) if stale.len() < MAX_REGION_COUNT => {
                stale.extend(regions)
            }
            _ => self.stale_regions = None,
        }
    }

    /// `pixels` are those of `source`.
    pub fn update_texture(&mut self, pixels: &Pixels) {
        let Some(regions) = self.stale_regions.replace(vec![]) else {
            let whole = ImageRegion { origin: UVec2::ZERO, end: pixels.size() };
            return self
                .texture
                .set(copy_region(&pixels.decompressed(), self.channel, whole).1, TEXTURE_OPTIONS);
        };
        for region in regions {
            let (origin, image) = copy_region(pixels, self.channel, region);
            self.texture.set_partial([origin.x as usize, origin.y as usize], image, TEXTURE_OPTIONS);
        }
    }
}

/// Draws the edges of the surface's triangles over the map's unit square, white on transparent.
pub fn draw_uv_layout(surface: &PaintSurface) -> Option<ColorImage> {
    let map_size = surface.map_size().as_vec2();
    let scale = LAYOUT_SIDE / map_size.max_element();
    let size = (map_size * scale).ceil().as_uvec2();
    let mut path = PathBuilder::new();
    for face in &surface.faces {
        let [a, b, c] = face.uvs.map(|uv| surface.convert_to_texel(uv) * scale);
        path.move_to(a.x, a.y);
        path.line_to(b.x, b.y);
        path.line_to(c.x, c.y);
        path.close();
    }
    let mut pixmap = Pixmap::new(size.x, size.y)?;
    let mut paint = Paint::default();
    paint.set_color_rgba8(255, 255, 255, 150);
    // A width of zero is a hairline.
    pixmap.stroke_path(
        &path.finish()?,
        &paint,
        &Stroke { width: 0.0, ..Stroke::default() },
        Transform::identity(),
        None,
    );
    Some(ColorImage::from_rgba_premultiplied([size.x as usize, size.y as usize], pixmap.data()))
}
