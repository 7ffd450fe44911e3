//! Samples a spline into cross-sections.
//!
//! In plan, a span is a cubic Hermite curve. Height, width and depth are monotone cubics of the
//! distance in plan, so they never overshoot, and a span may be vertical.

use glam::{FloatExt, Vec2, Vec3, Vec3Swizzles};

use super::spline::SplinePoint;

/// The largest distance between sections, in half widths.
const MAX_SPACING: f32 = 0.5;
/// A change of slope brings sections no nearer than this, in half widths.
const MIN_SPACING: f32 = 0.16;
/// The largest change of heading or slope between sections, in radians.
const MAX_TURN: f32 = 0.25;
/// The least number of steps in which a span is measured.
const MIN_STEP_COUNT: usize = 24;
/// A chord that is shorter in plan than this fraction of its length gives no heading.
const MIN_PLAN_FRACTION: f32 = 0.3;

/// A level line across a river.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CrossSection {
    /// The centre, at the height of the banks.
    pub position: Vec3,
    /// The unit direction of the flow in X and Z, which a vertical fall has too.
    pub heading: Vec2,
    /// The distance from the centre to each bank.
    pub half_width: f32,
    /// The height of the bed at the centre.
    pub bed_height: f32,
    /// The index of the last control point at or before this section.
    pub span_index: usize,
}

/// The cross-sections of one river. Neither its banks nor its bed rise downstream.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Centerline {
    /// The index of its spline among those that the network was created from.
    pub spline_index: usize,
    /// At least two, from upstream to downstream.
    pub sections: Vec<CrossSection>,
    /// [`RiverSpline::discharge`](super::RiverSpline::discharge).
    pub discharge: Option<f32>,
}

impl CrossSection {
    /// How far the bed lies below the banks.
    pub fn depth(&self) -> f32 {
        self.position.y - self.bed_height
    }

    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        Self {
            position: self.position + fraction * (next.position - self.position),
            heading: interpolate_heading(self.heading, next.heading, fraction),
            half_width: self.half_width.lerp(next.half_width, fraction),
            bed_height: self.bed_height.lerp(next.bed_height, fraction),
            span_index: self.span_index,
        }
    }
}

/// A control point that differs from its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Knot {
    pub point: SplinePoint,
    pub point_index: usize,
    /// Replaces the heading that its neighbours give it.
    pub heading: Option<Vec2>,
}

pub(super) fn list_knots(points: &[SplinePoint]) -> Vec<Knot> {
    let mut knots = Vec::<Knot>::with_capacity(points.len());
    for (point_index, point) in points.iter().enumerate() {
        if knots.last().is_none_or(|last| !last.point.coincides_with(point)) {
            knots.push(Knot { point: *point, point_index, heading: None });
        }
    }
    knots
}

/// About the number of sections of `knots` if they were straight, without sampling them.
pub(super) fn estimate_section_count(knots: &[Knot]) -> f64 {
    let count_span = |[start, end]: &[Knot; 2]| {
        let spacing = MAX_SPACING * 0.5 * start.point.width.min(end.point.width);
        1.0 + f64::from(start.point.position.distance(end.point.position) / spacing)
    };
    knots.array_windows().map(count_span).sum()
}

/// Returns the sections of two or more `knots`. A span depends only on the knots near it.
pub(super) fn sample_sections(knots: &[Knot]) -> Vec<CrossSection> {
    let headings = compute_headings(knots);
    let mut sections = Vec::new();
    let mut last_section = None;
    for index in 0..knots.len() - 1 {
        let span = Span::new(knots, &headings, index);
        let step_count = MIN_STEP_COUNT.max(2 * estimate_section_count(&knots[index..index + 2]) as usize);
        let steps =
            Vec::from_iter((0..=step_count).map(|step| span.evaluate(step as f32 / step_count as f32)));
        append_sections(&steps, &mut sections);
        last_section = steps.last().copied();
    }
    sections.extend(last_section);
    remove_rises(&mut sections);
    sections
}

/// Keeps the banks and the bed at the lowest heights so far.
pub(super) fn remove_rises(sections: &mut [CrossSection]) {
    for index in 1..sections.len() {
        let previous = sections[index - 1];
        let section = &mut sections[index];
        section.position.y = section.position.y.min(previous.position.y);
        section.bed_height = section.bed_height.min(previous.bed_height);
    }
}

/// Appends sections at equal increments of a cost that counts distance and turning, without the last step.
fn append_sections(steps: &[CrossSection], sections: &mut Vec<CrossSection>) {
    let mut costs = Vec::with_capacity(steps.len());
    let mut previous_pitch = 0.0;
    for (index, [start, end]) in steps.array_windows().enumerate() {
        let offset = end.position - start.position;
        let length = offset.length() / start.half_width;
        let widening = (end.half_width - start.half_width).abs() / start.half_width.max(end.half_width);
        let pitch = offset.y.atan2(offset.xz().length());
        let pitch_change = if index == 0 { 0.0 } else { (pitch - previous_pitch).abs() };
        previous_pitch = pitch;
        let profile_cost = (length / MAX_SPACING + pitch_change / MAX_TURN).min(length / MIN_SPACING);
        costs.push(
            profile_cost + widening / MAX_SPACING + start.heading.angle_to(end.heading).abs() / MAX_TURN,
        );
    }
    let total_cost: f32 = costs.iter().sum();
    let section_count = total_cost.ceil().max(1.0) as usize;
    sections.push(steps[0]);
    let mut step_index = 0;
    let mut step_start = 0.0;
    for section_index in 1..section_count {
        let cost = total_cost * section_index as f32 / section_count as f32;
        while step_index + 1 < costs.len() && step_start + costs[step_index] <= cost {
            step_start += costs[step_index];
            step_index += 1;
        }
        let fraction = ((cost - step_start) / costs[step_index].max(f32::MIN_POSITIVE)).min(1.0);
        sections.push(steps[step_index].interpolate(&steps[step_index + 1], fraction));
    }
}

fn interpolate_heading(start: Vec2, end: Vec2, fraction: f32) -> Vec2 {
    Vec2::from_angle(fraction * start.angle_to(end)).rotate(start)
}

/// The heading at each knot. The shorter of two chords has the greater weight, and a steep one has little.
fn compute_headings(knots: &[Knot]) -> Vec<Vec2> {
    let chords =
        Vec::from_iter(knots.array_windows().map(|[start, end]| end.point.position - start.point.position));
    let get_direction = |chord: Vec3| {
        let direction = chord.normalize_or_zero().xz();
        if direction.length() < MIN_PLAN_FRACTION { Vec2::ZERO } else { direction }
    };
    let mut headings = Vec::with_capacity(knots.len());
    for (index, knot) in knots.iter().enumerate() {
        let incoming = chords[index.saturating_sub(1)];
        let outgoing = chords[index.min(chords.len() - 1)];
        let sum = get_direction(incoming) * outgoing.length().sqrt()
            + get_direction(outgoing) * incoming.length().sqrt();
        // Where the river reverses exactly, it turns to one side.
        headings
            .push(knot.heading.or(sum.try_normalize()).or(get_direction(incoming).perp().try_normalize()));
    }
    let any_heading = || chords.iter().sum::<Vec3>().xz().normalize_or(Vec2::X);
    let mut last_heading = headings.iter().find_map(|heading| *heading).unwrap_or_else(any_heading);
    let fill_heading = |heading: Option<Vec2>| {
        last_heading = heading.unwrap_or(last_heading);
        last_heading
    };
    headings.into_iter().map(fill_heading).collect()
}

/// The curve between two knots.
struct Span {
    start: Knot,
    end: Knot,
    headings: [Vec2; 2],
    plan_tangents: [Vec2; 2],
    /// Of the height, the width and the depth.
    profile_tangents: [Vec3; 2],
    /// From 0 to 1, how far the heading is interpolated instead of following the curve.
    steepness: f32,
}

fn get_profile(point: &SplinePoint) -> Vec3 {
    Vec3::new(point.position.y, point.width, point.depth)
}

impl Span {
    fn new(knots: &[Knot], headings: &[Vec2], index: usize) -> Self {
        let start = knots[index];
        let end = knots[index + 1];
        let chord = end.point.position - start.point.position;
        let plan_length = chord.xz().length();
        let change = get_profile(&end.point) - get_profile(&start.point);
        let previous = index.checked_sub(1).map(|previous| [knots[previous], start]);
        let next = knots.get(index + 2).map(|next| [end, *next]);
        let mut plan_tangents = [headings[index] * plan_length, headings[index + 1] * plan_length];
        let mut profile_tangents = [change; 2];
        for (side, neighbor) in [previous, next].into_iter().enumerate() {
            let Some([first, second]) = neighbor else { continue };
            let neighbor_chord = second.point.position - first.point.position;
            plan_tangents[side] *= (neighbor_chord.length() / chord.length()).min(1.0).sqrt();
            // The harmonic mean of the two slopes, times `plan_length`.
            let neighbor_change = get_profile(&second.point) - get_profile(&first.point);
            let denominator = change * neighbor_chord.xz().length() + neighbor_change * plan_length;
            let mean = 2.0 * change * neighbor_change * plan_length / denominator;
            let mean = Vec3::select(denominator.cmpeq(Vec3::ZERO), change, mean);
            profile_tangents[side] =
                Vec3::select((change * neighbor_change).cmpgt(Vec3::ZERO), mean, Vec3::ZERO);
        }
        let steepness = ((chord.normalize_or(Vec3::Y).y.abs() - 0.7) / 0.25).clamp(0.0, 1.0);
        Self {
            start,
            end,
            headings: [headings[index], headings[index + 1]],
            plan_tangents,
            profile_tangents,
            steepness,
        }
    }

    fn evaluate(&self, t: f32) -> CrossSection {
        let start = &self.start.point;
        let end = &self.end.point;
        let change_weight = t * t * (3.0 - 2.0 * t);
        let start_weight = t * (1.0 - t) * (1.0 - t);
        let end_weight = -t * t * (1.0 - t);
        let chord = (end.position - start.position).xz();
        let [start_tangent, end_tangent] = self.plan_tangents;
        let plan = start.position.xz()
            + (change_weight * chord + start_weight * start_tangent + end_weight * end_tangent);
        let profile_change = change_weight * (get_profile(end) - get_profile(start))
            + start_weight * self.profile_tangents[0]
            + end_weight * self.profile_tangents[1];
        let [height, width, depth] = (get_profile(start) + profile_change).to_array();

        let derivative = 6.0 * t * (1.0 - t) * chord
            + (1.0 - t) * (1.0 - 3.0 * t) * start_tangent
            + t * (3.0 * t - 2.0) * end_tangent;
        let interpolated = interpolate_heading(self.headings[0], self.headings[1], change_weight);
        let heading = derivative.normalize_or(interpolated).lerp(interpolated, self.steepness);
        CrossSection {
            position: Vec3::new(plan.x, height, plan.y),
            heading: heading.normalize_or(interpolated),
            half_width: 0.5 * width.max(SplinePoint::MIN_WIDTH),
            bed_height: height - depth.max(0.0),
            span_index: self.start.point_index,
        }
    }
}
