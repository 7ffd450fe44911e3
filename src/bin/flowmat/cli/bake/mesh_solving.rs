//! Reads the mesh, solves it, and reports where the water enters and leaves.

use std::ops::ControlFlow;
use std::sync::Arc;

use flowmat::bake::{MeshBakeError, MeshFlow, MeshOptions, bake_mesh, has_usable_uvs, unwrap_mesh};
use flowmat::mesh::Mesh;
use flowmat::scene::{FileError, LoadReport, Problem, Source, read_geometry, read_mesh};
use glam::Vec3;

use super::arguments::BakeArgs;
use super::progress::show_progress;
use crate::output::print_stderr;

const MAX_LISTED_POINT_COUNT: usize = 6;

pub struct MeshSolution {
    pub mesh: Mesh,
    /// The mesh has new uvs, so it must be written beside its map.
    pub is_unwrapped: bool,
    pub flow: MeshFlow,
}

pub fn solve_mesh_file(args: &BakeArgs) -> Result<MeshSolution, FileError> {
    let source = Source::new(&args.input);
    let mut report = LoadReport::default();
    let (mut mesh, has_uvs) = match read_mesh(&source, args.uv_set.unwrap_or(0), &mut report) {
        Ok(mesh) => (mesh, true),
        Err(error) if args.uv_set.is_some() => return Err(error),
        Err(_) => (read_geometry(&source, &mut report)?, false),
    };
    let defaults = MeshOptions::default();
    let mut options = MeshOptions {
        size: args.size,
        drag: args.drag,
        gravity: args.gravity.unwrap_or(defaults.gravity),
        speed: args.speed,
        inflows: args.inflow.clone(),
        outflows: args.outflow.clone(),
        ..defaults
    };
    for path in &args.obstacle {
        options.obstacles.push(Arc::new(read_geometry(&Source::new(path), &mut report)?));
    }
    for note in &report.notes {
        print_stderr!("note: {note}");
    }

    let is_unwrapped = args.unwrap || !has_uvs || !has_usable_uvs(&mesh);
    if is_unwrapped {
        mesh = unwrap_mesh(&mesh).map_err(|error| explain_error(error, &source))?;
    }
    let result = show_progress(|report_progress| {
        bake_mesh(&mesh, &options, &|done| {
            report_progress(done);
            ControlFlow::Continue(())
        })
    });
    let flow = result.map_err(|error| explain_error(error, &source))?;
    if flow.inflows().is_empty() {
        print_stderr!(
            "{source}: no border tells where the water enters, so it runs downhill from everywhere"
        );
    } else {
        print_stderr!(
            "{source}: inflow: {}; outflow: {}",
            list_points(flow.inflows()),
            list_points(flow.outflows())
        );
    }
    if is_unwrapped && !args.unwrap {
        let cause = if has_uvs { "most of the mesh has no area in its uvs" } else { "the mesh has no uvs" };
        print_stderr!(
            "note: {cause}, so it was unwrapped; use the .glb that is written, which has the new uvs"
        );
    }
    Ok(MeshSolution { mesh, is_unwrapped, flow })
}

/// In the form that `--inflow` and `--outflow` take.
fn list_points(points: &[Vec3]) -> String {
    let format_point = |point: &Vec3| format!("{:.2},{:.2},{:.2}", point.x, point.y, point.z);
    let mut items = Vec::from_iter(points.iter().take(MAX_LISTED_POINT_COUNT).map(format_point));
    if points.len() > items.len() {
        items.push(format!("{} more", points.len() - items.len()));
    }
    items.join(" and ")
}

pub fn explain_error(error: MeshBakeError, source: &Source) -> FileError {
    let message = match error {
        MeshBakeError::Level => format!("{error}, with --inflow X,Y,Z or --outflow X,Y,Z"),
        MeshBakeError::OverlappingUvs { .. } => format!(
            "{error}; choose other uvs with --uv-set, make new ones with --unwrap, or bake to vertex colours with -o FLOW.glb"
        ),
        MeshBakeError::CollapsedUvs { .. } => format!("{error}; make new ones with --unwrap"),
        _ => error.to_string(),
    };
    Problem::Invalid(message).in_file(source)
}
