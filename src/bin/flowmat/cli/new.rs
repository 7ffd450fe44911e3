//! `flowmat new`: a scene with a blank flow map.

use std::path::PathBuf;

use flowmat::material::{Crossfade, Flow, Slot};
use flowmat::scene::{Scene, SceneMaterial, Source, TextureFile, read_image};
use glam::{UVec2, Vec2};

use super::parsers::parse_size;
use crate::document::{NEW_MAP_SIZE, create_blank_map};
use crate::error::Result;
use crate::output::{self, Overwrite, Transaction, print_stderr};

#[derive(clap::Args)]
pub struct NewArgs {
    /// The scene file to write; the map is written beside it
    #[arg(value_name = "SCENE.toml")]
    scene: PathBuf,
    /// An image of your own to paint over: it lies still until you set it flowing
    #[arg(long, value_name = "IMAGE")]
    over: Option<PathBuf>,
    /// Of the map [default: 512 on the longer side, in the image's shape]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<UVec2>,
}

pub fn run(args: &NewArgs) -> Result<()> {
    output::require_extension(&args.scene, "toml")?;
    let name = Source::new(&args.scene).stem();
    let map_path = args.scene.with_file_name(format!("{name}-flow.png"));
    output::check_writable(&args.scene, Overwrite::Never)?;
    output::check_writable(&map_path, Overwrite::Never)?;

    let main_source = args.over.as_ref().map_or(Source::Builtin("water.jpg".into()), Source::new);
    let image_size = read_image(&main_source)?.size().as_vec2();
    let default_size = (image_size * NEW_MAP_SIZE as f32 / image_size.max_element()).round().max(Vec2::ONE);
    let map = create_blank_map(args.size.unwrap_or(default_size.as_uvec2()))?;
    let flow =
        Flow { speed: 0.8, strength: 0.08, crossfade: Crossfade::Steady, centered: true, ..Flow::default() };
    let textures = [(Slot::Main, main_source), (Slot::Flow, Source::File(map_path.clone()))]
        .map(|(slot, source)| (slot, TextureFile::new(slot, source)));
    let scene = Scene::flat(SceneMaterial { name, material: flow.into(), textures: textures.into() });
    let text = scene.to_toml(output::parent_directory(&args.scene));

    let mut transaction = Transaction::new();
    transaction.write(&map_path, &output::encode_pixels(&map_path, &map)?, Overwrite::Never)?;
    transaction.write(&args.scene, text.as_bytes(), Overwrite::Never)?;
    transaction.commit()?;
    print_stderr!("open it with `flowmat {}`, and press 1 to comb", args.scene.display());
    Ok(())
}
