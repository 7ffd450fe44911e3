//! Turns the sections of a river into the segments that carve it.
//!
//! A cell is visited by every segment that reaches it, so a deep cut, which is many times as wide as the
//! sections are apart, would visit each cell dozens of times. Short segments therefore carve only the channel,
//! and the cut has segments of its own, as long as its shape allows.

use glam::{FloatExt, Vec3Swizzles};

use super::centerline::CrossSection;
use super::segment::{Profile, Segment};
use crate::terrain::grid::Grid;
use crate::terrain::heightfield::Heightfield;

/// The level part of the bed, in half widths.
const BED_RADIUS: f32 = 0.3;
/// In cells, the least radius of the level part and the least width of a bank. Over half a
/// diagonal, it keeps a narrow channel connected through the faces of its cells.
const MIN_RADIUS: f32 = 0.75;
/// Ground above the banks is cut back over this many times its height,
const CUT_WIDTH_PER_HEIGHT: f32 = 2.0;
/// within these limits, in half widths.
const CUT_WIDTH_RANGE: [f32; 2] = [1.0, 10.0];
/// In half widths, where a segment of the channel has risen to the ground. The cut hides that slope.
const CHANNEL_RADIUS: f32 = 1.25;
/// The width of the cut is averaged over this many sections on each side.
const SMOOTHING_RADIUS: usize = 4;
/// Bounds the search for the steepest rise upstream.
const MAX_UPSTREAM_SECTION_COUNT: usize = 256;
/// How far a long segment may differ from its sections: in position and in width as fractions of the width
/// of the cut, and in height as a fraction of the half width of the river.
const POSITION_TOLERANCE: f32 = 0.03;
const WIDTH_TOLERANCE: f32 = 0.1;
const HEIGHT_TOLERANCE: f32 = 0.02;

/// The distance from the centre of `section` to its carved banks.
pub fn get_bank_radius(grid: Grid, section: &CrossSection) -> f32 {
    let min_radius = MIN_RADIUS * grid.cell_size().max_element();
    section.half_width.max(get_bed_radius(grid, section) + min_radius)
}

fn get_bed_radius(grid: Grid, section: &CrossSection) -> f32 {
    (BED_RADIUS * section.half_width).max(MIN_RADIUS * grid.cell_size().max_element())
}

pub fn append_segments(terrain: &Heightfield, sections: &[CrossSection], segments: &mut Vec<Segment>) {
    let profiles = create_profiles(terrain, sections);
    let mut span_start = 0;
    for end in 1..sections.len() {
        let channel = [profiles[end - 1], profiles[end]]
            .map(|profile| Profile { cut_radius: CHANNEL_RADIUS * profile.bank_radius, ..profile });
        segments.push(create_segment(sections, [end - 1, end], channel));
        // No segment crosses a control point, so that an edit changes only those near it.
        if end + 1 == sections.len() || sections[end].span_index != sections[span_start].span_index {
            append_cut_segments(sections, &profiles, [span_start, end], segments);
            span_start = end;
        }
    }
}

/// Covers the sections from `first` to `last` by bisection.
fn append_cut_segments(
    sections: &[CrossSection],
    profiles: &[Profile],
    [first, last]: [usize; 2],
    segments: &mut Vec<Segment>,
) {
    let Some(raise) = fit_chord(&sections[first..=last], &profiles[first..=last]) else {
        let middle = first.midpoint(last);
        append_cut_segments(sections, profiles, [first, middle], segments);
        append_cut_segments(sections, profiles, [middle, last], segments);
        return;
    };
    let cut = [profiles[first], profiles[last]].map(|profile| {
        let height = profile.bank_height + raise;
        Profile { bank_height: height, bed_height: height, ..profile }
    });
    segments.push(create_segment(sections, [first, last], cut));
}

/// If one segment can stand for the cut of all `sections`, returns how far it must be raised to lie nowhere
/// below their banks.
fn fit_chord(sections: &[CrossSection], profiles: &[Profile]) -> Option<f32> {
    if sections.len() == 2 {
        return Some(0.0);
    }
    let start = sections[0].position;
    let chord = sections[sections.len() - 1].position - start;
    let length = chord.xz().length();
    let [first, last] = [profiles[0], profiles[profiles.len() - 1]];
    // A longer segment saves little, and a diagonal one would span many tiles that it does not reach.
    if length > first.cut_radius || length <= -chord.y {
        return None;
    }
    let mut raise = 0.0_f32;
    for (section, profile) in sections.iter().zip(profiles) {
        let offset = section.position - start;
        let fraction = (offset.xz().dot(chord.xz()) / (length * length)).clamp(0.0, 1.0);
        let error = offset - fraction * chord;
        let bank_error = profile.bank_radius - first.bank_radius.lerp(last.bank_radius, fraction);
        let cut_error = profile.cut_radius - first.cut_radius.lerp(last.cut_radius, fraction);
        let cut_width = profile.cut_radius - profile.bank_radius;
        if error.xz().length() + bank_error.abs() > POSITION_TOLERANCE * cut_width
            || cut_error.abs() > WIDTH_TOLERANCE * cut_width
            || error.y.abs() > HEIGHT_TOLERANCE * profile.bank_radius
        {
            return None;
        }
        raise = raise.max(error.y);
    }
    Some(raise)
}

fn create_segment(sections: &[CrossSection], [first, last]: [usize; 2], profiles: [Profile; 2]) -> Segment {
    let start = &sections[first];
    let offset = sections[last].position - start.position;
    let length = offset.xz().length();
    let min_length = 1e-3 * start.half_width;
    let mut upstream_slope = 0.0_f32;
    for upstream in sections[..first].iter().rev().take(MAX_UPSTREAM_SECTION_COUNT) {
        let distance = upstream.position.xz().distance(start.position.xz());
        let rise = (upstream.position.y - start.position.y).max(upstream.bed_height - start.bed_height);
        upstream_slope = upstream_slope.max(rise / distance.max(min_length));
        if distance > profiles[0].cut_radius {
            break;
        }
    }
    Segment {
        start: start.position.xz(),
        // The plan of a fall is too short to give a direction.
        direction: if length > min_length.max(-offset.y) { offset.xz() / length } else { start.heading },
        length: length.max(min_length),
        upstream_slope,
        profiles,
    }
}

fn create_profiles(terrain: &Heightfield, sections: &[CrossSection]) -> Vec<Profile> {
    let measure_cut_height = |section: &CrossSection| {
        let positions = [-2.0, 0.0, 2.0]
            .map(|side| section.position.xz() + side * section.half_width * section.heading.perp());
        let heights = positions.into_iter().filter_map(|position| terrain.sample_height(position));
        heights.fold(section.position.y, f32::max) - section.position.y
    };
    let cut_heights = Vec::from_iter(sections.iter().map(measure_cut_height));
    let mut profiles = Vec::with_capacity(sections.len());
    for (index, section) in sections.iter().enumerate() {
        let window = &cut_heights
            [index.saturating_sub(SMOOTHING_RADIUS)..sections.len().min(index + SMOOTHING_RADIUS + 1)];
        let cut_height = cut_heights[index].max(window.iter().sum::<f32>() / window.len() as f32);
        let bank_radius = get_bank_radius(terrain.grid(), section);
        let [min_width, max_width] = CUT_WIDTH_RANGE.map(|factor| factor * bank_radius);
        profiles.push(Profile {
            bank_height: section.position.y,
            bed_height: section.bed_height,
            bed_radius: get_bed_radius(terrain.grid(), section),
            bank_radius,
            cut_radius: bank_radius + (CUT_WIDTH_PER_HEIGHT * cut_height).clamp(min_width, max_width),
        });
    }
    profiles
}
