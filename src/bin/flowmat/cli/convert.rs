//! `flowmat convert`: saves anything that opens as a scene file, or re-encodes its flow map.

use std::path::PathBuf;

use super::convert_map::{MapArgs, convert_map};
use super::scene_arguments::SceneArgs;
use crate::error::{AppError, Result};
use crate::output::{self, Overwrite, Transaction};

#[derive(clap::Args)]
pub struct ConvertArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// The scene file (.toml) or the flow map (.png, .tga, .exr, or BC5 in .dds or .ktx2) to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    map_args: MapArgs,
}

pub fn run(args: &ConvertArgs) -> Result<()> {
    let is_scene = output::get_extension(&args.output) == "toml";
    if is_scene && args.map_args != MapArgs::default() {
        let name = args.output.display();
        return Err(AppError::Usage(format!(
            "{name} is a scene, and the options of a flow map output do not apply to it"
        )));
    }
    let document = args.input.open_document()?;
    output::reject_input_overwrite(&args.output, &document.inputs())?;
    if !is_scene {
        return convert_map(&args.map_args, &document, &args.output, Overwrite::IfForced(args.force));
    }

    let output_directory = output::parent_directory(&args.output);
    let scene_overwrite = Overwrite::IfForced(args.force);
    let mut transaction = Transaction::new();
    transaction.create_directory(output_directory)?;
    if document.source.path().is_some() {
        transaction.write(
            &args.output,
            document.scene.to_toml(output_directory).as_bytes(),
            scene_overwrite,
        )?;
        return transaction.commit();
    }
    // A gallery scene is copied with its comments, and its files go beside it.
    transaction.write(&args.output, &document.source.read()?, scene_overwrite)?;
    for source in document.report.files.keys().filter(|&source| *source != document.source) {
        transaction.write(&output_directory.join(&*source.name()), &source.read()?, Overwrite::Never)?;
    }
    transaction.commit()
}
