//! The camera of the window and of rendered files.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;

use flowmat::mesh::{Bounds, Mesh};
use flowmat::scene::{Assets, Camera, Scene};
use glam::camera::rh::proj::vulkan;
use glam::{EulerRot, Mat4, Quat, UVec2, Vec2, Vec3, Vec3Swizzles};

/// In radians.
const FRAMING_FOV: f32 = 0.6;
/// Added to the mean normal, so that a closed shape is seen from the front and slightly above.
const FRAMING_BIAS: Vec3 = Vec3::new(0.0, 0.2, 0.35);
/// The distance of the near plane as a fraction of the distance to the target.
const NEAR_PLANE_RATIO: f32 = 1e-4;
/// Yaw and pitch, in radians, for a drag across the whole viewport.
const ROTATION_PER_DRAG: Vec2 = Vec2::new(4.0, 3.0);
const ZOOM_PER_STEP: f32 = 0.88;

/// A camera that orbits a target. Its depth is reversed: near is 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OrbitCamera {
    target: Vec3,
    yaw: f32,
    pitch: f32,
    distance: f32,
    projection: Projection,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Projection {
    /// A square of side `distance` fills the viewport. The scene lies within `scene_radius` of the origin.
    Flat { scene_radius: f32 },
    /// The view is `relative_height` times `distance` high. Nothing is clipped within `scene_radius` of the origin.
    Orthographic { relative_height: f32, scene_radius: f32 },
    /// `fov` is vertical, in radians.
    Perspective { fov: f32 },
    /// A perspective in which `FRAMING_FOV` spans the viewport's shorter side.
    Framing,
}

impl OrbitCamera {
    /// The scene's own view.
    pub fn from_scene(scene: &Scene, assets: &Assets) -> Self {
        let measure_scene_radius = || {
            let corner_distances = assets.bounds(scene).corners().map(Vec3::length);
            corner_distances.filter(|distance| distance.is_finite()).fold(1.0, f32::max)
        };
        if let Some(camera) = scene.camera {
            let offset = camera.position - camera.target;
            let projection = match camera.height {
                Some(height) => Projection::Orthographic {
                    relative_height: height / offset.length(),
                    scene_radius: measure_scene_radius(),
                },
                None => Projection::Perspective { fov: camera.fov.to_radians() },
            };
            return Self::look_at(camera.target, offset, projection);
        }
        let has_mesh_file = assets.meshes.keys().any(|mesh| mesh.file().is_some());
        if scene.terrain.is_some() || scene.level.is_some() || assets.ribbon.is_some() || has_mesh_file {
            return Self::frame_scene(scene, assets);
        }
        Self::look_at(Vec3::ZERO, Vec3::Z, Projection::Flat { scene_radius: measure_scene_radius() })
    }

    /// Shows everything, from the side that most of the surface faces.
    fn frame_scene(scene: &Scene, assets: &Assets) -> Self {
        let mut mesh_areas = HashMap::new();
        let mut normal_sum = Vec3::ZERO;
        let mut total_area = 0.0;
        if assets.terrain.is_some() || assets.level.is_some() || assets.ribbon.is_some() {
            // Land is seen obliquely, which shows its relief.
            let bounds = assets.bounds(scene);
            total_area = 2.0 * (bounds.max - bounds.min).xz().element_product();
            normal_sum = Vec3::Y.midpoint(Vec3::Z) * total_area;
        }
        for object in scene.objects.values() {
            let Some(mesh) = assets.meshes.get(&object.mesh) else { continue };
            let (vector_area, area) = *mesh_areas.entry(&object.mesh).or_insert_with(|| measure_area(mesh));
            normal_sum +=
                object.transform().transform_vector3(vector_area).normalize_or_zero() * vector_area.length();
            total_area += area;
        }
        let direction =
            ((normal_sum / total_area).clamp_length_max(1.0) + FRAMING_BIAS).normalize_or(Vec3::Z);
        let bounds = assets.bounds(scene);
        let radius = (bounds.max - bounds.center()).length().max(1e-6);
        Self::look_at(bounds.center(), direction * radius / (FRAMING_FOV / 2.0).sin(), Projection::Framing)
    }

    /// `offset` leads from the target to the camera.
    fn look_at(target: Vec3, offset: Vec3, projection: Projection) -> Self {
        Self {
            target,
            yaw: offset.x.atan2(offset.z),
            pitch: offset.y.atan2(offset.x.hypot(offset.z)),
            distance: offset.length(),
            projection,
        }
    }

    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, -self.pitch, 0.0)
    }

    /// The view and projection matrices for a viewport of `size`.
    pub fn matrices(&self, size: UVec2) -> (Mat4, Mat4) {
        let aspect = size.x as f32 / size.y as f32;
        let perspective =
            |fov| vulkan::perspective_infinite_reverse(fov, aspect, self.distance * NEAR_PLANE_RATIO);
        let mut eye_distance = self.distance;
        let mut orthographic = |relative_size: Vec2, scene_radius: f32| {
            let half_size = relative_size * self.distance / 2.0;
            eye_distance = 2.0 * scene_radius + self.target.length();
            vulkan::orthographic(
                -half_size.x,
                half_size.x,
                -half_size.y,
                half_size.y,
                2.0 * eye_distance,
                0.0,
            )
        };
        let projection = match self.projection {
            Projection::Flat { scene_radius } => orthographic(Vec2::ONE, scene_radius),
            Projection::Orthographic { relative_height, scene_radius } => {
                orthographic(Vec2::new(aspect, 1.0) * relative_height, scene_radius)
            }
            Projection::Perspective { fov } => perspective(fov),
            Projection::Framing => perspective(2.0 * ((FRAMING_FOV / 2.0).tan() / aspect.min(1.0)).atan()),
        };
        let view = Mat4::from_translation(Vec3::NEG_Z * eye_distance)
            * Mat4::from_quat(self.rotation().inverse())
            * Mat4::from_translation(-self.target);
        (view, projection)
    }

    /// The target, and the distance from which a usual perspective shows as much around it.
    pub fn get_focus(&self) -> (Vec3, f32) {
        match self.projection {
            Projection::Orthographic { relative_height, .. } => {
                (self.target, relative_height * self.distance)
            }
            _ => (self.target, self.distance),
        }
    }

    /// `drag` is a fraction of the viewport's size, with y down.
    pub fn rotate(&mut self, drag: Vec2) {
        let angles = drag * ROTATION_PER_DRAG;
        self.yaw -= angles.x;
        self.pitch = (self.pitch + angles.y).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    /// Moves the camera so that the target follows `drag`.
    pub fn pan(&mut self, drag: Vec2, size: UVec2) {
        let (_, projection) = self.matrices(size);
        let is_perspective = projection.z_axis.w != 0.0;
        let depth = if is_perspective { self.distance } else { 1.0 };
        let offset = 2.0 * drag * depth / Vec2::new(projection.x_axis.x, projection.y_axis.y);
        self.target -= self.rotation() * offset.extend(0.0);
    }

    pub fn zoom(&mut self, step_count: f32) {
        self.distance = (self.distance * ZOOM_PER_STEP.powf(step_count)).clamp(1e-6, 1e12);
    }
}

/// The editor's ways to move the camera.
impl OrbitCamera {
    pub fn target(&self) -> Vec3 {
        self.target
    }

    /// The distance to the target, which is the scale of what is in view.
    pub fn distance(&self) -> f32 {
        self.distance
    }

    /// Whether a square is stretched over the viewport, as for a scene without a camera.
    pub fn is_flat(&self) -> bool {
        matches!(self.projection, Projection::Flat { .. })
    }

    fn position(&self) -> Vec3 {
        self.target + self.rotation() * Vec3::Z * self.distance
    }

    /// Turns the camera about its own position. `drag` is as for [`rotate`](Self::rotate).
    pub fn look_around(&mut self, drag: Vec2) {
        let position = self.position();
        self.rotate(drag / 2.0);
        self.target += position - self.position();
    }

    /// Moves the camera and its target by `offset`: right, up and backwards, in multiples of their distance.
    pub fn fly(&mut self, offset: Vec3) {
        self.target += self.rotation() * offset * self.distance;
    }

    /// Looks at the centre of `bounds` from the present direction, and from as near as shows all of it.
    pub fn frame_bounds(&mut self, bounds: Bounds) {
        let radius = bounds.max.distance(bounds.min) / 2.0;
        if !radius.is_finite() {
            return;
        }
        self.target = bounds.center();
        if radius > 0.0 {
            let relative_radius = match self.projection {
                Projection::Orthographic { relative_height, .. } => relative_height / 2.0,
                _ => self.get_fov().map_or(0.5, |fov| (fov / 2.0).sin()),
            };
            self.distance = radius / relative_radius;
        }
    }

    fn get_fov(&self) -> Option<f32> {
        match self.projection {
            Projection::Perspective { fov } => Some(fov),
            Projection::Framing => Some(FRAMING_FOV),
            _ => None,
        }
    }

    /// The `[camera]` table for this view, or `None` if the view is flat.
    pub fn to_scene_camera(self) -> Option<Camera> {
        // Four digits of the distance keep the scene file readable.
        let scale = 10f64.powi(3 - self.distance.log10().floor() as i32);
        let round = |position: Vec3| ((position.as_dvec3() * scale).round() / scale).as_vec3();
        let (fov, height) = match self.projection {
            Projection::Orthographic { .. } => (FRAMING_FOV, Some(self.get_focus().1)),
            _ => (self.get_fov()?, None),
        };
        let fov = (fov.to_degrees() * 100.0).round() / 100.0;
        let camera = Camera { position: round(self.position()), target: round(self.target), fov, height };
        (camera.position != camera.target).then_some(camera)
    }
}

/// The sum of the triangles' area-weighted normals, and of their areas. Both are doubled.
fn measure_area(mesh: &Mesh) -> (Vec3, f32) {
    let mut vector_area = Vec3::ZERO;
    let mut area = 0.0;
    for triangle in mesh.triangles() {
        let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize].position);
        let normal = (b - a).cross(c - a);
        vector_area += normal;
        area += normal.length();
    }
    (vector_area, area)
}
