//! A temporary project directory, and an editor on one of its scenes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{UVec2, Vec2};

use crate::document::linked_files::embed_mask;
use crate::document::motion::{decode_motion, encode_motion};
use crate::document::{
    Brush, Document, EditSession, FlowEditor, Tool, create_blank_map, recover_unsaved_work, reload_document,
    save_document,
};
use crate::output::encode_pixels;
use flowmat::bake::{Cell, Edge, Mask, bake};
use flowmat::material::{Flow, Pixels, iter_coordinates};
use flowmat::scene::{Loader, Source, read_image};

pub const MAP_SIZE: UVec2 = UVec2::splat(96);

pub const MATERIALS: &str = "# Tuned by eye
[materials.river]
kind = 'flow'
flow = { path = 'map.png', wrap = 'clamp' }

[materials.land]
kind = 'texture'
main = 'scene-land.png'

[[objects]]
material = 'river'

[[objects]]
material = 'land'
";
const LINK: &str = "\n[[flow_maps]]\npath = 'map.png'\nmask = 'map.mask.png'\nland = 'scene-land.png'\n";

pub struct Project {
    _directory: tempfile::TempDir,
    root: PathBuf,
}

/// A channel from left to right between rows 8 and 88.
pub fn create_channel_mask() -> Mask {
    let mut mask = Mask::new(MAP_SIZE, Cell::Water);
    fill_cells(&mut mask, Cell::Land, |position| !(8..88).contains(&position.y));
    mask.open_edges(Edge::Left, Edge::Right);
    mask
}

pub fn fill_cells(mask: &mut Mask, value: Cell, is_selected: impl Fn(UVec2) -> bool) {
    for (position, cell) in iter_coordinates(mask.size()).zip(mask.cells_mut()) {
        if is_selected(position) {
            *cell = value;
        }
    }
}

pub fn create_map(get_motion: impl Fn(UVec2) -> Vec2) -> Pixels {
    let mut map = create_blank_map(MAP_SIZE).unwrap();
    for position in iter_coordinates(MAP_SIZE) {
        map.set(position, encode_motion(&map, &Flow::default(), position, get_motion(position)));
    }
    map
}

/// At half the range, so that water can speed up around an obstacle.
pub fn bake_map(mask: &Mask) -> Pixels {
    let baked = bake(mask, Default::default(), &|_| {}).unwrap();
    create_map(|position| baked.motion[(position.y * MAP_SIZE.x + position.x) as usize] / 2.0)
}

pub fn read_motion(map: &Pixels, x: u32, y: u32) -> Vec2 {
    decode_motion(map, &Flow::default(), UVec2::new(x, y))
}

impl Project {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { root: directory.path().canonicalize().unwrap(), _directory: directory }
    }

    /// scene.toml with `map`, and no mask.
    pub fn with_map(map: &Pixels) -> Self {
        let project = Self::new();
        project.write(
            "scene.toml",
            "[materials.river]\nkind = 'flow'\nflow = { path = 'map.png', wrap = 'clamp' }\n",
        );
        project.write_image("map.png", map);
        project
    }

    /// A baked channel whose files are related only by their names.
    pub fn with_version_1_river() -> Self {
        let mask = create_channel_mask();
        let project = Self::with_map(&bake_map(&mask));
        let mut land = Pixels::rgba8(192, 192, &[90; 192 * 192 * 4]).unwrap();
        for position in iter_coordinates(land.size()) {
            land.set(position, land.at(position).with_w(f32::from(!(16..176).contains(&position.y))));
        }
        project.write("scene.toml", MATERIALS);
        project.write_image("map.mask.png", &mask.to_pixels());
        project.write_image("scene-land.png", &land);
        project
    }

    /// The same river with a link in the scene, and the mask embedded in the map.
    pub fn with_linked_river() -> Self {
        let project = Self::with_version_1_river();
        project.write("scene.toml", format!("{MATERIALS}{LINK}"));
        project.write("map.png", embed_mask(project.read("map.png"), &create_channel_mask()));
        project
    }

    /// valley.png: 64 by 48 texels, with a valley that falls from left to right.
    pub fn write_valley(&self) {
        let mut texels = vec![];
        for position in iter_coordinates(UVec2::new(64, 48)) {
            let side = (position.y as f32 - 23.5) / 24.0;
            let code = (65535.0 * (0.25 * (1.0 - position.x as f32 / 63.0) + 0.75 * side * side)) as u16;
            texels.push([code, code, code, u16::MAX]);
        }
        self.write_image("valley.png", &Pixels::new(64, 48, flowmat::material::Texels::U16(texels)).unwrap());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn source(&self, name: &str) -> Source {
        Source::File(self.path(name))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write_image(&self, name: &str, pixels: &Pixels) {
        self.write(name, encode_pixels(&self.path(name), pixels).unwrap());
    }

    pub fn read_image(&self, name: &str) -> Pixels {
        read_image(&self.source(name)).unwrap()
    }

    /// The contents of every file, by name.
    pub fn read_all_files(&self) -> BTreeMap<String, Vec<u8>> {
        let files = self.root.read_dir().unwrap().flatten().filter(|entry| entry.path().is_file());
        files
            .map(|file| (file.file_name().into_string().unwrap(), std::fs::read(file.path()).unwrap()))
            .collect()
    }

    /// Opens the scene `name` as the window does.
    pub fn open(&self, name: &str) -> TestEditor {
        let document = Document::read(&mut Loader::default(), self.source(name)).unwrap();
        let mut session = EditSession::new(document, self.path("backups"), Arc::new(|| {}));
        assert_eq!(recover_unsaved_work(&mut session).notes, [""; 0]);
        let mut editor = TestEditor { session, flow_editor: FlowEditor::new(Arc::new(|| {})) };
        editor.follow_masks();
        editor
    }
}

pub struct TestEditor {
    pub session: EditSession,
    pub flow_editor: FlowEditor,
}

impl TestEditor {
    /// Starts a stroke on the first object through the uvs `points`, at `pressure`.
    pub fn paint_stroke(&mut self, brush: &Brush, points: &[Vec2], pressure: f32) {
        let document = self.session.document();
        let object = document.scene.objects.ids().next().unwrap();
        self.flow_editor.begin_stroke(document, object, brush).unwrap();
        for point in points {
            self.flow_editor.extend_stroke(point.extend(pressure));
        }
    }

    /// Starts a stroke that is a short upward step, 8 texels in radius, to the texel corner (`x`, `y`).
    pub fn paint_dab(&mut self, tool: Tool, x: u32, y: u32) {
        let brush = Brush { tool, size: 8.0 / MAP_SIZE.x as f32, ..Brush::default() };
        let uv = UVec2::new(x, MAP_SIZE.y - y).as_vec2() / MAP_SIZE.as_vec2();
        self.paint_stroke(&brush, &[uv - 1e-4 * Vec2::Y, uv], 1.0);
        while self.flow_editor.is_solving() && !self.session.has_unsaved_work() {
            self.flow_editor.advance(&mut self.session).unwrap();
            std::thread::yield_now();
        }
    }

    pub fn finish_step(&mut self) {
        self.flow_editor.finish_step(&mut self.session).unwrap();
    }

    pub fn click(&mut self, tool: Tool, x: u32, y: u32) {
        self.paint_dab(tool, x, y);
        self.finish_step();
    }

    pub fn save(&mut self) -> Vec<String> {
        let lines = save_document(&mut self.session).unwrap();
        self.reload();
        assert!(!self.session.has_unsaved_work());
        lines
    }

    pub fn reload(&mut self) {
        let document =
            Document::read(&mut Loader::default(), self.session.document().source.clone()).unwrap();
        reload_document(&mut self.session, document);
        self.follow_masks();
    }

    fn follow_masks(&mut self) {
        self.flow_editor.follow_masks(&mut self.session);
        self.finish_step();
    }

    pub fn get_image(&self, name: &str) -> Pixels {
        let document = self.session.document();
        Pixels::clone(&document.assets.images[&document.source.sibling(name)])
    }
}
