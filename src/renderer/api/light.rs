//! The renderer's methods that light a target.

use crate::error::Result;
use crate::material::{Environment, PointLight, Quality};
use crate::renderer::Renderer;
use crate::renderer::ids::TargetId;
use crate::renderer::preprocess::environment_map::EnvironmentMap;
use crate::renderer::view::lighting::{PlanarReflection, SunShadow};

/// # Light
/// Each target has its own light. Switching a feature on or off selects other pipelines, so call
/// [`compile`](Self::compile) afterwards. Changing its values does not.
impl Renderer {
    /// Sets the sun, the sky and the fog.
    pub fn set_environment(&mut self, target: TargetId, environment: &Environment) -> Result<()> {
        self.state.get_target_mut(target)?.inputs.set_environment(environment)
    }

    /// Replaces the sky's gradient with an image, or restores it. The next [`prepare`](Self::prepare) filters
    /// the image into a texture of 11 MiB. After the image changes, call
    /// [`touch_environment_map`](Self::touch_environment_map).
    ///
    /// # Safety
    /// A cube view is this device's and has sampled usage. It stays valid until it is replaced and the frame then
    /// being recorded has finished, and is ready for compute shaders whenever it is filtered.
    pub unsafe fn set_environment_map(
        &mut self,
        target: TargetId,
        map: Option<EnvironmentMap>,
    ) -> Result<()> {
        self.state.set_environment_map(target, map)
    }

    /// Makes the next [`prepare`](Self::prepare) filter the target's environment map again.
    pub fn touch_environment_map(&mut self, target: TargetId) -> Result<()> {
        if let Some(map) = &mut self.state.get_target_mut(target)?.inputs.lighting.map {
            map.is_outdated = true;
        }
        Ok(())
    }

    /// Sets or removes the sun's shadow.
    ///
    /// # Safety
    /// The view is this device's, has sampled usage, and is ready for fragment shaders whenever the target is
    /// drawn. A mask covers the viewport. The view stays valid until it is replaced and the last frame that drew
    /// with it has finished.
    pub unsafe fn set_sun_shadow(&mut self, target: TargetId, shadow: Option<SunShadow>) -> Result<()> {
        self.state.get_target_mut(target)?.inputs.set_sun_shadow(shadow)
    }

    /// Replaces the point lights, of which there are at most
    /// [`MAX_POINT_LIGHT_COUNT`](crate::renderer::MAX_POINT_LIGHT_COUNT).
    pub fn set_point_lights(&mut self, target: TargetId, lights: &[PointLight]) -> Result<()> {
        self.state.get_target_mut(target)?.inputs.set_point_lights(lights)
    }

    /// Sets or removes the planar reflection.
    ///
    /// # Safety
    /// As for [`set_sun_shadow`](Self::set_sun_shadow).
    pub unsafe fn set_planar_reflection(
        &mut self,
        target: TargetId,
        reflection: Option<PlanarReflection>,
    ) -> Result<()> {
        self.state.get_target_mut(target)?.inputs.set_planar_reflection(reflection)
    }

    /// Sets the quality of lit materials, which is [`Quality::High`] at first.
    pub fn set_quality(&mut self, target: TargetId, quality: Quality) -> Result<()> {
        self.state.get_target_mut(target)?.inputs.set_quality(quality);
        Ok(())
    }
}
