//! Painting, saving and recovery in the window.

use glam::{DVec2, DVec4, dvec2};

use crate::painting_fixture::{
    SCENE, STILL_TEXEL, create_pond, decode_flow, open_scene, read_map, wait_for_backup_count,
};
use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

#[test]
fn strokes_are_undone_redone_saved_and_there_on_reopening() {
    let directory = create_pond(SCENE);
    let desktop = open_scene(&directory);
    let blank = desktop.screenshot();
    desktop.comb_rightwards();
    let combed = desktop.wait_for_screenshot("the stroke", |image| *image != blank);
    desktop.paint_stroke(DVec2::Y);
    let crossed = desktop.wait_for_screenshot("the second stroke", |image| *image != combed);
    for (key, expected) in [("z", &combed), ("z", &blank), ("y", &combed), ("y", &crossed), ("z", &combed)] {
        desktop.xdotool(&format!("key ctrl+{key}"));
        desktop.wait_for_screenshot(key, |image| image == expected);
    }
    desktop.save_scene();
    desktop.quit_with("ctrl+q");

    let saved = read_map(&directory, "map.png");
    assert!(saved.pixels().all(|texel| texel.0[2..] == STILL_TEXEL[2..]), "blue or alpha changed");
    assert_eq!(saved[(32, 2)].0, STILL_TEXEL);
    assert!(saved.pixels().any(|texel| texel[0] != STILL_TEXEL[0] && texel[0] % 257 != 0), "only 8 bits");
    let scene = String::from_utf8(directory.read("scene.toml")).unwrap();
    assert!(scene.starts_with(SCENE) && scene.matches("comb").count() == 1, "{scene}");
    open_scene(&directory).assert_flow_direction(DVec2::X);
}

#[test]
fn the_water_follows_the_stroke_under_all_axes_flat_and_on_a_mesh() {
    let mesh = "[[objects]]\nmesh = 'plane'\nrotation = [0, 65, 0]\n[camera]\nposition = [0, 1.1, 0.6]";
    for scene in [SCENE.into(), format!("{SCENE}{mesh}")] {
        let directory = create_pond(&scene);
        let desktop = open_scene(&directory);
        desktop.xdotool("key 1");
        for direction in [dvec2(0.8, 0.6), dvec2(-0.6, 0.8), dvec2(-0.8, -0.6), dvec2(0.6, -0.8)] {
            desktop.xdotool("key x");
            desktop.paint_stroke(direction);
            desktop.assert_flow_direction(direction);
        }
        desktop.save_scene();
        desktop.quit_with("ctrl+q");
    }
}

fn bake_river() -> TestDirectory {
    let directory = TestDirectory::new();
    let sketch = |uv: DVec2| DVec4::splat(f64::from((uv.y - 0.5).abs() < 0.4)).with_w(1.0);
    directory.save_image("river.png", &TestImage::from_fn(64, 64, sketch));
    directory.run(&["bake", "river.png", "--from", "left", "--to", "right", "--scene", "scene.toml"]);
    directory
}

#[test]
fn a_rock_turns_a_baked_river_and_undo_restores_mask_and_flow() {
    let directory = bake_river();
    let read_files =
        || ["river-flow.png", "river-flow.mask.png", "scene-land.png"].map(|name| read_map(&directory, name));
    let baked = read_files();
    let desktop = open_scene(&directory);
    desktop.xdotool("key 6");
    desktop.paint_stroke(DVec2::ZERO);
    desktop.save_scene();

    let [flow, mask, land] = read_files();
    assert_eq!([1024, 330].map(|y| land[(1024, y)][3]), [u16::MAX, 0]);
    assert_eq!((mask[(32, 32)][1], mask[(32, 4)][1], mask[(32, 10)][1]), (0, 0, u16::MAX));
    let [above, below] = [22, 42].map(|y| decode_flow(&flow, 18, y).normalize().y);
    assert!(above * below < -0.04, "the water does not part: {above}, {below}");
    desktop.xdotool("key ctrl+z");
    desktop.save_scene();
    assert!(read_files() == baked);
    desktop.quit_with("ctrl+q");
}

#[test]
fn incremental_updates_of_the_diagram_and_the_mask_equal_a_fresh_load() {
    let directory = bake_river();
    let desktop = open_scene(&directory);
    desktop.xdotool("key a 6");
    desktop.paint_stroke(DVec2::ZERO);
    desktop.xdotool("key 1");
    desktop.paint_stroke(DVec2::Y / 2.0);
    desktop.xdotool("key 6");
    let incremental = desktop.screenshot();
    // A save synchronizes the whole scene, and draws the diagram again.
    desktop.save_scene();
    let (mean_difference, _) = desktop.screenshot().difference(&incremental);
    assert!(mean_difference < 0.05, "{mean_difference}");
    desktop.xdotool("key ctrl+z ctrl+z");
    let undone = desktop.screenshot();
    desktop.xdotool("key a 6 a 6");
    assert!(desktop.screenshot() == undone && undone != incremental);
}

#[test]
fn combing_outlasts_later_solves() {
    let directory = bake_river();
    let read_flow = |x, y| decode_flow(&read_map(&directory, "river-flow.png"), x, y);
    let baked = read_flow(32, 32);
    let desktop = open_scene(&directory);
    desktop.xdotool(&format!("key 1{}", " bracketleft".repeat(4)));
    desktop.paint_stroke(DVec2::Y / 2.0);
    desktop.save_scene();
    let combed = read_flow(32, 32);
    assert!(combed.distance(baked) > 0.5);
    for x in [25, 175] {
        let before = read_flow(x * 64 / 200, 44);
        desktop.xdotool(&format!("key 6 mousemove --window WINDOW {x} 138 click 1 key 6"));
        desktop.save_scene();
        assert!(read_flow(x * 64 / 200, 44).distance(before) > 0.05, "nothing was solved");
        let change = read_flow(32, 32) - combed;
        assert!(change.y.abs() < 0.1 && combed.y.abs() > 0.4, "{combed} changed by {change}");
    }
}

#[test]
fn combing_outlasts_a_new_bake() {
    let directory = bake_river();
    let read_flow = |x, y| decode_flow(&read_map(&directory, "river-flow.png"), x, y);
    let desktop = open_scene(&directory);
    desktop.xdotool(&format!("key 1{}", " bracketleft".repeat(4)));
    desktop.paint_stroke(DVec2::Y / 2.0);
    desktop.save_scene();
    desktop.quit_with("ctrl+q");
    let [combed, baked] = [32, 6].map(|x| read_flow(x, 32));
    directory.run(&["bake", "river.png", "--from", "right", "--to", "left"]);
    assert!(combed.y.abs() > 0.4 && read_flow(32, 32).distance(combed) < 0.02, "{}", read_flow(32, 32));
    assert!(read_flow(6, 32).distance(-baked) < 0.02, "{}", read_flow(6, 32));
}

#[test]
fn a_stroke_made_while_another_scene_loads_is_asked_about() {
    let directory = create_pond(SCENE);
    let desktop = open_scene(&directory);
    desktop.send_while_stopped(|| {
        desktop.xdotool("key 1 g");
        desktop.paint_stroke(DVec2::X);
    });
    desktop.wait_for_title("scene.toml (save first?)");
    desktop.xdotool("key Return");
    desktop.wait_for_title("river");
    assert!(decode_flow(&read_map(&directory, "map.png"), 32, 32).length() > 0.5);
}

#[test]
fn two_windows_on_one_scene_keep_their_work_apart() {
    let directory = create_pond(SCENE);
    let first = open_scene(&directory);
    first.comb_rightwards();
    wait_for_backup_count(&directory, 1);
    let second = open_scene(&directory);
    second.wait_for_title("scene.toml - ");
    second.xdotool("key 1");
    second.paint_stroke(DVec2::Y);
    wait_for_backup_count(&directory, 2);
    second.xdotool("key ctrl+q");
    second.wait_for_title("save first?");
    second.quit_with("d");
    drop(first);
    open_scene(&directory).assert_flow_direction(DVec2::X);
}

#[test]
fn a_combed_stroke_is_made_incompressible() {
    let directory = create_pond(SCENE);
    let desktop = open_scene(&directory);
    // The flux through every column is equal if the flow is incompressible.
    let measure_flux_error = || {
        let map = read_map(&directory, "map.png");
        let flux = Vec::from_iter((0..64).map(|x| (0..64).map(|y| decode_flow(&map, x, y).x).sum::<f64>()));
        flux.iter().map(|other| (other / flux[32] - 1.0).abs()).fold(0.0, f64::max)
    };
    desktop.xdotool("key 1");
    desktop.paint_stroke(DVec2::X / 2.0);
    desktop.save_scene();
    assert!(measure_flux_error() > 0.9, "{}", measure_flux_error());
    desktop.xdotool("key i");
    desktop.save_scene();
    assert!(measure_flux_error() < 0.05, "{}", measure_flux_error());
}

#[test]
fn closing_asks_and_a_save_keeps_comments_and_order() {
    let directory = create_pond(SCENE);
    let request_close = || {
        let desktop = open_scene(&directory);
        desktop.wait_for_title("scene.toml - ");
        desktop.xdotool("key x ctrl+q");
        desktop.wait_for_title("save first?");
        desktop
    };
    let desktop = request_close();
    for (key, title) in [("Escape", "(unsaved)"), ("ctrl+q", "save first?")] {
        desktop.xdotool(&format!("key {key}"));
        desktop.wait_for_title(title);
    }
    desktop.quit_with("d");
    assert_eq!(directory.read("scene.toml"), SCENE.as_bytes());

    request_close().quit_with("Return");
    let saved = String::from_utf8(directory.read("scene.toml")).unwrap().replace('"', "'");
    assert!(
        ["left-up", "right-up", "right-down"].iter().any(|axes| saved == SCENE.replace("left-down", axes)),
        "{saved}"
    );
}

#[test]
fn a_jpeg_is_never_overwritten() {
    let directory = create_pond(&SCENE.replace("map.png", "map.jpg"));
    image::RgbImage::from_pixel(64, 64, [128; 3].into()).save(directory.path("map.jpg")).unwrap();
    let jpeg = directory.read("map.jpg");
    let desktop = open_scene(&directory);
    desktop.comb_rightwards();
    desktop.save_scene();
    assert_eq!(directory.read("map.jpg"), jpeg);
    assert!(decode_flow(&read_map(&directory, "map-painted.png"), 32, 32).length() > 0.5);
    assert!(String::from_utf8(directory.read("scene.toml")).unwrap().contains("map-painted.png"));
    desktop.assert_flow_direction(DVec2::X);
}

#[test]
fn work_survives_a_killed_process() {
    let directory = create_pond(SCENE);
    let original = directory.read("map.png");
    let desktop = open_scene(&directory);
    desktop.comb_rightwards();
    wait_for_backup_count(&directory, 1);
    drop(desktop);
    assert_eq!(directory.read("map.png"), original);

    let desktop = open_scene(&directory);
    desktop.assert_flow_direction(DVec2::X);
    desktop.save_scene();
    desktop.quit_with("ctrl+q");
    assert!(decode_flow(&read_map(&directory, "map.png"), 32, 32).length() > 0.5);
    assert_eq!(std::fs::read_dir(directory.path("data/flowmat/unsaved")).unwrap().count(), 0);
}

#[test]
fn a_map_changed_by_another_program_and_the_strokes_both_survive() {
    let directory = create_pond(SCENE);
    let desktop = open_scene(&directory);
    desktop.comb_rightwards();
    let before = desktop.screenshot();
    directory.save_image("map.png", &TestImage::waves(1, 0.4));
    // A new texture shows that the reload has happened.
    directory.save_image("main.png", &TestImage::white_noise(2, 48));
    desktop.wait_for_screenshot("the reload", |image| image.difference(&before).0 > 10.0);
    desktop.assert_flow_direction(DVec2::X);

    let external_map = directory.read("map.png");
    desktop.save_scene();
    assert_eq!(directory.read("map.png"), external_map);
    assert_eq!(read_map(&directory, "map-painted.png")[(32, 2)].0, STILL_TEXEL);
    assert!(desktop.read_log().contains("changed by another program"), "{}", desktop.read_log());
    desktop.assert_flow_direction(DVec2::X);
}

#[test]
fn new_makes_a_still_scene_to_paint_and_overwrites_nothing() {
    let directory = TestDirectory::new();
    let photo = TestImage::waves(1, 0.4).map(|color| color.with_w(1.0));
    directory.save_image("photo.png", &photo);
    directory.run(&["new", "over.toml", "--over", "photo.png"]);
    assert_eq!(read_map(&directory, "over-flow.png").dimensions(), (512, 410));
    directory.render_file("over.toml", 0.3, (40, 32)).assert_close_to(&photo, "the still image");
    directory.assert_refusal(directory.command(&["new", "over.toml"]), &["over.toml", "exists"]);

    directory.run(&["new", "scene.toml"]);
    let desktop = open_scene(&directory);
    desktop.comb_rightwards();
    desktop.save_scene();
    assert!(decode_flow(&read_map(&directory, "scene-flow.png"), 256, 256).length() > 0.5);
}
