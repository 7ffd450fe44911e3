//! The effect controls in scene files.

use glam::{DVec3, DVec4, Vec4Swizzles, dvec2, dvec3};

use crate::support::directory::{SIZE, TestDirectory};
use crate::support::reference::BACKGROUND;
use crate::support::test_image::TestImage;

#[test]
fn the_keys_of_a_material_and_of_its_object_combine() {
    let directory = TestDirectory::new();
    let main = TestImage::waves(1, 0.45);
    let mask = TestImage::waves(2, 0.45);
    directory.save_image("main.png", &main);
    directory.save_image("mask.png", &mask);
    directory.write_scene(
        false,
        "[materials.m]\nkind = 'texture'\nmain = 'main.png'\nmask = 'mask.png'\nmask_uv = 'first'\ntiling = [2, 1]\n\
         scroll = [0.5, -0.25]\ntint = [1, 0.5, 1]\nblend = 'alpha'\n\
         [[objects]]\ntint = [0.5, 1, 1]\nopacity = 0.8\nphase = 0.2\n[[objects]]\ndissolve = 1",
    );
    let expected = TestImage::from_fn(SIZE.0, SIZE.1, |uv| {
        let color = main.sample(uv * dvec2(2.0, 1.0) + dvec2(0.5, -0.25) * 0.6 + dvec2(0.2, -0.1));
        BACKGROUND.lerp(color.xyz() * dvec3(0.5, 0.5, 1.0), 0.8 * color.w * mask.sample(uv).x).extend(1.0)
    });
    directory.render(2_592_000.6).assert_close_to(&expected, "effects");
}

#[test]
fn a_mesh_without_uvs_takes_those_of_the_world() {
    let directory = TestDirectory::new();
    let main = TestImage::waves(1, 0.45);
    directory.save_image("main.png", &main);
    directory.write("wall.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n");
    let format_scene = |keys: &str| {
        format!(
            "[materials.m]\nkind = 'texture'\nmain = 'main.png'\n{keys}\n[[objects]]\nmesh = 'wall.obj'\nposition = [0.25, 0, 0]\n\
             [camera]\nposition = [0.75, 0.5, 0.5]\ntarget = [0.75, 0.5, 0]\nfov = 90"
        )
    };
    directory.write_scene(false, &format_scene("uv_source = 'box'"));
    let expected = TestImage::from_fn(128, 128, |uv| main.sample(uv + dvec2(0.25, 0.0)));
    directory.render_file("scene.toml", 0.0, (128, 128)).assert_close_to(&expected, "box projection");
    directory.write_scene(false, &format_scene(""));
    directory.assert_file_refused("scene.toml", &["has no uvs", "uv_source"]);
}

#[test]
fn the_command_supplies_the_depth_for_a_soft_edge() {
    let directory = TestDirectory::new();
    // The black slope is as far behind the white quad as u.
    directory.write_scene(
        false,
        "[materials.slope]\nkind = 'texture'\ntint = [0, 0, 0]\n\
         [materials.mist]\nkind = 'texture'\nblend = 'alpha'\nsoft_edge = 1\n\
         [[objects]]\nmaterial = 'slope'\nposition = [0, 0, -0.5]\nrotation = [0, 45, 0]\nscale = 2\n\
         [[objects]]\nmaterial = 'mist'",
    );
    let expected = TestImage::from_fn(SIZE.0, SIZE.1, |uv| DVec4::from((DVec3::splat(uv.x), 1.0)));
    directory.render(0.0).assert_close_to(&expected, "soft edge");
}
