//! The contents of a target's descriptor set 0 besides the transforms: its backdrop, its light and its uniforms.

use ash::vk;

use super::lighting::{PlanarReflection, SunShadow, ViewLighting, validate_point_lights};
use super::refraction_layer::RefractionLayer;
use crate::error::{Result, ensure};
use crate::image::{Filter, Sampling, Wrap};
use crate::material::{Environment, PointLight, Quality};
use crate::renderer::device::RenderDevice;
use crate::renderer::preprocess::environment_map::{EnvironmentFilter, EnvironmentMap};
use crate::renderer::resources::textures::Textures;
use crate::renderer::samplers::SamplerMode;
use crate::vulkan::{Access, Descriptor};

/// The number of images in set 0. They follow its two buffers.
pub const VIEW_IMAGE_COUNT: usize = 7;

/// Copies of a target's colour and depth as they are after the opaque draws. Materials that read
/// them can refract, reflect, absorb and fade at the shore.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Backdrop {
    /// Holds what the target's attachment holds, in `SHADER_READ_ONLY_OPTIMAL`.
    pub color: vk::ImageView,
    /// Depth in its first channel.
    pub depth: vk::ImageView,
    /// `SHADER_READ_ONLY_OPTIMAL`, or a read-only depth layout.
    pub depth_layout: vk::ImageLayout,
}

impl Backdrop {
    /// Both in `SHADER_READ_ONLY_OPTIMAL`.
    pub fn new(color: vk::ImageView, depth: vk::ImageView) -> Self {
        Self { color, depth, depth_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL }
    }
}

/// The draws that a descriptor set is for.
#[derive(Clone, Copy, PartialEq)]
pub enum SetUsage {
    /// The refraction layer, which is drawn before any of the host's images is ready.
    Layer,
    /// The opaque queues, which precede the backdrop.
    Opaque,
    Transparent,
}

#[derive(Default)]
pub struct ViewInputs {
    pub backdrop: Option<Backdrop>,
    pub lighting: ViewLighting,
    /// Created when a transparent surface first needs it.
    pub refraction_layer: Option<RefractionLayer>,
    /// The lighting has changed since the uniforms were last written.
    pub are_uniforms_dirty: bool,
    /// An image has changed since the descriptor sets were last written.
    pub are_images_dirty: bool,
}

impl ViewInputs {
    pub fn set_backdrop(&mut self, backdrop: Option<Backdrop>) -> Result<()> {
        if let Some(Backdrop { color, depth, .. }) = backdrop {
            ensure!(color != vk::ImageView::null(), Invalid, "the colour view of the backdrop is null");
            ensure!(depth != vk::ImageView::null(), Invalid, "the depth view of the backdrop is null");
        }
        self.backdrop = backdrop;
        self.are_images_dirty = true;
        Ok(())
    }

    pub fn set_environment(&mut self, environment: &Environment) -> Result<()> {
        environment.validate()?;
        self.are_uniforms_dirty |= self.lighting.environment != *environment;
        self.lighting.environment = *environment;
        Ok(())
    }

    pub fn set_quality(&mut self, quality: Quality) {
        self.lighting.quality = quality;
    }

    pub fn set_point_lights(&mut self, lights: &[PointLight]) -> Result<()> {
        validate_point_lights(lights)?;
        self.are_uniforms_dirty |= self.lighting.point_lights != lights;
        lights.clone_into(&mut self.lighting.point_lights);
        Ok(())
    }

    pub fn set_sun_shadow(&mut self, shadow: Option<SunShadow>) -> Result<()> {
        shadow.as_ref().map(SunShadow::validate).transpose()?;
        // Equal handles do not prove an equal view, since a driver may give a new view the handle of an old one.
        self.are_images_dirty |= self.lighting.shadow.is_some() || shadow.is_some();
        self.are_uniforms_dirty |= self.lighting.shadow != shadow;
        self.lighting.shadow = shadow;
        Ok(())
    }

    pub fn set_planar_reflection(&mut self, reflection: Option<PlanarReflection>) -> Result<()> {
        reflection.as_ref().map(PlanarReflection::validate).transpose()?;
        self.are_images_dirty |= self.lighting.planar_reflection.is_some() || reflection.is_some();
        self.are_uniforms_dirty |= self.lighting.planar_reflection != reflection;
        self.lighting.planar_reflection = reflection;
        Ok(())
    }

    pub fn set_environment_map(
        &mut self,
        device: &mut RenderDevice,
        textures: &mut Textures,
        filter: &mut EnvironmentFilter,
        source: Option<EnvironmentMap>,
    ) -> Result<()> {
        let old_source = self.lighting.map.as_ref().map(|map| map.source);
        // Changes of a texture are tracked, but a cube view is filtered again on every call.
        if old_source == source && !matches!(source, Some(EnvironmentMap::Cube(_))) {
            return Ok(());
        }
        let map = source.map(|source| filter.create_environment(device, textures, source)).transpose()?;
        let [old_texture, new_texture] = [old_source, source].map(|source| source?.get_texture());
        textures.transfer_use(old_texture, new_texture);
        device.deletion_queue.replace(&mut self.lighting.map, map);
        self.are_images_dirty = true;
        Ok(())
    }

    /// Lists the images of set 0 in binding order. `placeholder` stands for each that is absent, or that the draws
    /// of `usage` must not sample.
    pub fn list_descriptors(
        &self,
        device: &mut RenderDevice,
        placeholder: vk::ImageView,
        screen_placeholder: vk::ImageView,
        usage: SetUsage,
    ) -> Result<[Descriptor; VIEW_IMAGE_COUNT]> {
        let mut create_sampler = |filter| {
            device.samplers.get_or_create(Sampling { wrap: [Wrap::Clamp; 2], filter }, SamplerMode::Mipless)
        };
        let point_sampler = create_sampler(Filter::Point)?;
        let linear_sampler = create_sampler(Filter::Bilinear)?;
        let describe = |image_view, image_layout| vk::DescriptorImageInfo {
            sampler: point_sampler,
            image_view,
            image_layout,
        };
        let sampled_layout = Access::SAMPLED.layout;
        let ViewLighting { map, shadow, planar_reflection, .. } = &self.lighting;
        let backdrop = self.backdrop.filter(|_| usage == SetUsage::Transparent);
        let layer = self.refraction_layer.as_ref().filter(|_| usage == SetUsage::Transparent);
        let describe_shadow = |shadow: SunShadow| describe(shadow.view, shadow.layout);
        let images = [
            backdrop.map(|backdrop| describe(backdrop.color, sampled_layout)),
            backdrop.map(|backdrop| describe(backdrop.depth, backdrop.depth_layout)),
            map.as_ref().map(|map| map.descriptor),
            shadow.filter(SunShadow::is_map).map(describe_shadow),
            shadow.filter(|shadow| !shadow.is_map()).map(describe_shadow),
            planar_reflection
                .map(|reflection| describe(reflection.view, sampled_layout).sampler(linear_sampler)),
            layer.map(|layer| describe(*layer.image.view, sampled_layout).sampler(linear_sampler)),
        ];
        // The backdrop and the shadow mask have a layer for each view.
        let is_screen_sized = [true, true, false, false, true, false, false];
        Ok(std::array::from_fn(|index| {
            let placeholder = if is_screen_sized[index] { screen_placeholder } else { placeholder };
            let image = images[index].filter(|_| usage != SetUsage::Layer);
            Descriptor::Image(image.unwrap_or(describe(placeholder, sampled_layout)))
        }))
    }
}
