//! The scene that shows a baked flow map: a bed, the water, and the land above it.

use glam::{UVec2, Vec2, Vec3, Vec4, uvec2, vec3};

use super::{
    Camera, FileError, MeshSource, MotionField, Object, Problem, Scene, SceneMaterial, Source, TextureFile,
    read_image,
};
use crate::bake::{Baked, Cell, Mask};
use crate::material::{
    Blend, ColorSpace, FlowAxes, FlowBlue, Material, Pixels, River, Sampling, Slot, Texels, Texture, Wrap,
};
use crate::mesh::Primitive;
use crate::parallel;

/// The longer side of the land image, in texels.
const LAND_IMAGE_SIDE: f32 = 2048.0;
/// The largest side of the grid on which the flow is measured.
const MAX_FIELD_SIDE: u32 = 128;
/// The longer side of the scene, in world units.
const WORLD_EXTENT: f32 = 16.0;
/// The number of texture repeats along the longer side.
const REPEAT_COUNT: f32 = 6.0;

fn get_stone_source() -> Source {
    Source::Builtin("stone.jpg".into())
}

/// Returns both sides as fractions of the longer one.
fn normalize_size(size: UVec2) -> Vec2 {
    size.as_vec2() / size.max_element() as f32
}

/// Creates an image that is stone where `mask` has land, and transparent elsewhere.
pub fn create_land_image(mask: &Mask) -> Result<Pixels, FileError> {
    let stone = read_image(&get_stone_source())?;
    let aspect = normalize_size(mask.size());
    let size = (aspect * LAND_IMAGE_SIDE).ceil().as_uvec2();
    let is_land = |uv: Vec2| {
        let cell = (uv * mask.size().as_vec2()).as_uvec2().min(mask.size() - 1);
        mask.cells()[cell.y as usize * mask.size().x as usize + cell.x as usize] == Cell::Land
    };
    // A third of a texel of the coarser image.
    let tap_spacing = mask.size().min(size).as_vec2().recip() / 3.0;
    let compute_texel = |index: u32| {
        let uv = (uvec2(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
        let taps = (0..16).map(|tap| uv + (uvec2(tap % 4, tap / 4).as_vec2() - 1.5) * tap_spacing);
        let coverage = taps.filter(|&uv| is_land(uv)).count() as f32 / 16.0;
        let color = stone.sample(uv * aspect * REPEAT_COUNT / 2.0, Sampling::default(), ColorSpace::Gamma);
        (color.with_w(coverage) * 255.0 + 0.5).as_u8vec4().to_array()
    };
    let texels = Texels::U8(parallel::create_elements(size.element_product() as usize, |index| {
        compute_texel(index as u32)
    }));
    Pixels::new(size.x, size.y, texels).map_err(|error| Problem::from(error).in_file(&get_stone_source()))
}

/// Creates the scene for `flow_map`, which encodes `baked` with `axes`, and for `land`, which holds
/// the result of [`create_land_image`].
pub fn create_scene(baked: &Baked, axes: FlowAxes, flow_map: Source, land: Source) -> Scene {
    let aspect = normalize_size(baked.size);
    let field = downsample_motion(baked);
    let mut river = River {
        clarity: 0.65,
        refraction: 0.2,
        shallow_color: Vec4::new(0.55, 0.86, 0.8, 1.0),
        deep_color: Vec4::new(0.02, 0.33, 0.4, 1.0),
        sun_direction: vec3(-0.4, 0.8, -0.45),
        foam_amount: 1.2,
        fast: (field.speed_p90() * 100.0).ceil().max(1.0) / 100.0,
        ..River::default()
    };
    river.flow = field.tune_flow(river.flow);
    river.flow.flow_axes = axes;
    river.flow.flow_blue = FlowBlue::Foam;
    river.flow.main_tiling = aspect * REPEAT_COUNT;
    let mut bed = Material::from(Texture::default());
    bed.surface.tiling = aspect * REPEAT_COUNT;
    let mut bank = Material::from(Texture::default());
    bank.surface.blend = Blend::Alpha;

    let distance = WORLD_EXTENT * aspect.y.max(0.6 * aspect.x);
    let mut scene = Scene {
        background: Vec4::new(0.1, 0.11, 0.13, 1.0),
        camera: Some(Camera {
            position: vec3(0.0, 1.5, 0.75) * distance,
            target: Vec3::ZERO,
            fov: 35.0,
            height: None,
        }),
        ..Scene::default()
    };
    let layers = [
        ("bed", bed, Slot::Main, get_stone_source(), Wrap::Repeat, -0.5),
        ("river", river.into(), Slot::Flow, flow_map, Wrap::Clamp, 0.0),
        ("land", bank, Slot::Main, land, Wrap::Clamp, 0.01),
    ];
    for (name, material, slot, source, wrap, height) in layers {
        let mut texture = TextureFile::new(slot, source);
        texture.sampling.wrap = [wrap; 2];
        let textures = [(slot, texture)].into();
        let material_id = scene.materials.push(SceneMaterial { name: name.into(), material, textures });
        scene.objects.push(Object {
            position: Vec3::Y * height,
            scale: vec3(aspect.x * WORLD_EXTENT, 1.0, aspect.y * WORLD_EXTENT),
            ..Object::new(MeshSource::Primitive(Primitive::Plane), material_id)
        });
    }
    scene
}

fn downsample_motion(baked: &Baked) -> MotionField {
    let size = baked.size.min(UVec2::splat(MAX_FIELD_SIDE));
    let mut motion = Vec::new();
    for index in 0..size.element_product() {
        let texel = (2 * uvec2(index % size.x, index / size.x) + 1) * baked.size / (2 * size);
        motion.push(baked.motion[texel.y as usize * baked.size.x as usize + texel.x as usize]);
    }
    MotionField { size, motion }
}
