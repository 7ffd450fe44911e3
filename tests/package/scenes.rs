//! Scenes without any symmetry. Their textures are magnified, so that no engine's mip levels matter.

use glam::DVec4;

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

pub const HOSTILE_NAME: &str = "a \"b\" */ </script><img src=x onerror=alert(1)> ${alert(2)} `c` | \\ ../é";

const CAMERA: &str = "[camera]\nposition = [0.5, 2.2, 1.7]\ntarget = [0.05, 0, 0]\nfov = 45\n";
const BLACK_LIGHT: &str = "[environment]\nsky = false\nsun_intensity = 0\nsky_intensity = 0\n";

/// A quad with vertex colours, and a second uv set that is a turned copy of the first.
fn write_colored_quad(directory: &TestDirectory) {
    use flowmat::mesh::{Mesh, Primitive};
    let plane = Mesh::from(Primitive::Plane);
    let uvs = Vec::from_iter(plane.vertices().iter().map(|vertex| vertex.uv));
    let colors = uvs.iter().map(|uv| glam::Vec4::new(0.9 - 0.5 * uv.y, 0.2 + 0.3 * uv.x, 0.0, 1.0)).collect();
    let second_uvs = uvs.iter().map(|uv| glam::Vec2::new(uv.y, 0.2 + 0.6 * uv.x)).collect();
    let mesh = plane.with_colors(colors).unwrap().with_second_uvs(second_uvs).unwrap();
    directory.write("colored.glb", flowmat::terrain::encode_glb(&mesh, "colored"));
}

pub fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.save_image("main.png", &TestImage::waves(1, 0.45).map(|texel| texel.with_w(1.0)));
    directory.save_image("noise.png", &TestImage::waves(2, 0.4));
    directory.save_image(
        "coarse-flow.png",
        &TestImage::waves(3, 0.2).map(|texel| texel + DVec4::new(0.25, -0.1, 0.0, 0.0)),
    );
    let fine_flow = image::ImageBuffer::from_fn(24, 16, |x, y| {
        image::Rgba([40000 + 900 * y as u16, 30000 - 800 * x as u16, 1500 * x as u16, u16::MAX])
    });
    fine_flow.save(directory.path("fine-flow.png")).unwrap();
    write_colored_quad(&directory);
    directory
}

/// Every kind, with most options and effect controls.
pub fn write_every_kind(directory: &TestDirectory, file_name: &str) {
    let hostile_key = serde_json::to_string(HOSTILE_NAME).unwrap();
    let scene = format!(
        "{CAMERA}{BLACK_LIGHT}
        [materials.{hostile_key}]
        kind = 'flow'
        main = 'main.png'
        flow = {{ path = 'coarse-flow.png', wrap = 'clamp' }}
        speed = 0.3
        strength = 0.4
        phase = 0.1
        [materials.Steady]
        kind = 'flow'
        main = {{ path = 'main.png', wrap = 'mirror' }}
        flow = 'fine-flow.png'
        flow_axes = 'left-up'
        crossfade = 'steady'
        speed = 0.4
        strength = 0.3
        jump = [0.2, 0.1]
        scroll = [0.05, -0.12]
        tint = [1, 0.8, 0.7]
        tiling = [0.8, 0.7]
        offset = [0.1, 0.2]
        [materials.steady]
        kind = 'flow'
        main = 'main.png'
        vertex_color = 'flow'
        main_uv = 'second'
        directional = true
        speed = 0.35
        strength = 0.5
        [materials.shimmer]
        kind = 'water'
        main = 'main.png'
        noise = 'noise.png'
        mask = 'noise.png'
        noise_speed = 0.2
        force = [0.3, 0.2]
        uv_source = 'world'
        [materials.burning]
        kind = 'texture'
        main = 'main.png'
        scroll = [-0.2, 0.1]
        dissolve = 0.15
        dissolve_edge = 0.1
        [materials.spray]
        kind = 'lit'
        main = 'noise.png'
        blend = 'alpha'
        scroll = [0.1, 0.3]
        [materials.lava]
        kind = 'river'
        flow = 'fine-flow.png'
        flow_axes = 'right-down'
        main = 'main.png'
        main_tiling = [1, 1]
        clarity = 0
        foam_amount = 0
        strength = 0.4
        speed = 0.45
        emission = [1, 0.9, 0.8]
        [[objects]]
        material = {hostile_key}
        mesh = 'plane'
        position = [-0.85, 0, -0.6]
        rotation = [0, 20, 0]
        scale = [-0.8, 1, 0.9]
        [[objects]]
        material = 'Steady'
        mesh = 'plane'
        position = [0.1, 0, -0.7]
        scale = [0.8, 1, 1]
        phase = 0.3
        opacity = 0.9
        [[objects]]
        material = 'steady'
        mesh = 'colored.glb'
        position = [1, 0, -0.6]
        scale = [0.8, 1, 0.9]
        [[objects]]
        material = 'burning'
        mesh = 'plane'
        position = [-0.75, 0, 0.4]
        scale = [0.6, 1, 0.7]
        [[objects]]
        material = 'shimmer'
        mesh = 'plane'
        position = [-0.1, 0.1, 0.4]
        scale = [0.7, 1, 0.8]
        [[objects]]
        material = 'spray'
        mesh = 'plane'
        position = [-0.4, 0.1, -0.6]
        scale = [0.7, 1, 0.4]
        [[objects]]
        material = 'lava'
        mesh = 'plane'
        position = [0.75, 0, 0.35]
        rotation = [5, -15, 0]
        scale = [0.8, 1, 0.8]"
    );
    directory.write(file_name, scene);
}

/// Matte water under a low sun from `sun_direction`, so that its brightness follows its normal.
pub fn write_sunlit_river(directory: &TestDirectory, sun_direction: [f64; 3], terrain: &str) {
    let scene = format!(
        "{CAMERA}{terrain}
        [environment]
        sky = false
        shadows = false
        sky_intensity = 0
        sun_direction = {sun_direction:?}
        [materials.river]
        kind = 'river'
        flow = 'fine-flow.png'
        main_tiling = [0.1, 0.1]
        shallow_color = [1, 1, 1]
        deep_color = [0.7, 0.7, 0.7]
        reflectance = 0
        roughness = 1
        clarity = 0
        foam_amount = 0
        ripples = 1.5
        strength = 0.8
        [[objects]]
        material = 'river'
        mesh = 'plane'
        position = [0.3, 0, -0.5]
        rotation = [0, 30, 0]
        scale = [7, 1, 7]"
    );
    directory.write("scene.toml", scene);
}
