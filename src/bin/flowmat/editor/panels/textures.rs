//! A material's texture slots, with thumbnails.

use std::collections::HashMap;

use egui::{Button, Color32, ColorImage, TextureHandle, Ui, vec2};
use egui_phosphor::regular as icons;
use glam::{UVec2, Vec4};

use crate::document::{self, Command, EditSession};
use crate::editor::file_dialogs::DialogPurpose;
use crate::editor::form::{Field, set_accessible_label, show_icon_button, to_sentence_case};
use crate::editor::keys::Action;
use crate::editor::theme;
use crate::editor::widgets::TextField;
use crate::editor::workspace::Workspace;
use flowmat::material::{Filter, Pixels, Slot, Wrap, iter_coordinates};
use flowmat::scene::{SceneMaterialId, Source, TextureFile};

/// In points.
const THUMBNAIL_SIZE: f32 = 44.0;
/// In texels, for a scale factor of 2.
const THUMBNAIL_RESOLUTION: u32 = 88;
/// The samples along each side of a thumbnail's texel.
const SUBSAMPLE_COUNT: u32 = 2;

struct Thumbnail {
    image: ColorImage,
    texture: TextureHandle,
    /// The session's revision when `image` was last compared with its source.
    revision: u64,
}

#[derive(Default)]
pub struct Thumbnails {
    entries: HashMap<Source, Thumbnail>,
}

impl Thumbnails {
    fn get_texture(
        &mut self,
        context: &egui::Context,
        session: &EditSession,
        source: &Source,
    ) -> Option<egui::TextureId> {
        let pixels = session.document().assets.images.get(source)?;
        let revision = session.revision();
        let options = egui::TextureOptions::LINEAR;
        let thumbnail = self.entries.entry(source.clone()).or_insert_with(|| {
            let image = create_thumbnail(pixels);
            Thumbnail { texture: context.load_texture("thumbnail", image.clone(), options), image, revision }
        });
        if std::mem::replace(&mut thumbnail.revision, revision) != revision {
            let image = create_thumbnail(pixels);
            if image != thumbnail.image {
                thumbnail.texture.set(image.clone(), options);
                thumbnail.image = image;
            }
        }
        Some(thumbnail.texture.id())
    }
}

/// Ignores alpha, which often holds data.
fn create_thumbnail(pixels: &Pixels) -> ColorImage {
    let mut colors = vec![];
    for texel in iter_coordinates(UVec2::splat(THUMBNAIL_RESOLUTION)) {
        let mut sum = Vec4::ZERO;
        for offset in iter_coordinates(UVec2::splat(SUBSAMPLE_COUNT)) {
            sum += pixels
                .at((texel * SUBSAMPLE_COUNT + offset) * pixels.size()
                    / (THUMBNAIL_RESOLUTION * SUBSAMPLE_COUNT));
        }
        let codes = (sum * 255.0 / SUBSAMPLE_COUNT.pow(2) as f32).round();
        colors.push(Color32::from_rgb(codes.x as u8, codes.y as u8, codes.z as u8));
    }
    ColorImage::new([THUMBNAIL_RESOLUTION as usize; 2], colors)
}

pub fn show_texture_slots(
    ui: &mut Ui,
    workspace: &mut Workspace,
    id: SceneMaterialId,
    thumbnails: &mut Thumbnails,
    actions: &mut Vec<Action>,
) {
    let current = workspace.session.document().scene.materials[id].clone();
    thumbnails.entries.retain(|source, _| current.textures.values().any(|texture| texture.source == *source));
    for &slot in current.material.slots() {
        let session = &workspace.session;
        let mut material = session.document().scene.materials[id].clone();
        let texture = material.textures.get_mut(&slot);
        let thumbnail =
            texture.as_ref().and_then(|texture| thumbnails.get_texture(ui.ctx(), session, &texture.source));
        let mut new_file = None;
        let row = ui.push_id((id, slot), |ui| {
            ui.horizontal(|ui| {
                if show_thumbnail_button(ui, slot, thumbnail).clicked() {
                    actions.push(Action::OpenDialog(DialogPurpose::Texture(id, slot)));
                }
                new_file =
                    ui.vertical(|ui| show_slot_details(ui, slot, texture, &session.document().source)).inner;
            })
        });
        if ui.rect_contains_pointer(row.response.rect)
            && let Some(file) = ui.input_mut(|input| input.raw.dropped_files.pop())
        {
            new_file = Some(Some(Source::File(file.path().into()).absolute()));
        }
        workspace.session.execute([Command::set_material(id, material)]);
        if let Some(source) = new_file
            && let Err(error) = document::set_texture(&mut workspace.session, id, slot, source)
        {
            workspace.messages.log_error(error);
        }
    }
}

fn show_thumbnail_button(ui: &mut Ui, slot: Slot, thumbnail: Option<egui::TextureId>) -> egui::Response {
    let size = vec2(THUMBNAIL_SIZE, THUMBNAIL_SIZE);
    let button = ui.add_sized(
        size,
        Button::new(egui::RichText::new(icons::IMAGE).size(18.0).weak()).fill(theme::BACKGROUND),
    );
    if let Some(texture) = thumbnail {
        egui::Image::new((texture, size)).corner_radius(3).paint_at(ui, button.rect.shrink(1.0));
    }
    set_accessible_label(&button, &format!("Choose {} texture", slot.name()));
    button.on_hover_text("Click to choose a file, or drop one here.")
}

/// Returns the slot's new file if the user typed one, and `Some(None)` if they emptied it.
fn show_slot_details(
    ui: &mut Ui,
    slot: Slot,
    texture: Option<&mut TextureFile>,
    scene: &Source,
) -> Option<Option<Source>> {
    ui.spacing_mut().item_spacing = vec2(0.0, 2.0);
    let path = texture.as_ref().map_or_default(|texture| format_path(scene, &texture.source));
    let mut is_cleared = false;
    ui.horizontal(|ui| {
        ui.label(to_sentence_case(slot.name())).on_hover_text(slot.doc());
        let Some(texture) = texture else { return };
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            is_cleared = show_icon_button(ui, icons::X, &format!("Clear {} texture", slot.name())).clicked();
            let button =
                show_icon_button(ui, icons::DOTS_THREE, &format!("Sampling of {} texture", slot.name()));
            let popup =
                egui::Popup::menu(&button).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            popup.show(|ui| show_sampling(ui, texture));
        });
    });
    let id = ui.id().with("path");
    let tooltip = "A path, relative to the scene.";
    let typed_path =
        TextField { id, text: &path, placeholder: "None", tooltip, width: ui.available_width() }.show(ui);
    ui.ctx().accesskit_node_builder(id, |node| node.set_label(format!("Path of {} texture", slot.name())));
    if is_cleared { Some(None) } else { typed_path.map(|path| resolve_typed_path(scene, &path)) }
}

fn show_sampling(ui: &mut Ui, texture: &mut TextureFile) {
    ui.set_width(320.0);
    Field::new("Wrap", "What lies beyond the texture's edges.").show_row(ui, |ui| {
        for &wrap in Wrap::ALL {
            ui.selectable_value(&mut texture.sampling.wrap, [wrap; 2], to_sentence_case(wrap.name()));
        }
    });
    Field::new("Filter", "How texels are interpolated.").show_row(ui, |ui| {
        for &filter in Filter::ALL {
            ui.selectable_value(&mut texture.sampling.filter, filter, to_sentence_case(filter.name()));
        }
    });
    Field::new("sRGB", "On for colours, and off for data such as flow and normals.")
        .show_checkbox(ui, &mut texture.srgb);
}

/// The inverse of [`resolve_typed_path`] for files below the scene's directory.
fn format_path(scene: &Source, file: &Source) -> String {
    let directory = scene.path().and_then(|path| path.parent());
    let relative_path =
        file.path().zip(directory).and_then(|(path, directory)| path.strip_prefix(directory).ok());
    relative_path.map_or_else(|| file.to_string(), |path| path.display().to_string())
}

/// `path` is relative to the scene, or to the working directory if that is built in. It may be quoted, as
/// file managers copy it. Returns `None` if it is empty.
fn resolve_typed_path(scene: &Source, path: &str) -> Option<Source> {
    let path = path.trim().trim_matches('"');
    if path.is_empty() {
        return None;
    }
    let base = if scene.path().is_some() { scene.clone() } else { Source::File("scene".into()).absolute() };
    Some(base.sibling(path))
}
