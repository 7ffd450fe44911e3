//! The bar at the bottom of the window: a hint, background work with its progress, and frame times.

use std::time::Duration;

use egui::{Align, Label, Layout, RichText, Ui};

use super::form::set_accessible_label;
use super::frame_statistics::FrameStatistics;
use super::jobs::JobStatus;
use super::keys::Action;
use super::workspace::Workspace;

const PROGRESS_BAR_WIDTH: f32 = 160.0;

pub fn show_status_bar(
    ui: &mut Ui,
    workspace: &Workspace,
    statistics: FrameStatistics,
    actions: &mut Vec<Action>,
) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let jobs = workspace.list_jobs();
        for (name, progress) in &jobs {
            if show_activity(ui, name, &progress.status()) {
                progress.cancel();
            }
        }
        if workspace.flow_editor.is_solving() {
            if show_activity(ui, "Solving", &JobStatus::default()) {
                actions.push(Action::Cancel);
            }
        } else if jobs.is_empty() && workspace.is_statistics_visible {
            let solve_duration = workspace.flow_editor.last_solve_duration();
            ui.label(RichText::new(format_statistics(statistics, solve_duration)).weak());
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(Label::new(get_hint(workspace)).truncate())
        });
    });
}

fn get_hint(workspace: &Workspace) -> String {
    if let Some(source) = workspace.opening_scene() {
        format!("Opening {}…", source.name())
    } else if workspace.painter.is_active && workspace.is_live_water_selected() {
        "Click the live water to bake it, and then paint over the result.".into()
    } else if workspace.painter.is_active {
        "Drag to paint, and right drag to orbit. [ and ] change the size.".into()
    } else {
        workspace.tools.active_tool.hint().into()
    }
}

fn format_statistics(statistics: FrameStatistics, solve_duration: Option<Duration>) -> String {
    let FrameStatistics { cpu_ms, frame_ms, draw_count, .. } = statistics;
    let cpu_time = cpu_ms.map_or_default(|cpu_ms| format!("CPU {cpu_ms:.1} ms   "));
    let gpu_time = statistics.format_gpu_time();
    let solve_time =
        solve_duration.map_or_default(|duration| format!("   solve {} ms", duration.as_millis()));
    format!("{cpu_time}GPU {gpu_time}   frame {frame_ms:.1} ms   {draw_count} draws{solve_time}")
}

/// Lays out from right to left. Returns whether its cancel button was clicked.
fn show_activity(ui: &mut Ui, name: &str, status: &JobStatus) -> bool {
    let cancel_button = ui.button("Cancel");
    set_accessible_label(&cancel_button, &format!("Cancel {}", name.to_lowercase()));
    if let Some(fraction) = status.fraction {
        ui.visuals_mut().extreme_bg_color = super::theme::HEADER;
        let bar = egui::ProgressBar::new(fraction).desired_width(PROGRESS_BAR_WIDTH).desired_height(16.0);
        set_accessible_label(&ui.add(bar.corner_radius(3).show_percentage()), &format!("{name} progress"));
    }
    let separator = if status.detail.is_empty() { "…" } else { ": " };
    ui.strong(format!("{name}{separator}{}", status.detail));
    cancel_button.clicked()
}
