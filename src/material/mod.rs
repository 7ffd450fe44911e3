//! Materials as plain data: parameters, time and velocity queries. Nothing here touches Vulkan or SPIR-V.

mod current;
pub(crate) mod definition;
pub(crate) mod effect_variant;
mod effects;
pub(crate) mod environment;
pub(crate) mod fixed_point_clock;
mod flow;
mod instance;
mod kind;
mod kinds;
mod looping;
mod slot;
mod surface;
mod time;

pub use current::Current;
pub use effects::{Effects, ObjectEffects, SlotUv, UvSource, VertexColor};
pub use environment::{Environment, PointLight, Quality};
pub use flow::{Crossfade, FlowAlpha, FlowAxes, FlowBlue};
pub use instance::Material;
pub use kind::*;
pub use kinds::river::NormalY;
pub use looping::shortest_loop;
pub(crate) use slot::EFFECT_SLOTS;
pub use slot::Slot;
pub use surface::{Blend, Surface};
pub(crate) use time::Clock;
pub use time::{MAX_TIME, Phases};

pub use crate::image::{Codec, ColorSpace, Filter, Pixels, Sampling, Texels, Wrap, iter_coordinates};
pub use crate::parameter::{MAX_NUMBER, Parameter, ParameterError, Shape, Value};
