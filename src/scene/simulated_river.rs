//! Adds the result of a simulation to a scene: a water object, its material and a camera.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use super::environment::SceneEnvironment;
use super::model::{
    Camera, MeshSource, Object, Scene, SceneMaterial, SceneMaterialId, TextureFile, WATER_OBJECT_NAME,
};
use super::motion_field::select_quantile;
use super::source::Source;
use crate::material::{FlowAxes, FlowBlue, Kind, Material, River, Slot, Wrap};
use crate::simulation::FlowField;
use crate::terrain::{Heightfield, round_to_two_digits};

const MATERIAL_NAME: &str = "river";
/// The least side of one repeat of the ripple texture, in metres.
const MIN_RIPPLE_SIZE: f32 = 3.0;
/// How far fast water drags the ripples in one cycle, in repeats.
const DRAG_PER_CYCLE: f32 = 0.3;
const FIELD_OF_VIEW: f32 = 35.0;

/// The files and data of a finished simulation.
pub struct SimulatedRiver<'a> {
    /// The heights under the water.
    pub bed: &'a Heightfield,
    /// The water.
    pub field: &'a FlowField,
    /// The flow map's file.
    pub flow_map: Source,
    /// [`FlowMap::full_scale`](crate::simulation::FlowMap::full_scale) of that file.
    pub full_scale: f32,
    /// The water mesh's file.
    pub water_mesh: Source,
    /// The file of `field.depth`.
    pub depth_map: Source,
}

/// Gives the water object of `scene` the mesh `mesh`, or adds that object with a new material and
/// daylight. Returns the id of its material, and whether it is new.
pub(super) fn add_water_object(
    scene: &mut Scene,
    mesh: MeshSource,
    create_material: impl FnOnce() -> Material,
) -> (SceneMaterialId, bool) {
    if let Some(object_id) = scene.find_object(WATER_OBJECT_NAME) {
        scene.objects[object_id].mesh = mesh;
        return (scene.objects[object_id].material, false);
    }
    let mut name = MATERIAL_NAME.to_owned();
    while scene.find_material(&name).is_some() {
        name += "-simulated";
    }
    let mut material = create_material();
    material.surface.double_sided = true;
    let material = SceneMaterial { name, material, textures: Default::default() };
    let material_id = scene.materials.push(material);
    scene.objects.push(Object { name: Some(WATER_OBJECT_NAME.into()), ..Object::new(mesh, material_id) });
    if scene.environment.is_none() && scene.background == Scene::default().background {
        scene.environment = Some(SceneEnvironment::create_sunny());
    }
    (material_id, true)
}

/// Keeps the speed of `entry` in the world when its flow map changes.
pub(super) fn rescale_material(entry: &mut SceneMaterial, full_scale: f32, previous_full_scale: Option<f32>) {
    let ratio = previous_full_scale.map(|previous| full_scale / previous);
    if let Some(flow) = entry.material.flow_mut() {
        flow.flow_axes = FlowAxes::LeftDown;
        flow.flow_midpoint = 0.5;
        match ratio {
            Some(ratio) => flow.strength *= ratio,
            None if flow.speed != 0.0 => flow.strength = full_scale / flow.speed as f32,
            None => {}
        }
    }
    if let (Kind::River(river), Some(ratio)) = (&mut entry.material.kind, ratio) {
        river.fast /= ratio;
    }
}

impl SimulatedRiver<'_> {
    /// Makes `scene` show this river. A water object from an earlier simulation keeps its material,
    /// whose speed is rescaled from `previous_full_scale`; without that, it is set to the true speed.
    pub fn add_to_scene(&self, scene: &mut Scene, previous_full_scale: Option<f32>) {
        let mesh = MeshSource::File { source: self.water_mesh.clone(), uv_set: 0 };
        let (material_id, is_new) = add_water_object(scene, mesh, || self.create_material().into());
        if is_new {
            scene.camera.get_or_insert_with(|| self.create_camera());
        } else {
            rescale_material(&mut scene.materials[material_id], self.full_scale, previous_full_scale);
        }
        let material = &mut scene.materials[material_id];
        if material.material.flow().is_some() {
            let mut texture = TextureFile::new(Slot::Flow, self.flow_map.clone());
            texture.sampling.wrap = [Wrap::Clamp; 2];
            if let Some(previous) = material.textures.insert(Slot::Flow, texture) {
                scene.move_flow_map_link(&previous.source, &self.flow_map);
            }
        }
        if let Some(terrain) = &mut scene.terrain {
            terrain.water_depth = Some(self.depth_map.clone());
        }
    }

    fn create_material(&self) -> River {
        let field = self.field;
        let extent = field.grid.extent();
        let depth = self.compute_quantile(0.6, |index| field.depth[index]).max(0.05);
        let fast_speed = self.compute_quantile(0.9, |index| field.velocity[index].length());
        let fast_uv_speed = self.compute_quantile(0.9, |index| field.get_uv_velocity(index).length());
        let ripple_size = field.measure_channel_width().max(MIN_RIPPLE_SIZE).min(extent.max_element());
        let cycle_rate = round_to_two_digits((fast_speed / (DRAG_PER_CYCLE * ripple_size)).clamp(0.25, 2.5));
        let mut river = River {
            clarity: round_to_two_digits(0.8 * depth),
            shore: round_to_two_digits(0.06 * depth),
            refraction: 0.18,
            ripples: 0.45,
            roughness: 0.04,
            shallow_color: Vec4::new(0.6, 0.88, 0.8, 1.0),
            deep_color: Vec4::new(0.03, 0.2, 0.23, 1.0),
            foam_amount: 0.65,
            fast: round_to_two_digits((fast_uv_speed / self.full_scale).max(0.05)),
            ..River::default()
        };
        river.flow.flow_blue = FlowBlue::Foam;
        river.flow.directional = true;
        river.flow.main_tiling = (extent / ripple_size).map(round_to_two_digits);
        river.flow.speed = (f64::from(cycle_rate) * 100.0).round() / 100.0;
        river.flow.strength = self.full_scale / cycle_rate;
        river
    }

    fn list_wet_cells(&self) -> impl Iterator<Item = usize> {
        (0..self.field.depth.len()).filter(|&index| self.field.depth[index] > FlowField::WET_DEPTH)
    }

    fn compute_quantile(&self, quantile: f32, get_value: impl Fn(usize) -> f32) -> f32 {
        select_quantile(&mut Vec::from_iter(self.list_wet_cells().map(get_value)), quantile)
    }

    fn get_surface_point(&self, index: usize) -> Vec3 {
        let position = self.field.grid.cell_to_world(self.field.grid.index_to_cell(index));
        Vec3::new(position.x, self.bed.heights()[index] + self.field.depth[index], position.y)
    }

    /// Looks upstream at the middle of the river, from near enough to see its ripples.
    fn create_camera(&self) -> Camera {
        let field = self.field;
        let mut position_sum = glam::DVec3::ZERO;
        let mut wet_cell_count = 0.0;
        for index in self.list_wet_cells() {
            position_sum += self.get_surface_point(index).as_dvec3();
            wet_cell_count += 1.0;
        }
        let centroid = (position_sum / f64::max(wet_cell_count, 1.0)).as_vec3();
        let points = self.list_wet_cells().map(|index| self.get_surface_point(index));
        let nearest =
            points.min_by(|a, b| a.distance_squared(centroid).total_cmp(&b.distance_squared(centroid)));
        // Rocks lengthen the shore, which makes a stream measure narrower than it looks.
        let width = field.measure_channel_width();
        let extent = field.grid.extent();
        let distance =
            (0.5 * extent.min_element()).clamp(5.5 * width, 9.0 * width).min(0.9 * extent.max_element());

        let mut target_sum = glam::DVec3::ZERO;
        let mut discharge = Vec2::ZERO;
        let mut nearby_count = 0.0;
        for index in self.list_wet_cells() {
            let point = self.get_surface_point(index);
            if nearest.is_some_and(|nearest| point.distance(nearest) < 0.4 * distance) {
                target_sum += point.as_dvec3();
                discharge += field.depth[index] * field.velocity[index];
                nearby_count += 1.0;
            }
        }
        let target = (target_sum / f64::max(nearby_count, 1.0)).as_vec3();
        let heading = Vec2::from_angle(0.45).rotate(discharge.normalize_or(Vec2::Y));

        // The camera rises until the ground no longer hides its target.
        let mut offset = Vec3::ZERO;
        for degrees in (35..=85).step_by(5) {
            let elevation = (degrees as f32).to_radians();
            offset = distance
                * Vec3::new(heading.x * elevation.cos(), elevation.sin(), heading.y * elevation.cos());
            let is_above_ground = |step: u32| {
                let fraction = step as f32 / 32.0;
                let point = target + fraction * offset;
                self.bed
                    .sample_height(point.xz())
                    .is_none_or(|height| height < point.y - 0.25 * fraction * distance)
            };
            if (4..=32).all(is_above_ground) {
                break;
            }
        }
        let round_position = |position: Vec3| (position * 100.0).round() / 100.0;
        Camera {
            position: round_position(target + offset),
            target: round_position(target),
            fov: FIELD_OF_VIEW,
            height: None,
        }
    }
}
