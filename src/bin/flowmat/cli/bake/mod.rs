//! `flowmat bake`: solves the flow through a mask or over a mesh, and saves it as a flow map.

mod arguments;
mod encoding;
mod mask_outputs;
mod mask_solving;
mod mesh_outputs;
mod mesh_solving;
mod progress;
mod scene_update;
mod target;

pub use arguments::BakeArgs;

use flowmat::scene::{Source, is_mesh_file};

use crate::error::Result;

pub fn run(args: &BakeArgs) -> Result<()> {
    let is_mesh = is_mesh_file(&Source::new(&args.input))?;
    args.validate(is_mesh)?;
    let target = target::MapTarget::new(args, is_mesh)?;
    if is_mesh {
        let solution = mesh_solving::solve_mesh_file(args)?;
        return mesh_outputs::write_files(args, &target, solution);
    }
    let outputs = mask_outputs::MaskOutputs::new(args, target)?;
    let (mask, baked) = mask_solving::solve_mask_file(args)?;
    outputs.write_files(args, &mask, &baked)
}
