//! The choice of attachment formats and sample count for a scene.

use ash::vk::{self, Format, FormatFeatureFlags};
use flowmat::material::{Blend, ColorSpace, Kind, Material};
use flowmat::mesh::Primitive;
use flowmat::renderer::{Depth, Encoding, Pass, TargetDesc};
use flowmat::scene::{
    ChangeSet, IdList, MeshSource, Object, Scene, SceneMaterialId, SceneObjectId, ToneMapping,
    WATER_OBJECT_NAME,
};
use flowmat::vulkan::Context;
use flowmat::{Error, Result};
use glam::{Vec2, Vec3};

use super::gpu::GpuOptions;

pub const DEFAULT_SAMPLE_COUNT: u32 = 4;

/// What the caller chooses about the attachments.
#[derive(Clone, Copy)]
pub struct RenderSettings {
    pub sample_count: u32,
    pub has_depth: bool,
    /// The bytes of a pixel are blue, green, red and alpha, as most swapchains expect.
    pub is_bgra: bool,
}

impl RenderSettings {
    /// For the scene's own view. Omits MSAA and depth where they would change nothing.
    pub fn for_file_output(scene: &Scene, options: &GpuOptions) -> Self {
        let is_flat = is_flat_scene(scene);
        let uses_depth = |material: &Material| {
            material.surface.blend == Blend::Opaque || (material.reads_backdrop() && !is_flat)
        };
        let has_depth_user = scene.level.is_some() || scene.drawn_materials().any(uses_depth);
        Self {
            sample_count: options.msaa.unwrap_or(if is_flat { 1 } else { DEFAULT_SAMPLE_COUNT }),
            has_depth: has_depth_user && !(is_flat && scene.objects.len() == 1),
            is_bgra: false,
        }
    }
}

/// Whether the scene's own view shows only quads that fill it.
pub fn is_flat_scene(scene: &Scene) -> bool {
    scene.camera.is_none()
        && scene.terrain.is_none()
        && scene.level.is_none()
        && scene.rivers.is_empty()
        && scene.objects.values().all(fills_viewport)
}

/// Whether `object` covers the default orthographic view, so that none of its edges shows.
fn fills_viewport(object: &Object) -> bool {
    object.mesh == MeshSource::Primitive(Primitive::Quad)
        && object.position.truncate() == Vec2::ZERO
        && object.rotation % 180.0 == Vec3::ZERO
        && object.scale.truncate().abs().min_element() >= 1.0
}

/// What the formats depend on in one object.
#[derive(PartialEq)]
struct ObjectTraits {
    material: SceneMaterialId,
    fills_viewport: bool,
    is_baked_water: bool,
}

impl From<&Object> for ObjectTraits {
    fn from(object: &Object) -> Self {
        let is_baked_water = object.name.as_deref() == Some(WATER_OBJECT_NAME);
        Self { material: object.material, fills_viewport: fills_viewport(object), is_baked_water }
    }
}

/// Tells which edits cannot change the formats, because [`TargetFormats::select`] visits every object.
pub struct FormatInputs(IdList<SceneObjectId, ObjectTraits>);

impl FormatInputs {
    pub fn from_scene(scene: &Scene) -> Self {
        let mut objects = IdList::with_capacity(scene.objects.len());
        for (id, object) in scene.objects.iter() {
            objects.insert(id, ObjectTraits::from(object));
        }
        Self(objects)
    }

    /// Follows `changes` of `scene`, and returns whether the formats must be selected again.
    pub fn apply_changes(&mut self, scene: &Scene, changes: &ChangeSet) -> bool {
        let mut is_outdated = changes.settings
            || changes.terrain
            || !changes.rivers.is_empty()
            || !changes.materials.is_empty();
        for &id in &changes.objects {
            let previous = match scene.objects.get(id) {
                Some(object) => self.0.insert(id, object.into()),
                None => self.0.remove(id),
            };
            is_outdated |= previous.as_ref() != self.0.get(id);
        }
        is_outdated
    }
}

/// Whether the scene has lit land, or lights a river with an environment of its own.
fn has_shadows(scene: &Scene, materials: &[&Material]) -> bool {
    let receives_shadows = |material: &Material| match material.kind {
        Kind::Lit(_) | Kind::Terrain(_) => true,
        Kind::River(_) => scene.environment.is_some(),
        _ => false,
    };
    scene.environment.as_ref().is_none_or(|environment| environment.shadows)
        && !is_flat_scene(scene)
        && (scene.level.is_some() || materials.iter().copied().any(receives_shadows))
}

/// Everything about the attachments but their size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TargetFormats {
    /// Of the finished image.
    pub color: Format,
    /// Of the images that the scene is drawn into; floating-point with tone mapping.
    pub scene_color: Format,
    pub color_space: ColorSpace,
    /// The curve of the pass from `scene_color` to `color`, if there is one.
    pub tone_mapping: Option<ToneMapping>,
    /// Of the sun's shadow map, if there is one.
    pub shadow: Option<Format>,
    pub depth: Option<Format>,
    pub samples: vk::SampleCountFlags,
    /// Whether the opaque scene is kept for refraction.
    pub has_backdrop: bool,
    encoding: Encoding,
}

impl TargetFormats {
    /// Blending happens in the scene's colour space, and the stored bytes are sRGB-encoded in both.
    pub fn select(context: &Context, scene: &Scene, settings: RenderSettings) -> Result<Self> {
        let (color, mut encoding) = match (scene.color_space, settings.is_bgra) {
            (ColorSpace::Linear, false) => (Format::R8G8B8A8_SRGB, Encoding::Srgb),
            (ColorSpace::Linear, true) => (Format::B8G8R8A8_SRGB, Encoding::Srgb),
            (ColorSpace::Gamma, false) => (Format::R8G8B8A8_UNORM, Encoding::Encoded),
            (ColorSpace::Gamma, true) => (Format::B8G8R8A8_UNORM, Encoding::Encoded),
        };
        // Every device has one of the two. 16 bits would be too few for the near plane.
        let has_float_depth =
            context.supports(Format::D32_SFLOAT, FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT);
        let depth_format = if has_float_depth { Format::D32_SFLOAT } else { Format::X8_D24_UNORM_PACK32 };

        let sample_count = settings.sample_count;
        let samples = vk::SampleCountFlags::from_raw(sample_count);
        let limits = &context.limits;
        if !(limits.framebuffer_color_sample_counts & limits.framebuffer_depth_sample_counts)
            .contains(samples)
        {
            return Err(Error::Unsupported(format!("this device has no {sample_count}x MSAA; try --msaa 4")));
        }

        let mut materials = Vec::from_iter(scene.drawn_materials());
        materials.dedup_by(|first, second| std::ptr::eq(*first, *second));
        let has_backdrop = settings.has_depth
            && materials.iter().any(|material| material.reads_backdrop())
            && (!is_flat_scene(scene) || materials.iter().any(|material| material.is_opaque_queue()));
        let has_shadows = has_shadows(scene, &materials);
        if (has_backdrop || has_shadows) && !context.supports(depth_format, FormatFeatureFlags::SAMPLED_IMAGE)
        {
            return Err(Error::Unsupported(
                "this device cannot sample its depth buffer, which shadows and the bed of a river need"
                    .into(),
            ));
        }

        let environment = scene.environment.as_ref();
        let tone_mapping = environment
            .filter(|environment| {
                environment.tone_mapping != ToneMapping::None || environment.exposure != 0.0
            })
            .map(|environment| environment.tone_mapping);
        if tone_mapping.is_some() && encoding == Encoding::Srgb {
            encoding = Encoding::Linear;
        }
        Ok(Self {
            color,
            scene_color: if tone_mapping.is_some() { Format::R16G16B16A16_SFLOAT } else { color },
            color_space: scene.color_space,
            tone_mapping,
            shadow: has_shadows.then_some(depth_format),
            depth: settings.has_depth.then_some(depth_format),
            samples,
            has_backdrop,
            encoding,
        })
    }

    pub fn is_multisampled(self) -> bool {
        self.samples != vk::SampleCountFlags::TYPE_1
    }

    pub fn describe_target(self) -> TargetDesc {
        let pass = Pass::Dynamic {
            color_formats: vec![self.scene_color],
            depth_format: self.depth.unwrap_or(Format::UNDEFINED),
            stencil_format: Format::UNDEFINED,
        };
        TargetDesc { samples: self.samples, depth: Depth::Reversed, ..TargetDesc::new(pass, self.encoding) }
    }
}
