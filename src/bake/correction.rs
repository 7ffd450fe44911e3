//! The change of a velocity field that follows from an edit of its mask.
//!
//! The change is a potential flow, so it preserves the field's vorticity. It cancels the flux into
//! new land and preserves the divergence of all other texels. Its conductivity falls to zero with
//! the distance from the edit, which confines it without creating sources or sinks. New water
//! receives the continuation of the potential that best fits the field around it.

use std::collections::BTreeMap;

use glam::Vec2;

use super::error::BakeError;
use super::mask::{Cell, Mask};
use super::poisson::{NORMALS, TexelEquation, TexelGrid, solve_poisson};
use super::solver::{DisjointSet, Progress};
use crate::parallel;

/// The error at which the solver stops, as a fraction of the field's root mean square.
const TOLERANCE: f64 = 5e-4;
/// The radius of a local correction, as a multiple of the edit's radius.
const RADIUS_FACTOR: usize = 6;
/// The smallest radius of a local correction, in texels.
const MIN_RADIUS: usize = 24;
const MIN_CONDUCTIVITY: f32 = 0.02;
/// Around new land, the conductivity is the speed relative to that at the edit, within these
/// limits. Locally, slow water changes less than fast water but can still carry a detour.
const LOCAL_CONDUCTIVITY: [f32; 2] = [0.15, 0.5];
/// Globally it follows the speed, so that a closed branch stops across its whole width.
const GLOBAL_CONDUCTIVITY: [f32; 2] = [MIN_CONDUCTIVITY, 4.0];
/// The distance from new water over which the shear at the former bank is diffused, in texels.
const SMOOTHING_RADIUS: usize = 12;
const SMOOTHING_STEP_COUNT: usize = 48;
/// An edit closes a branch if it separates this fraction of the flux that it intercepts.
const MIN_SEPARATED_FLUX: f64 = 0.05;
/// An edit dams the river if the connected water keeps less than this fraction of its energy.
const MIN_REMAINING_ENERGY: f64 = 0.05;
/// In a mask without ports, the conductance of an edge that the flow crosses at a right angle.
const OPEN_EDGE_CONDUCTANCE: f32 = 0.5;
/// Flow at a smaller cosine to the normal runs along a closed edge. A conductance close to zero
/// would make the matrix nearly singular.
const MIN_CROSSING_COSINE: f32 = 0.2;
/// A component with less total conductance to its ports counts as closed.
const MIN_GROUND: f32 = 0.5;

pub struct MaskEdit<'a> {
    pub grid: TexelGrid,
    pub before: &'a Mask,
    pub after: &'a Mask,
    /// The field before the edit, in texels rightwards and downwards. It is zero on land.
    pub velocity: &'a [Vec2],
    pub progress: Progress<'a>,
}

pub struct Correction {
    /// The change of each texel's velocity.
    pub change: Vec<Vec2>,
    /// Whether new water joins bodies of water that were separate. The field does not tell their
    /// difference in potential, so `change` has no flow between them.
    pub joins_components: bool,
}

/// The texels that a correction may change: those within a distance of the edit, through water.
struct Region {
    indices: Vec<usize>,
    /// For each texel of the grid, a weight that falls from 1 at the edit. It is zero outside the region.
    falloff: Vec<f32>,
}

impl MaskEdit<'_> {
    pub fn compute_correction(&self) -> Result<Correction, BakeError> {
        let edited = Vec::from_iter((0..self.velocity.len()).filter(|&index| self.is_edited(index)));
        // A disc has 8 sides on its outline for each texel of its radius.
        let radius = RADIUS_FACTOR * self.count_outline_sides(&edited) / 8;
        let local = self.grow_region(&edited, Some(radius.max(MIN_RADIUS)));
        if !self.joins_components(&local) && !self.separates_flux(&local) {
            let mut change = self.solve_in_region(&local, LOCAL_CONDUCTIVITY, true)?;
            self.smooth_former_bank(&edited, &mut change);
            return Ok(Correction { change, joins_components: false });
        }

        let global = self.grow_region(&edited, None);
        let joins_components = self.joins_components(&global);
        let mut change = self.solve_in_region(&global, GLOBAL_CONDUCTIVITY, !joins_components)?;
        self.smooth_former_bank(&edited, &mut change);
        let mut old_energy = 0.0;
        let mut new_energy = 0.0;
        for &index in global.indices.iter().filter(|&&index| self.is_water_after(index)) {
            old_energy += f64::from(self.velocity[index].length_squared());
            new_energy += f64::from((self.velocity[index] + change[index]).length_squared());
        }
        if new_energy < MIN_REMAINING_ENERGY * old_energy {
            return Err(BakeError::Blocked);
        }
        Ok(Correction { change, joins_components })
    }

    fn is_water_before(&self, index: usize) -> bool {
        self.before.cells()[index] != Cell::Land
    }

    fn is_water_after(&self, index: usize) -> bool {
        self.after.cells()[index] != Cell::Land
    }

    fn is_edited(&self, index: usize) -> bool {
        self.is_water_before(index) != self.is_water_after(index)
    }

    /// Returns the flux from `index` to `neighbor` before the edit.
    fn get_old_flux(&self, index: usize, neighbor: usize, normal: Vec2) -> f32 {
        if self.is_water_before(index) && self.is_water_before(neighbor) {
            self.velocity[index].midpoint(self.velocity[neighbor]).dot(normal)
        } else {
            0.0
        }
    }

    fn count_outline_sides(&self, edited: &[usize]) -> usize {
        let neighbors = edited.iter().flat_map(|&index| self.grid.get_neighbors(index));
        neighbors.filter(|neighbor| neighbor.is_none_or(|neighbor| !self.is_edited(neighbor))).count()
    }

    /// Searches breadth first from `edited`. Without a `radius`, the region is all connected water.
    fn grow_region(&self, edited: &[usize], radius: Option<usize>) -> Region {
        let mut region = Region { indices: edited.to_vec(), falloff: vec![0.0; self.velocity.len()] };
        for &index in edited {
            region.falloff[index] = 1.0;
        }
        let mut layer = 0..edited.len();
        for distance in 1..radius.unwrap_or(usize::MAX) {
            if layer.is_empty() {
                break;
            }
            let fraction = radius.map_or(0.0, |radius| distance as f32 / radius as f32);
            let falloff = (1.0 - fraction * fraction).powi(2).max(MIN_CONDUCTIVITY);
            // Horizontal and vertical steps alone give a diamond. Adding a diagonal step on every
            // second layer gives an octagon, which is close enough to a circle.
            let has_diagonals = distance % 2 == 0;
            let is_open = |index: usize| self.is_water_before(index) || self.is_water_after(index);
            for position in layer.clone() {
                let neighbors = self.grid.get_neighbors(region.indices[position]);
                for (side, neighbor) in neighbors.into_iter().enumerate() {
                    let Some(neighbor) = neighbor.filter(|&neighbor| is_open(neighbor)) else { continue };
                    region.insert(neighbor, falloff);
                    if has_diagonals {
                        let perpendicular_side = [2, 3, 1, 0][side];
                        let diagonal = self.grid.get_neighbors(neighbor)[perpendicular_side];
                        if let Some(diagonal) = diagonal.filter(|&diagonal| is_open(diagonal)) {
                            region.insert(diagonal, falloff);
                        }
                    }
                }
            }
            layer = layer.end..region.indices.len();
        }
        region
    }

    /// Returns the connected components of the texels of `region` for which `is_water` holds.
    fn find_components(&self, region: &Region, is_water: impl Fn(usize) -> bool) -> DisjointSet {
        let mut components = DisjointSet::new(self.velocity.len());
        for &index in region.indices.iter().filter(|&&index| is_water(index)) {
            let [_, right, _, below] = self.grid.get_neighbors(index);
            for neighbor in [right, below].into_iter().flatten() {
                if region.contains(neighbor) && is_water(neighbor) {
                    components.merge_sets(index, neighbor);
                }
            }
        }
        components
    }

    fn has_new_water(&self, region: &Region) -> bool {
        region.indices.iter().any(|&index| !self.is_water_before(index))
    }

    /// Whether new water connects components of `region` that were separate.
    fn joins_components(&self, region: &Region) -> bool {
        if !self.has_new_water(region) {
            return false;
        }
        let mut old_components = self.find_components(region, |index| self.is_water_before(index));
        let mut new_components = self.find_components(region, |index| self.is_water_after(index));
        let mut old_roots = vec![None; self.velocity.len()];
        for &index in region.indices.iter().filter(|&&index| !self.is_edited(index)) {
            let old_root = old_components.find_root(index) as u32;
            if *old_roots[new_components.find_root(index)].get_or_insert(old_root) != old_root {
                return true;
            }
        }
        false
    }

    /// Returns the flux that left the texel `index` into what is now land.
    fn get_intercepted_flux(&self, index: usize) -> f32 {
        let mut flux = 0.0;
        for (neighbor, normal) in self.grid.get_neighbors(index).into_iter().zip(NORMALS) {
            if let Some(neighbor) = neighbor.filter(|&neighbor| !self.is_water_after(neighbor)) {
                flux += self.get_old_flux(index, neighbor, normal);
            }
        }
        flux
    }

    /// Whether flux enters new land from one component of `region` and leaves it into another.
    fn separates_flux(&self, region: &Region) -> bool {
        let mut components = self.find_components(region, |index| self.is_water_after(index));
        let mut net_fluxes = BTreeMap::<usize, f64>::new();
        let mut total_flux = 0.0;
        for &index in region.indices.iter().filter(|&&index| self.is_water_after(index)) {
            let flux = f64::from(self.get_intercepted_flux(index));
            if flux != 0.0 {
                *net_fluxes.entry(components.find_root(index)).or_default() += flux;
                total_flux += flux.abs() / 2.0;
            }
        }
        let entering_flux: f64 = net_fluxes.values().map(|flux| flux.max(0.0)).sum();
        let leaving_flux: f64 = net_fluxes.values().map(|flux| (-flux).max(0.0)).sum();
        entering_flux.min(leaving_flux) > MIN_SEPARATED_FLUX * total_flux
    }

    /// Returns the potential whose gradient best fits the old field in `region`. It is zero on old land.
    fn fit_potential(&self, region: &Region, target_energy: f64) -> Result<Vec<f64>, BakeError> {
        let mut conductivity = vec![0.0; self.velocity.len()];
        let mut sources = vec![0.0; self.velocity.len()];
        for &index in region.indices.iter().filter(|&&index| self.is_water_before(index)) {
            conductivity[index] = 1.0;
            for (neighbor, normal) in self.grid.get_neighbors(index).into_iter().zip(NORMALS) {
                if let Some(neighbor) = neighbor.filter(|&neighbor| region.contains(neighbor)) {
                    sources[index] += self.get_old_flux(index, neighbor, normal);
                }
            }
        }
        let get_equation = |index: usize| TexelEquation { source: sources[index], ground: 0.0 };
        solve_poisson(self.grid, &conductivity, get_equation, target_energy, self.progress)
    }

    fn compute_conductivity(&self, region: &Region, limits: [f32; 2]) -> Vec<f32> {
        let mut covered_speed = 0.0;
        let mut covered_count = 0;
        for &index in region.indices.iter().filter(|&&index| !self.is_water_after(index)) {
            covered_speed += f64::from(self.velocity[index].length());
            covered_count += 1;
        }
        let reference_speed = (covered_speed / f64::from(covered_count.max(1))) as f32;
        let is_weighted = reference_speed > 0.0 && !self.has_new_water(region);
        let mut conductivity = vec![0.0; self.velocity.len()];
        for &index in region.indices.iter().filter(|&&index| self.is_water_after(index)) {
            conductivity[index] = region.falloff[index];
            if is_weighted {
                conductivity[index] *=
                    (self.velocity[index].length() / reference_speed).clamp(limits[0], limits[1]);
            }
        }
        conductivity
    }

    /// Returns the change of each texel's velocity. With `opens_ports`, the flux through ports and
    /// open edges may change.
    fn solve_in_region(
        &self,
        region: &Region,
        conductivity_limits: [f32; 2],
        opens_ports: bool,
    ) -> Result<Vec<Vec2>, BakeError> {
        let texel_count = self.velocity.len();
        let mut change = vec![Vec2::ZERO; texel_count];
        let speeds = region.indices.iter().map(|&index| f64::from(self.velocity[index].length_squared()));
        let target_energy = TOLERANCE * TOLERANCE * speeds.sum::<f64>();
        if target_energy == 0.0 {
            return Ok(change);
        }
        let conductivity = self.compute_conductivity(region, conductivity_limits);
        let old_potential = if self.has_new_water(region) {
            self.fit_potential(region, target_energy)?
        } else {
            vec![0.0; texel_count]
        };
        let has_ports = self.before.cells().iter().any(|cell| cell.is_port());
        // Without ports, an edge is open as far as the flow crosses it. An abrupt change from
        // open to closed would be a singularity of the correction.
        let get_edge_weight = |index: usize, normal: Vec2| {
            let openness = if has_ports {
                f32::from(self.before.cells()[index].is_port())
            } else {
                let cosine = self.velocity[index].normalize_or_zero().dot(normal).abs();
                if cosine > MIN_CROSSING_COSINE { cosine.powi(4) * OPEN_EDGE_CONDUCTANCE } else { 0.0 }
            };
            f32::from(opens_ports) * openness * conductivity[index]
        };
        // The change of the flux out of one side of a texel, under a given correction potential.
        let get_flux_change = |index: usize, neighbor: Option<usize>, normal: Vec2, potential: &[f64]| {
            let Some(neighbor) = neighbor else {
                return get_edge_weight(index, normal) * potential[index] as f32;
            };
            if !self.is_water_after(neighbor) {
                return -self.get_old_flux(index, neighbor, normal);
            }
            if !region.contains(neighbor) {
                return 0.0;
            }
            let mut difference = potential[index] - potential[neighbor];
            if self.is_edited(index) || self.is_edited(neighbor) {
                difference += old_potential[index] - old_potential[neighbor];
            }
            conductivity[index].midpoint(conductivity[neighbor]) * difference as f32
        };

        let zero_potential = vec![0.0; texel_count];
        let mut sources = vec![0.0; texel_count];
        let mut grounds = vec![0.0; texel_count];
        for &index in region.indices.iter().filter(|&&index| self.is_water_after(index)) {
            for (neighbor, normal) in self.grid.get_neighbors(index).into_iter().zip(NORMALS) {
                sources[index] -= get_flux_change(index, neighbor, normal, &zero_potential);
                if neighbor.is_none() {
                    grounds[index] += get_edge_weight(index, normal);
                }
            }
            if grounds[index] == 0.0 && opens_ports && self.before.cells()[index].is_port() {
                grounds[index] = conductivity[index];
            }
        }
        self.balance_sources(region, &conductivity, &grounds, &mut sources);
        let get_equation = |index: usize| TexelEquation { source: sources[index], ground: grounds[index] };
        let potential = solve_poisson(self.grid, &conductivity, get_equation, target_energy, self.progress)?;

        parallel::update_elements(&mut change, |index, change| {
            if conductivity[index] <= 0.0 {
                return;
            }
            for (neighbor, normal) in self.grid.get_neighbors(index).into_iter().zip(NORMALS) {
                *change += get_flux_change(index, neighbor, normal, &potential) * normal / 2.0;
            }
        });
        Ok(change)
    }

    /// The old water is slow along its bank and the new water is not, which would tear a texture.
    /// Diffusion removes that shear, and commutes with the divergence away from land.
    fn smooth_former_bank(&self, edited: &[usize], change: &mut [Vec2]) {
        let new_water = Vec::from_iter(edited.iter().copied().filter(|&index| self.is_water_after(index)));
        let band = self.grow_region(&new_water, Some(SMOOTHING_RADIUS));
        let water = Vec::from_iter(band.indices.iter().copied().filter(|&index| self.is_water_after(index)));
        for _ in 0..SMOOTHING_STEP_COUNT {
            let get_velocity = |index: usize| self.velocity[index] + change[index];
            let compute_step = |&index: &usize| {
                let mut step = Vec2::ZERO;
                for neighbor in self.grid.get_neighbors(index).into_iter().flatten() {
                    if self.is_water_after(neighbor) {
                        let weight = band.falloff[index].min(band.falloff[neighbor]);
                        step += weight * (get_velocity(neighbor) - get_velocity(index)) / 5.0;
                    }
                }
                step
            };
            let steps = Vec::from_iter(water.iter().map(compute_step));
            for (&index, step) in water.iter().zip(steps) {
                change[index] += step;
            }
        }
    }

    /// A closed component has a solution only if its sources sum to zero. They do not where new
    /// land covers a source or sink of the field, so the remainder is spread over the component.
    fn balance_sources(&self, region: &Region, conductivity: &[f32], grounds: &[f32], sources: &mut [f32]) {
        #[derive(Default)]
        struct Totals {
            source: f64,
            conductivity: f64,
            ground: f32,
        }
        let mut components = self.find_components(region, |index| self.is_water_after(index));
        let water = Vec::from_iter(region.indices.iter().copied().filter(|&index| conductivity[index] > 0.0));
        let mut totals = BTreeMap::<usize, Totals>::new();
        for &index in &water {
            let totals = totals.entry(components.find_root(index)).or_default();
            totals.source += f64::from(sources[index]);
            totals.conductivity += f64::from(conductivity[index]);
            totals.ground += grounds[index];
        }
        for &index in &water {
            let totals = &totals[&components.find_root(index)];
            if totals.ground < MIN_GROUND {
                sources[index] -= (totals.source / totals.conductivity) as f32 * conductivity[index];
            }
        }
    }
}

impl Region {
    fn contains(&self, index: usize) -> bool {
        self.falloff[index] > 0.0
    }

    fn insert(&mut self, index: usize, falloff: f32) {
        if !self.contains(index) {
            self.falloff[index] = falloff;
            self.indices.push(index);
        }
    }
}
