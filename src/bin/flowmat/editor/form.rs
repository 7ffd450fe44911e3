//! The rows of a panel: a label, an editor, and optionally a reset button.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{Align, Button, ComboBox, Label, Layout, Response, RichText, Ui, vec2};
use egui_phosphor::regular as icons;

use super::theme;
use super::widgets::{TextField, create_drag_value};
use flowmat::material::{MAX_NUMBER, Parameter, Shape, Value};

/// The share of a row's width that its label takes.
const LABEL_FRACTION: f32 = 0.4;
const RESET_BUTTON_WIDTH: f32 = 16.0;
/// The length of the drag, in points, that spans a field's usual range.
const DRAG_LENGTH: f64 = 300.0;

/// Names a widget for screen readers and tests, where its text does not.
pub fn set_accessible_label(response: &Response, label: &str) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(label));
}

/// `flow_axes` becomes `Flow axes`.
pub fn to_sentence_case(name: &str) -> String {
    let mut text = name.replace('_', " ").replace("uv", "UV");
    if let Some(first_letter) = text.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    text
}

pub fn show_icon_button(ui: &mut Ui, icon: &str, label: &str) -> Response {
    let response = ui.add(Button::new(icon).frame_when_inactive(false)).on_hover_text(label);
    set_accessible_label(&response, label);
    response
}

/// A button as wide as the panel.
pub fn show_wide_button(ui: &mut Ui, button: Button) -> Response {
    ui.add_sized([ui.available_width(), 26.0], button)
}

pub fn show_hint(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).weak()).wrap());
}

/// A collapsible group of rows.
pub fn show_group(ui: &mut Ui, title: &str, is_open_by_default: bool, add_contents: impl FnOnce(&mut Ui)) {
    let id = ui.id().with(title);
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(is_open_by_default);
    let caret = if is_open { icons::CARET_DOWN } else { icons::CARET_RIGHT };
    let header = Button::new((caret, RichText::new(title).strong(), egui::Atom::grow())).fill(theme::HEADER);
    let response = ui.add(header.min_size(vec2(ui.available_width(), 22.0)));
    set_accessible_label(&response, &format!("{title} group"));
    if response.clicked() {
        is_open = !is_open;
        ui.data_mut(|data| data.insert_temp(id, is_open));
    }
    if is_open {
        ui.push_id(title, add_contents);
        ui.add_space(4.0);
    }
}

#[derive(Clone)]
pub struct Field<'a> {
    label: &'a str,
    tooltip: &'a str,
    unit: &'a str,
    usual_range: RangeInclusive<f64>,
    limits: RangeInclusive<f64>,
}

impl<'a> Field<'a> {
    pub fn new(label: &'a str, tooltip: &'a str) -> Self {
        Self { label, tooltip, unit: "", usual_range: 0.0..=1.0, limits: -MAX_NUMBER..=MAX_NUMBER }
    }

    pub fn with_unit(self, unit: &'a str) -> Self {
        Self { unit, ..self }
    }

    /// Sets the speed of a drag. Values outside `usual_range` are allowed.
    pub fn with_usual_range(self, usual_range: RangeInclusive<f64>) -> Self {
        Self { usual_range, ..self }
    }

    pub fn with_limits(self, limits: RangeInclusive<f64>) -> Self {
        Self { limits, ..self }
    }

    /// `add_editor` gets the width that the label leaves.
    pub fn show_row<Output>(&self, ui: &mut Ui, add_editor: impl FnOnce(&mut Ui) -> Output) -> Output {
        let row = ui.push_id(self.label, |ui| {
            ui.horizontal(|ui| {
                let size = vec2(ui.available_width() * LABEL_FRACTION, ui.spacing().interact_size.y);
                ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                    ui.set_min_size(size);
                    let label = Label::new(self.label).truncate().show_tooltip_when_elided(false);
                    ui.add(label).on_hover_ui(|ui| {
                        ui.strong(self.label);
                        ui.label(self.tooltip);
                    });
                });
                add_editor(ui)
            })
        });
        row.inner.inner
    }

    pub fn show_number<T: Numeric>(&self, ui: &mut Ui, value: &mut T) {
        self.show_row(ui, |ui| self.add_numbers(ui, std::slice::from_mut(value)));
    }

    pub fn show_numbers<T: Numeric>(&self, ui: &mut Ui, values: &mut [T]) {
        self.show_row(ui, |ui| self.add_numbers(ui, values));
    }

    /// Puts the label above the numbers, which gives three of them enough room.
    pub fn show_vector(&self, ui: &mut Ui, values: &mut [f32]) {
        ui.label(self.label).on_hover_text(self.tooltip);
        ui.push_id(self.label, |ui| ui.horizontal(|ui| self.add_numbers(ui, values)));
    }

    /// A checkbox switches between `None` and numbers, which start as `default`.
    pub fn show_optional<T: Numeric, const N: usize>(
        &self,
        ui: &mut Ui,
        values: &mut Option<[T; N]>,
        default: [T; N],
    ) {
        self.show_row(ui, |ui| {
            let mut is_set = values.is_some();
            set_accessible_label(&ui.checkbox(&mut is_set, ""), &format!("Set {}", self.label));
            let mut numbers = values.unwrap_or(default);
            ui.add_enabled_ui(is_set, |ui| self.add_numbers(ui, &mut numbers));
            *values = is_set.then_some(numbers);
        });
    }

    pub fn show_checkbox(&self, ui: &mut Ui, value: &mut bool) {
        self.show_row(ui, |ui| self.add_checkbox(ui, value));
    }

    pub fn show_color(&self, ui: &mut Ui, channels: &mut [f32; 3]) {
        self.show_row(ui, |ui| self.add_color(ui, channels));
    }

    pub fn show_choice<T: Copy + PartialEq>(
        &self,
        ui: &mut Ui,
        selected: &mut T,
        options: impl IntoIterator<Item = T>,
        get_name: impl Fn(T) -> String,
    ) {
        self.show_row(ui, |ui| self.add_choice(ui, selected, options, get_name));
    }

    /// Returns the text that the user has finished typing.
    pub fn show_text(&self, ui: &mut Ui, text: &str, placeholder: &str, takes_focus: bool) -> Option<String> {
        self.show_row(ui, |ui| {
            let id = ui.id().with("text");
            if takes_focus {
                ui.memory_mut(|memory| memory.request_focus(id));
            }
            let field =
                TextField { id, text, placeholder, tooltip: self.tooltip, width: ui.available_width() };
            let typed_text = field.show(ui);
            ui.ctx().accesskit_node_builder(id, |node| node.set_label(self.label));
            typed_text
        })
    }

    fn add_checkbox(&self, ui: &mut Ui, value: &mut bool) {
        set_accessible_label(&ui.checkbox(value, "").on_hover_text(self.tooltip), self.label);
    }

    fn add_numbers<T: Numeric>(&self, ui: &mut Ui, values: &mut [T]) {
        let count = values.len();
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let width = ((ui.available_width() + 2.0) / count as f32 - 2.0).floor().max(16.0);
        let span = self.usual_range.end() - self.usual_range.start();
        let separator = if self.unit.is_empty() || self.unit == "°" { "" } else { " " };
        // Two or more numbers in a narrow row have no room for their unit, which the tooltip gives.
        let suffix = if width > 60.0 { format!("{separator}{}", self.unit) } else { String::new() };
        for (value, axis) in values.iter_mut().zip(["X", "Y", "Z", "W"]) {
            let previous = *value;
            let editor = create_drag_value(value).speed(span / DRAG_LENGTH).suffix(suffix.as_str());
            let editor = editor.range(self.limits.clone()).clamp_existing_to_range(false);
            let editor = editor.custom_formatter(|number, _| format_number(number));
            let editor = editor.custom_parser(|text| {
                text.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
            });
            let response = ui.add_sized([width, ui.spacing().interact_size.y], editor);
            // Clicking into a field and out again must not round its number to the displayed digits.
            let is_rounded =
                !response.dragged() && format_number(previous.to_f64()).parse() == Ok(value.to_f64() as f32);
            if is_rounded {
                *value = previous;
            }
            if count > 1 {
                set_accessible_label(&response, &format!("{} {axis}", self.label));
            } else {
                set_accessible_label(&response, self.label);
                let fraction = ((value.to_f64() - self.usual_range.start()) / span).clamp(0.0, 1.0);
                paint_fraction(ui, &response, fraction as f32);
            }
            if self.unit.is_empty() {
                response.on_hover_text(self.tooltip);
            } else {
                response.on_hover_text(format!("{} ({})", self.tooltip, self.unit));
            }
        }
    }

    fn add_color<T: Numeric>(&self, ui: &mut Ui, channels: &mut [T]) {
        let mut codes = [0, 1, 2].map(|channel| (channels[channel].to_f64() * 255.0).round() as u8);
        ui.spacing_mut().interact_size.x = ui.available_width();
        let response = ui.color_edit_button_srgb(&mut codes).on_hover_text(self.tooltip);
        set_accessible_label(&response, self.label);
        if response.changed() {
            for (channel, code) in channels.iter_mut().zip(codes) {
                // Three decimals identify an 8-bit code, and keep the scene file readable.
                *channel = T::from_f64((f64::from(code) / 255.0 * 1e3).round() / 1e3);
            }
        }
    }

    fn add_choice<T: Copy + PartialEq>(
        &self,
        ui: &mut Ui,
        selected: &mut T,
        options: impl IntoIterator<Item = T>,
        get_name: impl Fn(T) -> String,
    ) {
        let combo_box = ComboBox::from_id_salt(self.label).width(ui.available_width()).truncate();
        let combo_box = combo_box.selected_text(get_name(*selected)).show_ui(ui, |ui| {
            for option in options {
                ui.selectable_value(selected, option, get_name(option));
            }
        });
        set_accessible_label(&combo_box.response.on_hover_text(self.tooltip), self.label);
    }
}

/// Three significant digits or one decimal, whichever is more, without trailing zeros.
fn format_number(number: f64) -> String {
    let decimal_count = (2.0 - number.abs().log10().floor()).clamp(1.0, 6.0) as usize;
    let text = format!("{number:.decimal_count$}");
    let text = text.trim_end_matches('0').trim_end_matches('.');
    if text == "-0" { "0".into() } else { text.into() }
}

/// Shows a number's position in its usual range, as a bar along the bottom of its field.
fn paint_fraction(ui: &Ui, field: &Response, fraction: f32) {
    let mut bar = field.rect.shrink2(vec2(2.0, 0.0));
    bar.set_top(bar.bottom() - 2.0);
    bar.set_width(bar.width() * fraction);
    ui.painter().rect_filled(bar, 1.0, theme::ACCENT);
}

/// The row of a parameter that is declared with metadata. Returns the value to which the user changed it.
pub fn show_parameter(
    ui: &mut Ui,
    parameter: &Parameter,
    previous: &Value,
    default: &Value,
) -> Option<Value> {
    let label = parameter.label.map_or_else(|| to_sentence_case(parameter.name), String::from);
    let tooltip = format!("{}\nScene key: {}", parameter.doc, parameter.name);
    let field = Field::new(&label, &tooltip).with_unit(parameter.unit.unwrap_or_default());
    let field = field.with_usual_range(parameter.usual[0]..=parameter.usual[1]);
    let mut value = previous.clone();
    field.show_row(ui, |ui| {
        let size = vec2(ui.available_width() - RESET_BUTTON_WIDTH - 2.0, ui.spacing().interact_size.y);
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.allocate_ui(size, |ui| {
            ui.set_min_size(size);
            add_value_editor(ui, &field, parameter.shape, &mut value);
        });
        ui.spacing_mut().button_padding.x = 0.0;
        if previous != default
            && show_icon_button(ui, icons::ARROW_COUNTER_CLOCKWISE, &format!("Reset {label}")).clicked()
        {
            value = default.clone();
        }
    });
    (value != *previous).then_some(value)
}

fn add_value_editor(ui: &mut Ui, field: &Field, shape: Shape, value: &mut Value) {
    match (value, shape) {
        (value, Shape::AutoOrWhole) => {
            let mut is_automatic = matches!(value, Value::Name(_));
            ui.checkbox(&mut is_automatic, "Auto");
            let mut number = if let Value::Numbers(numbers) = value { [numbers[0] as i32] } else { [2000] };
            if is_automatic {
                *value = Value::Name("auto".into());
            } else {
                field.clone().with_usual_range(0.0..=5000.0).add_numbers(ui, &mut number);
                *value = Value::Numbers(vec![number[0].into()]);
            }
        }
        (Value::Switch(is_on), _) => field.add_checkbox(ui, is_on),
        (Value::Name(name), Shape::Choice(options)) => {
            let mut selected = options.iter().copied().find(|option| option == name).unwrap_or_default();
            field.add_choice(ui, &mut selected, options.iter().copied(), to_sentence_case);
            *name = selected.into();
        }
        (Value::Numbers(channels), Shape::Color) => {
            let color =
                ui.allocate_ui(ui.available_size() - vec2(20.0, 0.0), |ui| field.add_color(ui, channels));
            // A colour picker reaches neither alpha nor values above 1.
            ui.spacing_mut().button_padding.x = 1.0;
            let button = show_icon_button(ui, icons::DOTS_THREE, &format!("Channels of {}", field.label));
            let popup = egui::Popup::menu(&button).id(color.response.id.with("channels"));
            popup.close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
                ui.set_width(170.0);
                for (channel, label) in channels.iter_mut().zip(["Red", "Green", "Blue", "Alpha"]) {
                    Field::new(label, field.tooltip).show_number(ui, channel);
                }
            });
        }
        (Value::Numbers(numbers), _) => field.add_numbers(ui, numbers),
        (Value::Name(_), _) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_show_three_significant_digits() {
        let numbers = [0.0, -1e-9, 0.07125403, 1.5, 100.0, 1234.56, -20.0];
        assert_eq!(numbers.map(format_number), ["0", "0", "0.0713", "1.5", "100", "1234.6", "-20"]);
    }
}
