//! What the primary button does in the viewport, while no brush is active.

use egui_phosphor::regular as icons;

use crate::document::{Item, estimate_discharge, round_length};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum SceneTool {
    #[default]
    Move,
    Rotate,
    Scale,
    Spring,
    Sink,
    Boulder,
    River,
    Raise,
    Lower,
}

impl SceneTool {
    pub const TRANSFORM_TOOLS: [Self; 3] = [Self::Move, Self::Rotate, Self::Scale];
    pub const WATER_TOOLS: [Self; 6] =
        [Self::Spring, Self::Sink, Self::Boulder, Self::River, Self::Raise, Self::Lower];

    pub fn label(self) -> String {
        format!("{self:?}")
    }

    pub fn icon(self) -> &'static str {
        match self {
            Self::Move => icons::ARROWS_OUT_CARDINAL,
            Self::Rotate => icons::ARROWS_CLOCKWISE,
            Self::Scale => icons::RESIZE,
            Self::Spring => icons::DROP,
            Self::Sink => icons::SPIRAL,
            Self::Boulder => icons::HEXAGON,
            Self::River => icons::BEZIER_CURVE,
            Self::Raise => icons::ARROW_FAT_LINE_UP,
            Self::Lower => icons::ARROW_FAT_LINE_DOWN,
        }
    }

    /// The instructions in the status bar and in its tooltip.
    pub fn hint(self) -> &'static str {
        match self {
            Self::Move | Self::Rotate | Self::Scale => {
                "Click to select. Drag to orbit, middle drag to pan, wheel to zoom; right button and W A S D to fly."
            }
            Self::Spring => "Click the terrain to place a spring, and drag its marker to move it.",
            Self::Sink => "Click the terrain to place a sink, which removes the water that reaches it.",
            Self::Boulder => "Click the ground to drop a boulder, which the water flows around.",
            Self::River => {
                "Click points from source to mouth, and right click to end. Drag a point, or click the line to add one."
            }
            Self::Raise => "Drag over the terrain to raise it. Right drag orbits.",
            Self::Lower => "Drag over the terrain to lower it. Right drag orbits.",
        }
    }

    pub fn needs_terrain(self) -> bool {
        matches!(self, Self::Spring | Self::Sink | Self::Boulder | Self::Raise | Self::Lower)
    }

    pub fn is_sculpting(self) -> bool {
        matches!(self, Self::Raise | Self::Lower)
    }
}

/// What a drag with the primary button is doing, other than moving the camera.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Drag {
    Gizmo,
    /// Moves a marker over the ground.
    Marker(Item),
    /// Extends the terrain's last stroke.
    Stroke,
    /// Its edits were reverted, and it does nothing until the button is released.
    Cancelled,
}

/// What the water tools create. Units are metres and seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ToolSettings {
    /// The width of a typical river, from which the others were derived.
    pub reference_width: f32,
    pub discharge: f32,
    pub sink_radius: f32,
    pub boulder_size: f32,
    pub river_width: f32,
    pub river_depth: f32,
    pub stroke_radius: f32,
    pub stroke_height: f32,
}

impl ToolSettings {
    pub fn for_river_width(width: f32) -> Self {
        Self {
            reference_width: width,
            discharge: estimate_discharge(width),
            sink_radius: round_length(width / 2.0),
            boulder_size: round_length(width * 0.6),
            river_width: width,
            river_depth: round_length(width / 5.0),
            stroke_radius: round_length(width * 0.7),
            stroke_height: round_length(width / 5.0),
        }
    }
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self::for_river_width(1.0)
    }
}

#[derive(Default)]
pub struct Tools {
    pub active_tool: SceneTool,
    pub drag: Option<Drag>,
    pub settings: ToolSettings,
}

impl Tools {
    /// Keeps the user's settings unless the scale of the scene has changed.
    pub fn fit_to_river_width(&mut self, width: f32) {
        if width != self.settings.reference_width {
            self.settings = ToolSettings::for_river_width(width);
        }
    }
}
