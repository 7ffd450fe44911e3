//! The arguments that name the scene to open.

use std::path::PathBuf;

use flowmat::scene::{Loader, Source};

use crate::document::Document;
use crate::error::Result;

#[derive(clap::Args)]
pub struct SceneArgs {
    /// A scene file, a Unity .mat, a bare flow map, a heightmap, a mesh, or river, waterfall, flood, lava, energy, pools or lesson from the gallery [default: river]
    scene: Option<PathBuf>,
    /// Read a Unity property as one of flowmat's keys, as in _Current=flow; may be repeated
    #[arg(long, value_name = "PROPERTY=KEY", value_delimiter = ',', value_parser = parse_unity_mapping)]
    map: Vec<(String, String)>,
}

impl SceneArgs {
    /// A file takes precedence over a gallery scene of the same name.
    pub fn source(&self) -> Source {
        let Some(path) = &self.scene else { return Source::demo() };
        match Source::gallery().find(|scene| path.as_os_str().eq_ignore_ascii_case(scene.stem())) {
            Some(gallery_scene) if !path.is_file() => gallery_scene,
            _ => Source::new(path),
        }
    }

    pub fn loader(&self) -> Loader {
        Loader::with_unity_names(self.map.clone())
    }

    /// Loads the scene without printing its notes.
    pub fn load_document(&self) -> Result<Document> {
        Document::load(&mut self.loader(), self.source())
    }

    /// Loads the scene and prints its notes.
    pub fn open_document(&self) -> Result<Document> {
        let document = self.load_document()?;
        document.print_notes();
        Ok(document)
    }
}

/// Unity's properties start with an underscore and scene keys never do, so either order is accepted.
fn parse_unity_mapping(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (left, right) = text.split_once('=').ok_or("give a property and a key, as in _Current=flow")?;
    let (property, key) = if right.starts_with('_') { (right, left) } else { (left, right) };
    Ok((property.into(), key.to_lowercase()))
}
