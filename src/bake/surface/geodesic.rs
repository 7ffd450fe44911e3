//! Distances along the surface, by fast marching.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;

use super::region::Region;

/// The distance from each node to the nearest of `seeds`; infinite in components that have none.
pub fn compute_distances(region: &Region, seeds: impl IntoIterator<Item = usize>) -> Vec<f32> {
    let mut distances = vec![f32::INFINITY; region.node_count()];
    let mut is_final = vec![false; region.node_count()];
    // The bits of non-negative floats sort as the floats do.
    let mut queue = BinaryHeap::new();
    for seed in seeds {
        distances[seed] = 0.0;
        queue.push(Reverse((0u32, seed as u32)));
    }
    while let Some(Reverse((_, node))) = queue.pop() {
        let node = node as usize;
        if std::mem::replace(&mut is_final[node], true) {
            continue;
        }
        for [first, second] in region.iter_opposite_edges(node) {
            for (target, other) in [(first, second), (second, first)] {
                if is_final[target] {
                    continue;
                }
                let corners = [node, other, target].map(|node| region.positions[node]);
                let distance = propagate_front(corners, distances[node], distances[other]);
                if distance < distances[target] {
                    distances[target] = distance;
                    queue.push(Reverse((distance.to_bits(), target as u32)));
                }
            }
        }
    }
    distances
}

/// The distance at `target` of a straight front that has the given distances at `start` and `end`.
fn propagate_front([start, end, target]: [Vec3; 3], start_distance: f32, end_distance: f32) -> f32 {
    let offset = target - start;
    let (direction, length) = (end - start).normalize_and_length();
    let slope = (end_distance - start_distance) / length;
    if slope.abs() < 1.0 {
        let along = offset.dot(direction);
        let across = offset.cross(direction).length();
        let cosine = (1.0 - slope * slope).sqrt();
        if (0.0..=length).contains(&(along - across * slope / cosine)) {
            return (start_distance + along * slope + across * cosine).max(0.0);
        }
    }
    start_distance + offset.length()
}
