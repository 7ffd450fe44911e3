//! Performs the actions that need no device, and takes the results of background work.

use super::baker::FinishedBake;
use super::keys::Action;
use super::layout::Panel;
use super::tools::SceneTool;
use super::workspace::Workspace;
use super::{file_actions, scene_actions};
use crate::document::{self, EditError, Item};
use crate::error::AppError;
use crate::output::print_stderr;

pub fn perform_action(workspace: &mut Workspace, action: Action) {
    if let Err(error) = dispatch_action(workspace, action) {
        workspace.messages.log_error(error);
    }
    workspace.commit_if_idle();
}

fn dispatch_action(workspace: &mut Workspace, action: Action) -> Result<(), EditError> {
    match action {
        Action::OpenDialog(purpose) => file_actions::open_dialog(workspace, purpose),
        Action::ShowPanel(panel) => workspace.requested_panel = Some(panel),
        Action::UseTool(tool) => {
            workspace.tools.active_tool = tool;
            workspace.painter.is_active = false;
            if tool == SceneTool::River {
                // The next click starts a new river.
                workspace.selection.replace([]);
            }
        }
        Action::AddShape(primitive) => scene_actions::add_shape(workspace, primitive)?,
        Action::AddMaterial => scene_actions::add_material(workspace)?,
        Action::Duplicate => scene_actions::duplicate_selection(workspace)?,
        Action::Delete => scene_actions::delete_selection(workspace)?,
        Action::Rename => {
            let is_object = matches!(workspace.selection.active_item(), Some(Item::Object(_)));
            let panel = if is_object { Panel::Properties } else { Panel::Material };
            workspace.requested_panel = Some(panel);
            workspace.renaming_panel = Some(panel);
        }
        Action::ToggleLiveWater if workspace.session.document().scene.has_live_water() => {
            document::edit_simulation(&mut workspace.session, |simulation| simulation.live = false);
        }
        Action::ToggleLiveWater => document::start_live_water(&mut workspace.session)?,
        Action::Bake if workspace.can_bake() => workspace.baker.start_bake(workspace.session.document()),
        Action::FrameSelection => scene_actions::frame_selection(workspace),
        _ => workspace.perform_action(action),
    }
    Ok(())
}

/// Returns whether anything arrived. Results that edit the document wait until no undo step is open.
pub fn poll_background_work(workspace: &mut Workspace) -> bool {
    let mut has_result = false;
    if let Some(summary) = workspace.exporter.take_summary() {
        match summary {
            Ok(summary) => workspace.messages.log_notice(summary),
            Err(error) => workspace.messages.log_error(error),
        }
        has_result = true;
    }
    if !workspace.is_between_steps() || workspace.is_confirming_close() {
        return has_result || workspace.receive_document();
    }
    if let Some((purpose, path)) = workspace.dialogs.take_answer() {
        if let Err(error) = file_actions::handle_dialog_answer(workspace, purpose, path) {
            workspace.messages.log_error(error);
        }
    } else if let Some((file, target)) = workspace.importer.take_file() {
        match file {
            Ok(file) => file_actions::receive_file(workspace, file, target),
            Err(error) => workspace.messages.log_error(error),
        }
    } else if let Some(outcome) = workspace.baker.take_bake(workspace.session.document()) {
        match outcome {
            Ok(bake) => receive_bake(workspace, bake),
            Err(AppError::Interrupted) => workspace.messages.log_notice("the bake was cancelled".into()),
            Err(error) => workspace.messages.log_error(error),
        }
    } else {
        return has_result || workspace.receive_document();
    }
    workspace.session.commit();
    true
}

fn receive_bake(workspace: &mut Workspace, bake: FinishedBake) {
    let mut lines = vec![bake.summary];
    lines.extend_from_slice(bake.result.painting_notes());
    if !bake.result.apply(&mut workspace.session) {
        lines.push("the water was edited meanwhile, so bake again to include that".into());
    }
    if let Some(material) = document::find_water_material(&workspace.session.document().scene) {
        workspace.select_material(material);
    }
    workspace.show_notes(&lines);
    print_stderr!("{}", lines.join("\n"));
}
