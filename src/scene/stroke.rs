//! The brush strokes that lie over a baked flow map.

use glam::Vec3;

use crate::parameter::choice;

choice! {
    /// What a stroke does to the flow under it.
    pub enum StrokeTool {
        /// Makes the water follow the stroke.
        Comb = "comb",
        /// Turns the water around each point, anticlockwise.
        Swirl = "swirl",
        /// Speeds the water up.
        Speed = "speed",
        /// Evens the flow out.
        Smooth = "smooth",
        /// Stills the water.
        Erase = "erase",
        /// Adds foam.
        Foam = "foam",
        /// Removes the sources and sinks of the whole map. It has no points.
        Incompressible = "incompressible",
    }
}

choice! {
    /// How a brush's effect falls from its core to its rim.
    pub enum Falloff {
        /// An S-curve.
        Smooth = "smooth",
        /// A straight line.
        Linear = "linear",
        /// A parabola, which is soft at the rim and pointed at the core.
        Sharp = "sharp",
        /// No falloff.
        Constant = "constant",
    }
}

/// The parameters of a brush, apart from its tool and its radius.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BrushSettings {
    /// The fraction of the full effect that one pass has, from 0 to 1.
    pub strength: f32,
    /// The fraction of the radius within which the effect does not fall off.
    pub hardness: f32,
    /// The shape of the effect beyond that.
    pub falloff: Falloff,
    /// The speed that comb and swirl write, as a fraction of the map's range.
    pub speed: f32,
    /// Comb and swirl change only the direction.
    pub keeps_speed: bool,
    /// Swirl turns clockwise, speed slows down, and foam is removed.
    pub is_reversed: bool,
}

impl Default for BrushSettings {
    fn default() -> Self {
        Self {
            strength: 1.0,
            hardness: 0.3,
            falloff: Falloff::Smooth,
            speed: 0.7,
            keeps_speed: false,
            is_reversed: false,
        }
    }
}

/// One stroke on a flow map. The map's file already shows it; it is stored so that a new bake can repeat it.
#[derive(Debug, Clone, PartialEq)]
pub struct Stroke {
    /// What it does.
    pub tool: StrokeTool,
    /// In world units.
    pub radius: f32,
    /// The rest of the brush.
    pub settings: BrushSettings,
    /// The index, among the objects that show the map, of the one that it was painted on.
    pub object_index: u32,
    /// The map's u and v, and the pen's pressure, of each dab.
    pub points: Vec<Vec3>,
}
