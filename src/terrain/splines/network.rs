//! Joins rivers where one starts or ends inside another, and grades them so that none runs uphill.

use glam::{Vec3, Vec3Swizzles};

use super::centerline::{
    Centerline, CrossSection, Knot, estimate_section_count, list_knots, sample_sections,
};
use super::spline::{RiverSpline, SplinePoint};
use crate::mesh::Bounds;
use crate::terrain::error::TerrainError;

/// A cross-section of a [`RiverNetwork`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SectionIndex {
    /// The index in [`RiverNetwork::centerlines`].
    pub centerline: usize,
    /// The index in [`Centerline::sections`].
    pub section: usize,
}

/// Rivers as cross-sections, with their junctions. Create it again after each edit.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RiverNetwork {
    centerlines: Vec<Centerline>,
    /// For each centerline, the sections of other rivers at its start and at its end.
    junctions: Vec<[Option<SectionIndex>; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Upstream,
    Downstream,
}

impl End {
    const ALL: [Self; 2] = [Self::Upstream, Self::Downstream];

    /// The index of this end in a list of `length` elements.
    fn get_index(self, length: usize) -> usize {
        if self == Self::Upstream { 0 } else { length - 1 }
    }

    fn reverse(self) -> Self {
        if self == Self::Upstream { Self::Downstream } else { Self::Upstream }
    }
}

impl RiverNetwork {
    /// The largest number of splines.
    pub const MAX_RIVER_COUNT: usize = 1000;
    /// The largest number of cross-sections. A straight river has four in each length of its width.
    pub const MAX_SECTION_COUNT: usize = 500_000;

    /// Samples and joins `splines`, and leaves out those without two distinct points.
    pub fn new<'a>(splines: impl IntoIterator<Item = &'a RiverSpline>) -> Result<Self, TerrainError> {
        let mut network = Self::default();
        let mut knot_lists = Vec::new();
        let mut section_count = 0.0;
        for (spline_index, spline) in splines.into_iter().enumerate() {
            check_count("rivers", spline_index + 1, Self::MAX_RIVER_COUNT)?;
            spline
                .validate()
                .map_err(|cause| TerrainError::River { index: spline_index, cause: cause.into() })?;
            let knots = list_knots(&spline.points);
            if knots.len() < 2 {
                continue;
            }
            section_count += estimate_section_count(&knots);
            check_count("cross-sections", section_count as usize, Self::MAX_SECTION_COUNT)?;
            let sections = sample_sections(&knots);
            network.centerlines.push(Centerline { spline_index, sections, discharge: spline.discharge });
            knot_lists.push(knots);
        }

        let mut bounds = Vec::from_iter(network.centerlines.iter().map(compute_bounds));
        for (index, knots) in knot_lists.iter_mut().enumerate() {
            for end in End::ALL {
                if let Some(host) = network.find_host(&bounds, index, end) {
                    network.attach_knots(knots, end, host);
                    section_count += estimate_section_count(&knots[end.get_index(knots.len() - 1)..][..2]);
                    check_count("cross-sections", section_count as usize, Self::MAX_SECTION_COUNT)?;
                    network.centerlines[index].sections = sample_sections(knots);
                    bounds[index] = compute_bounds(&network.centerlines[index]);
                }
            }
        }
        for index in 0..network.centerlines.len() {
            let hosts = End::ALL.map(|end| network.find_host(&bounds, index, end));
            network.junctions.push(hosts);
        }
        network.grade_junctions();
        Ok(network)
    }

    /// The rivers that have a length, in the order of their splines.
    pub fn centerlines(&self) -> &[Centerline] {
        &self.centerlines
    }

    /// The section from which the centerline `index` branches, if it starts inside another river.
    pub fn get_origin(&self, index: usize) -> Option<SectionIndex> {
        self.junctions.get(index)?[End::Upstream as usize]
    }

    /// The section into which the centerline `index` flows, if it ends inside another river.
    pub fn get_confluence(&self, index: usize) -> Option<SectionIndex> {
        self.junctions.get(index)?[End::Downstream as usize]
    }

    fn get_section(&self, index: SectionIndex) -> CrossSection {
        self.centerlines[index.centerline].sections[index.section]
    }

    /// The nearest section of another river that feeds or drains the `end` of centerline `index`.
    fn find_host(&self, bounds: &[Bounds], index: usize, end: End) -> Option<SectionIndex> {
        let sections = &self.centerlines[index].sections;
        let tip = sections[end.get_index(sections.len())];
        let mut nearest = None;
        let mut min_distance = f32::INFINITY;
        for (centerline, host) in self.centerlines.iter().enumerate() {
            let Bounds { min, max } = bounds[centerline];
            if centerline == index || tip.position.xz().clamp(min.xz(), max.xz()) != tip.position.xz() {
                continue;
            }
            let measure = |section: &CrossSection| section.position.distance(tip.position);
            let candidates = host.sections.iter().enumerate().filter(|(_, section)| is_inside(&tip, section));
            let Some((section, candidate)) = candidates.min_by(|a, b| measure(a.1).total_cmp(&measure(b.1)))
            else {
                continue;
            };
            // Two rivers that start together, or end together, neither feed nor drain each other.
            let same_end = host.sections[end.get_index(host.sections.len())];
            let is_same_end = section == end.get_index(host.sections.len())
                || measure(&same_end) < tip.half_width.min(same_end.half_width);
            if !is_same_end && measure(candidate) < min_distance {
                min_distance = measure(candidate);
                nearest = Some(SectionIndex { centerline, section });
            }
        }
        nearest
    }

    /// Extends or moves the `end` of `knots` to the centre of `host`, at the height of its banks.
    fn attach_knots(&self, knots: &mut Vec<Knot>, end: End, host: SectionIndex) {
        let tip_index = end.get_index(knots.len());
        let tip = knots[tip_index];
        let section = self.get_section(host);
        let host_sections = &self.centerlines[host.centerline].sections;
        let host_end_index = end.reverse().get_index(host_sections.len());
        let host_end = host_sections[host_end_index];
        let half_width = section.half_width.min(0.5 * tip.point.width);
        let is_continuation =
            host.section == host_end_index || host_end.position.distance(section.position) < half_width;

        let mut knot = tip;
        if is_continuation {
            knot.point.position = host_end.position;
            knot.heading = Some(host_end.heading);
            // The banks meet, unless one river is so much wider that it is a lake.
            if host_end.half_width < tip.point.width {
                knot.point.width = tip.point.width.max(2.0 * host_end.half_width);
            }
        } else {
            let along = section.heading.dot((tip.point.position - section.position).xz());
            let offset = along.clamp(-0.25 * section.half_width, 0.25 * section.half_width) * section.heading;
            knot.point.position = section.position + Vec3::new(offset.x, 0.0, offset.y);
        }
        let neighbor = knots[if end == End::Upstream { 1 } else { tip_index - 1 }];
        if knot.point.position.xz().distance(tip.point.position.xz()) > tip.point.width {
            knots.insert(if end == End::Upstream { 0 } else { knots.len() }, knot);
        } else if !SplinePoint::coincides_with(&knot.point, &neighbor.point) {
            knots[tip_index] = knot;
        }
    }

    /// Calls `lower_sections` on each river, with whether it has a spring. A branch follows the river that feeds
    /// it down, and a river follows its tributaries; each is then passed to `lower_sections` again.
    pub(super) fn lower_rivers(&mut self, lower_sections: impl Fn(&mut [CrossSection], bool)) {
        let river_count = self.centerlines.len();
        let mut is_outdated = vec![true; river_count];
        // A change passes through at least one more river in each round.
        for _ in 0..river_count {
            for (index, is_outdated) in is_outdated.iter_mut().enumerate() {
                if std::mem::take(is_outdated) {
                    let has_spring = self.get_origin(index).is_none();
                    lower_sections(&mut self.centerlines[index].sections, has_spring);
                }
            }
            for index in 0..river_count {
                if let Some(host) = self.get_origin(index) {
                    let limit = self.get_section(host);
                    is_outdated[index] |=
                        clamp_heights(&mut self.centerlines[index].sections, End::Upstream, &limit);
                }
                if let Some(host) = self.get_confluence(index) {
                    let sections = &self.centerlines[index].sections;
                    let mouth = sections[sections.len() - 1];
                    let downstream = &mut self.centerlines[host.centerline].sections[host.section..];
                    is_outdated[host.centerline] |= clamp_heights(downstream, End::Upstream, &mouth);
                }
            }
            if !is_outdated.contains(&true) {
                break;
            }
        }
    }

    /// Lowers each branch to the river that feeds it, then raises each tributary to the one that drains it.
    fn grade_junctions(&mut self) {
        for end in End::ALL {
            // A change passes through at least one more river in each round.
            for _ in 0..self.centerlines.len() {
                let mut has_changed = false;
                for index in 0..self.centerlines.len() {
                    if let Some(host) = self.junctions[index][end as usize] {
                        let limit = self.get_section(host);
                        has_changed |= clamp_heights(&mut self.centerlines[index].sections, end, &limit);
                    }
                }
                if !has_changed {
                    break;
                }
            }
        }
    }
}

pub(super) fn check_count(name: &'static str, actual: usize, limit: usize) -> Result<(), TerrainError> {
    if actual > limit {
        return Err(TerrainError::RiverLimit { name, actual, limit });
    }
    Ok(())
}

/// Contains, in X and Z, every point for which [`is_inside`] holds.
fn compute_bounds(centerline: &Centerline) -> Bounds {
    let corners = centerline
        .sections
        .iter()
        .flat_map(|section| [-1.5, 1.5].map(|side| section.position + side * section.half_width));
    Bounds::around(corners)
}

/// Whether the end `tip` of a river lies in or beside `host`, and not far above or below it.
fn is_inside(tip: &CrossSection, host: &CrossSection) -> bool {
    let offset = tip.position - host.position;
    let radius = host.half_width + 0.5 * host.half_width.min(tip.half_width);
    let max_height_difference = host.half_width.min(2.0 * tip.half_width) + host.depth().max(tip.depth());
    offset.xz().length_squared() < radius * radius && offset.y.abs() < max_height_difference
}

/// Makes `limit` the highest section if `end` is upstream, and otherwise the lowest. Returns whether any changed.
fn clamp_heights(sections: &mut [CrossSection], end: End, limit: &CrossSection) -> bool {
    let clamp = if end == End::Upstream { f32::min } else { f32::max };
    let section_count = sections.len();
    for step in 0..section_count {
        let section = &mut sections[end.get_index(section_count).abs_diff(step)];
        let original = *section;
        section.position.y = clamp(section.position.y, limit.position.y);
        section.bed_height = clamp(section.bed_height, limit.bed_height);
        if *section == original {
            return step > 0;
        }
    }
    true
}
