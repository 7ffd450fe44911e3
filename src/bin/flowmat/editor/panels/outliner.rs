//! The list of everything in the scene. Only the visible rows are laid out.

use egui::{Button, Ui, vec2};
use egui_phosphor::regular as icons;

use crate::document::Item;
use crate::editor::form::{set_accessible_label, show_icon_button};
use crate::editor::keys::Action;
use crate::editor::layout::Panel;
use crate::editor::menu_bar::{show_add_menu, show_item_menu};
use crate::editor::workspace::Workspace;

const ROW_HEIGHT: f32 = 21.0;

#[derive(Default)]
pub struct Outliner {
    filter: String,
    rows: Vec<Item>,
    /// The session's revision and the filter for which `rows` were listed.
    rows_key: Option<(u64, String)>,
    /// The last active item that was scrolled into view.
    revealed_item: Option<Item>,
}

fn get_icon(item: Item) -> &'static str {
    match item {
        Item::Scene => icons::GLOBE,
        Item::Terrain => icons::MOUNTAINS,
        Item::Spring(_) => icons::DROP,
        Item::Sink(_) => icons::SPIRAL,
        Item::River(_) | Item::RiverPoint(..) => icons::BEZIER_CURVE,
        Item::Object(_) => icons::CUBE,
        Item::Material(_) => icons::PALETTE,
    }
}

impl Outliner {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
        self.show_header(ui, workspace, actions);
        self.update_rows(workspace);
        ui.spacing_mut().item_spacing.y = 0.0;
        let active_item = workspace.selection.active_item();
        let new_item = active_item.filter(|_| active_item != self.revealed_item);
        let new_index = new_item.and_then(|item| self.rows.binary_search(&item).ok());
        if new_index.is_some() {
            self.revealed_item = active_item;
        }
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            self.rows.len(),
            |ui, range| {
                if let Some(index) = new_index {
                    let offset = vec2(0.0, (index as f32 - range.start as f32) * ROW_HEIGHT);
                    ui.scroll_to_rect(
                        egui::Rect::from_min_size(ui.max_rect().min + offset, vec2(1.0, ROW_HEIGHT)),
                        None,
                    );
                }
                for &item in &self.rows[range] {
                    show_row(ui, workspace, item, actions);
                }
            },
        );
    }

    fn show_header(&mut self, ui: &mut Ui, workspace: &Workspace, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            let add_button = show_icon_button(ui, icons::PLUS, "Add to the scene");
            egui::Popup::menu(&add_button).show(|ui| show_add_menu(ui, actions));
            ui.add_enabled_ui(workspace.selection.active_item().is_some(), |ui| {
                if show_icon_button(ui, icons::COPY, "Duplicate the selection").clicked() {
                    actions.push(Action::Duplicate);
                }
                if show_icon_button(ui, icons::TRASH, "Delete the selection").clicked() {
                    actions.push(Action::Delete);
                }
            });
            let filter = egui::TextEdit::singleline(&mut self.filter).desired_width(ui.available_width());
            set_accessible_label(
                &ui.add(filter.hint_text(format!("{} Filter", icons::MAGNIFYING_GLASS))),
                "Filter",
            );
        });
    }

    fn update_rows(&mut self, workspace: &Workspace) {
        let filter = self.filter.to_lowercase();
        let key = Some((workspace.session.revision(), filter.clone()));
        if key == self.rows_key {
            return;
        }
        let scene = &workspace.session.document().scene;
        self.rows = Item::list_all(scene);
        if !filter.is_empty() {
            self.rows.retain(|item| {
                item.get_name(scene).is_some_and(|name| name.to_lowercase().contains(&filter))
            });
        }
        self.rows_key = key;
    }
}

fn show_row(ui: &mut Ui, workspace: &mut Workspace, item: Item, actions: &mut Vec<Action>) {
    let Some(name) = item.get_name(&workspace.session.document().scene) else { return };
    let has_active_point =
        matches!(workspace.selection.active_item(), Some(Item::RiverPoint(id, _)) if item == Item::River(id));
    let is_selected = workspace.selection.contains(item) || has_active_point;
    let button =
        Button::selectable(is_selected, (get_icon(item), name.as_str(), egui::Atom::grow())).truncate();
    let row = ui.push_id(item, |ui| ui.add(button.min_size(vec2(ui.available_width(), ROW_HEIGHT)))).inner;
    let kind = if matches!(item, Item::Material(_)) { " material" } else { "" };
    set_accessible_label(&row, &format!("Select {name}{kind}"));
    if row.clicked() && ui.input(|input| input.modifiers.command || input.modifiers.shift) {
        workspace.selection.toggle(item);
    } else if row.clicked() || row.secondary_clicked() && !is_selected {
        workspace.select_item(item);
        if matches!(item, Item::Material(_)) {
            actions.push(Action::ShowPanel(Panel::Material));
        }
    }
    if row.double_clicked() && is_selected {
        actions.push(Action::FrameSelection);
    }
    row.context_menu(|ui| show_item_menu(ui, actions));
}
