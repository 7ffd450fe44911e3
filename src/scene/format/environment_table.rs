//! The `[environment]` table. The doc comments of the fields are the descriptions in the JSON Schema.

use glam::{Vec3, Vec4};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Bounded, Checked, FilePath, bounds, get_optional};
use crate::material::{Environment, MAX_NUMBER};
use crate::scene::environment::{SceneEnvironment, ToneMapping};
use crate::scene::source::Source;

bounds! {
    NonNegative: 0.0..=MAX_NUMBER, "must be at least 0";
    ExposureRange: -30.0..=30.0, "must lie between -30 and 30 stops";
}

type Color = Bounded<Vec4, NonNegative>;
type Amount = Bounded<f32, NonNegative>;

/// Declares the table with a key for each listed field of [`Environment`]. Default values are not written.
macro_rules! declare_table {
    ($($(#[$doc:meta])+ $key:ident: $type:ty,)+) => {
        #[derive(Deserialize, Serialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct EnvironmentTable {
            $($(#[$doc])+ pub $key: Option<Checked<$type>>,)+
            /// An equirectangular HDR or EXR image that replaces the sky's gradient. Its centre is at -Z.
            pub map: Option<Checked<FilePath>>,
            /// Whether the sky is drawn behind the scene. By default it is, unless there is a `background`.
            pub sky: Option<Checked<bool>>,
            /// Whether the sun casts shadows, as it does by default.
            pub shadows: Option<Checked<bool>>,
            /// How light is mapped to the range of a display; by default it is clipped.
            pub tone_mapping: Option<Checked<ToneMapping>>,
            /// Each unit doubles the light before tone mapping.
            pub exposure: Option<Checked<Bounded<f32, ExposureRange>>>,
        }

        impl EnvironmentTable {
            /// `map` is the resolved value of the key of that name.
            pub fn into_environment(self, map: Option<Source>) -> SceneEnvironment {
                let default = SceneEnvironment::default();
                SceneEnvironment {
                    lighting: Environment {
                        $($key: get_optional(self.$key).unwrap_or(default.lighting.$key),)+
                        ..default.lighting
                    },
                    map,
                    sky: get_optional(self.sky),
                    shadows: get_optional(self.shadows).unwrap_or(default.shadows),
                    tone_mapping: get_optional(self.tone_mapping).unwrap_or(default.tone_mapping),
                    exposure: get_optional(self.exposure).unwrap_or(default.exposure),
                }
            }

            /// `map` is the formatted path of `environment.map`.
            pub fn from_environment(environment: &SceneEnvironment, map: Option<Checked<FilePath>>) -> Self {
                let default = SceneEnvironment::default();
                Self {
                    $($key: omit_default(environment.lighting.$key, default.lighting.$key).map(Checked),)+
                    map,
                    sky: environment.sky.map(Checked),
                    shadows: omit_default(environment.shadows, default.shadows).map(Checked),
                    tone_mapping: omit_default(environment.tone_mapping, default.tone_mapping).map(Checked),
                    exposure: omit_default(environment.exposure, default.exposure).map(Checked),
                }
            }
        }
    };
}

declare_table! {
    /// Towards the sun, in the world.
    sun_direction: Vec3,
    /// The colour of sunlight, as a colour picker shows it.
    sun_color: Color,
    /// The sun's illuminance. At the default of pi, a white surface that faces it shows `sun_color`.
    sun_intensity: Amount,
    /// The colour of the sky overhead.
    sky_color: Color,
    /// The colour of the sky at the horizon.
    horizon_color: Color,
    /// Multiplies the sky's gradient or `map`.
    sky_intensity: Amount,
    /// Light from all directions, in addition to that of the sky.
    ambient_color: Color,
    /// The colour that distant surfaces fade to.
    fog_color: Color,
    /// Per metre: exp(-density * distance) of a surface remains.
    fog_density: Amount,
}

fn omit_default<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}
