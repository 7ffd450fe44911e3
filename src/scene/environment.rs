//! The `[environment]` table.

use glam::Vec3;

use super::source::Source;
use crate::material::Environment;
use crate::parameter::choice;

choice! {
    /// How light is mapped to the range of a display.
    pub enum ToneMapping {
        /// Values above 1 are clipped.
        None = "none",
        /// Keeps hues and mid-tones, and compresses only highlights.
        Neutral = "neutral",
        /// The contrast and the soft highlights of film. It keeps middle grey.
        Filmic = "filmic",
    }
}

/// The light of a scene, and how the `flowmat` command shows it. Light belongs to a host's targets; see
/// [`SceneInstance::apply_environment`](super::SceneInstance::apply_environment).
#[derive(Debug, Clone, PartialEq)]
pub struct SceneEnvironment {
    /// The sun, the sky and the fog.
    pub lighting: Environment,
    /// An equirectangular image that replaces the sky's gradient.
    pub map: Option<Source>,
    /// Whether the sky is drawn behind the scene. By default it is, unless the scene has a `background`.
    pub sky: Option<bool>,
    /// Whether the sun casts shadows.
    pub shadows: bool,
    /// Applied to the finished image.
    pub tone_mapping: ToneMapping,
    /// Each unit doubles the light before tone mapping.
    pub exposure: f32,
}

impl SceneEnvironment {
    /// Creates strong sunlight from the side, which shows the relief of land, with tone mapping.
    pub fn create_sunny() -> Self {
        let lighting = Environment {
            sun_direction: Vec3::new(-0.75, 0.6, 0.2),
            sun_intensity: 9.0,
            ..Environment::default()
        };
        Self { lighting, tone_mapping: ToneMapping::Filmic, ..Self::default() }
    }
}

impl Default for SceneEnvironment {
    fn default() -> Self {
        Self {
            lighting: Environment::default(),
            map: None,
            sky: None,
            shadows: true,
            tone_mapping: ToneMapping::None,
            exposure: 0.0,
        }
    }
}
