//! The water mesh, the preview and the GLB writer.

use std::collections::HashMap;
use std::sync::Arc;

use flowmat::glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use flowmat::mesh::Mesh;
use flowmat::scene::{LoadReport, Source, read_geometry};
use flowmat::terrain::{
    Grid, Heightfield, Preview, PreviewSettings, WaterMeshSettings, create_preview, create_water_mesh,
    encode_glb,
};
use proptest::prelude::*;

use super::fixtures::{
    assert_close, create_terrain, generate_rough_terrain, get_valley_height, sample_field,
};
use crate::support::directory::TestDirectory;
use crate::support::property::create_config;

fn get_corners(mesh: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    mesh.triangles().iter().map(|triangle| triangle.map(|index| mesh.vertices()[index as usize].position))
}

/// The height of the upward faces at each cell centre of `grid`; NaN where there is none.
fn sample_mesh(mesh: &Mesh, grid: Grid) -> Vec<f32> {
    let mut heights = vec![f32::NAN; grid.cell_count()];
    for corners in get_corners(mesh) {
        let [a, b, c] = corners.map(|corner| grid.world_to_coordinates(corner.xz()));
        let area = (b - a).perp_dot(c - a);
        let first = a.min(b).min(c).as_uvec2();
        let last = a.max(b).max(c).ceil().as_uvec2().min(grid.size() - 1);
        for cell in
            (first.y..=last.y).flat_map(|row| (first.x..=last.x).map(move |column| UVec2::new(column, row)))
        {
            let [a, b, c] = [a, b, c].map(|corner| corner - cell.as_vec2());
            let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
            if area < -1e-3 && weights.min_element() > -1e-4 {
                heights[grid.cell_to_index(cell)] = weights.dot(corners.map(|corner| corner.y).into());
            }
        }
    }
    heights
}

/// The area that faces up, seen from above.
fn measure_area(mesh: &Mesh) -> f32 {
    get_corners(mesh).map(|[a, b, c]| 0.5 * (b - a).cross(c - a).y).sum()
}

/// The ends of each edge that only one triangle has.
fn find_border(mesh: &Mesh) -> Vec<[Vec3; 2]> {
    let mut counts = HashMap::new();
    for &[a, b, c] in mesh.triangles() {
        for (start, end) in [(a, b), (b, c), (c, a)] {
            *counts.entry([start.min(end), start.max(end)]).or_insert(0) += 1;
        }
    }
    let border = counts.into_iter().filter(|&(_, count)| count == 1);
    border.map(|(edge, _)| edge.map(|index| mesh.vertices()[index as usize].position)).collect()
}

fn create_depths(bed: &Heightfield, get_level: impl Fn(Vec2) -> f32) -> Vec<f32> {
    sample_field(bed.grid(), get_level)
        .iter()
        .zip(bed.heights())
        .map(|(level, height)| (level - height).max(0.0))
        .collect()
}

fn create_water(bed: &Heightfield, depths: &[f32]) -> Option<Mesh> {
    create_water_mesh(bed, depths, &WaterMeshSettings::for_grid(bed.grid())).unwrap()
}

fn create_preview_mesh(bed: &Heightfield, depths: Option<&[f32]>, max_error: f32) -> Mesh {
    let settings = PreviewSettings { max_error: Some(max_error) };
    join_chunks(&create_preview(bed, depths.map(|depths| (bed.size(), depths)), &settings).unwrap())
}

/// Welds the vertices at equal positions.
fn join_chunks(preview: &Preview) -> Mesh {
    let mut vertices = vec![];
    let mut indices = HashMap::new();
    let mut triangles = vec![];
    for mesh in preview.meshes() {
        for triangle in mesh.triangles() {
            triangles.push(triangle.map(|index| {
                let vertex = mesh.vertices()[index as usize];
                *indices.entry(vertex.position.to_array().map(f32::to_bits)).or_insert_with(|| {
                    vertices.push(vertex);
                    vertices.len() as u32 - 1
                })
            }));
        }
    }
    Mesh::new(vertices, triangles).unwrap()
}

#[test]
fn level_lake_covers_the_terrain_with_few_triangles() {
    let bed = create_terrain([150, 70], 0.5, |_| 100.0);
    let mesh = create_water(&bed, &vec![2.0; 150 * 70]).unwrap();
    assert_close(&[measure_area(&mesh)], &[75.0 * 35.0], 0.1);
    assert!(mesh.triangles().len() < 150 * 70 * 2 / 5, "{} triangles", mesh.triangles().len());
    for vertex in mesh.vertices() {
        assert_eq!((vertex.position.y, vertex.normal), (102.0, Vec3::Y));
        assert_close(
            &vertex.uv.to_array(),
            &[0.5 + vertex.position.x / 75.0, 0.5 - vertex.position.z / 35.0],
            1e-6,
        );
    }
    assert_eq!(create_water(&bed, &vec![0.0; 150 * 70]), None);
}

#[test]
fn shore_of_a_round_lake_is_round() {
    let get_height = |position: Vec2| 0.3 * (position.length() - 10.0);
    let bed = create_terrain([32, 32], 1.0, get_height);
    let fine_grid = bed.grid().with_size(UVec2::splat(160)).unwrap();
    let levels = sample_mesh(&create_water(&bed, &create_depths(&bed, |_| 0.0)).unwrap(), fine_grid);
    for (position, level) in sample_field(fine_grid, |position| position).into_iter().zip(levels) {
        let is_visible = level > get_height(position);
        assert!(
            is_visible == (position.length() < 10.0) || (position.length() - 10.0).abs() < 0.1,
            "{position}"
        );
    }
}

#[test]
fn pool_does_not_climb_the_cliff_below_a_higher_one() {
    let bed = create_terrain([21, 9], 1.0, |position| {
        if position.x < 0.0 {
            0.0
        } else if position.x < 1.0 {
            12.0
        } else {
            10.0
        }
    });
    let depths = create_depths(&bed, |position| if position.x < 0.0 { 1.0 } else { 11.0 });
    let levels = sample_mesh(&create_water(&bed, &depths).unwrap(), bed.grid());
    assert!(levels[4 * 21 + 10] < 1.3, "the surface is at {} m in the cliff", levels[4 * 21 + 10]);
}

#[test]
fn glb_reads_back_as_the_same_mesh() {
    let bed = create_terrain([40, 30], 1.0, get_valley_height);
    let mesh = create_water(&bed, &create_depths(&bed, |position| 1.0 - 0.01 * position.x)).unwrap();
    let bytes = encode_glb(&mesh, "a \"river\"\\\n🌊");
    let document = gltf::Gltf::from_slice(&bytes).unwrap();
    assert_eq!(document.meshes().next().unwrap().name(), Some("a \"river\"\\\n🌊"));
    let directory = TestDirectory::new();
    directory.write("water.glb", bytes);
    let read = read_geometry(&Source::new(directory.path("water.glb")), &mut LoadReport::default()).unwrap();
    assert_eq!(read.triangles(), mesh.triangles());
    assert_close(bytemuck::cast_slice(read.vertices()), bytemuck::cast_slice(mesh.vertices()), 1e-6);
}

#[test]
fn preview_leaves_out_no_data_and_keeps_its_error_bound() {
    let bed = create_terrain([256, 50], 0.5, |position| {
        if position.length() < 6.0 { f32::NAN } else { get_valley_height(position) }
    });
    let mesh = create_preview_mesh(&bed, None, 0.05);
    assert_close(&[measure_area(&mesh)], &[128.0 * 25.0 - 36.0 * std::f32::consts::PI], 5.0);
    let radii = sample_field(bed.grid(), Vec2::length);
    for (index, height) in sample_mesh(&mesh, bed.grid()).into_iter().enumerate() {
        // The outline is smoothed within a cell.
        if !(5.5..6.0).contains(&radii[index]) {
            assert_close(&[height], &[bed.heights()[index]], 0.05);
        }
    }
    assert!(mesh.triangles().len() < bed.heights().len() * 2 / 3, "{} triangles", mesh.triangles().len());
}

proptest! {
    #![proptest_config(create_config(4))]

    #[test]
    fn water_is_within_its_error_and_its_border_is_buried(stage in 0.2..2.0_f32, wave in 0.0..0.2_f32, size in [40..140_u32, 40..70_u32]) {
        let bed = create_terrain(size, 0.5, |position| get_valley_height(position) + 0.1 * (position.x * position.y).sin());
        let depths = create_depths(&bed, |position| stage - 0.01 * position.x + wave * (position.x / 3.0).sin());
        let settings = WaterMeshSettings::for_grid(bed.grid());
        let water = create_water(&bed, &depths).unwrap();
        let levels = sample_mesh(&water, bed.grid());
        let ground = sample_mesh(&create_preview_mesh(&bed, Some(&depths), 0.5), bed.grid());
        for index in (0..depths.len()).filter(|&index| depths[index] > settings.min_depth) {
            assert_close(&[levels[index]], &[bed.heights()[index] + depths[index]], settings.max_error + 1e-4);
            prop_assert!(levels[index] > ground[index]);
        }
        for position in find_border(&water).into_iter().flatten() {
            let is_on_edge = (0.5 * bed.grid().extent() - position.xz().abs()).min_element() < 1e-3;
            let index = bed.grid().cell_to_index(bed.grid().world_to_cell(0.9999 * position.xz()).unwrap());
            prop_assert!(is_on_edge || position.y < ground[index], "the border is exposed at {position}");
        }
    }

    #[test]
    fn a_regional_update_equals_a_new_preview(center in [-60.0..60.0_f32, -15.0..15.0_f32], side in prop::sample::select(vec![70, 400])) {
        let center = Vec2::from(center);
        let create_bed = |rise: f32| create_terrain([side, side / 2], 160.0 / side as f32, |position| {
            get_valley_height(position) + rise * (4.0 - position.distance(center)).max(0.0)
        });
        let original = create_preview(&create_bed(0.0), None, &PreviewSettings::default()).unwrap();
        let bed = create_bed(0.5);
        let [first, last] = [-4.0, 4.0].map(|offset| bed.grid().world_to_cell(center + offset).unwrap());
        let mut preview = original.clone();
        preview.update_heights(&bed, first..last + 1).unwrap();

        let expected = create_preview(&bed, None, &PreviewSettings::default()).unwrap();
        prop_assert!(preview.shape_map() == expected.shape_map() && preview.shape_map() != original.shape_map());
        let surface = |preview: &Preview| Vec::from_iter(get_corners(&join_chunks(preview)).filter(|[a, b, c]| (b - a).cross(c - a).y > 0.0));
        prop_assert!(surface(&preview) == surface(&expected));
        prop_assert!(side < 400 || preview.meshes().zip(original.meshes()).any(|(new, old)| Arc::ptr_eq(new, old)));
        // Only the base of the skirt is open, so no chunk has a crack.
        let base_height = preview.bounds().min.y;
        prop_assert!(find_border(&join_chunks(&preview)).into_iter().flatten().all(|position| position.y == base_height));
    }

    #[test]
    fn any_terrain_has_a_preview(bed in generate_rough_terrain(6), level in -8.0..8.0_f32) {
        let mesh = create_preview_mesh(&bed, Some(&create_depths(&bed, |_| level)), 0.0);
        for (actual, expected) in sample_mesh(&mesh, bed.grid()).into_iter().zip(bed.heights()) {
            prop_assert!(expected.is_nan() || (actual - expected).abs() < 1e-3, "{actual}; expected {expected}");
        }
    }
}

proptest! {
    #![proptest_config(create_config(48))]

    #[test]
    fn water_covers_each_wet_cell_and_faces_up(bed in generate_rough_terrain(12), level in -5.5..8.0_f32) {
        let depths = create_depths(&bed, |_| level.floor() + 0.5);
        let Some(water) = create_water(&bed, &depths) else {
            prop_assert!(depths.iter().all(|&depth| depth == 0.0));
            return Ok(());
        };
        prop_assert!(get_corners(&water).all(|[a, b, c]| (b - a).cross(c - a).y > 0.0));
        for (actual, depth) in sample_mesh(&water, bed.grid()).into_iter().zip(depths) {
            prop_assert!(depth == 0.0 || (actual - level.floor() - 0.5).abs() < 0.1, "the level is {actual}");
        }
    }
}
