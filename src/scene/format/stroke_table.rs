//! An element of a flow map's `strokes`.
//!
//! The doc comments of the fields are the descriptions in the JSON Schema.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Bounded, Checked, Unsigned, ValueType, bounds, get_optional};
use crate::material::MAX_NUMBER;
use crate::scene::stroke::{BrushSettings, Falloff, Stroke, StrokeTool};

bounds! {
    Fraction: 0.0..=1.0, "must lie between 0 and 1";
    RadiusRange: 0.0..=MAX_NUMBER, "must not be negative";
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StrokeTable {
    /// What the stroke does.
    tool: Checked<StrokeTool>,
    /// The brush's radius in world units.
    radius: Option<Checked<Bounded<f32, RadiusRange>>>,
    /// The fraction of the full effect that one pass has.
    strength: Option<Checked<Bounded<f32, Fraction>>>,
    /// The fraction of the radius within which the effect does not fall off.
    hardness: Option<Checked<Bounded<f32, Fraction>>>,
    /// The shape of the effect beyond that.
    falloff: Option<Checked<Falloff>>,
    /// The speed that comb and swirl write, as a fraction of the map's range.
    speed: Option<Checked<Bounded<f32, Fraction>>>,
    /// Whether comb and swirl change only the direction.
    keep_speed: Option<Checked<bool>>,
    /// Whether swirl turns clockwise, speed slows down, and foam is removed.
    reverse: Option<Checked<bool>>,
    /// The index, among the objects that show the map, of the one that it was painted on.
    object: Option<Checked<Unsigned>>,
    /// The map's u and v, and the pen's pressure, of each dab.
    points: Option<Vec<Checked<Vec3>>>,
}

/// Returns `None` for the default, which is then not written.
fn omit_default<Type: ValueType<Output: PartialEq>>(
    value: Type::Output,
    default: Type::Output,
) -> Option<Checked<Type>> {
    if value == default { None } else { Some(Checked(value)) }
}

impl StrokeTable {
    pub fn from_stroke(stroke: &Stroke) -> Self {
        let settings = stroke.settings;
        let defaults = BrushSettings::default();
        let points = Vec::from_iter(stroke.points.iter().copied().map(Checked));
        Self {
            tool: Checked(stroke.tool),
            radius: omit_default(stroke.radius, 0.0),
            strength: omit_default(settings.strength, defaults.strength),
            hardness: omit_default(settings.hardness, defaults.hardness),
            falloff: omit_default(settings.falloff, defaults.falloff),
            speed: omit_default(settings.speed, defaults.speed),
            keep_speed: omit_default(settings.keeps_speed, false),
            reverse: omit_default(settings.is_reversed, false),
            object: omit_default(stroke.object_index, 0),
            points: Some(points).filter(|points| !points.is_empty()),
        }
    }

    pub fn into_stroke(self) -> Stroke {
        let defaults = BrushSettings::default();
        Stroke {
            tool: self.tool.0,
            radius: get_optional(self.radius).unwrap_or(0.0),
            settings: BrushSettings {
                strength: get_optional(self.strength).unwrap_or(defaults.strength),
                hardness: get_optional(self.hardness).unwrap_or(defaults.hardness),
                falloff: get_optional(self.falloff).unwrap_or(defaults.falloff),
                speed: get_optional(self.speed).unwrap_or(defaults.speed),
                keeps_speed: get_optional(self.keep_speed).unwrap_or(false),
                is_reversed: get_optional(self.reverse).unwrap_or(false),
            },
            object_index: get_optional(self.object).unwrap_or(0),
            points: self.points.into_iter().flatten().map(|point| point.0).collect(),
        }
    }
}
