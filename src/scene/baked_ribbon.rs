//! Bakes the flow on the ribbon of a scene's rivers, and adds the result to the scene.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use glam::{Vec2, Vec4};

use super::error::FileError;
use super::mesh_river::{create_mesh_river_camera, create_mesh_river_material};
use super::model::{Camera, MeshSource, Scene, TextureFile};
use super::report::LoadReport;
use super::simulated_river::{add_water_object, rescale_material};
use super::source::Source;
use crate::bake::{MeshBakeError, MeshMap, MeshOptions, Port, bake_mesh};
use crate::material::Slot;
use crate::mesh::{Mesh, Vertex};
use crate::terrain::{Ribbon, RibbonEnd, RiverNetwork, TerrainError};

/// The side of a texel, in half widths of the narrowest river.
const TEXEL_SIZE: f32 = 0.08;
/// In texels.
const MAP_SIDE_RANGE: [f32; 2] = [64.0, 8192.0];
const MAX_TEXEL_COUNT: f32 = 16e6;

/// Shows behind a ribbon that has no land around it, instead of the ground of the sky.
const BACKGROUND: Vec4 = Vec4::new(0.1, 0.11, 0.13, 1.0);

/// A ribbon with its flow.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BakedRibbon {
    /// The surface.
    pub ribbon: Ribbon,
    /// The flow in the uv space of its mesh.
    pub map: MeshMap,
    camera: Camera,
}

/// The scales of the bake that a scene's water shows at present.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PreviousRibbon {
    /// [`MeshMap::full_scale`].
    pub full_scale: f32,
    /// [`Ribbon::uv_extent`].
    pub uv_extent: Vec2,
}

/// Why a ribbon cannot be baked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RibbonError {
    /// No river has a length.
    #[error("none of the {river_count} [[rivers]] has two distinct points")]
    NoRiver {
        /// The number of rivers in the scene.
        river_count: usize,
    },
    /// The splines are invalid.
    #[error(transparent)]
    Spline(#[from] TerrainError),
    /// An obstacle cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The transform of an obstacle gives no valid mesh.
    #[error("an obstacle is invalid: {0}")]
    Obstacle(#[from] crate::Error),
    /// The solver failed or was cancelled.
    #[error(transparent)]
    Bake(#[from] MeshBakeError),
}

/// Solves the flow on the ribbon of the rivers of `scene`, around its objects that are obstacles.
/// `progress` gets the fraction that is done, and may cancel the bake.
pub fn bake_ribbon(
    scene: &Scene,
    report: &mut LoadReport,
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<BakedRibbon, RibbonError> {
    let network = RiverNetwork::new(scene.rivers.values())?;
    let ribbon = network.create_ribbon()?.ok_or(RibbonError::NoRiver { river_count: scene.rivers.len() })?;
    let sections = network.centerlines().iter().flat_map(|centerline| &centerline.sections);
    let min_half_width = sections.map(|section| section.half_width).fold(f32::INFINITY, f32::min);
    let [min_side, max_side] = MAP_SIDE_RANGE.map(Vec2::splat);
    let size = (ribbon.uv_extent / (TEXEL_SIZE * min_half_width)).clamp(min_side, max_side);
    let size = size * (MAX_TEXEL_COUNT / size.element_product()).min(1.0).sqrt();

    // Without any share, the solver gives each inflow one by its width.
    let has_shares = ribbon.inflows.iter().any(|end| end.discharge.is_some_and(|discharge| discharge > 0.0));
    let create_port = |end: &RibbonEnd| Port {
        position: end.position,
        radius: Some(end.half_width),
        discharge: end.discharge.filter(|_| has_shares),
    };
    let options = MeshOptions {
        size: Some((size / 4.0).as_uvec2() * 4),
        inflows: ribbon.inflows.iter().map(create_port).collect(),
        outflows: ribbon.outflows.iter().map(create_port).collect(),
        obstacles: read_obstacles(scene, report)?,
        ..MeshOptions::default()
    };
    let flow = bake_mesh(&ribbon.mesh, &options, progress)?;
    let camera = create_mesh_river_camera(ribbon.mesh.bounds(), &flow);
    Ok(BakedRibbon { map: flow.create_map()?, ribbon, camera })
}

/// Returns the meshes in world space.
fn read_obstacles(scene: &Scene, report: &mut LoadReport) -> Result<Vec<Arc<Mesh>>, RibbonError> {
    let mut meshes = BTreeMap::new();
    let mut obstacles = Vec::new();
    for object in scene.objects.values().filter(|object| object.obstacle) {
        if !meshes.contains_key(&object.mesh) {
            meshes.insert(&object.mesh, object.mesh.read_geometry(report)?);
        }
        let mesh = &meshes[&object.mesh];
        let transform = object.transform();
        let transform_vertex =
            |vertex: &Vertex| Vertex { position: transform.transform_point3(vertex.position), ..*vertex };
        let vertices = mesh.vertices().iter().map(transform_vertex).collect();
        obstacles.push(Arc::new(Mesh::new(vertices, mesh.triangles().to_vec())?));
    }
    Ok(obstacles)
}

impl BakedRibbon {
    /// Makes `scene` show the files `water_mesh` and `flow_map`, which hold this result in the
    /// default axes. Water from an earlier bake keeps its material, rescaled from `previous`.
    pub fn add_to_scene(
        &self,
        scene: &mut Scene,
        water_mesh: Source,
        flow_map: Source,
        previous: Option<PreviousRibbon>,
    ) {
        let new_material = create_mesh_river_material(&self.map);
        let mesh = MeshSource::File { source: water_mesh, uv_set: 0 };
        let (material_id, is_new) = add_water_object(scene, mesh, || new_material);
        let entry = &mut scene.materials[material_id];
        if is_new {
            scene.camera.get_or_insert(self.camera);
            if scene.level.is_none() && scene.background == Scene::default().background {
                scene.background = BACKGROUND;
            }
        } else {
            rescale_material(entry, self.map.full_scale, previous.map(|previous| previous.full_scale));
            entry.material.surface.tiling = self.map.tiling;
            entry.material.surface.offset = self.map.offset;
            if let (Some(flow), Some(previous)) = (entry.material.flow_mut(), previous) {
                flow.main_tiling *= self.ribbon.uv_extent / previous.uv_extent;
            }
        }
        if entry.material.flow().is_some() {
            let mut texture = TextureFile::new(Slot::Flow, flow_map);
            texture.sampling.wrap = [self.map.wrap; 2];
            let flow_map = texture.source.clone();
            if let Some(previous) = entry.textures.insert(Slot::Flow, texture) {
                scene.move_flow_map_link(&previous.source, &flow_map);
            }
        }
    }
}
