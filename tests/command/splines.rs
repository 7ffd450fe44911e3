//! `flowmat simulate` and `render` with `[[rivers]]`, on a terrain and without one.

use flowmat::scene::{LoadReport, Scene, Source, TerrainSource, read_field, read_image};
use glam::{Vec2, Vec3Swizzles};

use crate::support::directory::TestDirectory;

/// A plain of 64 by 32 cells of 1 m, at a height of 4 m.
const PLAIN: &str = "[terrain]\nheightmap = 'plain.r16'\nsize = [64, 32]\nheight_range = [0, 8]\n";

fn format_river(keys: &str, width: f32, positions: &[[f32; 3]]) -> String {
    let points = positions.iter().map(|position| format!("{{ position = {position:?}, width = {width} }},"));
    format!("[[rivers]]\n{keys}\npoints = [{}]\n", String::from_iter(points))
}

fn create_plain(rivers: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("plain.r16", 32768_u16.to_le_bytes().repeat(64 * 32));
    directory.write("level.toml", format!("{PLAIN}{rivers}"));
    directory
}

fn read_scene(directory: &TestDirectory, name: &str) -> Scene {
    Scene::from_toml(&String::from_utf8(directory.read(name)).unwrap(), &Source::new(directory.path(name)))
        .unwrap()
}

fn read_state(directory: &TestDirectory, name: &str) -> Vec<f32> {
    read_field(&Source::new(directory.path(&format!("state/{name}.tif"))), &mut LoadReport::default())
        .unwrap()
        .1
}

#[test]
fn branches_share_the_discharge_that_enters_through_an_edge() {
    let stem = format_river("discharge = 1.5", 6.0, &[[-40.0, 4.0, 0.0], [-10.0, 3.7, 0.0]]);
    let branches =
        [-9.0, 9.0].map(|z| format_river("", 6.0, &[[-10.0, 3.7, 0.0], [12.0, 3.5, z], [36.0, 3.2, z]]));
    let directory = create_plain(&(stem + &branches.concat()));
    directory.run(&["simulate", "level.toml", "--state", "state"]);
    let depths = read_state(&directory, "depth");
    let velocities = read_state(&directory, "velocity-x");
    let sum_discharge = |rows: std::ops::Range<usize>| {
        rows.map(|row| depths[64 * row + 55] * velocities[64 * row + 55]).sum::<f32>()
    };
    let [north, south] = [0..16, 16..32].map(sum_discharge);
    assert!((north + south - 1.5).abs() < 0.08 && north.min(south) > 0.4, "{north} and {south}");
}

#[test]
fn lakes_lie_at_the_heights_of_their_outlets() {
    let directory = TestDirectory::new();
    let get_height = |index: usize| {
        let position = Vec2::new((index % 64) as f32 - 31.5, (index / 64) as f32 - 15.5);
        let is_lake = [-14.0, 14.0].iter().any(|&x| position.distance(Vec2::new(x, 0.0)) < 6.0);
        if is_lake { 1.0 } else { 7.0_f32 }
    };
    directory
        .write("lakes.r32", Vec::from_iter((0..64 * 32).flat_map(|index| get_height(index).to_le_bytes())));
    let positions = [[-28.0, 6.0, 0.0], [-5.0, 6.0, 0.0], [5.0, 4.0, 0.0], [36.0, 4.0, 0.0]];
    let river = format_river("discharge = 1", 6.0, &positions);
    directory.write("level.toml", format!("[terrain]\nheightmap = 'lakes.r32'\nsize = [64, 32]\n{river}"));
    directory.run(&["simulate", "level.toml", "--state", "state"]);
    let depths = read_state(&directory, "depth");
    for (column, outlet_height) in [(18, 5.0), (46, 3.0)] {
        let head = 1.0 + depths[64 * 16 + column] - outlet_height;
        assert!((0.15..0.7).contains(&head), "the lake at column {column} is {head} m above its outlet");
    }
}

#[test]
fn water_stays_in_its_channel_where_the_ground_dips_between_points() {
    let directory = TestDirectory::new();
    let get_position = |index: usize| Vec2::new((index % 96) as f32 - 47.5, (index / 96) as f32 - 23.5);
    // Gullies cross the river, and fall towards -Z.
    let get_height = |position: Vec2| 1.5 * (position.x / 5.0).cos() + 0.08 * position.y - 0.03 * position.x;
    let heights = (0..96 * 48).flat_map(|index| get_height(get_position(index)).to_le_bytes());
    directory.write("hills.r32", Vec::from_iter(heights));
    let positions = [-31.4, 0.0, 31.4, 62.8].map(|x| [x, get_height(Vec2::new(x, 0.0)), 0.0]);
    let river = format_river("", 6.0, &positions);
    directory.write("level.toml", format!("[terrain]\nheightmap = 'hills.r32'\nsize = [96, 48]\n{river}"));
    let output = directory.command(&["simulate", "level.toml", "--state", "state"]).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && messages.contains("rivers[0] is lowered by up to"), "{messages}");
    for (index, depth) in read_state(&directory, "depth").into_iter().enumerate() {
        let position = get_position(index);
        assert!(depth < 0.01 || position.y.abs() < 6.0, "{depth} m of water at {position}");
        assert!(depth > 0.05 || position.y.abs() > 1.0 || position.x < -30.0, "{position} is dry");
    }
}

#[test]
fn carved_heightmap_is_replaced_only_while_nobody_edits_it() {
    let directory = create_plain(&format_river("", 6.0, &[[-25.0, 4.0, 0.5], [40.0, 4.0, 0.5]]));
    let original = directory.read("plain.r16");
    let arguments = ["simulate", "level.toml", "--duration", "5", "-o", "out"];
    let read_code = || u16::from_le_bytes(directory.read("out/plain-carved.r16").as_chunks().0[64 * 16 + 32]);
    directory.run(&arguments);
    assert_eq!(read_code(), 24576);
    let scene = read_scene(&directory, "out/scene.toml");
    assert_eq!(scene.rivers, read_scene(&directory, "level.toml").rivers);
    assert_eq!(scene.terrain.unwrap().source.file().name(), "plain.r16");
    assert!(scene.simulation.is_none_or(|simulation| simulation.settings.sources.is_empty()));

    directory.write(
        "level.toml",
        PLAIN.to_owned() + &format_river("", 6.0, &[[-25.0, 3.0, 0.5], [40.0, 3.0, 0.5]]),
    );
    directory.run(&arguments);
    assert_eq!(read_code(), 16384);
    assert_eq!(directory.read("plain.r16"), original);

    directory.write("out/plain-carved.r16", "edited");
    directory.assert_refusal(directory.command(&arguments), &["plain-carved.r16", "modified"]);
}

#[test]
fn mesh_terrain_is_written_into_the_scene_as_a_mesh() {
    let directory = TestDirectory::new();
    let vertices =
        [-20, 20].map(|x| format!("v {x} {} -9\nv {x} {} 0\nv {x} {0} 9\n", 4 - x / 20, 1 - x / 20));
    directory.write("valley.obj", vertices.concat() + "f 1 2 5 4\nf 2 3 6 5\n");
    directory.run(&["simulate", "valley.obj", "--duration", "0.5", "-o", "out"]);
    assert!(matches!(
        read_scene(&directory, "out/scene.toml").terrain.unwrap().source,
        TerrainSource::Mesh(_)
    ));
}

#[test]
fn ribbon_is_drawn_and_baked_with_its_flow_along_the_splines() {
    let directory = TestDirectory::new();
    let main = format_river("discharge = 4", 6.0, &[[-30.0, 0.3, 0.0], [30.0, 0.0, 0.0]]);
    let tributary = format_river("discharge = 4", 6.0, &[[0.0, 0.3, 30.0], [0.0, 0.15, 0.0]]);
    directory.write("level.toml", main + &tributary);
    let image = directory.render_file("level.toml", 0.0, (64, 64));
    assert!(image.texels.iter().filter(|texel| texel.z > 0.1).count() > 100);

    directory.run(&["simulate", "level.toml", "-o", "out"]);
    let loaded = directory.try_open("out/scene.toml").unwrap();
    assert!(loaded.assets.ribbon.is_none());
    let vertices = loaded.assets.meshes.values().next().unwrap().vertices();
    let flow_map = read_image(&Source::new(directory.path("out/flow.png"))).unwrap();
    let find_vertex = |position: Vec2| {
        let measure = |vertex: &flowmat::mesh::Vertex| vertex.position.xz().distance(position);
        *vertices.iter().min_by(|a, b| measure(a).total_cmp(&measure(b))).unwrap()
    };
    let [start, end] = [Vec2::new(-30.0, 0.0), Vec2::new(0.0, 30.0)].map(find_vertex);
    let metres_per_uv = (end.position - start.position).xz() / (end.uv - start.uv);
    let measure_velocity = |position: [f32; 2]| {
        let uv = find_vertex(position.into()).uv;
        let texel = flow_map.at((Vec2::new(uv.x, 1.0 - uv.y) * flow_map.size().as_vec2()).as_uvec2());
        (1.0 - 2.0 * Vec2::new(texel.x, texel.y)) * metres_per_uv
    };
    let [upstream, side, downstream] = [[-15.0, 0.0], [0.0, 15.0], [18.0, 0.0]].map(measure_velocity);
    for (velocity, direction) in [(upstream, Vec2::X), (side, Vec2::NEG_Y), (downstream, Vec2::X)] {
        assert!(velocity.angle_to(direction).abs() < 0.1, "{velocity} is not along {direction}");
    }
    assert!(downstream.x > 1.3 * upstream.x, "{upstream} becomes {downstream}");

    let scene_text = format!("# Mine.\n{}", String::from_utf8(directory.read("out/scene.toml")).unwrap());
    directory.write("out/scene.toml", &scene_text);
    directory.run(&["simulate", "out/scene.toml", "-o", "out"]);
    assert_eq!(String::from_utf8(directory.read("out/scene.toml")).unwrap(), scene_text);
    directory.assert_refusal(directory.command(&["simulate", "level.toml", "--json"]), &["no [terrain]"]);
}

#[test]
fn coincident_points_are_named() {
    let directory = TestDirectory::new();
    directory.write("level.toml", format_river("", 6.0, &[[1.0; 3]; 2]));
    directory.assert_refusal(
        directory.command(&["simulate", "level.toml", "-o", "out"]),
        &["two distinct points"],
    );
}
