//! Rendering OBJ and glTF files.

use crate::support::directory::{SIZE, TestDirectory};
use crate::support::mesh_files::{CORNERS, FACE, create_glb, format_mesh_scene};
use crate::support::reference::{self, Layer};
use crate::support::test_image::TestImage;

#[test]
fn mesh_files_match_the_reference() {
    let (directory, layer) = (TestDirectory::new(), Layer::flow(3));
    directory.write("a.glb", create_glb());
    directory.write("a.obj", [CORNERS, FACE].concat());
    let camera = "[camera]\nposition = [0.5, 0.5, 0.5]\ntarget = [0.5, 0.5, 0]\nfov = 90";
    let size = (SIZE.0, SIZE.0);
    for file in ["a.glb", "a.obj"] {
        directory.write_scene(
            true,
            &format!("{}[[objects]]\nmesh = '{file}'\n{camera}", directory.write_material("m", &layer)),
        );
        let expected = reference::render(std::slice::from_ref(&layer), size, 3.0, true);
        directory.render_file("scene.toml", 3.0, size).assert_close_to(&expected, file);
    }
}

#[test]
fn framing_shows_the_whole_mesh_in_wide_and_tall_images() {
    let directory = TestDirectory::new();
    directory.write("a.glb", create_glb());
    directory.write("s.toml", format_mesh_scene("a.glb", "position = [900, -40, 7]\nscale = [300, 200, 1]"));
    for size in [(240, 60), (60, 240)] {
        let TestImage { width, height, texels } = directory.render_file("s.toml", 0.0, size);
        let lit = Vec::from_iter((0..texels.len()).filter(|&index| texels[index].x > 0.0));
        assert!(lit.len() > 900, "{}", lit.len());
        assert!(
            lit.iter()
                .all(|i| (1..width - 1).contains(&(i % width)) && (1..height - 1).contains(&(i / width)))
        );
    }
}
