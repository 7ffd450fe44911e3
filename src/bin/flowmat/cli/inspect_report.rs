//! The output of `flowmat inspect`. The field names are the keys of `--json`.

use std::fmt::Display;

use flowmat::scene::Origin;
use serde::Serialize;

#[derive(Serialize)]
pub struct SceneReport {
    pub file: String,
    pub color_space: &'static str,
    pub objects: usize,
    pub triangles: usize,
    pub terrain: Option<TerrainReport>,
    pub rivers: usize,
    pub materials: Vec<MaterialReport>,
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct TerrainReport {
    pub cells: [u32; 2],
    /// In metres, along x and z.
    pub size: [f32; 2],
    pub live_water: bool,
}

#[derive(Serialize)]
pub struct MaterialReport {
    pub name: String,
    pub kind: &'static str,
    pub textures: serde_json::Map<String, serde_json::Value>,
    pub parameters: serde_json::Map<String, serde_json::Value>,
    pub flow_map: Option<FlowMapReport>,
}

#[derive(Serialize)]
pub struct FlowMapReport {
    pub file: String,
    pub size: [u32; 2],
    pub precision: String,
    /// The minimum and maximum of red, green, blue and alpha.
    pub range: [[f32; 2]; 4],
    pub still_value: f32,
    pub still_share: f32,
    /// `None` for a uniform flow.
    pub folds_at_strength: Option<f32>,
    pub suited_strength: f32,
    pub suited_speed: f64,
    pub tiles: [bool; 2],
    pub srgb_curve: bool,
    pub normal_map: bool,
}

impl SceneReport {
    pub fn format_text(&self, origin: Origin) -> String {
        // The scene and the material around a bare flow map are generated.
        let shows_scene = origin != Origin::FlowMap;
        let mut text = String::new();
        if shows_scene {
            text += &format!("{}\n", self.file);
            text += &format_row("color_space", self.color_space);
            text += &format_row("objects", format!("{}, with {} triangles", self.objects, self.triangles));
            if let Some(TerrainReport { cells: [columns, rows], size: [width, length], live_water }) =
                self.terrain
            {
                let water = if live_water { ", with live water" } else { "" };
                text += &format_row(
                    "terrain",
                    format!("{columns}x{rows} cells over {width} x {length} m{water}"),
                );
            }
            if self.rivers > 0 {
                text += &format_row("rivers", self.rivers);
            }
        }
        for material in &self.materials {
            if shows_scene {
                text += &material.format_text();
            }
            if let Some(flow_map) = &material.flow_map {
                text += &flow_map.format_text();
            }
        }
        for problem in &self.problems {
            text += &format!("note: {problem}\n");
        }
        if self.problems.is_empty() {
            text += "nothing looks wrong";
        }
        text
    }
}

impl MaterialReport {
    fn format_text(&self) -> String {
        let mut text = format!("{} material `{}`\n", self.kind, self.name);
        for (key, value) in self.textures.iter().chain(&self.parameters) {
            text += &format_row(key, value);
        }
        text
    }
}

impl FlowMapReport {
    fn format_text(&self) -> String {
        let format_value = |value: f32| {
            if self.precision == "8-bit" { format!("{:.0}", value * 255.0) } else { format!("{value:.3}") }
        };
        let mut ranges = vec![];
        for (name, [min, max]) in ["R", "G", "B", "A"].into_iter().zip(self.range) {
            ranges.push(format!("{name} {} to {}", format_value(min), format_value(max)));
        }
        let folding = match self.folds_at_strength {
            Some(strength) => format!("strength {strength:.3}"),
            None => "no strength: the flow is even".into(),
        };
        let tiling = match self.tiles {
            [true, true] => "yes",
            [true, false] => "only left to right",
            [false, true] => "only top to bottom",
            [false, false] => "no; use wrap = \"clamp\"",
        };
        [
            format!("flow map {}\n", self.file),
            format_row("size", format!("{}x{}, {}", self.size[0], self.size[1], self.precision)),
            format_row("range", ranges.join(", ")),
            format_row("still value", format_value(self.still_value)),
            format_row("still water", format!("{:.1}%", self.still_share * 100.0)),
            format_row("folds at", folding),
            format_row(
                "suits",
                format!("strength = {}, speed = {}", self.suited_strength, self.suited_speed),
            ),
            format_row("tiles", tiling),
        ]
        .concat()
    }
}

pub fn format_row(key: &str, value: impl Display) -> String {
    format!("  {key:<15} {value}\n")
}
