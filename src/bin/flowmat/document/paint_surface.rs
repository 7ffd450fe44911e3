//! The geometry under a flow map: which point of the world each texel lies at.

use std::sync::Arc;

use glam::{Mat2, Mat4, UVec2, Vec2, Vec3, vec2};

use super::tiles::{TILE_SIZE, TileOrigin};
use crate::host::target_formats::is_flat_scene;
use flowmat::material::{Surface, iter_coordinates};
use flowmat::mesh::{Bounds, Mesh, Primitive, Vertex};
use flowmat::scene::{MeshSource, Object, Scene};

/// Texels this near an island belong to it, so that filtering reads no unpainted ones.
const PADDING: f32 = 4.0;
/// Uvs may exceed one repeat of the map by this much and still count as unique.
const UV_TOLERANCE: f32 = 0.02;
const NO_FRAME: u32 = u32::MAX;

/// An affine map from the flow map's uv to the world.
#[derive(Debug, Clone, Copy)]
pub struct UvFrame {
    pub uv: Vec2,
    /// The world position at `uv`.
    pub position: Vec3,
    /// The world displacements of one unit of u and of v.
    pub tangents: [Vec3; 2],
    /// The gradients of u and of v.
    gradients: [Vec3; 2],
}

impl UvFrame {
    /// Returns `None` if the tangents span no area.
    pub fn new(uv: Vec2, position: Vec3, tangents: [Vec3; 2]) -> Option<Self> {
        let (normal, area) = tangents[0].cross(tangents[1]).normalize_and_length();
        let gradients = [tangents[1].cross(normal) / area, normal.cross(tangents[0]) / area];
        let is_valid = area.is_normal() && gradients.iter().all(|gradient| gradient.is_finite());
        is_valid.then_some(Self { uv, position, tangents, gradients })
    }

    pub fn get_position(&self, uv: Vec2) -> Vec3 {
        self.position + self.convert_to_world(uv - self.uv)
    }

    pub fn convert_to_world(&self, motion: Vec2) -> Vec3 {
        self.tangents[0] * motion.x + self.tangents[1] * motion.y
    }

    /// Projects `vector` into the frame's plane.
    pub fn convert_to_uv(&self, vector: Vec3) -> Vec2 {
        vec2(vector.dot(self.gradients[0]), vector.dot(self.gradients[1]))
    }

    /// The half extent in uv of a circle of `radius`.
    pub fn get_uv_extent(&self, radius: f32) -> Vec2 {
        radius * vec2(self.gradients[0].length(), self.gradients[1].length())
    }

    /// The same plane, with `uv` as its reference point.
    pub fn move_to(&self, uv: Vec2) -> Self {
        Self { uv, position: self.get_position(uv), ..*self }
    }
}

/// A triangle that has an area in the world and in uv.
#[derive(Clone, Copy)]
pub struct Face {
    pub uvs: [Vec2; 3],
    positions: [Vec3; 3],
}

impl Face {
    fn create_frame(&self) -> Option<UvFrame> {
        let [a, b, c] = self.positions;
        let inverse = Mat2::from_cols(self.uvs[1] - self.uvs[0], self.uvs[2] - self.uvs[0]).try_inverse()?;
        let tangents = [inverse.x_axis, inverse.y_axis].map(|step| (b - a) * step.x + (c - a) * step.y);
        UvFrame::new(self.uvs[0], a, tangents)
    }

    fn get_normal(&self) -> Vec3 {
        let [a, b, c] = self.positions;
        (b - a).cross(c - a).normalize_or_zero()
    }
}

/// A triangle in texel coordinates, as three lines.
struct TexelTriangle {
    /// The inward normal and the offset of each side.
    lines: [Vec3; 3],
}

impl TexelTriangle {
    fn new([a, b, c]: [Vec2; 3]) -> Self {
        let sign = (b - a).perp_dot(c - a).signum();
        let create_line = |[from, to]: [Vec2; 2]| {
            let normal = (to - from).perp().normalize_or_zero() * sign;
            normal.extend(-normal.dot(from))
        };
        Self { lines: [[a, b], [b, c], [c, a]].map(create_line) }
    }

    /// The distance of `point` from the nearest side; negative outside.
    fn measure_depth(&self, point: Vec2) -> f32 {
        let [first, second, third] = self.lines.map(|line| line.dot(point.extend(1.0)));
        first.min(second).min(third)
    }
}

/// How the map's texels relate to the surface.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// A built-in quad or plane, which is taken to continue without end.
    Planar,
    /// Each texel lies at one point at most.
    Unique,
    /// The map repeats over the mesh, so a dab is laid in the plane that touches its centre.
    Repeating,
}

/// All that a [`PaintSurface`] depends on.
#[derive(Clone)]
pub struct SurfaceKey {
    mesh: Arc<Mesh>,
    is_planar: bool,
    transform: Mat4,
    tiling: Vec2,
    offset: Vec2,
    map_size: UVec2,
}

impl SurfaceKey {
    /// `mesh` is that of `object`, which has a material of `scene`.
    pub fn new(scene: &Scene, object: &Object, mesh: Arc<Mesh>, map_size: UVec2) -> Self {
        let is_planar = matches!(object.mesh, MeshSource::Primitive(Primitive::Quad | Primitive::Plane));
        let Surface { tiling, offset, .. } = scene.materials[object.material].material.surface;
        let mut transform = object.transform();
        if is_planar && is_flat_scene(scene) {
            // A flat view shows its quad in the shape of the map.
            transform = Mat4::from_scale((map_size.as_vec2() / map_size.min_element() as f32).extend(1.0))
                * transform;
        }
        Self { mesh, is_planar, transform, tiling, offset, map_size }
    }
}

impl PartialEq for SurfaceKey {
    fn eq(&self, other: &Self) -> bool {
        let get_values = |key: &Self| (key.transform, key.tiling, key.offset, key.map_size);
        Arc::ptr_eq(&self.mesh, &other.mesh) && get_values(self) == get_values(other)
    }
}

/// The faces that touch one tile of the map.
#[derive(Clone)]
struct SurfaceTile {
    faces: Vec<u32>,
    bounds: Bounds,
}

/// The frame of each texel of a tile.
pub struct TileFrames {
    /// Each with the normal of its face.
    frames: Vec<(UvFrame, Vec3)>,
    /// Indices into `frames` or [`NO_FRAME`], in rows of [`TILE_SIZE`].
    indices: Vec<u32>,
}

impl TileFrames {
    /// The frame and the normal at `position` in the tile, or `None` if no face is near it.
    pub fn get_frame(&self, position: UVec2) -> Option<&(UvFrame, Vec3)> {
        self.frames.get(self.indices[(position.y * TILE_SIZE + position.x) as usize] as usize)
    }
}

pub struct PaintSurface {
    pub key: SurfaceKey,
    pub layout: Layout,
    pub faces: Vec<Face>,
    /// The side of a square with the world area of one repeat of the map. Brush sizes are fractions of it.
    pub reference_length: f32,
    /// The typical world length of the longer of the two uv axes.
    pub uv_length: f32,
    /// What is added to a uv to bring it into the unit square, if the layout is unique.
    uv_shift: Vec2,
    /// In rows. Empty unless the layout is unique.
    tiles: Vec<SurfaceTile>,
}

impl PaintSurface {
    pub fn new(key: SurfaceKey) -> Self {
        let convert_vertex = |vertex: &Vertex| {
            (vertex.uv * key.tiling + key.offset, key.transform.transform_point3(vertex.position))
        };
        let vertices = Vec::from_iter(key.mesh.vertices().iter().map(convert_vertex));
        let is_mirrored = key.transform.determinant() < 0.0;
        let mut faces = Vec::with_capacity(key.mesh.triangles().len());
        let mut area = 0.0;
        let mut uv_area = 0.0;
        let mut log_length_sum = 0.0;
        let mut uv_min = Vec2::INFINITY;
        let mut uv_max = Vec2::NEG_INFINITY;
        for &[a, b, c] in key.mesh.triangles() {
            let corners =
                if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| vertices[index as usize]);
            let face =
                Face { uvs: corners.map(|corner| corner.0), positions: corners.map(|corner| corner.1) };
            let Some(UvFrame { tangents: [along_u, along_v], .. }) = face.create_frame() else { continue };
            let face_uv_area = (face.uvs[1] - face.uvs[0]).perp_dot(face.uvs[2] - face.uvs[0]).abs() / 2.0;
            let face_area = face_uv_area * along_u.cross(along_v).length();
            uv_area += f64::from(face_uv_area);
            area += f64::from(face_area);
            log_length_sum += f64::from(face_area * along_u.length().max(along_v.length()).ln());
            for uv in face.uvs {
                uv_min = uv_min.min(uv);
                uv_max = uv_max.max(uv);
            }
            faces.push(face);
        }
        let uv_shift = -(uv_min + UV_TOLERANCE).floor();
        let is_unique = (uv_max + uv_shift).max_element() <= 1.0 + UV_TOLERANCE && uv_area <= 1.05;
        let layout = match (key.is_planar, is_unique) {
            (true, _) => Layout::Planar,
            (false, true) => Layout::Unique,
            (false, false) => Layout::Repeating,
        };
        let repeat_count = if layout == Layout::Planar { uv_area } else { uv_area.max(1.0) };
        let mut surface = Self {
            key,
            layout,
            faces,
            reference_length: (area / repeat_count).sqrt() as f32,
            uv_length: (log_length_sum / area).exp() as f32,
            uv_shift: Vec2::ZERO,
            tiles: vec![],
        };
        if layout == Layout::Unique {
            surface.uv_shift = uv_shift;
            surface.assign_faces_to_tiles();
        }
        surface
    }

    pub fn map_size(&self) -> UVec2 {
        self.key.map_size
    }

    fn count_tiles(&self) -> UVec2 {
        (self.map_size() + TILE_SIZE - 1) / TILE_SIZE
    }

    pub fn convert_to_texel(&self, uv: Vec2) -> Vec2 {
        let uv = uv + self.uv_shift;
        vec2(uv.x, 1.0 - uv.y) * self.map_size().as_vec2()
    }

    /// The uv, as the faces have it, of a point in texel coordinates.
    pub fn convert_from_texel(&self, point: Vec2) -> Vec2 {
        let point = point / self.map_size().as_vec2();
        vec2(point.x, 1.0 - point.y) - self.uv_shift
    }

    /// The first and the last texel that `face` may own.
    fn get_texel_bounds(&self, face: &Face) -> [UVec2; 2] {
        let [a, b, c] = face.uvs.map(|uv| self.convert_to_texel(uv));
        [a.min(b).min(c) - PADDING, a.max(b).max(c) + PADDING]
            .map(|point| point.as_uvec2().min(self.map_size() - 1))
    }

    fn assign_faces_to_tiles(&mut self) {
        let tile_counts = self.count_tiles();
        let empty_tile = SurfaceTile { faces: vec![], bounds: Bounds::around([]) };
        let mut tiles = vec![empty_tile; tile_counts.element_product() as usize];
        for (index, face) in self.faces.iter().enumerate() {
            let [first, last] = self.get_texel_bounds(face).map(|texel| texel / TILE_SIZE);
            let face_bounds = Bounds::around(face.positions);
            for offset in iter_coordinates(last + 1 - first) {
                let position = first + offset;
                let mut bounds = face_bounds;
                // A face that is larger than a tile counts only with its part in the tile.
                if (last - first).max_element() > 1
                    && let Some(frame) = face.create_frame()
                {
                    let corners = iter_coordinates(UVec2::splat(2))
                        .map(|corner| ((position + corner) * TILE_SIZE).as_vec2());
                    let tile_bounds = Bounds::around(
                        corners.map(|corner| frame.get_position(self.convert_from_texel(corner))),
                    );
                    bounds = Bounds {
                        min: tile_bounds.min.clamp(bounds.min, bounds.max),
                        max: tile_bounds.max.clamp(bounds.min, bounds.max),
                    };
                }
                let tile = &mut tiles[(position.y * tile_counts.x + position.x) as usize];
                tile.faces.push(index as u32);
                tile.bounds =
                    Bounds { min: tile.bounds.min.min(bounds.min), max: tile.bounds.max.max(bounds.max) };
            }
        }
        self.tiles = tiles;
    }

    fn get_tile(&self, texel: UVec2) -> &SurfaceTile {
        let position = texel.min(self.map_size() - 1) / TILE_SIZE;
        &self.tiles[(position.y * self.count_tiles().x + position.x) as usize]
    }

    /// The frame at `uv`, or `None` if no face is there.
    pub fn find_frame(&self, uv: Vec2) -> Option<UvFrame> {
        let point = self.convert_to_texel(uv);
        let measure_depth = |face: &Face| {
            TexelTriangle::new(face.uvs.map(|uv| self.convert_to_texel(uv))).measure_depth(point)
        };
        let face = match self.layout {
            Layout::Planar => self.faces.first(),
            Layout::Unique => {
                let faces =
                    self.get_tile(point.as_uvec2()).faces.iter().map(|&index| &self.faces[index as usize]);
                let deepest =
                    faces.map(|face| (face, measure_depth(face))).max_by(|a, b| a.1.total_cmp(&b.1));
                deepest.filter(|&(_, depth)| depth > -1.0).map(|(face, _)| face)
            }
            Layout::Repeating => self.faces.iter().find(|face| {
                let [a, b, c] = face.uvs;
                uv.distance_squared(uv.clamp(a.min(b).min(c), a.max(b).max(c))) < 1e-8
                    && measure_depth(face) > -0.1
            }),
        };
        Some(face?.create_frame()?.move_to(uv))
    }

    /// The tiles of a unique layout that have a point within `radius` of `center`.
    pub fn iter_nearby_tiles(&self, center: Vec3, radius: f32) -> impl Iterator<Item = TileOrigin> {
        let is_near = move |tile: &SurfaceTile| {
            !tile.faces.is_empty()
                && center.distance(center.max(tile.bounds.min).min(tile.bounds.max)) <= radius
        };
        let tiles = iter_coordinates(self.count_tiles()).zip(&self.tiles);
        tiles.filter(move |(_, tile)| is_near(tile)).map(|(position, _)| (position * TILE_SIZE).into())
    }

    /// Finds the face that each texel of a tile of a unique layout lies in, or else is nearest to.
    pub fn rasterize_tile(&self, origin: TileOrigin) -> TileFrames {
        let origin = UVec2::from(origin);
        let texel_count = (TILE_SIZE * TILE_SIZE) as usize;
        let mut tile = TileFrames { frames: vec![], indices: vec![NO_FRAME; texel_count] };
        let mut depths = vec![-PADDING; texel_count];
        for face in self.get_tile(origin).faces.iter().map(|&index| &self.faces[index as usize]) {
            let Some(frame) = face.create_frame() else { continue };
            let triangle =
                TexelTriangle::new(face.uvs.map(|uv| self.convert_to_texel(uv) - origin.as_vec2()));
            let [first, last] = self
                .get_texel_bounds(face)
                .map(|texel| texel.saturating_sub(origin).min(UVec2::splat(TILE_SIZE - 1)));
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    let index = (y * TILE_SIZE + x) as usize;
                    let depth = triangle.measure_depth(vec2(x as f32 + 0.5, y as f32 + 0.5));
                    if depth > depths[index] {
                        depths[index] = depth;
                        tile.indices[index] = tile.frames.len() as u32;
                    }
                }
            }
            tile.frames.push((frame, face.get_normal()));
        }
        tile
    }

    /// The mesh in world space with the map's uvs, if the flow must be solved on it rather than on the texels.
    pub fn create_solver_mesh(&self) -> Option<Mesh> {
        if self.layout != Layout::Unique {
            return None;
        }
        let key = &self.key;
        let convert_vertex = |vertex: &Vertex| Vertex {
            position: key.transform.transform_point3(vertex.position),
            uv: vertex.uv * key.tiling + key.offset + self.uv_shift,
            ..*vertex
        };
        Mesh::new(key.mesh.vertices().iter().map(convert_vertex).collect(), key.mesh.triangles().to_vec())
            .ok()
    }
}
