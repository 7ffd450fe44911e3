//! The colours, fonts and spacing of the interface.

use egui::{Color32, CornerRadius, FontId, Margin, Stroke, TextStyle, vec2};

pub const BACKGROUND: Color32 = Color32::from_rgb(23, 25, 29);
pub const PANEL: Color32 = Color32::from_rgb(36, 39, 45);
pub const HEADER: Color32 = Color32::from_rgb(45, 49, 56);
pub const ACCENT: Color32 = Color32::from_rgb(46, 112, 184);
/// Marks the selection in the viewport.
pub const SELECTION: Color32 = Color32::from_rgb(255, 170, 60);
const TEXT: Color32 = Color32::from_rgb(206, 211, 219);

pub fn install_theme(context: &egui::Context) {
    let mut fonts = egui::FontDefinitions::default();
    egui_phosphor::add_to_fonts(&mut fonts, egui_phosphor::Variant::Regular);
    context.set_fonts(fonts);
    context.set_theme(egui::Theme::Dark);
    // On a software device, more than the default duration can pass between two frames.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    context.global_style_mut(|style| {
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(6.0, 2.0);
        style.spacing.interact_size.y = 20.0;
        style.spacing.tooltip_width = 340.0;
        style.spacing.combo_height = 400.0;
        set_colors(&mut style.visuals);
    });
}

fn set_colors(visuals: &mut egui::Visuals) {
    visuals.panel_fill = PANEL;
    visuals.window_fill = PANEL;
    visuals.extreme_bg_color = BACKGROUND;
    visuals.selection.bg_fill = ACCENT;
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    visuals.slider_trailing_fill = true;
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.fg_stroke.color = TEXT;
    widgets.noninteractive.bg_stroke.color = Color32::from_rgb(56, 60, 68);
    widgets.inactive.fg_stroke.color = Color32::from_rgb(224, 228, 234);
    for (state, fill) in [
        (&mut widgets.inactive, Color32::from_rgb(56, 61, 70)),
        (&mut widgets.hovered, Color32::from_rgb(72, 78, 90)),
        (&mut widgets.active, Color32::from_rgb(84, 92, 106)),
        (&mut widgets.open, Color32::from_rgb(72, 78, 90)),
    ] {
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.corner_radius = CornerRadius::same(3);
    }
}

pub fn create_dock_style(style: &egui::Style) -> egui_dock::Style {
    let mut dock = egui_dock::Style::from_egui(style);
    dock.main_surface_border_stroke = Stroke::NONE;
    dock.separator.width = 2.0;
    dock.separator.extra = 120.0;
    dock.separator.color_idle = BACKGROUND;
    dock.separator.color_hovered = ACCENT;
    // A tab docks wherever it is released, not only on a small target.
    dock.overlay.overlay_type = egui_dock::OverlayType::HighlightedAreas;
    dock.overlay.selection_color = ACCENT.gamma_multiply(0.5);
    dock.tab_bar.bg_fill = BACKGROUND;
    dock.tab_bar.hline_color = BACKGROUND;
    dock.tab_bar.corner_radius = CornerRadius::ZERO;
    dock.tab.tab_body.bg_fill = PANEL;
    dock.tab.tab_body.stroke = Stroke::NONE;
    dock.tab.tab_body.corner_radius = CornerRadius::ZERO;
    dock.tab.tab_body.inner_margin = Margin::same(8);
    let tab = &mut dock.tab;
    for (state, fill, text_color) in [
        (&mut tab.active, PANEL, Color32::WHITE),
        (&mut tab.focused, PANEL, Color32::WHITE),
        (&mut tab.hovered, HEADER, Color32::WHITE),
        (&mut tab.inactive, BACKGROUND, Color32::from_gray(150)),
    ] {
        state.bg_fill = fill;
        state.outline_color = fill;
        state.text_color = text_color;
    }
    dock
}
