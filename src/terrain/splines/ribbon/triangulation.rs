//! Triangulates the union of the quads of each chart that are not regular: junctions and tight bends.
//!
//! Points are spread along each row, and thinned where rows converge or rivers overlap. Of their
//! Delaunay triangles, those inside the union remain.

use glam::Vec3;
use spade::{ConstrainedDelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::charts::Charts;
use super::patch::{LANE_COUNT, MIN_POINT_DISTANCE, Patch, Point, get_direction, get_lane_offset};
use super::strips::Projection;
use crate::terrain::error::TerrainError;

/// A point is inside a quad if it lies this far from its banks, in half widths.
const MIN_INSET: f32 = 0.04;
/// A triangle between border points is a sliver below this ratio of its height to its longest side.
const MIN_ASPECT_RATIO: f32 = 0.04;

/// A vertex of the Delaunay triangulation.
#[derive(Clone, Copy)]
struct Site {
    point: Point,
    quad_index: usize,
    is_on_border: bool,
    /// Its index in the patch, if it is on a seam.
    point_index: Option<u32>,
}

/// Points of lower ranks are kept in preference.
#[derive(Clone, Copy, PartialEq)]
enum Rank {
    Corner,
    End,
    Bank,
    Interior,
}

struct Triangulator<'a> {
    charts: &'a Charts<'a>,
    is_regular: &'a [bool],
}

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        spade::mitigate_underflow(Point2::new(self.point.flat.x.into(), self.point.flat.y.into()))
    }
}

/// Completes `patches`, which hold the regular quads of each chart.
pub fn triangulate_irregular_quads(
    charts: &Charts,
    is_regular: &[bool],
    patches: &mut [Patch],
) -> Result<(), TerrainError> {
    let triangulator = Triangulator { charts, is_regular };
    let mut sites_by_chart = vec![Vec::new(); patches.len()];
    for site in triangulator.spread_sites().into_iter().flatten() {
        sites_by_chart[charts.indices[site.quad_index]].push(site);
    }
    for (sites, patch) in sites_by_chart.into_iter().zip(patches) {
        triangulator.triangulate(sites, patch)?;
    }
    Ok(())
}

impl Triangulator<'_> {
    /// Returns the sites of each quad: those of its first row, and of its second if that is an end.
    fn spread_sites(&self) -> Vec<Vec<Site>> {
        let quads = &self.charts.strips.quads;
        let mut sites = vec![Vec::<Site>::new(); quads.len()];
        for rank in [Rank::Corner, Rank::End, Rank::Bank, Rank::Interior] {
            for quad_index in (0..quads.len()).filter(|&index| !self.is_regular[index]) {
                for (side, neighbor) in self.charts.get_neighbors(quad_index).into_iter().enumerate() {
                    if neighbor.is_some_and(|neighbor| side == 1 || self.is_regular[neighbor]) {
                        continue;
                    }
                    let min_distance = MIN_POINT_DISTANCE * quads[quad_index].rows[side].section.half_width;
                    for lane in (0..=LANE_COUNT).filter(|&lane| get_rank(lane, neighbor.is_none()) == rank) {
                        let Some(site) = self.create_site(quad_index, side, lane, rank) else { continue };
                        let is_near = |other: &Site| {
                            other.point.flat.distance_squared(site.point.flat) < min_distance.powi(2)
                        };
                        let mut nearby_quads = self.charts.list_nearby_quads(quad_index);
                        if !nearby_quads.any(|other| sites[other].iter().any(is_near)) {
                            sites[quad_index].push(site);
                        }
                    }
                }
            }
        }
        sites
    }

    /// Returns `None` for a bank inside another quad. Where quads overlap, each has less weight
    /// towards its banks, so the surface is continuous.
    fn create_site(&self, quad_index: usize, side: usize, lane: usize, rank: Rank) -> Option<Site> {
        let quads = &self.charts.strips.quads;
        let mut point = Point::from_row(&quads[quad_index].rows[side], lane);
        let get_weight = |inset: f32| (inset + MIN_INSET).powi(2);
        let mut weight_sum = get_weight(1.0 - get_lane_offset(lane).abs());
        let mut direction_sum = weight_sum * point.direction;
        let mut displacement_sum = Vec3::ZERO;
        let mut is_covered = false;
        let neighbor = self.charts.get_neighbors(quad_index)[side];
        for other_index in self.charts.list_nearby_quads(quad_index) {
            let shares_row = other_index == quad_index || Some(other_index) == neighbor;
            if !shares_row
                && let Some(Projection { position, heading, inset }) = quads[other_index].project(point.flat)
                && inset > -MIN_INSET
            {
                is_covered |= inset > MIN_INSET;
                weight_sum += get_weight(inset);
                direction_sum += get_weight(inset) * get_direction(heading, inset);
                displacement_sum += get_weight(inset) * (position - point.position);
            }
        }
        if is_covered && rank == Rank::Bank {
            return None;
        }
        point.position += displacement_sum / weight_sum;
        point.direction = direction_sum / weight_sum;
        let is_on_border = rank != Rank::Interior && (!is_covered || rank == Rank::Corner);
        Some(Site { point, quad_index, is_on_border, point_index: None })
    }

    fn triangulate(&self, mut sites: Vec<Site>, patch: &mut Patch) -> Result<(), TerrainError> {
        let mut seam_edges = Vec::new();
        for seam in &patch.seams {
            seam_edges.extend((sites.len()..sites.len() + LANE_COUNT).map(|start| [start, start + 1]));
            sites.extend((seam.first_point..=seam.first_point + LANE_COUNT as u32).map(|index| Site {
                point: patch.points[index as usize],
                quad_index: seam.quad_index,
                is_on_border: true,
                point_index: Some(index),
            }));
        }
        // Seams cross only through rounding, and then one of them can be left out.
        let delaunay = ConstrainedDelaunayTriangulation::<Site>::try_bulk_load_cdt(sites, seam_edges, |_| {})
            .map_err(|cause| TerrainError::Output { name: "ribbon", cause: cause.to_string() })?;
        let mut point_indices = Vec::from_iter(delaunay.vertices().map(|vertex| vertex.data().point_index));
        for face in delaunay.inner_faces() {
            let [a, b, c] = face.vertices();
            if !self.is_inside([a.data(), b.data(), c.data()]) {
                continue;
            }
            // Seen from above, +Z runs down the plane.
            let triangle = [a, c, b].map(|vertex| {
                *point_indices[vertex.fix().index()].get_or_insert_with(|| {
                    patch.points.push(vertex.data().point);
                    patch.points.len() as u32 - 1
                })
            });
            patch.triangles.push(triangle);
        }
        Ok(())
    }

    fn is_inside(&self, corners: [&Site; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| corner.point.flat);
        let border_count = corners.iter().filter(|corner| corner.is_on_border).count();
        let longest_squared = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        let aspect_ratio = (b - a).perp_dot(c - a).abs() / longest_squared;
        if border_count >= 2 && aspect_ratio < MIN_ASPECT_RATIO {
            return false;
        }
        let min_inset = if border_count == 3 { MIN_INSET } else { 0.0 };
        let centroid = (a + b + c) / 3.0;
        let contains_centroid = |quad_index: usize| {
            let projection = self.charts.strips.quads[quad_index].project(centroid);
            !self.is_regular[quad_index] && projection.is_some_and(|projection| projection.inset > min_inset)
        };
        corners.iter().any(|corner| contains_centroid(corner.quad_index))
            || corners
                .iter()
                .any(|corner| self.charts.list_nearby_quads(corner.quad_index).any(contains_centroid))
    }
}

fn get_rank(lane: usize, is_end: bool) -> Rank {
    match (is_end, lane == 0 || lane == LANE_COUNT) {
        (true, true) => Rank::Corner,
        (true, false) => Rank::End,
        (false, true) => Rank::Bank,
        (false, false) => Rank::Interior,
    }
}
