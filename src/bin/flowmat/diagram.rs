//! Images that explain a flow map, and the scene layers that show them.

mod flow_field;
mod heatmap;

use std::collections::HashMap;
use std::sync::Arc;

use glam::{IVec2, Vec2, vec2};
use tiny_skia::{LineCap, Paint, PathBuilder, Pixmap, Stroke, Transform};

use self::heatmap::ScalarField;
pub use self::heatmap::{Legend, Quantity};
use crate::document::{Document, FlowMap, is_live_water_material};
use flowmat::material::{
    Blend, ColorSpace, Filter, Kind, Material, Pixels, Sampling, Slot, Surface, Texels, Texture, Wrap,
    iter_coordinates,
};
use flowmat::scene::{ChangeSet, Object, Scene, SceneMaterial, SceneMaterialId, Source, TextureFile};

/// The longer side of a line drawing, and the distances in it, in pixels.
const DRAWING_SIZE: f32 = 1024.0;
const ARROW_SPACING: f32 = 32.0;
const STREAMLINE_SPACING: f32 = 12.0;
const STREAMLINE_STEP: f32 = 2.0;
/// In steps: the limit in each direction from the seed, the shortest line drawn, and the arrowhead interval.
const MAX_STREAMLINE_LENGTH: usize = 200;
const MIN_STREAMLINE_LENGTH: usize = 17;
const ARROWHEAD_INTERVAL: usize = 90;
/// A streamline ends below this fraction of the highest speed.
const MIN_STREAMLINE_SPEED: f32 = 0.01;
const CLAMPED_SAMPLING: Sampling = Sampling { wrap: [Wrap::Clamp; 2], filter: Filter::Linear };

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Diagram {
    Arrows,
    Depth,
    Speed,
    Foam,
    Stretch,
}

/// What [`Diagram::add_layers`] added to a scene.
pub struct DiagramLayers {
    pub changes: ChangeSet,
    /// `None` for arrows, and if no material has the data.
    pub legend: Option<Legend>,
}

impl Diagram {
    pub const ALL: [Self; 5] = [Self::Arrows, Self::Depth, Self::Speed, Self::Foam, Self::Stretch];

    fn quantity(self) -> Option<Quantity> {
        match self {
            Self::Arrows => None,
            Self::Depth => Some(Quantity::Depth),
            Self::Speed => Some(Quantity::Speed),
            Self::Foam => Some(Quantity::Foam),
            Self::Stretch => Some(Quantity::Stretch),
        }
    }

    /// The text that replaces a legend.
    pub fn describe_without_legend(self) -> &'static str {
        match self {
            Self::Arrows => "Arrows point where the water moves; the longest are the fastest",
            Self::Depth => "No depth to show: it comes from water on a terrain",
            Self::Foam => "No foam to show: no flow map has foam in blue",
            Self::Speed | Self::Stretch => "Nothing to show: no object has a flow map",
        }
    }

    /// A copy of `document` that shows this diagram on every surface that has a flow map, and a description of
    /// its scale.
    pub fn apply(self, document: &Document) -> (Document, String) {
        let mut result = document.clone();
        let description = match self.add_layers(document, &mut result.scene, &mut result.assets.images).legend
        {
            Some(Legend { quantity, max_value }) => {
                format!("{quantity:?} runs from 0 to {max_value} {}", quantity.unit())
            }
            None => self.describe_without_legend().into(),
        };
        (result, description)
    }

    /// Draws this diagram of each flow map into `images`, and shows them as [`add_layers`] does.
    pub fn add_layers(
        self,
        document: &Document,
        scene: &mut Scene,
        images: &mut HashMap<Source, Arc<Pixels>>,
    ) -> DiagramLayers {
        let mut fields = HashMap::new();
        for (id, material) in document.scene.materials.iter() {
            if let Some((quantity, map)) = self.quantity().zip(document.flow_map(material))
                && !is_live_water_material(&document.scene, id)
            {
                fields.extend(
                    quantity.measure_field(document, id, map).map(|field| (material.name.as_str(), field)),
                );
            }
        }
        let legend = self
            .quantity()
            .filter(|_| !fields.is_empty())
            .map(|quantity| Legend::new(quantity, fields.values()));
        let mut new_images = ChangeSet::default();
        let mut changes = add_layers(document, scene, Blend::Alpha, |material, map| {
            let image = match self {
                Self::Arrows => PixelField::new(map)?.draw_arrows(),
                _ => legend?.draw_heatmap(fields.get(material.name.as_str())?),
            };
            let source = Source::Builtin(format!("{self:?} of {}", material.name));
            images.insert(source.clone(), Arc::new(image?));
            new_images.add_image(source.clone());
            Some(source)
        });
        changes.merge(new_images);
        DiagramLayers { changes, legend }
    }
}

/// Appends to `scene`, a copy of the document's, a layer over each object that has a flow map. The layer
/// blends the image that `get_image` names, in the map's uv. Returns the materials and objects that it changed.
pub fn add_layers(
    document: &Document,
    scene: &mut Scene,
    blend: Blend,
    mut get_image: impl FnMut(&SceneMaterial, FlowMap) -> Option<Source>,
) -> ChangeSet {
    let mut changes = ChangeSet::default();
    let mut layer_materials = HashMap::new();
    // Layers draw last, and diagrams after masks.
    let queue = if blend == Blend::Alpha { i32::MAX } else { i32::MAX - 1 };
    for (id, material) in document.scene.materials.iter() {
        // Live water hides the object that its material's flow map belongs to.
        if is_live_water_material(&document.scene, id) {
            remove_waves(scene, id, &mut changes);
            continue;
        }
        let Some(map) = document.flow_map(material) else { continue };
        let Some(source) = get_image(material, map) else { continue };
        let surface = Surface { blend, queue: Some(queue), ..material.material.surface };
        let layer_id = scene.materials.push(SceneMaterial {
            name: format!("{} over {}", source.name(), material.name),
            material: Material { surface, ..Texture::default().into() },
            textures: [(
                Slot::Main,
                TextureFile { sampling: map.file.sampling, ..TextureFile::new(Slot::Main, source) },
            )]
            .into(),
        });
        layer_materials.insert(id, layer_id);
        remove_waves(scene, id, &mut changes);
        changes.materials.insert(layer_id);
    }
    for object in document.scene.objects.values() {
        if let Some(&material) = layer_materials.get(&object.material) {
            changes.objects.insert(scene.objects.push(Object { name: None, material, ..object.clone() }));
        }
    }
    changes
}

/// Waves would rise through a layer.
fn remove_waves(scene: &mut Scene, id: SceneMaterialId, changes: &mut ChangeSet) {
    if let Kind::River(river) = &mut scene.materials[id].material.kind {
        river.wave_height = 0.0;
        changes.materials.insert(id);
    }
}

/// Streamlines over a heatmap of the speed.
pub fn draw_streamlines(map: FlowMap) -> Option<Pixels> {
    let field = PixelField::new(map)?;
    let speed = field.draw_speed()?;
    let mut image = field.draw_streamlines()?;
    for position in iter_coordinates(image.size()) {
        let background =
            speed.sample(field.pixel_to_uv(position.as_vec2() + 0.5), CLAMPED_SAMPLING, ColorSpace::Gamma);
        let line = image.at(position);
        image.set(position, background.lerp(line, line.w).with_w(1.0));
    }
    Some(image)
}

/// A map's motion in the pixel space of a drawing, with y down. The highest speed is 1.
struct PixelField {
    size: Vec2,
    motion: Pixels,
}

impl PixelField {
    fn new(map: FlowMap) -> Option<Self> {
        let field = map.field();
        let map_size = map.pixels.size().as_vec2();
        let size = (map_size * DRAWING_SIZE / map_size.max_element()).round().max(Vec2::splat(ARROW_SPACING));
        let scale = size * vec2(1.0, -1.0) * (map.flow.strength * map.flow.speed as f32).signum();
        let max_speed = field.motion.iter().map(|&motion| (motion * scale).length()).fold(1e-3, f32::max);
        let velocities = field.motion.iter().map(|&motion| motion * scale / max_speed);
        let texels = velocities.map(|velocity| [velocity.x, velocity.y, 0.0, 0.0]).collect();
        Some(Self { size, motion: Pixels::new(field.size.x, field.size.y, Texels::F32(texels)).ok()? })
    }

    fn pixel_to_uv(&self, pixel: Vec2) -> Vec2 {
        vec2(pixel.x, self.size.y - pixel.y) / self.size
    }

    fn sample_velocity(&self, pixel: Vec2) -> Vec2 {
        self.motion.sample(self.pixel_to_uv(pixel), CLAMPED_SAMPLING, ColorSpace::Gamma).truncate().truncate()
    }

    /// The centres of a grid of cells about `spacing` pixels wide.
    fn list_grid_points(&self, spacing: f32) -> impl Iterator<Item = Vec2> {
        let cell_count = (self.size / spacing).as_uvec2();
        iter_coordinates(cell_count)
            .map(move |cell| (cell.as_vec2() + 0.5) * self.size / cell_count.as_vec2())
    }

    fn draw_speed(&self) -> Option<Pixels> {
        let size = self.motion.size();
        let values = iter_coordinates(size).map(|position| self.motion.at(position).length()).collect();
        Legend { quantity: Quantity::Speed, max_value: 1.0 }.draw_heatmap(&ScalarField { size, values })
    }

    fn draw_arrows(&self) -> Option<Pixels> {
        let mut path = PathBuilder::new();
        for center in self.list_grid_points(ARROW_SPACING) {
            let (direction, speed) = self.sample_velocity(center).normalize_and_length();
            // The square root keeps slow water readable beside fast water.
            let half_arrow = direction * speed.sqrt() * ARROW_SPACING * 0.42;
            add_polyline(&mut path, &[center - half_arrow, center + half_arrow]);
            add_arrowhead(&mut path, center + half_arrow, half_arrow * 0.6);
        }
        self.stroke_path(path, 2.0)
    }

    fn draw_streamlines(&self) -> Option<Pixels> {
        let mut path = PathBuilder::new();
        let mut cell_owners = HashMap::new();
        let seeds =
            [8.0, 3.0, 1.0].into_iter().flat_map(|factor| self.list_grid_points(factor * STREAMLINE_SPACING));
        for (line_index, seed) in seeds.enumerate() {
            let mut points = self.trace_streamline(seed, -STREAMLINE_STEP, line_index, &mut cell_owners);
            points.reverse();
            points.extend(
                self.trace_streamline(seed, STREAMLINE_STEP, line_index, &mut cell_owners)
                    .into_iter()
                    .skip(1),
            );
            if points.len() < MIN_STREAMLINE_LENGTH {
                continue;
            }
            add_polyline(&mut path, &points);
            for &point in
                points.iter().skip(points.len().min(ARROWHEAD_INTERVAL) / 2).step_by(ARROWHEAD_INTERVAL)
            {
                add_arrowhead(&mut path, point, self.sample_velocity(point).normalize_or_zero() * 7.0);
            }
        }
        self.stroke_path(path, 1.2)
    }

    /// Integrates with the midpoint method until the water is still or another line owns the grid cell.
    fn trace_streamline(
        &self,
        seed: Vec2,
        step: f32,
        line_index: usize,
        cell_owners: &mut HashMap<IVec2, usize>,
    ) -> Vec<Vec2> {
        let mut points = vec![];
        let mut point = seed;
        while points.len() < MAX_STREAMLINE_LENGTH
            && point == point.clamp(Vec2::ZERO, self.size)
            && self.sample_velocity(point).length() > MIN_STREAMLINE_SPEED
            && *cell_owners.entry((point / STREAMLINE_SPACING).as_ivec2()).or_insert(line_index) == line_index
        {
            points.push(point);
            let midpoint = point + self.sample_velocity(point).normalize_or_zero() * step / 2.0;
            let Some(direction) = self.sample_velocity(midpoint).try_normalize() else { break };
            point += direction * step;
        }
        points
    }

    /// White with a dark outline, which is visible on any background.
    fn stroke_path(&self, path: PathBuilder, width: f32) -> Option<Pixels> {
        let mut pixmap = Pixmap::new(self.size.x as u32, self.size.y as u32)?;
        if let Some(path) = path.finish() {
            for (gray, alpha, width) in [(0, 170, width + 2.0), (255, 255, width)] {
                let mut paint = Paint::default();
                paint.set_color_rgba8(gray, gray, gray, alpha);
                let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
                pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
            }
        }
        let colors = pixmap.pixels().iter().map(|pixel| pixel.demultiply());
        let texels = colors.map(|color| [color.red(), color.green(), color.blue(), color.alpha()]).collect();
        Pixels::new(pixmap.width(), pixmap.height(), Texels::U8(texels)).ok()
    }
}

fn add_polyline(path: &mut PathBuilder, points: &[Vec2]) {
    path.move_to(points[0].x, points[0].y);
    for point in &points[1..] {
        path.line_to(point.x, point.y);
    }
}

/// `axis` runs from the base of the arrowhead to its `tip`.
fn add_arrowhead(path: &mut PathBuilder, tip: Vec2, axis: Vec2) {
    let half_base = axis.perp() * 0.6;
    add_polyline(path, &[tip - axis + half_base, tip, tip - axis - half_base]);
}
