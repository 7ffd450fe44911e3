//! The arguments of `flowmat bake`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowmat::bake::{Edge, MaskColor, Options, Port};
use flowmat::material::FlowAxes;
use glam::{UVec2, Vec3};

use crate::cli::parsers::{create_choice_parser, parse_size};
use crate::error::{AppError, Result};

#[derive(clap::Args)]
pub struct BakeArgs {
    /// A mask (white or blue water on land, with an optional red inflow and blue outflow), or a mesh
    #[arg(value_name = "MASK|MESH")]
    pub input: PathBuf,
    /// Make the water on this edge an inflow
    #[arg(long, value_name = "EDGE", ignore_case = true, value_parser = create_choice_parser!(Edge))]
    pub from: Vec<Edge>,
    /// Make the water on this edge an outflow
    #[arg(long, value_name = "EDGE", ignore_case = true, value_parser = create_choice_parser!(Edge))]
    pub to: Vec<Edge>,
    /// The colour of the water: RRGGBB, white, black, red, blue or transparent [default: detected]
    #[arg(long, value_name = "COLOR")]
    pub water: Option<MaskColor>,
    /// How much banks slow the water, from 0 for ideal flow to 1
    #[arg(long, default_value_t = Options::default().drag, allow_negative_numbers = true, value_parser = parse_drag)]
    pub drag: f32,
    /// The directions that high red and green stand for [default: those of the map's scene, or left-down]
    #[arg(long, ignore_case = true, value_parser = create_choice_parser!(FlowAxes))]
    pub axes: Option<FlowAxes>,
    /// Bits a channel of a PNG [default: 16]
    #[arg(long, value_parser = PossibleValuesParser::new(["8", "16"]).try_map(|bits| bits.parse::<u8>()))]
    pub bits: Option<u8>,
    /// Write or update a scene that shows the map, for a mask with SCENE-land.png and FLOW.mask.png to paint on
    #[arg(long, value_name = "SCENE.toml")]
    pub scene: Option<PathBuf>,
    /// Replace an existing scene instead of updating it
    #[arg(long, requires = "scene")]
    pub force: bool,
    /// The .png, .exr or .tga to write, or a .glb for a mesh's vertex colours [default: the scene's, or INPUT-flow.png]
    #[arg(short, long, value_name = "FLOW.png")]
    pub output: Option<PathBuf>,
    /// The size of the map [default: about a million texels that are square on the surface]
    #[arg(long, value_name = "WxH", value_parser = parse_size, help_heading = "Meshes")]
    pub size: Option<UVec2>,
    /// A point at which water enters [default: the highest end of the border]
    #[arg(long, value_name = "X,Y,Z[,RADIUS]", allow_hyphen_values = true, value_parser = parse_port, help_heading = "Meshes")]
    pub inflow: Vec<Port>,
    /// A point at which water leaves [default: the lowest end of the border]
    #[arg(long, value_name = "X,Y,Z[,RADIUS]", allow_hyphen_values = true, value_parser = parse_port, help_heading = "Meshes")]
    pub outflow: Vec<Port>,
    /// Another mesh, which the water goes around where it cuts the surface
    #[arg(long, value_name = "MESH", help_heading = "Meshes")]
    pub obstacle: Vec<PathBuf>,
    /// The acceleration along -Y; at 0 falling water does not speed up [default: 9.81]
    #[arg(long, allow_negative_numbers = true, help_heading = "Meshes")]
    pub gravity: Option<f32>,
    /// The speed of level water, in metres a second [default: from the channel's width]
    #[arg(long, allow_negative_numbers = true, help_heading = "Meshes")]
    pub speed: Option<f32>,
    /// The index of the uv set to bake in [default: 0]
    #[arg(long, value_name = "INDEX", help_heading = "Meshes")]
    pub uv_set: Option<u32>,
    /// Give the mesh new uvs, and write it as FLOW.glb [default: only if it has no usable ones]
    #[arg(long, conflicts_with = "uv_set", help_heading = "Meshes")]
    pub unwrap: bool,
}

impl BakeArgs {
    /// Fails if an option does not apply to this kind of input, or two contradict each other.
    pub fn validate(&self, is_mesh: bool) -> Result<()> {
        // The name, whether it was given, and whether it is for meshes.
        let options = [
            ("from", !self.from.is_empty(), false),
            ("to", !self.to.is_empty(), false),
            ("water", self.water.is_some(), false),
            ("size", self.size.is_some(), true),
            ("inflow", !self.inflow.is_empty(), true),
            ("outflow", !self.outflow.is_empty(), true),
            ("obstacle", !self.obstacle.is_empty(), true),
            ("gravity", self.gravity.is_some(), true),
            ("speed", self.speed.is_some(), true),
            ("uv-set", self.uv_set.is_some(), true),
            ("unwrap", self.unwrap, true),
        ];
        let input = self.input.display();
        for (name, is_given, is_for_meshes) in options {
            if is_given && is_for_meshes != is_mesh {
                return Err(AppError::Usage(if is_mesh {
                    format!(
                        "--{name} is for masks, and {input} is a mesh; give its ends with --inflow and --outflow"
                    )
                } else {
                    format!("--{name} is for meshes, and {input} is not one")
                }));
            }
        }
        if let Some(edge) = self.from.iter().find(|edge| self.to.contains(edge)) {
            let edge = edge.name();
            return Err(AppError::Usage(format!("--from and --to are both {edge}; choose different edges")));
        }
        Ok(())
    }

    pub fn list_inputs(&self) -> Vec<PathBuf> {
        std::iter::once(&self.input).chain(&self.obstacle).cloned().collect()
    }
}

fn parse_port(text: &str) -> std::result::Result<Port, &'static str> {
    let parse_number = |text: &str| text.trim().parse().ok().filter(|number: &f32| number.is_finite());
    match text.split(',').map(parse_number).collect::<Option<Vec<f32>>>().as_deref() {
        Some(&[x, y, z]) => Ok(Port::new(Vec3::new(x, y, z))),
        Some(&[x, y, z, radius]) if radius > 0.0 => {
            Ok(Port { radius: Some(radius), ..Port::new(Vec3::new(x, y, z)) })
        }
        _ => Err("expected X,Y,Z or X,Y,Z,RADIUS with a radius above 0, as in -10,2.5,0"),
    }
}

fn parse_drag(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|drag| (0.0..=1.0).contains(drag)).ok_or("expected a number from 0 to 1")
}
