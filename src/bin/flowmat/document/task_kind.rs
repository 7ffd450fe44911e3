//! The kinds of edits to a flow map, and the state of a stroke.

use std::sync::Arc;

use glam::Vec3;

use super::brush::Brush;
use super::flow_solver::MaskBasis;
use super::paint_target::PaintTarget;
use super::stroke_painter::StrokePainter;
use flowmat::scene::BrushSettings;

#[derive(Clone, Copy, PartialEq)]
pub enum StrokeEnd {
    Released,
    /// The drag goes on over another object.
    Continued,
}

pub struct StrokeTask {
    pub painter: StrokePainter,
    pub radius: f32,
    pub settings: BrushSettings,
    pub points: Vec<Vec3>,
    pub end: Option<StrokeEnd>,
    pub has_changed_texels: bool,
    /// Every solve during a stroke on the mask starts from it.
    pub basis: Option<Arc<MaskBasis>>,
    pub needs_solve: bool,
}

pub enum TaskKind {
    LoadMask,
    /// Solves the map for a mask that differs from the one that it was solved for.
    FollowMask,
    MakeIncompressible,
    Stroke(Box<StrokeTask>),
}

impl TaskKind {
    pub fn create_stroke(target: &PaintTarget, brush: &Brush) -> Self {
        let solver = &target.solver;
        let radius = brush.size * solver.surface.reference_length;
        let painter = StrokePainter::new(
            solver.surface.clone(),
            brush.tool.effect(),
            brush.settings,
            radius,
            solver.wrap,
        );
        Self::Stroke(Box::new(StrokeTask {
            painter,
            radius,
            settings: brush.settings,
            points: vec![],
            end: None,
            has_changed_texels: false,
            basis: None,
            needs_solve: false,
        }))
    }
}
