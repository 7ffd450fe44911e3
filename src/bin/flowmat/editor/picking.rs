//! Finds the objects and the terrain under a point of the viewport.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Mat4, Vec2, Vec3};

use super::ground::raycast_terrain;
use crate::document::{Document, Item};
use flowmat::mesh::{Locator, Mesh, Spot, inverse_of_placement};
use flowmat::scene::{MeshSource, Object, SceneObjectId, WATER_OBJECT_NAME};

/// As fractions of the viewport. Each neighborhood is selected from the previous one.
const NEIGHBORHOOD_RADII: [f32; 3] = [0.12, 0.03, 0.008];

/// A point on a surface whose material takes a flow map.
#[derive(Clone, Copy)]
pub struct SurfaceHit {
    pub object: SceneObjectId,
    /// In the flow map's uv.
    pub uv: Vec2,
    /// In world space.
    pub position: Vec3,
    /// The world-space displacements of one unit of the flow map's u and v.
    pub tangents: [Vec3; 2],
}

#[derive(Debug, Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    /// Has unit length.
    pub direction: Vec3,
}

impl Ray {
    /// `point` runs from 0 to 1 across the viewport, with y down.
    pub fn through_viewport(clip_from_world: Mat4, point: Vec2) -> Self {
        // In double precision, because the near plane is very close to the eye.
        let world_from_clip = clip_from_world.as_dmat4().inverse();
        let unproject = |depth| world_from_clip.project_point3((2.0 * point - 1.0).extend(depth).as_dvec3());
        Self {
            origin: unproject(1.0).as_vec3(),
            direction: (unproject(1e-4) - unproject(1.0)).normalize().as_vec3(),
        }
    }

    /// Whether it meets the sphere after that has grown by `margin`, and by `spread` for each unit of distance.
    #[inline]
    fn meets_sphere(&self, sphere: &BoundingSphere, margin: f32, spread: f32) -> bool {
        let offset = sphere.center - self.origin;
        let distance = offset.dot(self.direction);
        let radius = sphere.radius + margin + spread * (distance.abs() + sphere.radius);
        distance > -radius && (offset - self.direction * distance).length_squared() <= radius * radius
    }
}

pub fn is_baked_water(object: &Object) -> bool {
    object.name.as_deref() == Some(WATER_OBJECT_NAME)
}

/// Rounds to millimetres, which keeps the scene file readable.
pub fn round_position(position: Vec3) -> Vec3 {
    ((position.as_dvec3() * 1e3).round() / 1e3).as_vec3()
}

#[derive(Clone, Copy)]
struct BoundingSphere {
    object: SceneObjectId,
    center: Vec3,
    radius: f32,
}

/// The objects that can lie under any point within `radius` of `point`.
struct Neighborhood {
    clip_from_world: Mat4,
    point: Vec2,
    radius: f32,
    spheres: Vec<BoundingSphere>,
}

impl Neighborhood {
    fn new(candidates: &[BoundingSphere], clip_from_world: Mat4, point: Vec2, radius: f32) -> Self {
        let ray = Ray::through_viewport(clip_from_world, point);
        let mut margin = 0.0;
        let mut spread = 0.0;
        for axis in Vec2::AXES {
            let neighbor = Ray::through_viewport(clip_from_world, point + axis * radius);
            margin += neighbor.origin.distance(ray.origin);
            spread += neighbor.direction.distance(ray.direction);
        }
        let spheres = candidates.iter().filter(|sphere| ray.meets_sphere(sphere, margin, spread));
        Self { clip_from_world, point, radius, spheres: spheres.copied().collect() }
    }
}

struct CachedLocator {
    mesh: Arc<Mesh>,
    locator: Locator,
}

/// A stroke picks many nearby points in each frame, so only the first of them visits every object.
#[derive(Default)]
pub struct Picker {
    locators: HashMap<MeshSource, CachedLocator>,
    spheres: Vec<BoundingSphere>,
    /// The document's `object_revision` for which `spheres` were computed.
    object_revision: Option<u64>,
    /// One for each of the first [`NEIGHBORHOOD_RADII`].
    neighborhoods: Vec<Neighborhood>,
}

impl Picker {
    /// The nearest hit under `point`, which runs from 0 to 1 across the viewport with y down.
    pub fn pick_surface(
        &mut self,
        document: &Document,
        clip_from_world: Mat4,
        point: Vec2,
    ) -> Option<SurfaceHit> {
        let scene = &document.scene;
        let takes_flow_map = |object: &Object| {
            scene.materials[object.material].material.flow().is_some()
                && !(scene.has_live_water() && is_baked_water(object))
        };
        let (id, spot) = self.pick_object(document, clip_from_world, point, takes_flow_map)?;
        let object = &document.scene.objects[id];
        let surface = &document.scene.materials[object.material].material.surface;
        Some(SurfaceHit {
            object: id,
            uv: spot.uv * surface.tiling + surface.offset,
            position: spot.position,
            tangents: [spot.along_u / surface.tiling.x, spot.along_v / surface.tiling.y],
        })
    }

    /// The world position under `point` on the nearest object that is not the baked water.
    pub fn pick_bed(&mut self, document: &Document, clip_from_world: Mat4, point: Vec2) -> Option<Vec3> {
        Some(self.pick_object(document, clip_from_world, point, |object| !is_baked_water(object))?.1.position)
    }

    /// The nearest object or the terrain under `point`, with the world position there.
    pub fn pick_item(
        &mut self,
        document: &Document,
        clip_from_world: Mat4,
        point: Vec2,
    ) -> Option<(Item, Vec3)> {
        let ray = Ray::through_viewport(clip_from_world, point);
        let mut hits = vec![];
        if let Some((id, spot)) = self.pick_object(document, clip_from_world, point, |_| true) {
            hits.push((Item::Object(id), spot.position));
        }
        if let Some(terrain) = &document.assets.terrain
            && let Some(position) = raycast_terrain(&terrain.heightfield, ray.origin, ray.direction)
        {
            hits.push((Item::Terrain, position));
        }
        hits.into_iter()
            .min_by(|first, second| first.1.distance(ray.origin).total_cmp(&second.1.distance(ray.origin)))
    }

    /// The spot is in world space.
    fn pick_object(
        &mut self,
        document: &Document,
        clip_from_world: Mat4,
        point: Vec2,
        is_eligible: impl Fn(&Object) -> bool,
    ) -> Option<(SceneObjectId, Spot)> {
        let ray = Ray::through_viewport(clip_from_world, point);
        let mut nearest = None;
        let mut nearest_distance = f32::INFINITY;
        for sphere in self.list_candidates(document, clip_from_world, point) {
            let object = &document.scene.objects[sphere.object];
            if sphere.center.distance(ray.origin) - sphere.radius < nearest_distance
                && is_eligible(object)
                && let Some(spot) = self.raycast_object(document, object, ray)
                && spot.position.distance(ray.origin) < nearest_distance
            {
                nearest_distance = spot.position.distance(ray.origin);
                nearest = Some((sphere.object, spot));
            }
        }
        nearest
    }

    /// The bounding spheres under `point`.
    fn list_candidates(
        &mut self,
        document: &Document,
        clip_from_world: Mat4,
        point: Vec2,
    ) -> Vec<BoundingSphere> {
        if self.object_revision.replace(document.object_revision) != self.object_revision {
            self.spheres = compute_bounding_spheres(document);
            self.neighborhoods.clear();
        }
        let valid_neighborhoods = self.neighborhoods.iter().take_while(|neighborhood| {
            neighborhood.clip_from_world == clip_from_world
                && neighborhood.point.distance(point) <= neighborhood.radius
        });
        let valid_count = valid_neighborhoods.count();
        self.neighborhoods.truncate(valid_count);
        for &radius in &NEIGHBORHOOD_RADII[valid_count..] {
            let neighborhood = Neighborhood::new(self.get_nearest_spheres(), clip_from_world, point, radius);
            self.neighborhoods.push(neighborhood);
        }
        let ray = Ray::through_viewport(clip_from_world, point);
        self.get_nearest_spheres()
            .iter()
            .filter(|sphere| ray.meets_sphere(sphere, 0.0, 1e-5))
            .copied()
            .collect()
    }

    /// Those of the smallest neighborhood, or all.
    fn get_nearest_spheres(&self) -> &[BoundingSphere] {
        self.neighborhoods.last().map_or(&self.spheres, |neighborhood| &neighborhood.spheres)
    }

    fn raycast_object(&mut self, document: &Document, object: &Object, ray: Ray) -> Option<Spot> {
        let world_from_mesh = object.transform();
        let mesh_from_world = inverse_of_placement(world_from_mesh)?;
        let locator = self.get_locator(&object.mesh, document.assets.meshes.get(&object.mesh)?);
        let origin = mesh_from_world.transform_point3(ray.origin);
        let mut spot = locator.raycast(origin, mesh_from_world.transform_vector3(ray.direction))?;
        spot.position = world_from_mesh.transform_point3(spot.position);
        spot.along_u = world_from_mesh.transform_vector3(spot.along_u);
        spot.along_v = world_from_mesh.transform_vector3(spot.along_v);
        Some(spot)
    }

    fn get_locator(&mut self, source: &MeshSource, mesh: &Arc<Mesh>) -> &Locator {
        if !self.locators.get(source).is_some_and(|cached| Arc::ptr_eq(&cached.mesh, mesh)) {
            self.locators.insert(
                source.clone(),
                CachedLocator { mesh: mesh.clone(), locator: Locator::new(mesh.clone()) },
            );
        }
        &self.locators[source].locator
    }
}

/// Each is centred on its object's origin, so that no rotation needs to be computed.
fn compute_bounding_spheres(document: &Document) -> Vec<BoundingSphere> {
    let mut spheres = Vec::with_capacity(document.scene.objects.len());
    let mut last_mesh = None;
    let mut mesh_reach = Vec3::ZERO;
    for (id, object) in document.scene.objects.iter() {
        if last_mesh.replace(&object.mesh) != Some(&object.mesh) {
            let bounds = document.assets.meshes.get(&object.mesh).map(|mesh| mesh.bounds());
            mesh_reach = bounds.map_or_default(|bounds| bounds.min.abs().max(bounds.max.abs()));
        }
        spheres.push(BoundingSphere {
            object: id,
            center: object.position,
            radius: (mesh_reach * object.scale).length(),
        });
    }
    spheres
}
