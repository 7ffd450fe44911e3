//! A glTF file as a level: each node's meshes stay apart, with their base colours.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::builder::{MeshBuilder, MissingUvs};
use super::gltf::{Instances, NodeFilter, check_primitive_count, collect_placements, collect_surfaces};
use super::gltf_file::GltfFile;
use super::gltf_materials::MaterialReader;
use super::gltf_surface::Surface;
use super::reader::require_gltf;
use crate::mesh::Mesh;
use crate::scene::error::FileError;
use crate::scene::parts::{Part, PartList};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

/// Reads every node but those named in `replaced_nodes` and their descendants.
pub fn read_level(
    source: &Source,
    replaced_nodes: &BTreeSet<String>,
    report: &mut LoadReport,
) -> Result<PartList, FileError> {
    report.record_file(source);
    require_gltf(source, "`level`")?;
    let bytes = source.read()?;
    let mut image_report = LoadReport::default();
    let mut file = GltfFile::parse(source, &bytes, report)?;

    // Everything is counted before any buffer is read.
    let mut counter = MeshBuilder::new(0, MissingUvs::Project);
    let mut surfaces_by_mesh = HashMap::new();
    let mut vertex_count = 0usize;
    let mut triangle_count = 0usize;
    let mut part_count = 0usize;
    let mut nodes = vec![];
    for placement in collect_placements(&file, NodeFilter::Except(replaced_nodes))? {
        if let Entry::Vacant(entry) = surfaces_by_mesh.entry(placement.mesh_index) {
            for surface in entry.insert(collect_surfaces(&file, &placement, &mut counter)?) {
                vertex_count = vertex_count.saturating_add(surface.vertex_count());
                triangle_count = triangle_count.saturating_add(surface.triangle_count());
            }
            counter
                .check_capacity(vertex_count, triangle_count)
                .map_err(|problem| problem.in_file(source))?;
        }
        let instances = Instances::parse(&file, &placement.node)?;
        let surface_count = surfaces_by_mesh[&placement.mesh_index].len();
        part_count = part_count.saturating_add(instances.count.saturating_mul(surface_count.max(1)));
        check_primitive_count(part_count).map_err(|problem| problem.in_file(source))?;
        nodes.push((placement, instances));
    }

    let mut material_reader = MaterialReader::new(source, &mut image_report);
    let mut primitives_by_mesh = HashMap::new();
    let mut parts = vec![];
    for (placement, instances) in nodes {
        if let Some(surfaces) = surfaces_by_mesh.remove(&placement.mesh_index) {
            let mut primitives = vec![];
            for surface in surfaces {
                if let Some(mesh) = read_mesh(&mut file, &surface, source)? {
                    let material_index =
                        material_reader.read_material(&mut file, &surface.primitive.material);
                    primitives.push((Arc::new(mesh), material_index));
                }
            }
            primitives_by_mesh.insert(placement.mesh_index, primitives);
        }
        let name = placement.node.name.as_str().map(Arc::<str>::from);
        for transform in instances.read_transforms(&mut file, placement.transform)? {
            if !transform.is_finite() {
                let name = name.as_deref().unwrap_or_default();
                return Err(file.damaged_error(format!("the transform of the node `{name}` is not finite")));
            }
            for (mesh, material_index) in &primitives_by_mesh[&placement.mesh_index] {
                parts.push(Part {
                    name: name.clone(),
                    mesh: mesh.clone(),
                    material_index: *material_index,
                    transform,
                });
            }
        }
    }
    let materials = material_reader.into_materials();
    report.merge(&image_report);
    Ok(PartList { materials, parts })
}

/// Returns `None` for a primitive without a finite triangle.
fn read_mesh(file: &mut GltfFile, surface: &Surface, source: &Source) -> Result<Option<Mesh>, FileError> {
    let mut builder = MeshBuilder::new(0, MissingUvs::Project);
    builder
        .add_part(surface.read_part(file)?, &[glam::Mat4::IDENTITY])
        .map_err(|problem| problem.in_file(source))?;
    Ok(builder.finish().ok())
}
