//! The export panel: maps and meshes for an engine, and animations.

use std::collections::BTreeMap;

use egui::{Button, Ui};
use glam::UVec2;

use crate::editor::exporter::{AnimationFormat, Exporter};
use crate::editor::file_dialogs::DialogPurpose;
use crate::editor::form::{Field, show_group, show_hint, show_wide_button};
use crate::editor::keys::Action;
use crate::editor::theme;
use crate::editor::workspace::Workspace;
use crate::export::package::Engine;
use crate::export::{AlphaMode, AssetKind, MAX_FRAME_SIDE, list_assets};
use flowmat::scene::Source;

const ASSET_LABELS: [(AssetKind, &str); 3] = [
    (AssetKind::FlowMap, "Flow maps"),
    (AssetKind::TerrainMap, "Depth, shore and height maps"),
    (AssetKind::WaterMesh, "Water meshes"),
];

#[derive(Default)]
pub struct ExportPanel {
    assets: BTreeMap<Source, AssetKind>,
    /// The session's revision for which `assets` were listed.
    revision: Option<u64>,
}

impl ExportPanel {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
        if self.revision.replace(workspace.session.revision()) != self.revision {
            self.assets = list_assets(workspace.session.document());
        }
        let is_idle = workspace.exporter.progress().is_none();
        let mut show_button = |ui: &mut Ui, label: &str, is_enabled: bool, purpose: DialogPurpose| {
            ui.add_space(2.0);
            let button = Button::new(label).fill(theme::ACCENT);
            if ui.add_enabled_ui(is_idle && is_enabled, |ui| show_wide_button(ui, button)).inner.clicked() {
                actions.push(Action::OpenDialog(purpose));
            }
        };
        show_group(ui, "Engine package", true, |ui| {
            Field::new("Engine", "Maps, meshes, a shader and import steps in this engine's conventions.")
                .show_choice(ui, &mut workspace.exporter.engine, Engine::ALL, |engine| {
                    engine.display_name().into()
                });
            show_button(ui, "Export Package…", true, DialogPurpose::ExportPackage);
        });
        show_group(ui, "Maps and mesh", true, |ui| {
            self.show_asset_choices(ui, &mut workspace.exporter);
            if workspace.session.document().scene.has_live_water() && !self.assets.is_empty() {
                ui.colored_label(
                    ui.visuals().warn_fg_color,
                    "The water is live, and these files are from the last bake.",
                );
            }
            let has_assets = self.assets.values().any(|kind| workspace.exporter.asset_kinds.contains(kind));
            show_button(ui, "Export Files…", has_assets, DialogPurpose::ExportFiles);
        });
        show_group(ui, "Animation", true, |ui| {
            show_animation_options(ui, &mut workspace.exporter);
            show_button(ui, "Export Animation…", true, DialogPurpose::ExportAnimation);
        });
    }

    fn show_asset_choices(&self, ui: &mut Ui, exporter: &mut Exporter) {
        if self.assets.is_empty() {
            return show_hint(ui, "The scene has no flow map yet. Bake it first.");
        }
        for (kind, label) in ASSET_LABELS {
            let sources = self.assets.iter().filter(|(_, other_kind)| **other_kind == kind);
            let names = Vec::from_iter(sources.map(|(source, _)| source.name()));
            if names.is_empty() {
                continue;
            }
            let mut is_chosen = exporter.asset_kinds.contains(&kind);
            ui.checkbox(&mut is_chosen, label);
            exporter.asset_kinds.retain(|other| *other != kind);
            exporter.asset_kinds.extend(is_chosen.then_some(kind));
            ui.indent(label, |ui| show_hint(ui, names.join(", ")));
        }
    }
}

fn show_animation_options(ui: &mut Ui, exporter: &mut Exporter) {
    let options = &mut exporter.options;
    Field::new("Format", "Videos need ffmpeg.").show_choice(
        ui,
        &mut exporter.format,
        AnimationFormat::ALL,
        |format| format.label().into(),
    );
    Field::new("Loop", "Adjusts speeds slightly, so that the end meets the start. Live water cannot loop.")
        .show_checkbox(ui, &mut options.looping);

    let mut duration = options.duration.map(|seconds| [seconds]);
    let field = Field::new("Duration", "If it is not set, the scene's own period.").with_unit("s");
    field.with_usual_range(0.0..=20.0).with_limits(0.01..=1000.0).show_optional(ui, &mut duration, [4.0]);
    options.duration = duration.map(|[seconds]| seconds);

    if exporter.format == AnimationFormat::Flipbook {
        let field =
            Field::new("Cells", "Columns and rows.").with_usual_range(0.0..=32.0).with_limits(1.0..=256.0);
        field.show_numbers(ui, exporter.flipbook_size.as_mut());
    } else {
        let mut rate = options.fps.map(|rate| [rate]);
        let field = Field::new("Frame rate", "If it is not set, what suits the format.").with_unit("fps");
        field.with_usual_range(0.0..=60.0).with_limits(0.01..=1000.0).show_optional(ui, &mut rate, [25.0]);
        options.fps = rate.map(|[rate]| rate);
    }

    let mut size = options.size.map(|size| size.to_array());
    let field = Field::new("Size", "Of one frame. If it is not set, what suits the format.").with_unit("px");
    field
        .with_usual_range(0.0..=2048.0)
        .with_limits(1.0..=MAX_FRAME_SIDE.into())
        .show_optional(ui, &mut size, [512; 2]);
    options.size = size.map(UVec2::from);

    let mut factor = options.supersample.map(|factor| [factor]);
    let field = Field::new("Supersample", "Renders this many times as wide and high, and scales down.")
        .with_unit("×");
    field.with_usual_range(0.0..=8.0).with_limits(1.0..=8.0).show_optional(ui, &mut factor, [2]);
    options.supersample = factor.map(|[factor]| factor);

    let modes = [None, Some(AlphaMode::Straight), Some(AlphaMode::Premultiplied)];
    let field = Field::new("Transparency", "Whether the background is left out, and how alpha is stored.");
    field.show_choice(ui, &mut options.transparent, modes, |mode| {
        mode.map_or("None".into(), |mode| format!("{mode:?}"))
    });
}
