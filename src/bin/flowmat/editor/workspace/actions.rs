//! The actions on playback, brushes and the undo stack, and those that wait for the solver.

use std::collections::BTreeSet;

use flowmat::material::FlowAxes;
use flowmat::scene::Source;

use super::{CloseTarget, Workspace};
use crate::document::{self, Command, EditError, EditSession, Tool};
use crate::editor::keys::Action;
use crate::editor::painter::{MAX_BRUSH_SIZE, MIN_BRUSH_SIZE};
use crate::editor::tools::Drag;

/// The time that one press of an arrow key skips at normal speed, in seconds.
const SCRUB_STEP: f64 = 0.1;
const BRUSH_SIZE_FACTOR: f32 = 1.25;

impl Workspace {
    /// Holds screenshots back until the queued strokes and solves are in the frame.
    pub fn defer_screenshots(&mut self, actions: &mut Vec<Action>) {
        if self.flow_editor.is_solving() {
            self.deferred_actions.extend(actions.extract_if(.., |action| *action == Action::Screenshot));
        }
    }

    /// The actions that were waiting for a solve that has finished.
    pub fn take_ready_actions(&mut self) -> Vec<Action> {
        if self.flow_editor.is_solving() { vec![] } else { std::mem::take(&mut self.deferred_actions) }
    }

    pub fn perform_action(&mut self, action: Action) {
        if self.flow_editor.is_solving()
            && matches!(action, Action::Undo | Action::Redo | Action::Save | Action::MakeIncompressible)
        {
            return self.deferred_actions.push(action);
        }
        if let Err(error) = self.dispatch_action(action) {
            self.messages.log_error(error);
        }
        self.commit_if_idle();
    }

    fn dispatch_action(&mut self, action: Action) -> Result<(), EditError> {
        let material = self.selected_material().ok_or(EditError::NoMaterial);
        let brush = &mut self.painter.brush;
        match action {
            Action::ToggleHelp => self.is_help_visible ^= true,
            Action::TogglePanel => {
                self.is_panel_visible ^= true;
                self.messages.show_notice(if self.is_panel_visible {
                    ""
                } else {
                    "P shows the panels again"
                });
            }
            Action::ToggleStatistics => self.is_statistics_visible ^= true,
            Action::TogglePause => self.playback.is_paused ^= true,
            Action::ScrubBack => self.playback.add_time(-SCRUB_STEP * self.playback.speed),
            Action::ScrubForward => self.playback.add_time(SCRUB_STEP * self.playback.speed),
            Action::PlayFaster => self.playback.multiply_speed(2.0),
            Action::PlaySlower => self.playback.multiply_speed(0.5),
            Action::ResetView => self.reset_view(),
            Action::ToggleDiagram(diagram) => {
                self.diagram = (self.diagram != Some(diagram)).then_some(diagram)
            }
            Action::CycleAxes => self.cycle_flow_axes(),
            Action::OpenNextScene => {
                let current = &self.session.document().source;
                let next = Source::gallery().skip_while(|scene| scene != current).nth(1);
                self.open_scene(next.unwrap_or_else(Source::demo));
            }
            Action::ToggleTool(tool) => {
                self.toggle_tool(tool);
                if tool.paints_mask() && !self.is_live_water_selected() {
                    self.flow_editor.load_mask(&mut self.session, material?)?;
                }
            }
            Action::GrowBrush => brush.size = (brush.size * BRUSH_SIZE_FACTOR).min(MAX_BRUSH_SIZE),
            Action::ShrinkBrush => brush.size = (brush.size / BRUSH_SIZE_FACTOR).max(MIN_BRUSH_SIZE),
            Action::NewMap => document::add_blank_map(&mut self.session, material?)?,
            Action::MakeIncompressible => {
                self.flow_editor.make_incompressible(&mut self.session, material?)?
            }
            Action::Undo => self.step_history(EditSession::undo),
            Action::Redo => self.step_history(EditSession::redo),
            Action::Save => drop(self.save_document(None)),
            Action::Cancel => self.cancel_operation(),
            Action::Quit => self.request_close(CloseTarget::Quit),
            // The window, the dock and `dispatch` perform the others.
            _ => {}
        }
        Ok(())
    }

    fn toggle_tool(&mut self, tool: Tool) {
        self.painter.is_active = !self.painter.is_active || self.painter.brush.tool != tool;
        self.painter.brush.tool = tool;
        self.messages.show_notice(if self.painter.is_active && self.is_live_water_selected() {
            format!("{tool:?} brush. Painting lies over the baked flow: click the live water to bake it")
        } else if self.painter.is_active {
            format!("{tool:?} brush; drag with the right button to orbit")
        } else {
            "no brush".into()
        });
    }

    fn step_history(&mut self, step: fn(&mut EditSession) -> bool) {
        self.finish_step();
        if !step(&mut self.session) {
            self.messages.show_notice("no further step");
        }
    }

    fn cycle_flow_axes(&mut self) {
        let mut commands = vec![];
        let mut settings = BTreeSet::new();
        for (id, material) in self.session.document().scene.materials.iter() {
            let mut material = material.clone();
            let Some(flow) = material.material.flow_mut() else { continue };
            flow.flow_axes = FlowAxes::ALL[(flow.flow_axes as usize + 1) % FlowAxes::ALL.len()];
            settings.insert(format!("flow_axes = \"{}\"", flow.flow_axes.name()));
            commands.push(Command::set_material(id, material));
        }
        self.session.execute(commands);
        self.messages.log_notice(Vec::from_iter(settings).join("\n"));
    }

    /// Cancels the most recent of: the close dialog, a stroke, drag or solve, background work, and a tool.
    fn cancel_operation(&mut self) {
        if self.pending_close.take().is_some() {
            return;
        }
        if self.tools.drag.is_some() {
            self.tools.drag = Some(Drag::Cancelled);
        }
        if self.painter.is_stroking() || self.session.has_open_step() || self.flow_editor.is_solving() {
            self.painter.end_stroke();
            self.deferred_actions.clear();
            self.flow_editor.cancel_step(&mut self.session);
            self.messages.show_notice("cancelled");
        } else if let Some((_, progress)) = self.list_jobs().first() {
            progress.cancel();
        } else {
            self.tools.active_tool = Default::default();
        }
    }
}
