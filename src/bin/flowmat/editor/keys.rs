//! The key bindings. The help is generated from the same table.

use egui::os::OperatingSystem;
use egui::{Event, Key, KeyboardShortcut, ModifierNames, Modifiers};

use super::file_dialogs::DialogPurpose;
use super::layout::Panel;
use super::tools::SceneTool;
use crate::diagram::Diagram;
use crate::document::Tool;
use flowmat::mesh::Primitive;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    ToggleHelp,
    TogglePanel,
    ToggleStatistics,
    TogglePause,
    ScrubBack,
    ScrubForward,
    PlayFaster,
    PlaySlower,
    OpenNextScene,
    ResetView,
    ToggleDiagram(Diagram),
    CycleAxes,
    ToggleTool(Tool),
    ShrinkBrush,
    GrowBrush,
    MakeIncompressible,
    NewMap,
    Undo,
    Redo,
    Save,
    Screenshot,
    Capture,
    Cancel,
    Quit,
    OpenDialog(DialogPurpose),
    ShowPanel(Panel),
    ResetLayout,
    UseTool(SceneTool),
    AddShape(Primitive),
    AddMaterial,
    Duplicate,
    Delete,
    Rename,
    FrameSelection,
    ToggleLiveWater,
    RestartWater,
    Bake,
}

struct Binding {
    shortcut: KeyboardShortcut,
    action: Action,
    /// `{command}` stands for the name of the command modifier.
    description: &'static str,
}

const fn bind(modifiers: Modifiers, key: Key, action: Action, description: &'static str) -> Binding {
    Binding { shortcut: KeyboardShortcut::new(modifiers, key), action, description }
}

const NONE: Modifiers = Modifiers::NONE;
const COMMAND: Modifiers = Modifiers::COMMAND;

const BINDINGS: &[Binding] = &[
    bind(NONE, Key::H, Action::ToggleHelp, "show or hide this list"),
    bind(NONE, Key::P, Action::TogglePanel, "show or hide all panels"),
    bind(NONE, Key::Space, Action::TogglePause, "pause or play"),
    bind(NONE, Key::ArrowLeft, Action::ScrubBack, "scrub back"),
    bind(NONE, Key::ArrowRight, Action::ScrubForward, "scrub forward"),
    bind(NONE, Key::ArrowUp, Action::PlayFaster, "play faster"),
    bind(NONE, Key::ArrowDown, Action::PlaySlower, "play slower"),
    bind(NONE, Key::G, Action::OpenNextScene, "open the next scene of the gallery"),
    bind(NONE, Key::R, Action::ResetView, "reset the view"),
    bind(NONE, Key::F, Action::FrameSelection, "frame the selection"),
    bind(NONE, Key::W, Action::UseTool(SceneTool::Move), "select and move; {command} snaps"),
    bind(NONE, Key::E, Action::UseTool(SceneTool::Rotate), "select and rotate"),
    bind(NONE, Key::C, Action::UseTool(SceneTool::Scale), "select and scale"),
    bind(NONE, Key::L, Action::ToggleLiveWater, "show live water, or the last bake"),
    bind(NONE, Key::B, Action::Bake, "bake the steady flow into maps and a mesh"),
    bind(COMMAND, Key::D, Action::Duplicate, "duplicate the selection"),
    bind(NONE, Key::Delete, Action::Delete, "delete the selection"),
    bind(NONE, Key::Backspace, Action::Delete, "delete the selection"),
    bind(NONE, Key::F2, Action::Rename, "rename an object or a material"),
    bind(NONE, Key::A, Action::ToggleDiagram(Diagram::Arrows), "show the flow as arrows"),
    bind(NONE, Key::V, Action::ToggleDiagram(Diagram::Speed), "show its speed"),
    bind(NONE, Key::D, Action::ToggleDiagram(Diagram::Depth), "show its depth"),
    bind(NONE, Key::M, Action::ToggleDiagram(Diagram::Foam), "show its foam"),
    bind(NONE, Key::T, Action::ToggleDiagram(Diagram::Stretch), "show how it stretches the texture"),
    bind(NONE, Key::X, Action::CycleAxes, "try the next flow_axes"),
    bind(NONE, Key::Num1, Action::ToggleTool(Tool::Comb), "comb: the water follows the stroke"),
    bind(NONE, Key::Num2, Action::ToggleTool(Tool::Swirl), "swirl; clockwise with {command}"),
    bind(NONE, Key::Num3, Action::ToggleTool(Tool::Speed), "speed up; with {command}, slow down"),
    bind(NONE, Key::Num4, Action::ToggleTool(Tool::Smooth), "smooth"),
    bind(NONE, Key::Num5, Action::ToggleTool(Tool::Erase), "erase to still water"),
    bind(NONE, Key::Num6, Action::ToggleTool(Tool::Land), "paint land; the water flows around it"),
    bind(NONE, Key::Num7, Action::ToggleTool(Tool::Water), "paint water"),
    bind(NONE, Key::Num8, Action::ToggleTool(Tool::Inflow), "paint inflow"),
    bind(NONE, Key::Num9, Action::ToggleTool(Tool::Outflow), "paint outflow"),
    bind(NONE, Key::Num0, Action::ToggleTool(Tool::Foam), "paint foam; with {command}, remove it"),
    bind(NONE, Key::OpenBracket, Action::ShrinkBrush, "a smaller brush"),
    bind(NONE, Key::CloseBracket, Action::GrowBrush, "a larger brush"),
    bind(NONE, Key::I, Action::MakeIncompressible, "make the flow incompressible"),
    bind(NONE, Key::N, Action::NewMap, "a new, blank flow map"),
    bind(COMMAND, Key::Z, Action::Undo, "undo"),
    bind(COMMAND, Key::Y, Action::Redo, "redo"),
    bind(COMMAND.plus(Modifiers::SHIFT), Key::Z, Action::Redo, "redo"),
    bind(
        COMMAND,
        Key::O,
        Action::OpenDialog(DialogPurpose::Open),
        "open a scene, heightmap, flow map or mesh",
    ),
    bind(COMMAND, Key::I, Action::OpenDialog(DialogPurpose::Import), "import a heightmap, mesh or texture"),
    bind(COMMAND, Key::S, Action::Save, "save"),
    bind(COMMAND.plus(Modifiers::SHIFT), Key::S, Action::OpenDialog(DialogPurpose::SaveAs), "save as"),
    bind(COMMAND, Key::E, Action::ShowPanel(Panel::Export), "export"),
    bind(NONE, Key::S, Action::Screenshot, "save a screenshot in the working directory"),
    bind(NONE, Key::F12, Action::Capture, "save a RenderDoc capture there"),
    bind(NONE, Key::Escape, Action::Cancel, "cancel a drag, a solve, a bake or an export"),
    bind(COMMAND, Key::Q, Action::Quit, "quit"),
];

const POINTER_HELP: &[(&str, &str)] = &[
    ("Click", "select, with Shift several; or use the tool"),
    ("Drag", "orbit, or paint; a brush's key again puts it away"),
    ("Right drag", "orbit; with W A S D Q E, fly"),
    ("Middle or Shift drag", "pan"),
    ("Wheel", "zoom"),
    ("Drop a file", "open or import it"),
];

pub fn get_command_key_name(os: OperatingSystem) -> &'static str {
    if os.is_mac() { "Cmd" } else { "Ctrl" }
}

impl Binding {
    fn format_shortcut(&self, os: OperatingSystem) -> String {
        let text = self.shortcut.format(&ModifierNames::NAMES, os.is_mac());
        text.replace("OpenBracket", "[").replace("CloseBracket", "]")
    }

    fn format_description(&self, os: OperatingSystem) -> String {
        self.description.replace("{command}", get_command_key_name(os))
    }

    /// Many layouts have no unmodified key for digits and brackets.
    fn is_brush_key(&self) -> bool {
        matches!(self.action, Action::ToggleTool(_) | Action::ShrinkBrush | Action::GrowBrush)
    }
}

impl Action {
    pub fn format_shortcut(self, os: OperatingSystem) -> Option<String> {
        Some(BINDINGS.iter().find(|binding| binding.action == self)?.format_shortcut(os))
    }

    /// Its description and its key.
    pub fn format_tooltip(self, os: OperatingSystem) -> String {
        if let Self::UseTool(tool) = self
            && SceneTool::WATER_TOOLS.contains(&tool)
        {
            let requirement = if tool.needs_terrain() { " It needs a terrain." } else { "" };
            return format!("{}{requirement}", tool.hint());
        }
        let binding = BINDINGS.iter().find(|binding| binding.action == self);
        binding.map_or_default(|binding| {
            format!("{} ({})", binding.format_description(os), binding.format_shortcut(os))
        })
    }
}

/// A brush key matches its character even if that needs Shift or AltGr, and otherwise the key that has its
/// position on a US keyboard.
fn find_action(key: Key, physical_key: Option<Key>, modifiers: Modifiers) -> Option<Action> {
    // Windows reports AltGr as Ctrl+Alt.
    let is_character = !modifiers.mac_cmd && (!modifiers.ctrl || modifiers.alt);
    let matches_character = |binding: &&Binding| {
        binding.shortcut.logical_key == key
            && (modifiers.matches_exact(binding.shortcut.modifiers) || binding.is_brush_key() && is_character)
    };
    let matches_position = |binding: &&Binding| {
        binding.is_brush_key() && Some(binding.shortcut.logical_key) == physical_key && modifiers.is_none()
    };
    let binding =
        BINDINGS.iter().find(matches_character).or_else(|| BINDINGS.iter().find(matches_position))?;
    Some(binding.action)
}

/// The actions whose keys were pressed since the last frame, in order.
pub fn read_actions(context: &egui::Context) -> Vec<Action> {
    let to_action = |event: &Event| match *event {
        Event::Key { key, physical_key, modifiers, pressed: true, .. } => {
            find_action(key, physical_key, modifiers)
        }
        _ => None,
    };
    let mut actions: Vec<Action> = context.input(|input| input.events.iter().filter_map(to_action).collect());
    // While the secondary button is down, letters fly the camera.
    if context.input(|input| input.pointer.secondary_down()) {
        actions.retain(|&action| action == Action::Cancel);
    }
    actions
}

/// How many of the queued `events` one frame may process. A frame paints, then commits, then performs
/// actions, so a button press after a key or a release must wait, and so must everything after a key that
/// moves the keyboard's focus.
/// Tools read the pointer's last position, so motion after a press or a release waits too.
pub fn count_frame_events(events: &[Event]) -> usize {
    let mut has_step_ended = false;
    let mut has_button_changed = false;
    for (index, event) in events.iter().enumerate() {
        has_button_changed |= matches!(event, Event::PointerButton { .. });
        match event {
            Event::PointerMoved(_) if has_button_changed => return index,
            Event::Key { key: Key::Escape | Key::F2 | Key::Enter, pressed: true, .. } => return index + 1,
            Event::PointerButton { pressed: true, .. } if has_step_ended => return index,
            Event::Key { pressed: true, .. } | Event::PointerButton { pressed: false, .. } => {
                has_step_ended = true
            }
            _ => {}
        }
    }
    events.len()
}

/// Each input and its description.
fn create_help_rows(os: OperatingSystem) -> Vec<(String, String)> {
    let key_rows =
        BINDINGS.iter().map(|binding| (binding.format_shortcut(os), binding.format_description(os)));
    let pointer_rows = POINTER_HELP.iter().map(|&(input, description)| (input.into(), description.into()));
    key_rows.chain(pointer_rows).collect()
}

pub fn show_help(context: &egui::Context, is_open: &mut bool) {
    let rows = create_help_rows(context.os());
    let window =
        egui::Window::new("Keys and Mouse").anchor(egui::Align2::CENTER_CENTER, [0.0, 0.0]).open(is_open);
    window.collapsible(false).scroll(true).default_size([940.0, 600.0]).show(context, |ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        ui.horizontal_top(|ui| {
            for (index, column) in rows.chunks(rows.len().div_ceil(2)).enumerate() {
                egui::Grid::new(index).striped(true).show(ui, |ui| {
                    for (input, description) in column {
                        ui.strong(input);
                        ui.label(description);
                        ui.end_row();
                    }
                });
            }
        });
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_names_the_command_key_of_the_platform() {
        for (os, expected, unexpected) in
            [(OperatingSystem::Mac, "Cmd", "Ctrl"), (OperatingSystem::Windows, "Ctrl", "Cmd")]
        {
            let help = format!("{:?}", create_help_rows(os));
            assert!(
                help.contains(&format!("{expected}+Q"))
                    && help.contains(&format!("clockwise with {expected}")),
                "{help}"
            );
            assert!(!help.contains(unexpected), "{help}");
        }
    }

    #[test]
    fn brush_keys_match_by_character_or_position() {
        let alt_gr = Modifiers::CTRL | Modifiers::COMMAND | Modifiers::ALT;
        let cases = [
            // AZERTY
            (Key::Minus, Key::Num6, NONE, Some(Action::ToggleTool(Tool::Land))),
            (Key::Num6, Key::Num6, Modifiers::SHIFT, Some(Action::ToggleTool(Tool::Land))),
            (Key::OpenBracket, Key::Num5, alt_gr, Some(Action::ShrinkBrush)),
            (Key::A, Key::Q, NONE, Some(Action::ToggleDiagram(Diagram::Arrows))),
            (Key::Q, Key::A, NONE, None),
            // Czech
            (Key::Plus, Key::Num1, NONE, Some(Action::ToggleTool(Tool::Comb))),
            (Key::CloseBracket, Key::G, Modifiers::ALT, Some(Action::GrowBrush)),
            // Ctrl+Minus zooms the interface.
            (Key::Minus, Key::Num6, Modifiers::CTRL | Modifiers::COMMAND, None),
            (Key::Q, Key::Q, Modifiers::MAC_CMD | Modifiers::COMMAND, Some(Action::Quit)),
        ];
        for (key, physical_key, modifiers, expected) in cases {
            assert_eq!(
                find_action(key, Some(physical_key), modifiers),
                expected,
                "{key:?} at {physical_key:?}"
            );
        }
    }
}
