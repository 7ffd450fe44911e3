//! Each kind of bad input gets one message with its file and cause, and spares earlier output.

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

#[test]
fn faulty_scenes_are_refused_with_line_and_cause() {
    let directory = TestDirectory::new();
    for (keys, causes) in [
        ("strenght = 1", &["scene.toml:3", "`strenght`", "did you mean `strength`"][..]),
        ("speed = nan", &["scene.toml:3", "`speed`", "finite"]),
        ("strength = 1e300", &["`strength`", "finite"]),
        ("tiling = [1]", &["`tiling`", "list of 2"]),
        ("blend = 'add'", &["`blend`", "\"additive\""]),
        ("flow = 'absent.png'", &["absent.png", "no such file"]),
        ("flow = '.'", &["directory"]),
        ("speed = 0,5", &["scene.toml:3", "decimal comma"]),
        ("tiling = [1,5, 2,5]", &["decimal comma"]),
        ("main = \"art\\lava.png\"", &["backslash", "single quotes"]),
        ("main = \"art\\new.png\"", &["backslash", "single quotes"]),
        ("[[objects]]\nmaterial = 'lava'", &["scene.toml:4", "`lava`"]),
        ("[camera]\nposition = [0, 0, 0]", &["same point"]),
        ("[camera]\nfov = 0", &["`fov`"]),
        ("[materials.other]\nkind = 'water'", &["[[objects]]"]),
    ] {
        directory.write("scene.toml", format!("[materials.m]\nkind = 'flow'\n{keys}"));
        directory.assert_file_refused("scene.toml", causes);
    }
    directory.assert_file_refused("absent.toml", &["absent.toml", "no such file"]);
}

#[test]
fn faulty_images_are_refused_by_name() {
    let directory = TestDirectory::new();
    directory.save_image("whole.png", &TestImage::white_noise(1, 64));
    image::DynamicImage::from(TestImage::white_noise(1, 64).to_rgba_image())
        .to_rgb8()
        .save(directory.path("whole.jpg"))
        .unwrap();
    image::GrayImage::new(20_000, 1).save(directory.path("wide.png")).unwrap();
    directory.write("cut.png", &directory.read("whole.png")[..500]);
    directory.write("cut.jpg", &directory.read("whole.jpg")[..1500]);
    directory.write("empty.png", "");
    for (name, cause) in
        [("cut.png", "cut short"), ("cut.jpg", "cut short"), ("empty.png", "is empty"), ("wide.png", "16384")]
    {
        directory.write("scene.toml", format!("[materials.m]\nkind = 'texture'\nmain = '{name}'"));
        directory.assert_file_refused("scene.toml", &[name, cause]);
    }
}

#[test]
fn faulty_arguments_are_refused() {
    let directory = TestDirectory::new();
    directory.save_image("map.png", &TestImage::white_noise(1, 8));
    directory.write("scene.toml", "[materials.m]\nkind = 'texture'\nmain = 'map.png'");
    for (args, cause) in [
        (&["--size", "0x10", "-o", "out.png"][..], "--size"),
        (&["--size", "90000x10", "-o", "out.png"], "--size"),
        (&["--time", "nan", "-o", "out.png"], "--time"),
        (&["--device", "no such card", "-o", "out.png"], "flowmat devices"),
        (&["-o", "out.jpg"], ".png"),
        (&["-o", "absent/out.png"], "no directory absent"),
        (&["-o", "./map.png"], "one of the inputs"),
    ] {
        directory.assert_refusal(directory.command(&[&["render", "scene.toml"], args].concat()), &[cause]);
    }
}

#[test]
fn a_missing_driver_or_display_is_explained() {
    let directory = TestDirectory::new();
    let mut render = directory.command(&["render", "-o", "out.png"]);
    render
        .env("VK_DRIVER_FILES", directory.path("absent.json"))
        .env("VK_ICD_FILENAMES", directory.path("absent.json"));
    directory.assert_refusal(render, &["no driver", "install"]);
    directory.assert_refusal(directory.command(&["view"]), &["DISPLAY", "flowmat render"]);
}

#[test]
fn a_broken_loader_is_explained() {
    let directory = TestDirectory::new();
    directory.write("libvulkan.so.1", "");
    let mut render = directory.command(&["render", "-o", "out.png"]);
    render.env("LD_LIBRARY_PATH", directory.path(""));
    directory.assert_refusal(render, &["no Vulkan loader", "libvulkan1"]);
}

#[test]
fn a_vulkan_1_0_loader_is_refused() {
    let directory = TestDirectory::new();
    // Such a loader is recognised by its lack of vkEnumerateInstanceVersion.
    directory
        .write("loader.c", "void *vkGetInstanceProcAddr(void *instance, const char *name) { return 0; }");
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "loader.c", "-o", "libvulkan.so.1"]).current_dir(directory.path(""));
    assert!(compiler.status().unwrap().success());
    let mut render = directory.command(&["render", "-o", "out.png"]);
    render.env("LD_LIBRARY_PATH", directory.path(""));
    directory.assert_refusal(render, &["only Vulkan 1.0"]);
}
