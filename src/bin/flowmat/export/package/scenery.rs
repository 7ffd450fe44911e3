//! The land around the water, for the page of a three.js package: meshes with vertex colours.

use flowmat::material::{ColorSpace, Kind, Material, Pixels, Sampling, Slot, Terrain};
use flowmat::mesh::Vertex;
use flowmat::terrain::{Grid, compute_shore_distances, encode_glb};
use glam::{FloatExt, Mat4, Vec3Swizzles, Vec4};
use serde_json::json;

use super::groups::{MeshAttributes, MeshInstance, ObjectGroup, merge_instances};
use super::manifest::describe_texture;
use super::materials::MaterialPackager;
use super::model::TextureSettings;
use crate::error::Result;

/// The width in metres over which a beach turns into grass.
const BEACH_WIDTH: f32 = 0.8;
/// Stands for the occlusion and the dark detail that flowmat's own terrain has.
const GROUND_BRIGHTNESS: f32 = 0.7;

/// The distance of each cell of the water's grid from the shore; see [`compute_shore_distances`].
struct Shore {
    grid: Grid,
    distances: Vec<f32>,
}

fn compute_shore(packager: &MaterialPackager) -> Result<Option<Shore>> {
    let (Some((size, depths)), Some(terrain)) = (&packager.water_depth, &packager.document.assets.terrain)
    else {
        return Ok(None);
    };
    let grid = Grid::new(*size, terrain.heightfield.grid().extent() / size.as_vec2())?;
    let is_wet = Vec::from_iter(depths.iter().map(|&depth| depth > 0.0));
    Ok(Some(Shore { grid, distances: compute_shore_distances(grid, &is_wet)? }))
}

/// Grass on level ground, rock on steep ground, and gravel under and beside the water.
fn compute_ground_color(terrain: &Terrain, shore: Option<&Shore>, vertex: &Vertex) -> Vec4 {
    let slope = vertex.normal.xz().length() / vertex.normal.y.max(1e-3);
    let rock_weight = (2.0 * slope / terrain.rock_slope.max(1e-6) - 1.0).saturate();
    let water_distance = shore.and_then(|shore| {
        let cell = shore.grid.world_to_cell(vertex.position.xz())?;
        Some(-shore.distances[shore.grid.cell_to_index(cell)])
    });
    let grass_weight = water_distance.map_or(1.0, |distance| (distance / BEACH_WIDTH).saturate());
    let level_color =
        terrain.gravel_color.lerp(terrain.grass_color.lerp(terrain.dry_grass_color, 0.3), grass_weight);
    level_color.lerp(terrain.rock_color, rock_weight)
}

/// Adds the files of the terrain, the level and `groups`, and returns their entries for the manifest.
pub fn package_scenery(
    packager: &mut MaterialPackager,
    groups: &[&ObjectGroup],
) -> Result<Vec<serde_json::Value>> {
    let scene = &packager.document.scene;
    let assets = &packager.document.assets;
    let shore = compute_shore(packager)?;
    let mut entries = Vec::new();
    if let Some(terrain) = &assets.terrain {
        let instances = Vec::from_iter(terrain.preview.meshes().map(|mesh| (&**mesh, Mat4::IDENTITY)));
        let material_id = scene.terrain.as_ref().and_then(|terrain| terrain.material);
        let material = material_id.map_or(Terrain::default().into(), |id| scene.materials[id].material);
        entries.extend(package_part(packager, shore.as_ref(), "terrain", &material, None, &instances)?);
    }
    for group in groups {
        let scene_material = &scene.materials[group.material_id];
        let file = scene_material.textures.get(&Slot::Main);
        let texture = file.and_then(|file| Some((&**assets.images.get(&file.source)?, file.sampling)));
        entries.extend(package_part(
            packager,
            shore.as_ref(),
            &scene_material.name,
            &scene_material.material,
            texture,
            &group.instances,
        )?);
    }
    let Some(level) = &assets.level else { return Ok(entries) };
    let mut instances = vec![Vec::new(); level.materials.len()];
    for part in &level.parts {
        instances[part.material_index].push((&*part.mesh, part.transform));
    }
    for (part_material, instances) in level.materials.iter().zip(instances) {
        let main = part_material.textures.iter().find(|texture| texture.slot == Slot::Main);
        let texture = main.map(|texture| (&*texture.pixels, texture.sampling));
        entries.extend(package_part(
            packager,
            shore.as_ref(),
            &part_material.name,
            &part_material.material,
            texture,
            &instances,
        )?);
    }
    Ok(entries)
}

fn package_part(
    packager: &mut MaterialPackager,
    shore: Option<&Shore>,
    name: &str,
    material: &Material,
    texture: Option<(&Pixels, Sampling)>,
    instances: &[MeshInstance],
) -> Result<Option<serde_json::Value>> {
    if instances.is_empty() {
        return Ok(None);
    }
    let identifier = packager.identifiers.create_identifier(name);
    let attributes =
        MeshAttributes { has_colors: matches!(material.kind, Kind::Lit(_)), has_second_uvs: false };
    let mesh_file = format!("{identifier}_mesh.glb");
    let mesh = merge_instances(instances, Mat4::IDENTITY, attributes)?;
    let color_space: ColorSpace = packager.document.scene.color_space;
    let compute_color = |(index, vertex)| match &material.kind {
        Kind::Terrain(terrain) => {
            GROUND_BRIGHTNESS * color_space.decode(compute_ground_color(terrain, shore, vertex))
        }
        Kind::Lit(lit) => {
            color_space.decode(lit.color) * mesh.colors().map_or(Vec4::ONE, |colors| colors[index])
        }
        _ => Vec4::ONE,
    };
    let colors = mesh
        .vertices()
        .iter()
        .enumerate()
        .map(compute_color)
        .map(|color| color.saturate().with_w(1.0))
        .collect();
    packager.mesh_files.insert(mesh_file.clone(), encode_glb(&mesh.with_colors(colors)?, name));
    let mut entry = json!({
        "name": name,
        "mesh": mesh_file,
        "double_sided": material.surface.double_sided,
        "alpha_cutoff": material.surface.effects.dissolve,
    });
    if let Some((pixels, sampling)) = texture {
        let settings = TextureSettings {
            is_srgb: !pixels.is_float(),
            is_data: false,
            is_coarse: true,
            has_mips: true,
            sampling,
        };
        let texture = packager.texture_files.add_texture(&format!("{identifier}_main"), pixels, settings)?;
        entry["texture"] = describe_texture("main", &texture);
    }
    Ok(Some(entry))
}
