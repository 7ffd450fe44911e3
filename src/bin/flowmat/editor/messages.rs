//! The messages at the bottom of the viewport.

use std::fmt::Display;
use std::time::{Duration, Instant};

use egui::Color32;

use crate::output::print_stderr;

const MIN_NOTICE_DURATION: Duration = Duration::from_secs(5);
const DURATION_PER_CHARACTER: Duration = Duration::from_millis(60);

struct Notice {
    text: String,
    /// Set when it is first shown, since a load may delay that frame by seconds.
    expires_at: Option<Instant>,
}

#[derive(Default)]
pub struct Messages {
    persistent_error: Option<String>,
    notice: Option<Notice>,
}

impl Messages {
    /// Shows `text` for long enough to read it.
    pub fn show_notice(&mut self, text: impl Into<String>) {
        let notice = Notice { text: text.into(), expires_at: None };
        self.notice = Some(notice).filter(|notice| !notice.text.is_empty());
    }

    /// Shows `text` as a notice, and prints it to standard error.
    pub fn log_notice(&mut self, text: String) {
        print_stderr!("{text}");
        self.show_notice(text);
    }

    pub fn log_error(&mut self, error: impl Display) {
        self.log_notice(format!("error: {error}"));
    }

    /// Prints `error`, and shows it until it is cleared.
    pub fn set_persistent_error(&mut self, error: impl Display) {
        print_stderr!("error: {error}");
        self.persistent_error = Some(error.to_string());
    }

    pub fn clear_persistent_error(&mut self) {
        self.persistent_error = None;
    }

    pub fn show(&mut self, context: &egui::Context, viewport: egui::Rect) {
        let now = Instant::now();
        self.notice.take_if(|notice| notice.expires_at.is_some_and(|expires_at| expires_at <= now));
        let mut lines = vec![];
        if let Some(error) = &self.persistent_error {
            lines.push((Color32::LIGHT_RED, error.as_str()));
        }
        if let Some(notice) = &mut self.notice {
            let duration = MIN_NOTICE_DURATION.max(DURATION_PER_CHARACTER * notice.text.len() as u32);
            context.request_repaint_after(*notice.expires_at.get_or_insert(now + duration) - now);
            lines.push((Color32::WHITE, &notice.text));
        }
        if lines.is_empty() {
            return;
        }
        let area = egui::Area::new("messages".into()).pivot(egui::Align2::LEFT_BOTTOM);
        let area = area.fixed_pos(viewport.left_bottom() + egui::vec2(12.0, -12.0));
        area.interactable(false).show(context, |ui| {
            ui.set_max_width((viewport.width() - 24.0).clamp(40.0, 760.0));
            for (color, text) in lines {
                egui::Frame::popup(ui.style()).show(ui, |ui| ui.colored_label(color, text));
            }
        });
    }
}
