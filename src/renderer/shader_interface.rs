//! The uniform blocks, push constants and specialization constants of shaders/passes/.

use glam::{Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};

use crate::material::Phases;
use crate::material::effect_variant::EffectUniforms;
use crate::material::environment::EnvironmentUniforms;
use crate::shader_block::shader_block;
use crate::shader_constants::passes::merged::MERGED_PARAMETER_COUNT;
use crate::shader_constants::passes::view::MAX_POINT_LIGHT_COUNT;

shader_block! {
    /// The block `View` of view.glsl.
    pub struct ViewUniforms {
        camera: CameraUniforms,
        lighting: LightingUniforms,
    }
}

shader_block! {
    /// `Camera` in view.glsl.
    pub struct CameraUniforms {
        clip_from_position: Mat4,
        pixel_from_position: Mat4,
        position_from_pixel: Mat4,
        eye: Vec4,
        distance_numerator: Vec4,
        distance_denominator: Vec4,
        pixel_bounds: Vec4,
        origin: Vec3,
        _padding0: f32,
        forward: Vec3,
        _padding1: f32,
    }
}

shader_block! {
    /// `Lighting` in view.glsl.
    pub struct LightingUniforms {
        environment: EnvironmentUniforms,
        shadow_from_position: Mat4,
        reflection_from_position: Mat4,
        map_from_world: Mat4,
        reflection_plane: Vec4,
        up: Vec3,
        sky_scale: f32,
        ambient_color: Vec3,
        shadow_normal_offset: f32,
        fog_color: Vec3,
        fog_density: f32,
        shadow_depth_sign: f32,
        sun_scale: f32,
        point_light_count: u32,
        _padding: f32,
        point_light_positions: [Vec4; MAX_POINT_LIGHT_COUNT as usize],
        point_light_colors: [Vec4; MAX_POINT_LIGHT_COUNT as usize],
    }
}

shader_block! {
    /// `PreviousCamera` in forward.glsl.
    pub struct HistoryUniforms {
        clip_from_position: Mat4,
        viewport_per_ndc: Vec2,
        jitter_step: Vec2,
    }
}

shader_block! {
    /// The push constants of forward.glsl.
    pub struct ForwardConstants {
        time: Phases,
        previous_time: Phases,
        scroll: Vec2,
        scroll_step: Vec2,
        clock_step: Vec2,
        uv_spacing: f32,
    }
}

shader_block! {
    /// The push constants of merged.glsl.
    pub struct MergedConstants {
        ticks: UVec2,
        previous_ticks: UVec2,
        time_step: f32,
        uv_spacing: f32,
    }
}

shader_block! {
    /// `MaterialRecord` in merged.glsl.
    pub struct MaterialRecord {
        tiling: Vec2,
        offset: Vec2,
        parameters: [Vec4; MERGED_PARAMETER_COUNT as usize],
        effects: EffectUniforms,
        clocks: [UVec4; 4],
        clock_rates: Vec4,
    }
}

shader_block! {
    /// The push constants of render_to_texture.glsl.
    pub struct FillConstants {
        time: Phases,
        uv_per_texel: Vec2,
        uv_at_origin: Vec2,
        mesh_uv_per_texel: Vec2,
        scroll: Vec2,
        environment: EnvironmentUniforms,
    }
}

shader_block! {
    /// The members of the block `Material` of contract.glsl that precede the kind's parameters.
    pub struct MaterialHeader {
        tiling: Vec2,
        offset: Vec2,
    }
}

shader_block! {
    /// The specialization constants of contract.glsl, in the order of their ids.
    pub struct SpecializationConstants {
        options: u32,
        color_conversion: u32,
        is_opaque: u32,
        v_runs_down: u32,
        has_normals: u32,
        has_colors: u32,
        has_second_uvs: u32,
        has_backdrop: u32,
        view_options: u32,
        effects: u32,
        uv_sources: u32,
        outputs: u32,
    }
}

impl SpecializationConstants {
    pub fn as_words(&self) -> &[u32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}

// Multiview shaders declare arrays of these, whose stride is a multiple of 16 bytes.
const _: () =
    assert!(size_of::<ViewUniforms>().is_multiple_of(16) && size_of::<HistoryUniforms>().is_multiple_of(16));
