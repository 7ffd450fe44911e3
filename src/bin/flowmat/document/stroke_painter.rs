//! Paints the dabs of one stroke a tile at a time, so that a large brush can be spread over frames.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use glam::{I64Vec2, IVec2, UVec2, Vec2, Vec3, Vec4, vec2};

use super::brush::{Dab, Effect, FlowBrush, Sample, compute_dab_opacity, compute_falloff};
use super::land::is_land_color;
use super::motion::{decode_motion, encode_motion};
use super::paint_surface::{Layout, PaintSurface, UvFrame};
use super::tiles::{TileOrigin, crop_tile, list_tiles};
use flowmat::material::{Flow, Pixels, Wrap, iter_coordinates};
use flowmat::scene::{BrushSettings, ImageRegion, StrokeTool};

/// Smoothing averages the texels at this fraction of the radius.
const SMOOTHING_DISTANCE: f32 = 0.25;
/// One visit to a tile paints at most this many dabs, which bounds its time.
const MAX_DABS_PER_VISIT: usize = 6;
/// Smoothing reads five texels for each that it writes.
const MAX_SMOOTHING_DABS_PER_VISIT: usize = 2;

/// The image that is painted, and how its material reads it.
#[derive(Clone, Copy)]
pub struct Canvas<'a> {
    pub pixels: &'a Pixels,
    pub flow: Flow,
    /// A mask of the same size, whose land a flow brush leaves alone.
    pub mask: Option<&'a Pixels>,
}

#[derive(Clone, Copy)]
struct PlacedDab {
    dab: Dab,
    /// The plane that touches the dab's centre, moved into the repeat of the map that is painted.
    plane: UvFrame,
}

pub struct StrokePainter {
    pub surface: Arc<PaintSurface>,
    pub effect: Effect,
    settings: BrushSettings,
    radius: f32,
    wrap: [Wrap; 2],
    previous_center: Option<Vec3>,
    /// The points that are not yet assigned to tiles.
    pending_points: VecDeque<Vec3>,
    pending_dabs: HashMap<TileOrigin, Vec<PlacedDab>>,
    /// The keys of `pending_dabs`, oldest first.
    pending_tiles: VecDeque<TileOrigin>,
}

impl StrokePainter {
    pub fn new(
        surface: Arc<PaintSurface>,
        effect: Effect,
        settings: BrushSettings,
        radius: f32,
        wrap: [Wrap; 2],
    ) -> Self {
        Self {
            surface,
            effect,
            settings,
            radius,
            wrap,
            previous_center: None,
            pending_points: VecDeque::new(),
            pending_dabs: HashMap::new(),
            pending_tiles: VecDeque::new(),
        }
    }

    /// `point` holds the map's uv and the pen's pressure.
    pub fn add_point(&mut self, point: Vec3) {
        self.pending_points.push_back(point);
    }

    pub fn is_finished(&self) -> bool {
        self.pending_points.is_empty() && self.pending_tiles.is_empty()
    }

    /// Does one short piece of the pending work. Returns a tile if that changed one.
    pub fn paint_next_tile(&mut self, canvas: Canvas) -> Option<(TileOrigin, Pixels)> {
        let is_smoothing = self.effect == Effect::Flow(StrokeTool::Smooth);
        let max_dab_count = if is_smoothing { MAX_SMOOTHING_DABS_PER_VISIT } else { MAX_DABS_PER_VISIT };
        // Queuing the points first lets one visit to a tile serve several dabs.
        let is_oldest_tile_full =
            self.pending_tiles.front().is_some_and(|tile| self.pending_dabs[tile].len() >= max_dab_count);
        if !is_oldest_tile_full && let Some(point) = self.pending_points.pop_front() {
            self.queue_dab(point);
            return None;
        }
        let origin = self.pending_tiles.pop_front()?;
        let mut dabs = self.pending_dabs.remove(&origin)?;
        if dabs.len() > max_dab_count {
            self.pending_dabs.insert(origin, dabs.split_off(max_dab_count));
            self.pending_tiles.push_front(origin);
        }
        Some((origin, self.paint_tile(canvas, origin, &dabs)?))
    }

    fn queue_dab(&mut self, point: Vec3) {
        let surface = self.surface.clone();
        let Some(plane) = surface.find_frame(point.truncate()) else { return };
        let center = plane.position;
        let previous_center = self.previous_center.replace(center).unwrap_or(center);
        let pressure = point.z.clamp(0.0, 1.0);
        let paints_mask = matches!(self.effect, Effect::Mask(_));
        let texel_length = surface.uv_length / surface.map_size().max_element() as f32;
        let dab = Dab {
            center,
            direction: (center - previous_center).normalize_or_zero(),
            // A mask has no partial values, so there pressure sets the radius.
            radius: (if paints_mask { self.radius * pressure } else { self.radius }).max(texel_length),
            opacity: compute_dab_opacity(self.settings.strength * pressure),
        };
        if surface.layout == Layout::Unique {
            for origin in surface.iter_nearby_tiles(center, dab.radius) {
                self.add_dab_to_tile(origin, PlacedDab { dab, plane });
            }
            return;
        }
        let extent = plane.get_uv_extent(dab.radius);
        let first_uv = self.fold_uv(plane.uv);
        let is_repeating = IVec2::from(self.wrap.map(|wrap| i32::from(wrap == Wrap::Repeat)));
        for offset in iter_coordinates((2 * is_repeating + 1).as_uvec2()) {
            let mut plane = plane;
            plane.uv = first_uv + (offset.as_ivec2() - is_repeating).as_vec2();
            let size = surface.map_size().as_vec2();
            let texel_center = vec2(plane.uv.x, 1.0 - plane.uv.y) * size;
            let origin = (texel_center - extent * size).min(size).as_uvec2();
            let end = (texel_center + extent * size).ceil().min(size).as_uvec2();
            if origin.cmplt(end).all() {
                for origin in list_tiles(ImageRegion { origin, end }) {
                    self.add_dab_to_tile(origin, PlacedDab { dab, plane });
                }
            }
        }
    }

    /// The uv in the unit square that shows the same texel, on each axis that is not clamped.
    fn fold_uv(&self, mut uv: Vec2) -> Vec2 {
        for (axis, wrap) in self.wrap.into_iter().enumerate() {
            uv[axis] = match wrap {
                Wrap::Repeat => uv[axis].rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => uv[axis],
            };
        }
        uv
    }

    fn add_dab_to_tile(&mut self, origin: TileOrigin, dab: PlacedDab) {
        let entry = self.pending_dabs.entry(origin);
        if matches!(entry, Entry::Vacant(_)) {
            self.pending_tiles.push_back(origin);
        }
        entry.or_default().push(dab);
    }

    /// Calls `visit` for each dab in turn with the position in the tile of each texel that it covers.
    fn visit_samples(
        &self,
        origin: TileOrigin,
        tile_size: UVec2,
        dabs: &[PlacedDab],
        mut visit: impl FnMut(&PlacedDab, UVec2, Sample),
    ) {
        let surface = &self.surface;
        let tile_frames = (surface.layout == Layout::Unique).then(|| surface.rasterize_tile(origin));
        let first_uv = surface.convert_from_texel(UVec2::from(origin).as_vec2() + 0.5);
        let uv_step = vec2(1.0, -1.0) / surface.map_size().as_vec2();
        for placed in dabs {
            let plane_normal = placed.plane.tangents[0].cross(placed.plane.tangents[1]).normalize_or_zero();
            let inverse_radius = placed.dab.radius.recip();
            for y in 0..tile_size.y {
                for x in 0..tile_size.x {
                    let (frame, normal) = match &tile_frames {
                        None => (&placed.plane, plane_normal),
                        Some(tile) => {
                            let Some((frame, normal)) = tile.get_frame(UVec2::new(x, y)) else { continue };
                            (frame, *normal)
                        }
                    };
                    let position = frame.get_position(first_uv + uv_step * vec2(x as f32, y as f32));
                    let offset = (position - placed.dab.center) * inverse_radius;
                    if offset.length_squared() < 1.0 {
                        let weight = placed.dab.opacity * compute_falloff(&self.settings, offset.length());
                        visit(placed, UVec2::new(x, y), Sample { frame, normal, offset, weight });
                    }
                }
            }
        }
    }

    /// Returns `None` if no texel changes.
    fn paint_tile(&self, canvas: Canvas, origin: TileOrigin, dabs: &[PlacedDab]) -> Option<Pixels> {
        let mut tile = crop_tile(canvas.pixels, origin);
        let is_changed = match self.effect {
            Effect::Flow(tool) => self.paint_flow(canvas, tool, origin, dabs, &mut tile),
            Effect::Mask(cell) => {
                let color = Vec4::from(cell.color().map(f32::from)) / 255.0;
                let mut is_changed = false;
                self.visit_samples(origin, tile.size(), dabs, |_, position, _| {
                    is_changed = is_changed || tile.at(position) != color;
                    tile.set(position, color);
                });
                is_changed
            }
        };
        is_changed.then_some(tile)
    }

    /// Returns whether a texel of `tile` changed. Only those that do are encoded again.
    fn paint_flow(
        &self,
        canvas: Canvas,
        tool: StrokeTool,
        origin: TileOrigin,
        dabs: &[PlacedDab],
        tile: &mut Pixels,
    ) -> bool {
        let brush = FlowBrush { tool, settings: self.settings, full_speed: self.surface.uv_length };
        let size = tile.size();
        let tile_origin = UVec2::from(origin);
        let decode_texel =
            |position: UVec2| decode_motion(tile, &canvas.flow, position).extend(tile.at(position).z);
        let old_values = Vec::from_iter(iter_coordinates(size).map(decode_texel));
        let mut values = old_values.clone();
        self.visit_samples(origin, size, dabs, |placed, position, sample| {
            let value = &mut values[(position.y * size.x + position.x) as usize];
            let motion = value.truncate();
            *value = brush.apply_dab(&placed.dab, &sample, *value, || {
                let extent = sample.frame.get_uv_extent(SMOOTHING_DISTANCE * placed.dab.radius);
                self.average_motion(canvas, tile_origin + position, motion, extent)
            });
        });
        let mut is_changed = false;
        for (position, (value, old_value)) in iter_coordinates(size).zip(values.into_iter().zip(old_values)) {
            if value == old_value
                || canvas.mask.is_some_and(|mask| is_land_color(mask.at(tile_origin + position)))
            {
                continue;
            }
            let texel = match tool {
                StrokeTool::Foam => tile.at(position).with_z(value.z),
                _ => encode_motion(tile, &canvas.flow, position, value.truncate()),
            };
            tile.set(position, texel);
            is_changed = true;
        }
        is_changed
    }

    /// The mean of `center_motion` and the motion of the four texels at `uv_extent` from `position`.
    fn average_motion(&self, canvas: Canvas, position: UVec2, center_motion: Vec2, uv_extent: Vec2) -> Vec2 {
        let size = canvas.pixels.size().as_i64vec2();
        let distance = (uv_extent * size.as_vec2()).as_i64vec2().clamp(I64Vec2::ONE, size);
        let mut sum = center_motion;
        for direction in [I64Vec2::X, I64Vec2::Y, I64Vec2::NEG_X, I64Vec2::NEG_Y] {
            let neighbor = position.as_i64vec2() + direction * distance;
            let neighbor =
                UVec2::from([0, 1].map(|axis| self.wrap[axis].apply(neighbor[axis], size[axis]) as u32));
            let motion = decode_motion(canvas.pixels, &canvas.flow, neighbor);
            // Between the islands of a mesh the map is still, which must not slow their edges.
            let is_gap = self.surface.layout == Layout::Unique && motion == Vec2::ZERO;
            sum += if is_gap { center_motion } else { motion };
        }
        sum / 5.0
    }
}
