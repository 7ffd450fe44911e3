//! A kind together with its surface parameters, and access to both by name.

use glam::Vec4;

use super::effects::Effects;
use super::flow::Flow;
use super::kind::Kind;
use super::slot::Slot;
use super::surface::{Blend, Surface};
use super::time::{Clock, Phases};
use crate::parameter::{Field, Parameter, ParameterError, Parameters, Value};

/// Everything about a material but its textures.
///
/// ```
/// use flowmat::material::{Flow, Material};
///
/// let mut lava = Material::from(Flow { speed: 0.2, ..Flow::default() });
/// lava.surface.tiling *= 4.0;
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Material {
    /// The shader and its parameters.
    pub kind: Kind,
    /// Tiling, blending, draw order and effects.
    pub surface: Surface,
}

/// Gives a [`Kind`], or the struct of one, that kind's default surface.
impl<Source: Into<Kind>> From<Source> for Material {
    fn from(source: Source) -> Self {
        let kind = source.into();
        let declaration = kind.declaration();
        let surface = Surface {
            blend: declaration.default_blend,
            double_sided: declaration.is_double_sided_by_default,
            ..Surface::default()
        };
        Self { kind, surface }
    }
}

impl Material {
    /// The highest queue that counts as opaque.
    pub const LAST_OPAQUE_QUEUE: i32 = 2500;

    /// The slots that this kind reads.
    pub fn slots(&self) -> &'static [Slot] {
        self.kind.list_slots()
    }

    /// How it moves along its flow map, if it has one.
    pub fn flow(&self) -> Option<&Flow> {
        self.kind.definition().flow()
    }

    /// See [`flow`](Self::flow).
    pub fn flow_mut(&mut self) -> Option<&mut Flow> {
        self.kind.definition_mut().flow_mut()
    }

    /// The queue in which the material draws.
    pub fn queue(&self) -> i32 {
        self.surface.queue.unwrap_or(match self.surface.blend {
            // The backdrop is complete only after the opaque queues.
            Blend::Opaque if self.kind.definition().reads_backdrop() => Self::LAST_OPAQUE_QUEUE + 1,
            Blend::Opaque => 2000,
            Blend::Alpha => 3000,
            Blend::Additive | Blend::Multiply => 3099,
        })
    }

    /// Whether it draws with the opaque queues.
    pub fn is_opaque_queue(&self) -> bool {
        self.queue() <= Self::LAST_OPAQUE_QUEUE
    }

    /// Whether it looks through to a target's [`Backdrop`](crate::renderer::Backdrop).
    pub fn reads_backdrop(&self) -> bool {
        (self.kind.definition().reads_backdrop() || self.has_soft_edge()) && !self.is_opaque_queue()
    }

    /// Whether its alpha fades against the depth of the scene behind it.
    pub fn has_soft_edge(&self) -> bool {
        self.surface.effects.soft_edge > 0.0 && self.surface.blend != Blend::Opaque
    }

    /// The effects that apply. A kind with a `tint` of its own ignores that of the effects.
    pub(crate) fn get_effects(&self) -> Effects {
        let effects = self.surface.effects;
        if self.has_kind_parameter("tint") { Effects { tint: Vec4::ONE, ..effects } } else { effects }
    }

    /// Whether the kind itself declares the parameter `name`, which then hides the surface's.
    pub(crate) fn has_kind_parameter(&self, name: &str) -> bool {
        self.kind.definition().field(name).is_some()
    }

    /// The wrapped phases at a time in seconds, for shaders that include flowmat's GLSL.
    pub fn phases(&self, time: f64) -> Phases {
        Clock::default().get_phases(self.kind.definition(), time)
    }

    /// Describes the kind's parameters, then the surface's.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        let kind = self.kind.definition();
        let own_parameters = kind.list();
        let effects = self.surface.inherited().iter();
        let effects = effects.filter(move |effect| own_parameters.iter().all(|own| own.name != effect.name));
        kind.inherited().iter().chain(own_parameters).chain(self.surface.list()).chain(effects)
    }

    /// Reads a parameter by name.
    pub fn get(&self, name: &str) -> Result<Value, ParameterError> {
        self.field(name).map(Field::get).ok_or_else(|| ParameterError::Unknown(name.into()))
    }

    /// Sets a parameter by name. An invalid value changes nothing.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), ParameterError> {
        if self.has_kind_parameter(name) {
            self.kind.definition_mut().set_field(name, value)
        } else {
            self.surface.set_field(name, value)
        }
    }

    /// Checks that every number is finite and within bounds.
    pub fn validate(&self) -> Result<(), ParameterError> {
        self.kind.definition().validate_fields()?;
        self.surface.validate_fields()
    }

    fn field(&self, name: &str) -> Option<&dyn Field> {
        self.kind.definition().field(name).or(self.surface.field(name))
    }
}
