//! The top level of a scene file, and its objects, camera and flow map links.
//!
//! The doc comments of the fields are the descriptions in the JSON Schema.

use glam::{Vec3, Vec4};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de};
use serde_json::{Value as Json, json};

use super::environment_table::EnvironmentTable;
use super::material_schema::create_materials_schema;
use super::material_table::{MaterialTable, OrderedMap};
use super::river_tables::RiverTable;
use super::stroke_table::StrokeTable;
use super::terrain_tables::{SimulationTable, TerrainTable};
use super::values::{Bounded, Checked, FilePath, Scale, Text, Unsigned, ValueType, bounds};
use crate::material::{ColorSpace, MAX_NUMBER};
use crate::mesh::Primitive;

/// The version of the format that this release writes, and the newest that it reads.
const FORMAT_VERSION: f64 = 1.0;

/// The characters that distinguish the path of a mesh file from the name of a shape.
const PATH_CHARACTERS: [char; 3] = ['.', '/', '\\'];

bounds! {
    UnitRange: 0.0..=1.0, "takes values from 0 to 1, so divide 8-bit codes by 255";
    FieldOfViewRange: 0.01..=179.0, "must lie between 0.01 and 179 degrees";
    ViewHeightRange: 1e-6..=MAX_NUMBER, "must be a positive length";
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(
    title = "A flowmat scene",
    extend(
        "if" = { "anyOf": [{ "required": ["terrain"] }, { "required": ["level"] }, { "required": ["rivers"], "properties": { "rivers": { "minItems": 1 } } }] },
        "else" = { "required": ["materials"], "properties": { "materials": { "minProperties": 1 } } },
        "dependencies" = { "simulation": ["terrain"] },
    )
)]
pub struct SceneFile {
    /// The version of this format.
    pub version: Checked<Version>,
    /// The space in which everything is shaded and blended.
    #[schemars(extend("default" = ColorSpace::default().name()))]
    pub color_space: Option<Checked<ColorSpace>>,
    /// The clear colour, as a colour picker shows it.
    pub background: Checked<Background>,
    /// A glTF or GLB file that is drawn with its own nodes and base colours.
    pub level: Option<Checked<FilePath>>,
    /// The sun, the sky, fog and tone mapping.
    pub environment: Option<EnvironmentTable>,
    /// The ground, from a heightmap or a mesh. Units are metres.
    pub terrain: Option<TerrainTable>,
    /// The input of `flowmat simulate`. Units are metres and seconds.
    pub simulation: Option<SimulationTable>,
    /// Splines, which carve and feed the terrain, or without one form a water mesh. Units are metres.
    pub rivers: Option<Vec<RiverTable>>,
    /// The materials, by name.
    #[schemars(schema_with = "create_materials_schema")]
    pub materials: Option<OrderedMap<MaterialTable>>,
    /// Meshes with materials, placed in the world.
    pub objects: Option<Vec<ObjectTable>>,
    /// Without a camera, the view frames any terrain and mesh files, and is otherwise orthographic.
    pub camera: Option<CameraTable>,
    /// The files that are edited together with each flow map.
    pub flow_maps: Option<Vec<FlowMapTable>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ObjectTable {
    /// The name by which a program finds the object, unique in the scene.
    pub name: Option<Checked<Text>>,
    /// A built-in shape, or an OBJ, FBX, glTF or GLB file.
    pub mesh: Checked<MeshReference>,
    /// The name of the one node of a glTF file to show. The scene's `level` then leaves it out.
    pub node: Option<Checked<Text>>,
    /// Which of an FBX or glTF file's uv sets to use.
    pub uv_set: Checked<Unsigned>,
    /// A material's name. It may be left out if there is only one.
    pub material: Option<Checked<Text>>,
    /// The world position of the mesh's origin.
    pub position: Checked<Vec3>,
    /// Degrees about X, Y and Z, applied about Z, then X, then Y.
    pub rotation: Checked<Vec3>,
    /// One factor or three.
    pub scale: Checked<Scale>,
    /// Whether its upper surface is part of the river bed in a simulation.
    pub obstacle: Checked<bool>,
    /// Multiplies the material's colour and alpha.
    pub tint: Checked<Vec4>,
    /// Multiplies the material's alpha.
    pub opacity: Checked<f32>,
    /// Added to the material's `dissolve`.
    pub dissolve: Checked<f32>,
    /// Advances the material's animation and scroll, in cycles.
    pub phase: Checked<f32>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CameraTable {
    /// The world position of the eye. Y is up.
    pub position: Checked<Vec3>,
    /// The world position at the centre of the view.
    pub target: Checked<Vec3>,
    /// The vertical field of view in degrees.
    pub fov: Checked<Bounded<f32, FieldOfViewRange>>,
    /// Makes the view orthographic, and this high in world units.
    pub height: Option<Checked<Bounded<f32, ViewHeightRange>>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlowMapTable {
    /// The flow map.
    pub path: Checked<FilePath>,
    /// The mask of water and land from which the flow map was baked.
    pub mask: Option<Checked<FilePath>>,
    /// The colour image whose alpha channel covers the mask's land.
    pub land: Option<Checked<FilePath>>,
    /// What was painted over the baked flow, oldest first. A new bake repeats it.
    pub strokes: Option<Vec<StrokeTable>>,
}

impl Default for ObjectTable {
    fn default() -> Self {
        Self {
            name: None,
            mesh: Checked(MeshReference::Shape(Primitive::Quad)),
            node: None,
            uv_set: Checked(0),
            material: None,
            position: Checked(Vec3::ZERO),
            rotation: Checked(Vec3::ZERO),
            scale: Checked(Vec3::ONE),
            obstacle: Checked(false),
            tint: Checked(Vec4::ONE),
            opacity: Checked(1.0),
            dissolve: Checked(0.0),
            phase: Checked(0.0),
        }
    }
}

impl Default for CameraTable {
    fn default() -> Self {
        Self {
            position: Checked(Vec3::new(0.0, 1.0, 2.0)),
            target: Checked(Vec3::ZERO),
            fov: Checked(45.0),
            height: None,
        }
    }
}

/// Accepts only [`FORMAT_VERSION`].
pub enum Version {}

impl ValueType for Version {
    type Output = ();

    fn parse<Error: de::Error>(literal: Json) -> Result<(), Error> {
        let actual = f64::parse(literal)?;
        if actual != FORMAT_VERSION {
            return Err(Error::custom(format!(
                "is {actual}, but this flowmat reads scenes of version {FORMAT_VERSION}; a later one needs an update"
            )));
        }
        Ok(())
    }

    fn format((): &()) -> Json {
        f64::format(&FORMAT_VERSION)
    }

    fn create_schema() -> Json {
        json!({ "enum": [Self::format(&())] })
    }
}

/// A colour whose channels lie between 0 and 1. The default is opaque black.
pub struct Background(pub Vec4);

impl Default for Background {
    fn default() -> Self {
        Self(Vec4::W)
    }
}

impl ValueType for Background {
    type Output = Self;

    fn parse<Error: de::Error>(literal: Json) -> Result<Self, Error> {
        Bounded::<Vec4, UnitRange>::parse(literal).map(Self)
    }

    fn format(Self(color): &Self) -> Json {
        if color.w == 1.0 { Vec3::format(&color.truncate()) } else { Vec4::format(color) }
    }

    fn create_schema() -> Json {
        Bounded::<Vec4, UnitRange>::create_schema()
    }
}

/// The value of an object's `mesh` key.
pub enum MeshReference {
    Shape(Primitive),
    Path(String),
}

impl ValueType for MeshReference {
    type Output = Self;

    fn parse<Error: de::Error>(literal: Json) -> Result<Self, Error> {
        let text = Text::parse(literal)?;
        if text.contains(PATH_CHARACTERS) {
            FilePath::parse(text.into()).map(Self::Path)
        } else {
            Primitive::parse(text.into()).map(Self::Shape)
        }
    }

    fn format(reference: &Self) -> Json {
        match reference {
            Self::Shape(primitive) => Primitive::format(primitive),
            Self::Path(path) if path.contains(PATH_CHARACTERS) => FilePath::format(path),
            Self::Path(path) => format!("./{path}").into(),
        }
    }

    fn create_schema() -> Json {
        json!({ "anyOf": [Primitive::create_schema(), { "type": "string", "pattern": r"[./\\]" }] })
    }
}
