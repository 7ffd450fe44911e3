//! `flowmat steady-table`: measures a texture for the steady cross-fade, for use in another engine.

use std::path::PathBuf;

use flowmat::material::{ColorSpace, Crossfade, Flow, Slot};
use flowmat::renderer::TextureDesc;
use flowmat::scene::{Scene, SceneMaterial, Source, TextureFile};

use crate::document::Document;
use crate::error::Result;
use crate::host::gpu::{Gpu, GpuOptions};
use crate::host::offline_renderer::OfflineRenderer;
use crate::output::{self, Overwrite};

#[derive(clap::Args)]
pub struct SteadyTableArgs {
    /// The main texture
    texture: PathBuf,
    /// For a project in gamma colour space
    #[arg(long)]
    gamma: bool,
    /// The table to write; its statistics are printed
    #[arg(short, long, value_name = "TABLE.png")]
    output: PathBuf,
}

pub fn run(args: &SteadyTableArgs, gpu_options: &GpuOptions) -> Result<()> {
    output::require_extension(&args.output, "png")?;
    let document = create_document(args)?;
    output::reject_input_overwrite(&args.output, &document.inputs())?;
    output::check_writable(&args.output, Overwrite::Always)?;

    let mut renderer = OfflineRenderer::new(Gpu::new_headless(gpu_options)?, document.scene.color_space)?;
    let pixels = &document.assets.images[&Source::new(&args.texture)];
    let table = renderer.compute_steady_table(&TextureDesc::color("the main texture", pixels))?;

    output::write_file(
        &args.output,
        &output::encode_pixels(&args.output, &table.pixels)?,
        Overwrite::Always,
    )?;
    let statistics = table.statistics;
    output::print_json(&serde_json::json!({
        "near_mean": statistics.near_mean.to_array(),
        "far_mean": statistics.far_mean.to_array(),
        "size": statistics.size.to_array(),
        "slices_per_level": statistics.slices_per_level,
        "variance": statistics.variance,
    }))
}

/// Loads the texture as the main texture of a steady material.
fn create_document(args: &SteadyTableArgs) -> Result<Document> {
    let source = Source::new(&args.texture);
    let material = Flow { crossfade: Crossfade::Steady, ..Flow::default() }.into();
    let textures = [(Slot::Main, TextureFile::new(Slot::Main, source.clone()))].into();
    let mut scene = Scene::flat(SceneMaterial { name: "steady".into(), material, textures });
    scene.color_space = if args.gamma { ColorSpace::Gamma } else { ColorSpace::Linear };
    Document::from_scene(scene, source)
}
