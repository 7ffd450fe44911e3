//! The question that is asked before unsaved work is closed.

use egui::Key;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CloseChoice {
    Save,
    Discard,
    Cancel,
}

/// Cancel is last, so that it wins if several keys arrive in one frame.
const BUTTONS: [(CloseChoice, &str, Key); 3] = [
    (CloseChoice::Save, "Save (Enter)", Key::Enter),
    (CloseChoice::Discard, "Discard (D)", Key::D),
    (CloseChoice::Cancel, "Cancel (Esc)", Key::Escape),
];

pub fn show_close_dialog(context: &egui::Context, document_name: &str) -> Option<CloseChoice> {
    let mut selected = None;
    let frame = egui::Frame::popup(&context.global_style()).inner_margin(16);
    egui::Modal::new("unsaved".into()).frame(frame).show(context, |ui| {
        ui.spacing_mut().item_spacing = egui::vec2(8.0, 14.0);
        ui.spacing_mut().button_padding = egui::vec2(12.0, 6.0);
        ui.strong(format!("{document_name} has unsaved work."));
        ui.horizontal(|ui| {
            for (choice, label, key) in BUTTONS {
                if ui.button(label).clicked() || ui.input(|input| input.key_pressed(key)) {
                    selected = Some(choice);
                }
            }
        });
    });
    selected
}
