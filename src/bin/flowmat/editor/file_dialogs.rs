//! The platform's file dialogs. The window keeps running while one is open.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use crate::document::Waker;
use flowmat::material::Slot;
use flowmat::scene::SceneMaterialId;

const SCENE_EXTENSIONS: &[&str] = &["toml", "mat"];
const IMAGE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "tga", "tif", "tiff", "exr", "bmp", "webp", "dds", "ktx2"];
const HEIGHTMAP_EXTENSIONS: &[&str] = &["png", "tif", "tiff", "exr", "raw", "r16", "r32", "asc"];
const MESH_EXTENSIONS: &[&str] = &["obj", "gltf", "glb", "fbx"];

/// What the chosen path is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DialogPurpose {
    Open,
    Import,
    SaveAs,
    Texture(SceneMaterialId, Slot),
    ExportFiles,
    ExportPackage,
    ExportAnimation,
}

#[derive(Debug, Clone)]
pub struct DialogRequest {
    pub purpose: DialogPurpose,
    /// The directory in which the dialog starts.
    pub directory: PathBuf,
    /// The suggested name of a file to write.
    pub file_name: String,
}

/// Resolves to `None` if the dialog is cancelled.
pub type PathFuture = Pin<Box<dyn Future<Output = Option<PathBuf>> + Send>>;
/// Opens a dialog. It is called on the main thread, as macOS requires.
pub type DialogBackend = Box<dyn Fn(DialogRequest) -> PathFuture>;

pub fn show_native_dialog(request: DialogRequest) -> PathFuture {
    fn to_path_future(file: impl Future<Output = Option<rfd::FileHandle>> + Send + 'static) -> PathFuture {
        Box::pin(async { Some(file.await?.path().to_owned()) })
    }
    let dialog = rfd::AsyncFileDialog::new().set_directory(&request.directory);
    let assets = [IMAGE_EXTENSIONS, HEIGHTMAP_EXTENSIONS, MESH_EXTENSIONS].concat();
    let pick_file = |dialog: rfd::AsyncFileDialog, title: &str, filter: &str, extensions: &[&str]| {
        // Filters are case-sensitive on Linux.
        let mut spellings = Vec::from_iter(extensions.iter().map(|extension| extension.to_string()));
        spellings.extend(extensions.iter().map(|extension| extension.to_uppercase()));
        let dialog = dialog.set_title(title).add_filter(filter, &spellings).add_filter("All files", &["*"]);
        to_path_future(dialog.pick_file())
    };
    match request.purpose {
        DialogPurpose::Open => pick_file(
            dialog,
            "Open",
            "Scenes, heightmaps, flow maps and meshes",
            &[SCENE_EXTENSIONS, &assets].concat(),
        ),
        DialogPurpose::Import => pick_file(dialog, "Import", "Heightmaps, meshes and textures", &assets),
        DialogPurpose::Texture(..) => pick_file(dialog, "Choose a Texture", "Images", IMAGE_EXTENSIONS),
        DialogPurpose::SaveAs => {
            let dialog = dialog.set_title("Save As").add_filter("Scenes", &["toml"]);
            to_path_future(dialog.set_file_name(request.file_name).save_file())
        }
        DialogPurpose::ExportAnimation => {
            to_path_future(dialog.set_title("Export Animation").set_file_name(request.file_name).save_file())
        }
        DialogPurpose::ExportFiles | DialogPurpose::ExportPackage => {
            to_path_future(dialog.set_title("Export to Directory").pick_folder())
        }
    }
}

pub struct FileDialogs {
    backend: DialogBackend,
    open_dialog: Option<(DialogPurpose, Receiver<Option<PathBuf>>)>,
    waker: Waker,
}

impl FileDialogs {
    pub fn new(backend: DialogBackend, waker: Waker) -> Self {
        Self { backend, open_dialog: None, waker }
    }

    pub fn is_open(&self) -> bool {
        self.open_dialog.is_some()
    }

    /// Does nothing while another dialog is open.
    pub fn open_dialog(&mut self, request: DialogRequest) {
        if self.is_open() {
            return;
        }
        let (sender, receiver) = channel();
        self.open_dialog = Some((request.purpose, receiver));
        let path = (self.backend)(request);
        let waker = self.waker.clone();
        std::thread::spawn(move || {
            if sender.send(pollster::block_on(path)).is_ok() {
                waker();
            }
        });
    }

    /// Drops the answer of the open dialog, which was meant for a document that has been closed.
    pub fn discard_answer(&mut self) {
        self.open_dialog = None;
    }

    /// Returns the path that the user has just chosen.
    pub fn take_answer(&mut self) -> Option<(DialogPurpose, PathBuf)> {
        let answer = self.open_dialog.as_ref()?.1.try_recv();
        if answer == Err(TryRecvError::Empty) {
            return None;
        }
        let (purpose, _) = self.open_dialog.take()?;
        Some((purpose, answer.ok()??))
    }
}
