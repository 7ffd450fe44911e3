//! Input widgets in which Escape discards what was typed.

use egui::emath::Numeric;
use egui::{DragValue, Key, TextEdit, Ui};

pub fn create_drag_value<T: Numeric>(value: &mut T) -> DragValue<'_> {
    DragValue::new(value).update_while_editing(false)
}

pub struct TextField<'a> {
    pub id: egui::Id,
    pub text: &'a str,
    pub placeholder: &'a str,
    pub tooltip: &'a str,
    pub width: f32,
}

impl TextField<'_> {
    /// Returns the typed text once the field loses focus, unless it is unchanged or Escape was pressed.
    pub fn show(self, ui: &mut Ui) -> Option<String> {
        let draft_id = self.id.with("draft");
        let mut draft: String =
            ui.data_mut(|data| data.remove_temp(draft_id)).unwrap_or_else(|| self.text.into());
        let edit = TextEdit::singleline(&mut draft)
            .id(self.id)
            .hint_text(self.placeholder)
            .desired_width(self.width);
        let response = ui.add(edit).on_hover_text(self.tooltip);
        if response.has_focus() {
            ui.data_mut(|data| data.insert_temp(draft_id, draft));
            return None;
        }
        let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
        ((response.lost_focus() || response.changed()) && !is_cancelled && draft != self.text)
            .then_some(draft)
    }
}
