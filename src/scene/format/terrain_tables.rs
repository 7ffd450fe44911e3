//! The `[terrain]` and `[simulation]` tables, and their conversions to and from settings.
//!
//! The doc comments of the fields are the descriptions in the JSON Schema.

use glam::{UVec2, Vec2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de};
use serde_json::{Value as Json, json};

use super::values::{
    Bounded, Checked, FilePath, Pair, ScalarOrTable, Text, Unsigned, ValueType, bounds,
    create_scalar_or_list_schema, create_type_error, format_number, get_optional,
};
use crate::material::MAX_NUMBER;
use crate::simulation::{Boundaries, Boundary, SimulationSettings, Sink, WaterSource};
use crate::terrain::{BedStroke, RawFormat, SampleAlignment, TerrainSettings};

bounds! {
    Positive: 1e-9..=MAX_NUMBER, "must be positive";
    NonNegative: 0.0..=MAX_NUMBER, "must not be negative";
    ManningRange: 0.0..=10.0, "must lie between 0 and 10, and is about 0.03 for a river";
    TimeScaleRange: 0.001..=1000.0, "must lie between 0.001 and 1000";
    StrokeRadiusRange: 1e-3..=1e6, "must lie between 1 mm and 1000 km";
    HeightRange: -1e6..=1e6, "must lie within 1000 km of 0";
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("if" = { "required": ["mesh"] }, "then" = { "not": { "required": ["heightmap"] } }, "else" = { "required": ["heightmap"] }))]
pub struct TerrainTable {
    /// A PNG, TIFF, EXR, RAW or ESRI ASCII file of heights.
    pub heightmap: Option<Checked<FilePath>>,
    /// An OBJ, FBX, glTF or GLB file whose upper surface is the terrain, instead of `heightmap`.
    pub mesh: Option<Checked<FilePath>>,
    /// The extent along X and Z. Optional where the file states its cell size.
    pub size: Option<Checked<Bounded<Vec2, Positive>>>,
    /// The heights of the lowest and the highest integer code.
    pub height_range: Option<Checked<Pair>>,
    /// Metres for each unit of a file that holds heights, such as 0.3048 for feet.
    pub height_scale: Option<Checked<Bounded<f32, Positive>>>,
    /// Whether samples lie at the centres of cells or, as in game engines, on their corners.
    pub samples: Option<Checked<SampleAlignment>>,
    /// The stored value that marks a sample without data.
    pub no_data: Option<Checked<AnyNumber>>,
    /// The column and row counts of a RAW file, or of the raster of a mesh.
    pub resolution: Option<Checked<Resolution>>,
    /// The sample type of a RAW file.
    pub raw_format: Option<Checked<RawFormat>>,
    /// Whether the file's first row is at +Z.
    #[schemars(extend("default" = false))]
    pub flip_rows: Option<Checked<bool>>,
    /// The name of the material that draws the terrain. By default it has a shaded colour texture.
    pub material: Option<Checked<Text>>,
    /// A float image of water depth, by which the shaded texture colours the river bed and the banks.
    pub water_depth: Option<Checked<FilePath>>,
    /// Ridges and trenches that are added to the heights, after rivers have carved them.
    pub strokes: Option<Vec<BedStrokeTable>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BedStrokeTable {
    /// The distance from the path at which the change has faded to zero.
    radius: Checked<Bounded<f32, StrokeRadiusRange>>,
    /// The change in height on the path.
    height: Checked<Bounded<f32, HeightRange>>,
    /// X and Z along the path. One point gives a mound or a pit.
    points: Vec<Checked<Pair>>,
}

impl BedStrokeTable {
    pub fn from_stroke(stroke: &BedStroke) -> Self {
        let points = stroke.points.iter().copied().map(Checked).collect();
        Self { radius: Checked(stroke.radius), height: Checked(stroke.height), points }
    }

    pub fn into_stroke(self) -> BedStroke {
        let points = self.points.into_iter().map(|point| point.0).collect();
        BedStroke { points, radius: self.radius.0, height: self.height.0 }
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("not" = { "required": ["initial_level", "initial_depth"] }))]
pub struct SimulationTable {
    /// The side of a cell. By default there is one cell for each sample of the terrain.
    pub cell_size: Option<Checked<Bounded<f32, Positive>>>,
    /// Manning's roughness coefficient; 0 is frictionless.
    pub manning: Checked<Bounded<f32, ManningRange>>,
    /// The height of the initial water surface. By default the terrain starts dry.
    pub initial_level: Option<Checked<Bounded<f64, HeightRange>>>,
    /// A float image of the initial water depth, instead of `initial_level`.
    pub initial_depth: Option<Checked<FilePath>>,
    /// Float images of the initial velocity, as `flowmat simulate --state` writes them.
    pub initial_velocity: Option<VelocityTable>,
    /// The condition on each edge of the terrain.
    pub boundaries: Option<BoundariesTable>,
    /// Discs over which water is added.
    pub sources: Option<Vec<SourceTable>>,
    /// Discs in which all water is removed.
    pub sinks: Option<Vec<SinkTable>>,
    /// X and Z of the points whose depth and velocity are recorded over time.
    pub probes: Option<Vec<Checked<Pair>>>,
    /// Whether the water runs while the scene is shown, and replaces the baked water.
    #[schemars(extend("default" = false))]
    pub live: Option<Checked<bool>>,
    /// The name of the material that draws live water. By default it is that of the baked water, or a clear river.
    pub material: Option<Checked<Text>>,
    /// The simulated seconds of live water in one second of the scene.
    #[schemars(extend("default" = 1))]
    pub time_scale: Option<Checked<Bounded<f32, TimeScaleRange>>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VelocityTable {
    /// The velocity along X, in metres a second.
    pub x: Checked<FilePath>,
    /// The velocity along Z.
    pub z: Checked<FilePath>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoundariesTable {
    /// The edge at -X, column 0. It is open by default.
    left: Option<BoundaryValue>,
    /// The edge at +X. It is open by default.
    right: Option<BoundaryValue>,
    /// The edge at -Z, row 0. It is open by default.
    top: Option<BoundaryValue>,
    /// The edge at +Z. It is open by default.
    bottom: Option<BoundaryValue>,
}

type BoundaryValue = ScalarOrTable<BoundaryName, BoundaryTable>;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("minProperties" = 1, "maxProperties" = 1))]
struct BoundaryTable {
    /// The cubic metres a second that enter through the lowest part of the edge.
    discharge: Option<Checked<Bounded<f32, NonNegative>>>,
    /// The height at which the water surface is held.
    level: Option<Checked<Bounded<f64, HeightRange>>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceTable {
    /// X and Z of the centre.
    position: Checked<Pair>,
    /// The radius of the disc. It always covers at least one cell.
    #[serde(default)]
    radius: Checked<Bounded<f32, NonNegative>>,
    /// The inflow in cubic metres a second.
    discharge: Checked<Bounded<f32, NonNegative>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SinkTable {
    /// X and Z of the centre.
    position: Checked<Pair>,
    /// The radius of the disc. It always covers at least one cell.
    #[serde(default)]
    radius: Checked<Bounded<f32, NonNegative>>,
}

impl TerrainTable {
    /// Creates a table with the keys of `settings`, and no file or material.
    pub fn from_settings(settings: &TerrainSettings) -> Self {
        Self {
            size: settings.size.map(Checked),
            height_range: settings.height_range.map(|range| Checked(range.into())),
            height_scale: settings.height_scale.map(Checked),
            samples: settings.samples.map(Checked),
            no_data: settings.no_data.map(Checked),
            resolution: settings.resolution.map(Checked),
            raw_format: settings.raw_format.map(Checked),
            flip_rows: settings.flip_rows.then_some(Checked(true)),
            ..Self::default()
        }
    }

    pub fn into_settings(self) -> TerrainSettings {
        TerrainSettings {
            size: get_optional(self.size),
            height_range: get_optional(self.height_range).map(Vec2::into),
            height_scale: get_optional(self.height_scale),
            samples: get_optional(self.samples),
            no_data: get_optional(self.no_data),
            resolution: get_optional(self.resolution),
            raw_format: get_optional(self.raw_format),
            flip_rows: get_optional(self.flip_rows).unwrap_or_default(),
        }
    }
}

impl Default for SimulationTable {
    fn default() -> Self {
        Self::from_settings(&SimulationSettings::default())
    }
}

impl SimulationTable {
    /// Creates a table with the keys of `settings`, and no others.
    pub fn from_settings(settings: &SimulationSettings) -> Self {
        let boundaries = settings.boundaries;
        let boundaries_table = BoundariesTable {
            left: format_boundary(boundaries.left),
            right: format_boundary(boundaries.right),
            top: format_boundary(boundaries.top),
            bottom: format_boundary(boundaries.bottom),
        };
        Self {
            cell_size: settings.cell_size.map(Checked),
            manning: Checked(settings.manning),
            initial_level: settings.initial_level.map(Checked),
            initial_depth: None,
            initial_velocity: None,
            live: None,
            material: None,
            time_scale: None,
            boundaries: (boundaries != Boundaries::default()).then_some(boundaries_table),
            sources: format_list(&settings.sources, |source| SourceTable {
                position: Checked(source.position),
                radius: Checked(source.radius),
                discharge: Checked(source.discharge),
            }),
            sinks: format_list(&settings.sinks, |sink| SinkTable {
                position: Checked(sink.position),
                radius: Checked(sink.radius),
            }),
            probes: format_list(&settings.probes, |&probe| Checked(probe)),
        }
    }

    pub fn into_settings(self) -> SimulationSettings {
        let boundaries = self.boundaries.unwrap_or_default();
        let mut settings = SimulationSettings {
            cell_size: get_optional(self.cell_size),
            manning: self.manning.0,
            initial_level: get_optional(self.initial_level),
            boundaries: Boundaries {
                left: parse_boundary(boundaries.left),
                right: parse_boundary(boundaries.right),
                top: parse_boundary(boundaries.top),
                bottom: parse_boundary(boundaries.bottom),
            },
            probes: self.probes.into_iter().flatten().map(|probe| probe.0).collect(),
            ..SimulationSettings::default()
        };
        for SourceTable { position, radius, discharge } in self.sources.unwrap_or_default() {
            settings.sources.push(WaterSource {
                position: position.0,
                radius: radius.0,
                discharge: discharge.0,
            });
        }
        for SinkTable { position, radius } in self.sinks.unwrap_or_default() {
            settings.sinks.push(Sink { position: position.0, radius: radius.0 });
        }
        settings
    }
}

/// Converts the elements of a list, whose key is left out if it is empty.
pub fn format_list<Element, Output>(
    list: &[Element],
    format: impl Fn(&Element) -> Output,
) -> Option<Vec<Output>> {
    if list.is_empty() { None } else { Some(list.iter().map(format).collect()) }
}

fn format_boundary(boundary: Boundary) -> Option<BoundaryValue> {
    let create_table = |discharge, level| Some(ScalarOrTable::Table(BoundaryTable { discharge, level }));
    match boundary {
        Boundary::Open => None,
        Boundary::Wall => Some(ScalarOrTable::Scalar(Checked(BoundaryName::Wall))),
        Boundary::Discharge(discharge) => create_table(Some(Checked(discharge)), None),
        Boundary::Level(level) => create_table(None, Some(Checked(level))),
    }
}

fn parse_boundary(value: Option<BoundaryValue>) -> Boundary {
    match value {
        Some(ScalarOrTable::Scalar(Checked(BoundaryName::Wall))) => Boundary::Wall,
        Some(ScalarOrTable::Table(BoundaryTable { discharge: Some(discharge), .. })) => {
            Boundary::Discharge(discharge.0)
        }
        Some(ScalarOrTable::Table(BoundaryTable { level: Some(level), .. })) => Boundary::Level(level.0),
        _ => Boundary::Open,
    }
}

impl BoundariesTable {
    /// Returns the key of the first edge whose table does not have exactly one key.
    pub fn find_ambiguous_edge(&self) -> Option<&'static str> {
        let edges =
            [("left", &self.left), ("right", &self.right), ("top", &self.top), ("bottom", &self.bottom)];
        for (key, value) in edges {
            if let Some(ScalarOrTable::Table(table)) = value
                && table.discharge.is_some() == table.level.is_some()
            {
                return Some(key);
            }
        }
        None
    }
}

/// The boundaries that have no value.
#[derive(Clone, Copy)]
enum BoundaryName {
    Open,
    Wall,
}

impl BoundaryName {
    const ALL: [Self; 2] = [Self::Open, Self::Wall];

    fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Wall => "wall",
        }
    }
}

/// Implements [`ValueType`] for enums that have `ALL` and `name`. Names match in any letter case.
macro_rules! named_values {
    ($($type:ty: $alternatives:literal,)+) => {$(
        impl ValueType for $type {
            type Output = Self;

            fn parse<Error: de::Error>(literal: Json) -> Result<Self, Error> {
                let name = literal.as_str().unwrap_or_default();
                let variant = Self::ALL.into_iter().find(|variant| variant.name().eq_ignore_ascii_case(name));
                variant.ok_or_else(|| {
                    create_type_error(format!("one of \"{}\"{}", Self::ALL.map(Self::name).join("\", \""), $alternatives))
                })
            }

            fn format(variant: &Self) -> Json {
                variant.name().into()
            }

            fn create_schema() -> Json {
                json!({ "type": "string", "enum": Self::ALL.map(Self::name) })
            }
        }
    )+};
}

named_values! {
    BoundaryName: ", or a table with `discharge` or `level`",
    RawFormat: "",
    SampleAlignment: "",
}

/// A finite number of any magnitude, such as the -3.4e38 that marks no-data in float files.
pub enum AnyNumber {}

impl ValueType for AnyNumber {
    type Output = f64;

    fn parse<Error: de::Error>(literal: Json) -> Result<f64, Error> {
        literal.as_f64().ok_or_else(|| create_type_error("a finite number"))
    }

    fn format(number: &f64) -> Json {
        format_number(*number)
    }

    fn create_schema() -> Json {
        json!({ "type": "number" })
    }
}

/// Column and row counts, or one count for both.
pub enum Resolution {}

impl ValueType for Resolution {
    type Output = UVec2;

    fn parse<Error: de::Error>(literal: Json) -> Result<UVec2, Error> {
        let counts = Vec2::parse(literal)?;
        Ok(UVec2::new(Unsigned::parse(counts.x.into())?, Unsigned::parse(counts.y.into())?))
    }

    fn format(counts: &UVec2) -> Json {
        json!([counts.x, counts.y])
    }

    fn create_schema() -> Json {
        create_scalar_or_list_schema(Unsigned::create_schema(), 2)
    }
}
