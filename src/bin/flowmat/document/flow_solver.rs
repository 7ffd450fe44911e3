//! Computes new contents for a flow map: after its mask changed, or to make it incompressible.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Vec2;

use super::error::EditError;
use super::motion::{decode_motion, encode_motion};
use super::paint_surface::{Layout, PaintSurface};
use super::tiles::extend_bounds;
use flowmat::bake::{self, Cell, Mask};
use flowmat::material::{Flow, FlowBlue, Pixels, Wrap, iter_coordinates};
use flowmat::scene::ImageRegion;

pub struct Solution {
    pub map: Pixels,
    /// The mask that `map` was solved for, if the solve changed that.
    pub mask: Option<Arc<Pixels>>,
    /// The bounds of the texels that changed in either image.
    pub changed_region: Option<ImageRegion>,
}

/// Solves a flow map on the mesh that shows it, or on its texels if that is a plane or the map repeats.
#[derive(Clone)]
pub struct MapSolver {
    pub surface: Arc<PaintSurface>,
    pub flow: Flow,
    pub wrap: [Wrap; 2],
    /// Shared by all clones.
    is_cancelled: Arc<AtomicBool>,
}

/// An uncompressed flow map and the mask that it was solved for. Every solve during a stroke starts from
/// the same basis, so that errors do not accumulate.
pub struct MaskBasis {
    pub map: Arc<Pixels>,
    pub mask: Arc<Pixels>,
    pub solver: MapSolver,
}

impl MaskBasis {
    /// Adds to the map the change in flow that the change to `new_mask` causes.
    pub fn solve(&self, new_mask: Arc<Pixels>) -> Result<Solution, EditError> {
        let size = self.map.size();
        let before = Mask::from_pixels(&self.mask);
        let after = Mask::from_pixels(&new_mask);
        let solver = &self.solver;
        let mut motion = decode_field(&self.map, &solver.flow);
        let has_foam = solver.flow.flow_blue == FlowBlue::Foam;
        let mut foam =
            has_foam.then(|| Vec::from_iter(iter_coordinates(size).map(|position| self.map.at(position).z)));
        let progress = |_| solver.check_cancellation();
        match solver.surface.create_solver_mesh() {
            Some(mesh) => {
                bake::reroute_on_mesh(&mesh, &mut motion, foam.as_deref_mut(), &before, &after, &progress)?
            }
            None => {
                let wrap = solver.get_tiling_axes();
                bake::reroute_with_progress(
                    &mut motion,
                    foam.as_deref_mut(),
                    &before,
                    &after,
                    wrap,
                    &progress,
                )?
            }
        }
        let mut solution = encode_field(&self.map, &solver.flow, &motion, foam.as_deref());
        for (position, (old_cell, new_cell)) in
            iter_coordinates(size).zip(before.cells().iter().zip(after.cells()))
        {
            if old_cell != new_cell {
                extend_bounds(
                    &mut solution.changed_region,
                    ImageRegion { origin: position, end: position + 1 },
                );
            }
        }
        solution.mask = Some(new_mask);
        Ok(solution)
    }
}

impl MapSolver {
    pub fn new(surface: Arc<PaintSurface>, flow: Flow, wrap: [Wrap; 2]) -> Self {
        Self { surface, flow, wrap, is_cancelled: Arc::default() }
    }

    /// Makes the solves of all clones fail at their next iteration.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    fn check_cancellation(&self) -> ControlFlow<()> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn get_tiling_axes(&self) -> [bool; 2] {
        self.wrap.map(|wrap| wrap == Wrap::Repeat)
    }

    /// Removes the sources and sinks of `map` within the water of `mask`.
    pub fn make_incompressible(&self, map: &Pixels, mask: &Pixels) -> Result<Solution, EditError> {
        let mask = Mask::from_pixels(mask);
        let mut motion = decode_field(map, &self.flow);
        let progress = |_| self.check_cancellation();
        if let Some(mesh) = self.surface.create_solver_mesh() {
            bake::make_incompressible_on_mesh(&mesh, &mut motion, &mask, &progress)?;
            return Ok(encode_field(map, &self.flow, &motion, None));
        }
        // The solver on texels takes exactly zero for land, so still water gets a negligible speed.
        for (motion, &cell) in motion.iter_mut().zip(mask.cells()) {
            if cell == Cell::Land {
                *motion = Vec2::ZERO;
            } else if *motion == Vec2::ZERO {
                *motion = Vec2::splat(1e-12);
            }
        }
        bake::make_incompressible_with_progress(map.size(), &mut motion, self.get_tiling_axes(), &progress)?;
        Ok(encode_field(map, &self.flow, &motion, None))
    }

    /// The land that `map` implies. The mask has no ports, so water may cross every edge. A mesh has its own
    /// banks, so its mask holds only what is painted.
    pub fn guess_mask(&self, map: &Pixels) -> Result<Mask, EditError> {
        if self.surface.layout == Layout::Unique {
            return Ok(Mask::new(map.size(), Cell::Water));
        }
        Ok(bake::infer_mask(map.size(), &decode_field(&map.decompressed(), &self.flow))?)
    }
}

fn decode_field(map: &Pixels, flow: &Flow) -> Vec<Vec2> {
    iter_coordinates(map.size()).map(|position| decode_motion(map, flow, position)).collect()
}

/// Only texels whose motion or foam changed are encoded again, so the others keep their exact codes.
fn encode_field(map: &Pixels, flow: &Flow, motion: &[Vec2], foam: Option<&[f32]>) -> Solution {
    let mut solution = Solution { map: map.clone(), mask: None, changed_region: None };
    for (index, position) in iter_coordinates(map.size()).enumerate() {
        let mut texel = map.at(position);
        if motion[index] != decode_motion(map, flow, position) {
            texel = encode_motion(map, flow, position, motion[index]);
        }
        if let Some(foam) = foam {
            texel.z = foam[index];
        }
        if texel != map.at(position) {
            solution.map.set(position, texel);
            extend_bounds(&mut solution.changed_region, ImageRegion { origin: position, end: position + 1 });
        }
    }
    solution
}
