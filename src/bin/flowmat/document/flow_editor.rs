//! A queue of edits to flow maps. Each frame it works for a bounded time, and solves run on other threads.

use std::collections::VecDeque;
use std::task::Poll;
use std::time::{Duration, Instant};

use glam::Vec3;

use super::autosave::Waker;
use super::brush::Brush;
use super::error::EditError;
use super::flow_task::{FlowTask, TaskContext};
use super::image_claims::ImageClaims;
use super::mask_links::MaskLinks;
use super::mask_sync::list_outdated_maps;
use super::model::Document;
use super::paint_target::{PaintTarget, SurfaceCache};
use super::session::EditSession;
use super::task_kind::{StrokeEnd, TaskKind};
use flowmat::scene::{SceneMaterialId, SceneObjectId, Source};

/// The time that one frame spends on edits. It leaves room for their upload within 8 ms.
const FRAME_BUDGET: Duration = Duration::from_millis(2);

pub struct FlowEditor {
    tasks: VecDeque<FlowTask>,
    surfaces: SurfaceCache,
    masks: MaskLinks,
    claims: ImageClaims,
    last_solve_duration: Option<Duration>,
    /// The last task that ended belongs to the same undo step as the next.
    is_step_continued: bool,
    waker: Waker,
}

impl FlowEditor {
    /// `waker` is called whenever [`advance`](Self::advance) has more to do.
    pub fn new(waker: Waker) -> Self {
        Self {
            tasks: VecDeque::new(),
            surfaces: SurfaceCache::default(),
            masks: MaskLinks::default(),
            claims: ImageClaims::default(),
            last_solve_duration: None,
            is_step_continued: false,
            waker,
        }
    }

    /// Whether work is left that needs no further input: a solve, or dabs that are not painted yet.
    pub fn is_solving(&self) -> bool {
        self.tasks.iter().any(FlowTask::has_work)
    }

    pub fn last_solve_duration(&self) -> Option<Duration> {
        self.last_solve_duration
    }

    /// The mask of `map`, if it is among the document's images.
    pub fn find_mask<'a>(&'a self, document: &'a Document, map: &Source) -> Option<&'a Source> {
        self.masks.find_loaded_link(document, map)?.mask.as_ref()
    }

    /// The first object that has `material`.
    pub fn find_material_object(
        &mut self,
        document: &Document,
        material: SceneMaterialId,
    ) -> Result<SceneObjectId, EditError> {
        self.surfaces.find_material_object(document, material)
    }

    pub fn get_target(
        &mut self,
        document: &Document,
        object: SceneObjectId,
    ) -> Result<PaintTarget, EditError> {
        self.surfaces.get_target(document, object)
    }

    /// Starts to load the mask of the flow map of `material`: from its file, from the copy that the map
    /// embeds, or as a guess from the map. This is not an edit.
    pub fn load_mask(
        &mut self,
        session: &mut EditSession,
        material: SceneMaterialId,
    ) -> Result<(), EditError> {
        let object = self.find_material_object(session.document(), material)?;
        self.queue_task(session.document(), object, |_| TaskKind::LoadMask)
    }

    /// Ends the open undo step, and starts to update the flow maps and land images whose mask was edited in
    /// another program, each as an undo step. Returns notes for the user.
    pub fn follow_masks(&mut self, session: &mut EditSession) -> Vec<String> {
        session.commit();
        let document = session.document();
        let mut notes = vec![];
        for outdated_map in list_outdated_maps(document) {
            let object = outdated_map.find_object(document);
            let outcome =
                object.and_then(|object| self.queue_task(document, object, |_| TaskKind::FollowMask));
            notes.push(outdated_map.describe_update(outcome));
        }
        notes
    }

    /// Starts to make the flow map of `material` incompressible, as a new undo step.
    pub fn make_incompressible(
        &mut self,
        session: &mut EditSession,
        material: SceneMaterialId,
    ) -> Result<(), EditError> {
        let object = self.find_material_object(session.document(), material)?;
        self.queue_task(session.document(), object, |_| TaskKind::MakeIncompressible)
    }

    /// Starts a stroke on `object`. If one is open, as when the pointer moves on to another object, both are
    /// one undo step.
    pub fn begin_stroke(
        &mut self,
        document: &Document,
        object: SceneObjectId,
        brush: &Brush,
    ) -> Result<(), EditError> {
        if let Some(task) = self.tasks.back_mut() {
            task.end_stroke(StrokeEnd::Continued);
        }
        self.queue_task(document, object, |target| TaskKind::create_stroke(target, brush))
    }

    /// Adds a dab to the open stroke. `point` holds the map's uv and the pen's pressure.
    pub fn extend_stroke(&mut self, point: Vec3) {
        if let Some(task) = self.tasks.back_mut() {
            task.add_point(point);
        }
    }

    pub fn end_stroke(&mut self) {
        if let Some(task) = self.tasks.back_mut() {
            task.end_stroke(StrokeEnd::Released);
        }
    }

    fn queue_task(
        &mut self,
        document: &Document,
        object: SceneObjectId,
        create_kind: impl FnOnce(&PaintTarget) -> TaskKind,
    ) -> Result<(), EditError> {
        self.end_stroke();
        let target = self.surfaces.get_target(document, object)?;
        self.tasks.push_back(FlowTask::new(
            create_kind(&target),
            target.get_object_index(document, object),
            target,
        ));
        (self.waker)();
        Ok(())
    }

    /// Works on the queue for one frame's budget. It never waits for another thread.
    pub fn advance(&mut self, session: &mut EditSession) -> Result<(), EditError> {
        self.run_tasks(session, Some(Instant::now() + FRAME_BUDGET))
    }

    /// Ends the open stroke, waits for all work and commits the open undo step, even if a solve fails.
    pub fn finish_step(&mut self, session: &mut EditSession) -> Result<(), EditError> {
        self.end_stroke();
        let outcome = self.run_tasks(session, None);
        self.is_step_continued = false;
        session.commit();
        outcome
    }

    /// Cancels all work and reverts the open undo step.
    pub fn cancel_step(&mut self, session: &mut EditSession) {
        self.tasks.clear();
        self.is_step_continued = false;
        session.cancel();
    }

    /// Without a `deadline` it waits for other threads. Returns the last error.
    fn run_tasks(&mut self, session: &mut EditSession, deadline: Option<Instant>) -> Result<(), EditError> {
        let mut outcome = Ok(());
        while let Some(task) = self.tasks.front_mut() {
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                (self.waker)();
                break;
            }
            if !task.has_started() && !std::mem::take(&mut self.is_step_continued) {
                session.commit();
            }
            let mut context = TaskContext {
                session,
                masks: &mut self.masks,
                claims: deadline.map(|_| &mut self.claims),
                waker: &self.waker,
                last_solve_duration: &mut self.last_solve_duration,
            };
            match task.run_step(&mut context) {
                Ok(Poll::Pending) => break,
                Ok(Poll::Ready(())) => {}
                Err(error) => outcome = Err(error),
            }
            if task.is_done() {
                self.is_step_continued = task.is_continued();
                self.tasks.pop_front();
                (self.waker)();
            }
        }
        outcome
    }
}
