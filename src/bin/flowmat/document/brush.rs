//! The brushes, and what one dab does to one texel.

use glam::{Vec2, Vec3};

use super::paint_surface::UvFrame;
use flowmat::bake::Cell;
use flowmat::scene::{BrushSettings, Falloff, StrokeTool};

/// The distance between dabs, as a fraction of the brush's radius.
pub const DAB_SPACING: f32 = 0.25;
/// About this many dabs have their full effect on a point that a stroke passes over.
const DABS_PER_PASS: f32 = 5.0;
/// The factor by which one dab of [`Tool::Speed`] changes the speed.
const SPEED_FACTOR: f32 = 1.15;
/// A swirl reaches its full speed at this fraction of the radius. A calm centre does not tear the texture.
const SWIRL_CORE_RADIUS: f32 = 1.0 / 3.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tool {
    Comb,
    Swirl,
    Speed,
    Smooth,
    Erase,
    Foam,
    Land,
    Water,
    Inflow,
    Outflow,
}

/// What a tool paints.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    Flow(StrokeTool),
    Mask(Cell),
}

impl Tool {
    pub const FLOW_TOOLS: &[Self] =
        &[Self::Comb, Self::Swirl, Self::Speed, Self::Smooth, Self::Erase, Self::Foam];
    pub const MASK_TOOLS: &[Self] = &[Self::Land, Self::Water, Self::Inflow, Self::Outflow];

    pub fn effect(self) -> Effect {
        match self {
            Self::Comb => Effect::Flow(StrokeTool::Comb),
            Self::Swirl => Effect::Flow(StrokeTool::Swirl),
            Self::Speed => Effect::Flow(StrokeTool::Speed),
            Self::Smooth => Effect::Flow(StrokeTool::Smooth),
            Self::Erase => Effect::Flow(StrokeTool::Erase),
            Self::Foam => Effect::Flow(StrokeTool::Foam),
            Self::Land => Effect::Mask(Cell::Land),
            Self::Water => Effect::Mask(Cell::Water),
            Self::Inflow => Effect::Mask(Cell::Inflow),
            Self::Outflow => Effect::Mask(Cell::Outflow),
        }
    }

    pub fn paints_mask(self) -> bool {
        matches!(self.effect(), Effect::Mask(_))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Brush {
    pub tool: Tool,
    /// The radius, as a fraction of the surface's reference length.
    pub size: f32,
    pub settings: BrushSettings,
}

impl Default for Brush {
    fn default() -> Self {
        Self { tool: Tool::Comb, size: 0.08, settings: BrushSettings::default() }
    }
}

/// One application of a brush, in world space.
#[derive(Debug, Clone, Copy)]
pub struct Dab {
    pub center: Vec3,
    /// The unit direction of the stroke. Zero at its first dab.
    pub direction: Vec3,
    pub radius: f32,
    /// The weight within the brush's core.
    pub opacity: f32,
}

/// The opacity at which the dabs of one pass add up to `strength`.
pub fn compute_dab_opacity(strength: f32) -> f32 {
    1.0 - (1.0 - strength.clamp(0.0, 1.0)).powf(1.0 / DABS_PER_PASS)
}

/// The weight at `distance` from the centre, which is a fraction of the radius below 1.
pub fn compute_falloff(settings: &BrushSettings, distance: f32) -> f32 {
    let ramp = ((1.0 - distance) / (1.0 - settings.hardness).max(1e-3)).min(1.0);
    match settings.falloff {
        Falloff::Smooth => ramp * ramp * (3.0 - 2.0 * ramp),
        Falloff::Linear => ramp,
        Falloff::Sharp => ramp * ramp,
        Falloff::Constant => 1.0,
    }
}

/// A texel of a flow map under a dab.
pub struct Sample<'a> {
    pub frame: &'a UvFrame,
    /// Points out of the front of the surface.
    pub normal: Vec3,
    /// From the centre of the dab, in radii.
    pub offset: Vec3,
    pub weight: f32,
}

/// A brush that paints the flow map.
pub struct FlowBrush {
    pub tool: StrokeTool,
    pub settings: BrushSettings,
    /// The world speed of a motion of 1.
    pub full_speed: f32,
}

impl FlowBrush {
    /// Returns the motion and foam of a texel after `dab`. `get_neighbor_motion` gives the mean around it.
    #[inline]
    pub fn apply_dab(
        &self,
        dab: &Dab,
        sample: &Sample,
        value: Vec3,
        get_neighbor_motion: impl FnOnce() -> Vec2,
    ) -> Vec3 {
        let motion = value.truncate();
        let sign = if self.settings.is_reversed { -1.0 } else { 1.0 };
        let new_motion = match self.tool {
            StrokeTool::Comb => self.steer_motion(sample, motion, dab.direction, 1.0),
            StrokeTool::Swirl => {
                let fraction = (sample.offset.length() / SWIRL_CORE_RADIUS).min(1.0);
                self.steer_motion(sample, motion, sign * sample.normal.cross(sample.offset), fraction)
            }
            StrokeTool::Speed => {
                let factor = if self.settings.is_reversed { SPEED_FACTOR.recip() } else { SPEED_FACTOR };
                motion.lerp((motion * factor).clamp_length_max(motion.length().max(1.0)), sample.weight)
            }
            StrokeTool::Smooth => motion.lerp(get_neighbor_motion(), sample.weight),
            StrokeTool::Erase => motion * (1.0 - sample.weight),
            StrokeTool::Foam => return value.with_z(value.z + (sign.max(0.0) - value.z) * sample.weight),
            StrokeTool::Incompressible => motion,
        };
        new_motion.extend(value.z)
    }

    /// Turns `motion` towards the world vector `direction`, at `speed_fraction` of the brush's speed.
    #[inline]
    fn steer_motion(&self, sample: &Sample, motion: Vec2, direction: Vec3, speed_fraction: f32) -> Vec2 {
        let Some(direction) = direction.reject_from_normalized(sample.normal).try_normalize() else {
            return motion;
        };
        let frame = sample.frame;
        if !self.settings.keeps_speed {
            let target =
                frame.convert_to_uv(direction * (self.settings.speed * speed_fraction * self.full_speed));
            return motion.lerp(limit_to_range(target), sample.weight);
        }
        let (heading, speed) = frame.convert_to_world(motion).normalize_and_length();
        let heading = heading.lerp(direction, sample.weight * speed_fraction).normalize_or(direction);
        limit_to_range(frame.convert_to_uv(heading * speed))
    }
}

/// Shortens `motion` until it fits the map's range, keeping its direction.
fn limit_to_range(motion: Vec2) -> Vec2 {
    motion / motion.abs().max_element().max(1.0)
}
