//! The actions of the File menu, dropped files, and the answers of file dialogs.

use std::path::{Path, PathBuf};

use super::file_dialogs::{DialogPurpose, DialogRequest};
use super::workspace::{CloseTarget, Workspace};
use crate::document::{self, Document, ImportTarget, Item};
use crate::error::Result;
use crate::output::{self, Overwrite};
use flowmat::material::Slot;
use flowmat::scene::{Origin, Source};

pub fn open_dialog(workspace: &mut Workspace, purpose: DialogPurpose) {
    let document = workspace.session.document();
    let recent_file = workspace.preferences.preferences().recent_files.first();
    let directory = match recent_file {
        Some(path) if document.source.path().is_none() => output::parent_directory(path).to_owned(),
        _ => document.get_directory(),
    };
    let suffix = match purpose {
        DialogPurpose::ExportAnimation => workspace.exporter.format.suffix(),
        _ => ".toml",
    };
    let file_name = format!("{}{suffix}", document.source.stem());
    workspace.dialogs.open_dialog(DialogRequest { purpose, directory, file_name });
}

pub fn handle_dialog_answer(
    workspace: &mut Workspace,
    purpose: DialogPurpose,
    mut path: PathBuf,
) -> Result<()> {
    match purpose {
        DialogPurpose::Open => workspace.open_scene(Source::File(path)),
        DialogPurpose::Import => {
            let target = ImportTarget {
                position: workspace.find_placement(),
                material: workspace.selected_material(),
            };
            import_path(workspace, &path, target);
        }
        DialogPurpose::SaveAs => {
            if output::get_extension(&path) != "toml" {
                path.as_mut_os_string().push(".toml");
                // The dialog has not asked about replacing this name.
                output::check_writable(&path, Overwrite::Never)?;
            }
            workspace.save_document(Some(&path));
        }
        DialogPurpose::Texture(material, slot) => {
            let source = Source::File(path).absolute();
            let outcome = document::set_texture(&mut workspace.session, material, slot, Some(source));
            workspace.show_refusal(outcome);
        }
        DialogPurpose::ExportFiles => {
            workspace.exporter.start_asset_export(workspace.session.document(), path)
        }
        DialogPurpose::ExportPackage => {
            workspace.exporter.start_package_export(workspace.session.document(), path)
        }
        DialogPurpose::ExportAnimation => {
            workspace.exporter.start_animation_export(
                workspace.session.document(),
                workspace.camera,
                path,
            )?;
        }
    }
    Ok(())
}

/// Opens a scene, and starts to read any other file.
pub fn import_path(workspace: &mut Workspace, path: &Path, target: ImportTarget) {
    let source = Source::File(path.into()).absolute();
    if ["toml", "mat"].contains(&source.extension().as_str()) {
        workspace.open_scene(source);
    } else {
        workspace.importer.request_import(source, target);
    }
}

/// Adds `file` to the scene. A heightmap or a flow map is opened instead, if the scene is only an example
/// or shows another bare file.
pub fn receive_file(workspace: &mut Workspace, file: Document, target: ImportTarget) {
    let current = workspace.session.document();
    let is_placeholder = current.source.path().is_none() || current.origin != Origin::SceneFile;
    let can_stand_alone = match document::infer_slot(&file) {
        Some(slot) => slot == Slot::Flow,
        None => file.origin != Origin::Mesh,
    };
    let is_scene = matches!(file.origin, Origin::SceneFile | Origin::UnityMaterial);
    if is_scene || can_stand_alone && is_placeholder && !workspace.session.has_unsaved_work() {
        return workspace.request_close(CloseTarget::Open(Box::new(file)));
    }
    let was_flat = workspace.camera.is_flat();
    match document::import_file(&mut workspace.session, &file, target) {
        Ok(item) => {
            workspace.select_item(item);
            workspace.messages.show_notice(format!("imported {}", file.source.name()));
            if was_flat && matches!(item, Item::Object(_)) {
                workspace.reset_view();
            }
        }
        Err(error) => workspace.messages.log_error(error),
    }
}
