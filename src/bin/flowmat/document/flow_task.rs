//! One edit to a flow map, as a sequence of short steps: a stroke, a projection, or the loading of a mask.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use glam::{UVec2, Vec3};

use super::autosave::Waker;
use super::background_job::{BackgroundJob, drop_in_background};
use super::brush::Effect;
use super::command::Command;
use super::error::EditError;
use super::flow_solver::{MaskBasis, Solution};
use super::image_claims::ImageClaims;
use super::land::is_land_color;
use super::mask_links::MaskLinks;
use super::mask_loading::{LoadedMasks, read_masks};
use super::mask_sync::{MaskUpdate, create_land_commands, create_solution_commands, decompress, follow_mask};
use super::model::get_solved_mask_key;
use super::paint_layer::edit_strokes;
use super::paint_target::PaintTarget;
use super::session::EditSession;
use super::stroke_painter::Canvas;
use super::task_kind::{StrokeEnd, TaskKind};
use super::tiles::extend_bounds;
use flowmat::material::{FlowBlue, Pixels, iter_coordinates};
use flowmat::scene::{BrushSettings, FlowMapLink, ImageRegion, Source, Stroke, StrokeTool};

/// Stored points are rounded to multiples of the inverses of these: u, v and pressure.
const POINT_RESOLUTION: glam::DVec3 = glam::DVec3::new(1e5, 1e5, 1e2);

/// `Pending` means that the task waits for input or for another thread.
type Step = Result<Poll<()>, EditError>;
const STEP_DONE: Step = Ok(Poll::Ready(()));

pub struct TaskContext<'a> {
    pub session: &'a mut EditSession,
    pub masks: &'a mut MaskLinks,
    /// `None` if the caller may wait.
    pub claims: Option<&'a mut ImageClaims>,
    pub waker: &'a Waker,
    pub last_solve_duration: &'a mut Option<Duration>,
}

impl TaskContext<'_> {
    fn claim_image(&mut self, source: &Source) -> bool {
        self.claims.as_mut().is_none_or(|claims| claims.claim_image(self.session, source, self.waker))
    }

    fn get_image(&self, source: &Source) -> Arc<Pixels> {
        self.session.document().assets.images[source].clone()
    }
}

enum JobOutput {
    Masks(LoadedMasks),
    MaskGuess(Arc<Pixels>),
    MaskUpdate(MaskUpdate),
    /// The commands of a solution, and the bounds of what it and all earlier ones changed.
    Solution(Vec<Command>, Option<ImageRegion>),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Queued,
    LoadingMask,
    Editing,
    Done,
}

pub struct FlowTask {
    kind: TaskKind,
    target: PaintTarget,
    object_index: u32,
    phase: Phase,
    job: Option<BackgroundJob<Result<JobOutput, EditError>>>,
    /// The part of the last solution that is not yet in the document.
    pending_commands: VecDeque<Command>,
    solved_region: Option<ImageRegion>,
}

impl Drop for FlowTask {
    fn drop(&mut self) {
        self.target.solver.cancel();
        if let TaskKind::Stroke(stroke) = &mut self.kind
            && let Some(basis) = stroke.basis.take()
        {
            drop_in_background(basis);
        }
    }
}

impl FlowTask {
    pub fn new(kind: TaskKind, object_index: u32, target: PaintTarget) -> Self {
        Self {
            kind,
            target,
            object_index,
            phase: Phase::Queued,
            job: None,
            pending_commands: VecDeque::new(),
            solved_region: None,
        }
    }

    pub fn has_started(&self) -> bool {
        self.phase > Phase::Queued
    }

    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done && self.job.is_none() && self.pending_commands.is_empty()
    }

    pub fn is_continued(&self) -> bool {
        matches!(&self.kind, TaskKind::Stroke(stroke) if stroke.end == Some(StrokeEnd::Continued))
    }

    /// It has none only while it is a stroke that waits for more points.
    pub fn has_work(&self) -> bool {
        let TaskKind::Stroke(stroke) = &self.kind else { return true };
        let has_stroke_work = stroke.end.is_some() || stroke.needs_solve || !stroke.painter.is_finished();
        has_stroke_work || self.job.is_some() || !self.pending_commands.is_empty()
    }

    pub fn add_point(&mut self, point: Vec3) {
        if let TaskKind::Stroke(stroke) = &mut self.kind
            && stroke.end.is_none()
        {
            let point = ((point.as_dvec3() * POINT_RESOLUTION).round() / POINT_RESOLUTION).as_vec3();
            stroke.points.push(point);
            stroke.painter.add_point(point);
        }
    }

    pub fn end_stroke(&mut self, end: StrokeEnd) {
        if let TaskKind::Stroke(stroke) = &mut self.kind {
            stroke.end.get_or_insert(end);
        }
    }

    /// After an error the task goes on if it can, and is otherwise done.
    pub fn run_step(&mut self, context: &mut TaskContext) -> Step {
        let images = &context.session.document().assets.images;
        if images.get(&self.target.map).is_none_or(|map| map.size() != self.target.solver.surface.map_size())
        {
            // Another edit has replaced the map.
            self.phase = Phase::Done;
            self.job = None;
            self.pending_commands.clear();
            return STEP_DONE;
        }
        if let Some(command) = self.pending_commands.front() {
            if let Command::ImageTile(source, ..) = command
                && !context.claim_image(source)
            {
                return Ok(Poll::Pending);
            }
            context.session.execute(self.pending_commands.pop_front());
            return STEP_DONE;
        }
        if self.poll_job(context, false)?.is_ready() {
            return STEP_DONE;
        }
        let step = match self.phase {
            Phase::Queued => self.load_mask(context),
            Phase::LoadingMask if self.job.is_none() => {
                self.begin_edit(context).inspect_err(|_| self.phase = Phase::Done)?
            }
            Phase::Editing => self.continue_stroke(context),
            Phase::LoadingMask | Phase::Done => Poll::Pending,
        };
        if step.is_pending() && context.claims.is_none() { self.poll_job(context, true) } else { Ok(step) }
    }

    fn poll_job(&mut self, context: &mut TaskContext, should_wait: bool) -> Step {
        let Some(job) = &self.job else { return Ok(Poll::Pending) };
        let Poll::Ready(output) = job.poll_result(should_wait) else { return Ok(Poll::Pending) };
        let duration = job.started_at.elapsed();
        self.job = None;
        match output.transpose()? {
            Some(JobOutput::Masks(masks)) => {
                context.masks.add_masks(context.session, &self.target.map, masks)
            }
            Some(JobOutput::MaskUpdate(update)) => {
                self.pending_commands = update.commands.into();
                update.outcome?;
            }
            Some(JobOutput::MaskGuess(guess)) => {
                context.masks.add_guess(context.session, &self.target.map, guess)
            }
            Some(JobOutput::Solution(commands, region)) => {
                *context.last_solve_duration = Some(duration);
                if matches!(self.kind, TaskKind::MakeIncompressible) && region.is_some() {
                    let settings = BrushSettings::default();
                    let tool = StrokeTool::Incompressible;
                    self.record_stroke(
                        context,
                        Stroke {
                            tool,
                            radius: 0.0,
                            settings,
                            object_index: self.object_index,
                            points: vec![],
                        },
                    );
                }
                self.pending_commands = commands.into();
                self.solved_region = region;
            }
            None => {}
        }
        STEP_DONE
    }

    fn start_solve(
        &mut self,
        waker: &Waker,
        solve: impl FnOnce() -> Result<Solution, EditError> + Send + 'static,
    ) {
        let map = self.target.map.clone();
        let mut region = self.solved_region;
        self.job = Some(BackgroundJob::start(waker, move || {
            let solution = solve()?;
            if let Some(changed_region) = solution.changed_region {
                extend_bounds(&mut region, changed_region);
            }
            Ok(JobOutput::Solution(create_solution_commands(&map, &solution, region), region))
        }));
    }

    fn record_stroke(&self, context: &mut TaskContext, stroke: Stroke) {
        let scene = &context.session.document().scene;
        let command = edit_strokes(scene, &self.target.map, |strokes| strokes.push(Arc::new(stroke)));
        context.session.execute([command]);
    }

    fn load_mask(&mut self, context: &mut TaskContext) -> Poll<()> {
        self.phase = Phase::LoadingMask;
        let map = &self.target.map;
        let document = context.session.document();
        let needs_mask = match &self.kind {
            TaskKind::Stroke(stroke) => {
                matches!(stroke.painter.effect, Effect::Mask(_))
                    && context.masks.find_loaded_link(document, map).is_none()
            }
            TaskKind::FollowMask => false,
            _ => !context.masks.is_current(document, map),
        };
        if needs_mask {
            let document = document.clone_images();
            let PaintTarget { map, solver, .. } = self.target.clone();
            self.job = Some(BackgroundJob::start(context.waker, move || {
                let masks = read_masks(&document, &map)?;
                if !masks.images.is_empty() {
                    return Ok(JobOutput::Masks(masks));
                }
                let guess = solver.guess_mask(&document.assets.images[&map])?;
                Ok(JobOutput::MaskGuess(Arc::new(guess.to_pixels())))
            }));
        }
        Poll::Ready(())
    }

    fn find_mask_link(&self, context: &TaskContext) -> Option<(FlowMapLink, Source)> {
        let link = context.masks.find_loaded_link(context.session.document(), &self.target.map)?;
        Some((link.clone(), link.mask.clone()?))
    }

    fn begin_edit(&mut self, context: &mut TaskContext) -> Step {
        self.phase = Phase::Done;
        if matches!(self.kind, TaskKind::LoadMask) {
            return STEP_DONE;
        }
        let pixels = decompress(&context.get_image(&self.target.map));
        if !Arc::ptr_eq(&pixels, &context.get_image(&self.target.map)) {
            context.session.execute([Command::Image(self.target.map.clone(), Some(pixels.clone()))]);
        }
        if let TaskKind::Stroke(stroke) = &self.kind {
            if stroke.painter.effect == Effect::Flow(StrokeTool::Foam) {
                self.enable_foam(context)?;
            }
            self.phase = Phase::Editing;
        } else if matches!(self.kind, TaskKind::FollowMask) {
            let document = context.session.document().clone_images();
            let PaintTarget { map, solver, .. } = self.target.clone();
            let solve = move || Ok(JobOutput::MaskUpdate(follow_mask(&document, &map, Ok(solver))));
            self.job = Some(BackgroundJob::start(context.waker, solve));
        } else if let Some((_, mask)) = self.find_mask_link(context) {
            let mask = context.get_image(&mask);
            let solver = self.target.solver.clone();
            self.start_solve(context.waker, move || solver.make_incompressible(&pixels, &mask));
        }
        STEP_DONE
    }

    /// Makes the material read blue as foam, unless blue has another meaning.
    fn enable_foam(&self, context: &mut TaskContext) -> Result<(), EditError> {
        let materials = &context.session.document().scene.materials;
        let mut material = materials.get(self.target.material).ok_or(EditError::NoMaterial)?.clone();
        if let Some(flow) = material.material.flow_mut() {
            if flow.flow_blue == FlowBlue::Speed {
                return Err(EditError::BlueIsSpeed { material: material.name });
            }
            flow.flow_blue = FlowBlue::Foam;
        }
        context.session.execute([Command::set_material(self.target.material, material)]);
        Ok(())
    }

    fn continue_stroke(&mut self, context: &mut TaskContext) -> Poll<()> {
        let TaskKind::Stroke(stroke) = &self.kind else { return Poll::Pending };
        if !stroke.painter.is_finished() {
            return match stroke.painter.effect {
                Effect::Flow(_) => self.paint_map_tile(context),
                Effect::Mask(_) => self.paint_mask_tile(context),
            };
        }
        // One solve runs at a time, and the next one takes all dabs that were painted meanwhile.
        if self.job.is_some() || (stroke.end.is_none() && !stroke.needs_solve) {
            return Poll::Pending;
        }
        let mask_link = self.find_mask_link(context);
        let TaskKind::Stroke(stroke) = &mut self.kind else { return Poll::Pending };
        if std::mem::take(&mut stroke.needs_solve) {
            if let Some((basis, (_, mask))) = stroke.basis.clone().zip(mask_link) {
                let mask = context.get_image(&mask);
                self.start_solve(context.waker, move || basis.solve(mask));
            }
            return Poll::Ready(());
        }
        self.phase = Phase::Done;
        if let Effect::Flow(tool) = stroke.painter.effect
            && stroke.has_changed_texels
        {
            let points = std::mem::take(&mut stroke.points);
            let stroke = Stroke {
                tool,
                radius: stroke.radius,
                settings: stroke.settings,
                object_index: self.object_index,
                points,
            };
            self.record_stroke(context, stroke);
        }
        Poll::Ready(())
    }

    fn paint_map_tile(&mut self, context: &mut TaskContext) -> Poll<()> {
        let map = &self.target.map;
        let TaskKind::Stroke(stroke) = &mut self.kind else { return Poll::Pending };
        if !context.claim_image(map) {
            return Poll::Pending;
        }
        let document = context.session.document();
        let mask = context.masks.find_known_mask(document, map);
        let canvas = Canvas { pixels: &document.assets.images[map], flow: self.target.solver.flow, mask };
        if let Some((origin, tile)) = stroke.painter.paint_next_tile(canvas) {
            stroke.has_changed_texels = true;
            context.session.execute([Command::ImageTile(map.clone(), origin, tile)]);
        }
        Poll::Ready(())
    }

    fn paint_mask_tile(&mut self, context: &mut TaskContext) -> Poll<()> {
        let Some((link, mask)) = self.find_mask_link(context) else {
            self.phase = Phase::Done;
            return Poll::Ready(());
        };
        let TaskKind::Stroke(stroke) = &mut self.kind else { return Poll::Pending };
        let land =
            link.land.as_ref().and_then(|land| context.session.document().find_image_key(land)).cloned();
        if !context.claim_image(&mask) || land.is_some_and(|land| !context.claim_image(&land)) {
            return Poll::Pending;
        }
        let pixels = &context.session.document().assets.images[&mask];
        let solver = &self.target.solver;
        let Some((origin, tile)) =
            stroke.painter.paint_next_tile(Canvas { pixels, flow: solver.flow, mask: None })
        else {
            return Poll::Ready(());
        };
        let mut changed_land = vec![];
        for offset in iter_coordinates(tile.size()) {
            let position = UVec2::from(origin) + offset;
            if is_land_color(pixels.at(position)) != is_land_color(tile.at(offset)) {
                changed_land.push(position);
            }
        }
        if stroke.basis.is_none() {
            context.masks.confirm_link(context.session, &link);
            let map = context.get_image(&self.target.map);
            let solved_mask = context.get_image(&get_solved_mask_key(&self.target.map));
            stroke.basis = Some(Arc::new(MaskBasis { map, mask: solved_mask, solver: solver.clone() }));
        }
        stroke.needs_solve = true;
        context.session.execute([Command::ImageTile(mask.clone(), origin, tile)]);
        let document = context.session.document();
        let commands = create_land_commands(document, &link, &document.assets.images[&mask], &changed_land);
        context.session.execute(commands);
        Poll::Ready(())
    }
}
