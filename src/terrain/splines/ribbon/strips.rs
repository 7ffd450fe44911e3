//! Unfolds the rivers into a plane, as strips of quads between their cross-sections.
//!
//! A section keeps its heading and is only translated. Its *shift*, from its position in plan to
//! its position in the plane, grows along the river by what the slope hides from above.

use std::collections::{BTreeMap, VecDeque};

use glam::{FloatExt, Vec2, Vec3, Vec3Swizzles};

use super::overlap::{Rectangle, find_overlaps};
use crate::terrain::error::TerrainError;
use crate::terrain::splines::centerline::CrossSection;
use crate::terrain::splines::network::{RiverNetwork, SectionIndex};

/// Rivers that cross are one surface if their heights differ by less than this, in half widths.
const CROSSING_TOLERANCE: f32 = 0.25;
/// A quad extends this far beyond its two sections, in half widths.
const EDGE_TOLERANCE: f32 = 2e-3;

/// A cross-section in the plane.
#[derive(Clone, Copy)]
pub struct Row {
    pub section: CrossSection,
    pub center: Vec2,
}

/// The surface between two successive rows.
pub struct Quad {
    pub rows: [Row; 2],
    pub river_index: usize,
}

/// The quads of all rivers, in order.
pub struct Strips {
    pub quads: Vec<Quad>,
    /// For each quad, those before and after it and those that it joins in other rivers.
    pub adjacent_quads: Vec<Vec<usize>>,
    /// For each quad, the ascending indices of those that may overlap it in the plane, with its own.
    pub nearby_quads: Vec<Vec<usize>>,
}

/// What a quad makes of a point in the plane.
pub struct Projection {
    pub position: Vec3,
    pub heading: Vec2,
    /// 1 at the centre, 0 at a bank, and negative beyond it.
    pub inset: f32,
}

impl Row {
    /// Maps a point of the plane back, as if the whole plane were shifted like this row.
    pub fn lift(&self, flat: Vec2) -> Vec3 {
        let offset = flat - self.center;
        self.section.position + Vec3::new(offset.x, 0.0, offset.y)
    }
}

impl Quad {
    pub fn half_width(&self) -> f32 {
        self.rows[0].section.half_width.max(self.rows[1].section.half_width)
    }

    pub fn center(&self) -> Vec2 {
        self.rows[0].center.midpoint(self.rows[1].center)
    }

    /// The radius around `center` that contains the quad.
    fn radius(&self) -> f32 {
        self.half_width() + 0.5 * self.rows[0].center.distance(self.rows[1].center)
    }

    /// Returns `None` unless `flat` lies between the lines of the two rows.
    pub fn project(&self, flat: Vec2) -> Option<Projection> {
        let [start, end] = &self.rows;
        let tolerance = EDGE_TOLERANCE * start.section.half_width;
        let after_start = (flat - start.center).dot(start.section.heading);
        let before_end = (end.center - flat).dot(end.section.heading);
        if after_start < -tolerance || before_end < -tolerance {
            return None;
        }
        let fraction = (after_start / (after_start + before_end).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let distance = flat.distance(start.center.lerp(end.center, fraction));
        Some(Projection {
            position: start.lift(flat).lerp(end.lift(flat), fraction),
            heading: start.section.heading.lerp(end.section.heading, fraction),
            inset: 1.0 - distance / start.section.half_width.lerp(end.section.half_width, fraction),
        })
    }
}

pub fn unfold_network(network: &RiverNetwork) -> Result<Strips, TerrainError> {
    let links = list_links(network)?;
    let shifts = compute_shifts(network, &links);
    let mut quads = Vec::new();
    let mut adjacent_quads = Vec::new();
    let mut first_quads = Vec::new();
    for (river_index, centerline) in network.centerlines().iter().enumerate() {
        first_quads.push(quads.len());
        let create_row = |index: usize| {
            let section = centerline.sections[index];
            Row { section, center: section.position.xz() + shifts[river_index][index] }
        };
        for index in 0..centerline.sections.len() - 1 {
            adjacent_quads.push(Vec::new());
            if index > 0 {
                connect_quads(&mut adjacent_quads, [quads.len() - 1, quads.len()]);
            }
            quads.push(Quad { rows: [create_row(index), create_row(index + 1)], river_index });
        }
    }
    for link in links {
        let quad_indices = link.map(|index| first_quads[index.centerline] + index.section.saturating_sub(1));
        connect_quads(&mut adjacent_quads, quad_indices);
    }
    let rectangles = quads.iter().map(|quad| Rectangle::from_disc(quad.center(), quad.radius())).collect();
    let nearby_quads = find_overlaps(rectangles, |first, second| {
        quads[first].center().distance(quads[second].center())
            <= quads[first].radius() + quads[second].radius()
    })?;
    Ok(Strips { quads, adjacent_quads, nearby_quads })
}

fn connect_quads(adjacent_quads: &mut [Vec<usize>], [first, second]: [usize; 2]) {
    adjacent_quads[first].push(second);
    adjacent_quads[second].push(first);
}

/// The pairs of sections that must have equal shifts: the junctions, and the nearest sections of
/// two other rivers that touch at one height.
fn list_links(network: &RiverNetwork) -> Result<Vec<[SectionIndex; 2]>, TerrainError> {
    let mut links = Vec::new();
    let mut sections = Vec::new();
    for (centerline, river) in network.centerlines().iter().enumerate() {
        let get_index = |section| SectionIndex { centerline, section };
        links.extend(network.get_origin(centerline).map(|host| [get_index(0), host]));
        links.extend(
            network.get_confluence(centerline).map(|host| [get_index(river.sections.len() - 1), host]),
        );
        sections
            .extend(river.sections.iter().enumerate().map(|(index, section)| (get_index(index), section)));
    }
    if network.centerlines().len() < 2 {
        return Ok(links);
    }
    let get_bounds = |section: &CrossSection| Rectangle::from_disc(section.position.xz(), section.half_width);
    let measure =
        |first: usize, second: usize| sections[first].1.position.distance(sections[second].1.position);
    let contacts =
        find_overlaps(sections.iter().map(|entry| get_bounds(entry.1)).collect(), |first, second| {
            let [(first_index, a), (second_index, b)] = [sections[first], sections[second]];
            first_index.centerline < second_index.centerline
                && measure(first, second) < a.half_width + b.half_width
                && (a.position.y - b.position.y).abs() < CROSSING_TOLERANCE * a.half_width.min(b.half_width)
        })?;
    let mut crossings = BTreeMap::new();
    for (first, others) in contacts.into_iter().enumerate() {
        for second in others {
            let rivers = [first, second].map(|index| sections[index].0.centerline);
            let nearest = crossings.entry(rivers).or_insert([first, second]);
            if measure(first, second) < measure(nearest[0], nearest[1]) {
                *nearest = [first, second];
            }
        }
    }
    for [first, second] in &links {
        crossings.remove(&[first.centerline.min(second.centerline), first.centerline.max(second.centerline)]);
    }
    links.extend(crossings.into_values().map(|pair| pair.map(|index| sections[index].0)));
    Ok(links)
}

/// The shift of each section of each river. A river is anchored to the linked rivers before it.
fn compute_shifts(network: &RiverNetwork, links: &[[SectionIndex; 2]]) -> Vec<Vec<Vec2>> {
    let centerlines = network.centerlines();
    let mut links_by_river = vec![Vec::new(); centerlines.len()];
    for &[first, second] in links {
        links_by_river[first.centerline].push((first.section, second));
        links_by_river[second.centerline].push((second.section, first));
    }
    let mut shifts = vec![Vec::new(); centerlines.len()];
    let mut queue = VecDeque::new();
    for root in 0..centerlines.len() {
        queue.push_back(root);
        while let Some(index) = queue.pop_front() {
            if !shifts[index].is_empty() {
                continue;
            }
            let mut anchors = Vec::new();
            for &(section, other) in &links_by_river[index] {
                match shifts[other.centerline].get(other.section) {
                    Some(&shift) => anchors.push((section, shift)),
                    None => queue.push_back(other.centerline),
                }
            }
            shifts[index] = unfold_river(&centerlines[index].sections, anchors);
        }
    }
    shifts
}

/// `anchors` are section indices with the shifts that they must have. Where the river closes a loop,
/// the mismatch between two anchors is spread along it.
fn unfold_river(sections: &[CrossSection], mut anchors: Vec<(usize, Vec2)>) -> Vec<Vec2> {
    let mut shifts = vec![Vec2::ZERO];
    let mut distances = vec![0.0];
    for (index, [start, end]) in sections.array_windows().enumerate() {
        let offset = end.position - start.position;
        let heading = (start.heading + end.heading).normalize_or(start.heading);
        let along = offset.xz().dot(heading);
        shifts.push(shifts[index] + (along.hypot(offset.y) - along) * heading);
        distances.push(distances[index] + offset.length());
    }
    anchors.sort_by_key(|anchor| anchor.0);
    let corrections =
        Vec::from_iter(anchors.iter().map(|&(index, shift)| (distances[index], shift - shifts[index])));
    if corrections.is_empty() {
        return shifts;
    }
    for (shift, distance) in shifts.iter_mut().zip(distances) {
        let next_index = corrections.partition_point(|correction| correction.0 <= distance);
        let (start_distance, start) = corrections[next_index.saturating_sub(1)];
        let (end_distance, end) = corrections[next_index.min(corrections.len() - 1)];
        let fraction = (distance - start_distance) / (end_distance - start_distance).max(f32::MIN_POSITIVE);
        *shift += start.lerp(end, fraction.clamp(0.0, 1.0));
    }
    shifts
}
