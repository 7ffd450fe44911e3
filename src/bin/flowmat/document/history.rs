//! The undo stack. A step is the commands that were applied between two commits.

use std::collections::{HashSet, VecDeque};

use super::command::{Command, Target};
use super::model::Document;
use flowmat::scene::ChangeSet;

/// The oldest steps are dropped beyond either limit. The newest step is always kept.
const MAX_BYTE_COUNT: usize = 256 << 20;
pub const MAX_STEP_COUNT: usize = 500;

#[derive(Default)]
struct Step {
    commands: Vec<Command>,
    byte_count: usize,
}

impl Step {
    fn apply(&mut self, document: &mut Document) -> ChangeSet {
        let mut changes = ChangeSet::default();
        for command in &mut self.commands {
            changes.merge(command.apply(document));
        }
        changes
    }

    fn revert(&mut self, document: &mut Document) -> ChangeSet {
        let mut changes = ChangeSet::default();
        for command in self.commands.iter_mut().rev() {
            changes.merge(command.revert(document));
        }
        changes
    }
}

#[derive(Default)]
pub struct History {
    open_step: Step,
    /// The targets whose value before `open_step` is already recorded in it.
    open_targets: HashSet<Target>,
    undo_stack: VecDeque<Step>,
    redo_stack: Vec<Step>,
}

impl History {
    /// Adds an applied command to the open step. A drag sets the same target on every frame, and only
    /// the first of those commands is needed to revert all of them.
    pub fn record(&mut self, command: Command) {
        // A whole image overlaps its tiles, so commands are not coalesced across one.
        if matches!(command, Command::Image(..)) {
            self.open_targets.clear();
        } else if !self.open_targets.insert(command.target()) {
            return;
        }
        self.open_step.byte_count += command.byte_count();
        self.open_step.commands.push(command);
    }

    pub fn has_open_step(&self) -> bool {
        !self.open_step.commands.is_empty()
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty() || self.has_open_step()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    /// Pushes the open step onto the undo stack, unless it left `document` unchanged.
    pub fn commit(&mut self, document: &Document) {
        let step = self.take_open_step();
        if step.commands.iter().all(|command| command.is_no_op(document)) {
            return;
        }
        self.redo_stack.clear();
        self.undo_stack.push_back(step);
        let mut byte_count: usize = self.undo_stack.iter().map(|step| step.byte_count).sum();
        while self.undo_stack.len() > MAX_STEP_COUNT
            || self.undo_stack.len() > 1 && byte_count > MAX_BYTE_COUNT
        {
            byte_count -= self.undo_stack.pop_front().map_or(0, |step| step.byte_count);
        }
    }

    /// Reverts and drops the open step.
    pub fn cancel(&mut self, document: &mut Document) -> ChangeSet {
        self.take_open_step().revert(document)
    }

    /// Returns `None` if the undo stack is empty. No step may be open.
    pub fn undo(&mut self, document: &mut Document) -> Option<ChangeSet> {
        let step = self.undo_stack.pop_back()?;
        Some(self.redo_stack.push_mut(step).revert(document))
    }

    /// Returns `None` if the redo stack is empty. No step may be open.
    pub fn redo(&mut self, document: &mut Document) -> Option<ChangeSet> {
        let step = self.redo_stack.pop()?;
        Some(self.undo_stack.push_back_mut(step).apply(document))
    }

    fn take_open_step(&mut self) -> Step {
        self.open_targets.clear();
        std::mem::take(&mut self.open_step)
    }
}
