//! A directory of files with fixed names, which are checked before the simulation and written after it.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use flowmat::scene::{Scene, Source};
use flowmat::terrain::Grid;
use tiff::encoder::{TiffEncoder, colortype::Gray32Float};
use tiff::tags::Tag;

use crate::error::{AppError, Result};
use crate::output::{self, Overwrite, Transaction};

pub const WATER_MESH: &str = "water.glb";
const SCENE: &str = "scene.toml";

/// A scene file with its parsed contents.
pub type SceneFile = (Source, Scene);

pub struct OutputDirectory {
    pub path: PathBuf,
    pub overwrite: Overwrite,
}

#[derive(Clone)]
pub struct OutputFile {
    pub path: PathBuf,
    pub contents: Vec<u8>,
    pub overwrite: Overwrite,
    /// Whether a later run may replace it as long as nobody edits it.
    pub has_digest: bool,
}

impl OutputDirectory {
    /// Fails if one of `names` is among `inputs`, or cannot or may not be written.
    pub fn check_files(&self, names: &[&str], inputs: &[PathBuf]) -> Result<()> {
        // The transaction is never committed, so it removes the directory again.
        let mut transaction = Transaction::new();
        transaction.create_directory(&self.path)?;
        for name in names {
            let path = self.path.join(name);
            output::reject_input_overwrite(&path, inputs)?;
            output::check_writable(&path, self.overwrite)?;
        }
        Ok(())
    }

    pub fn get_source(&self, name: &str) -> Source {
        Source::new(self.path.join(name))
    }

    /// Returns `scene_file` if it is the output scene too.
    fn find_scene_to_update<'a>(&self, scene_file: Option<&'a SceneFile>) -> Option<&'a SceneFile> {
        scene_file.filter(|(source, _)| source.is_same_file(&self.get_source(SCENE)))
    }

    /// Like [`check_files`](Self::check_files), for the scene that is made of the input `scene_file`.
    pub fn check_scene(&self, scene_file: Option<&SceneFile>, inputs: &[PathBuf]) -> Result<()> {
        match self.find_scene_to_update(scene_file) {
            Some(_) => output::check_writable(&self.path.join(SCENE), Overwrite::Always),
            None => self.check_files(&[SCENE], inputs),
        }
    }

    /// The file of `scene`, which is an edited copy of the input `scene_file`.
    pub fn create_scene_file(&self, scene_file: Option<&SceneFile>, scene: &Scene) -> Result<OutputFile> {
        let Some((source, saved)) = self.find_scene_to_update(scene_file) else {
            return Ok(self.create_file(SCENE, scene.to_toml(&self.path).into_bytes()));
        };
        let text = scene.update_toml(&source.read_text()?, saved, &self.path);
        let text = text.map_err(|problem| problem.in_file(source))?;
        // Without a new digest, the user's edits stay protected from a run on another input.
        Ok(OutputFile {
            overwrite: Overwrite::Always,
            has_digest: false,
            ..self.create_file(SCENE, text.into_bytes())
        })
    }

    pub fn create_file(&self, name: &str, contents: Vec<u8>) -> OutputFile {
        OutputFile { path: self.path.join(name), contents, overwrite: self.overwrite, has_digest: true }
    }

    /// A TIFF with one float channel.
    pub fn create_tiff(
        &self,
        name: &str,
        grid: Grid,
        field: &[f32],
        description: &str,
    ) -> Result<OutputFile> {
        let mut bytes = Cursor::new(Vec::with_capacity(size_of_val(field) + 4096));
        let mut encode = || {
            let mut encoder = TiffEncoder::new(&mut bytes)?;
            let mut image = encoder.new_image::<Gray32Float>(grid.size().x, grid.size().y)?;
            image.encoder().write_tag(Tag::ImageDescription, description)?;
            image.write_data(field)
        };
        encode().map_err(|cause| AppError::write(&self.path.join(name), io::Error::other(cause)))?;
        Ok(self.create_file(name, bytes.into_inner()))
    }
}

/// Writes all of `files` or none. Of two files with one path, the first is written.
pub fn write_files(files: Vec<OutputFile>) -> Result<()> {
    let mut transaction = Transaction::new();
    let mut written_paths = Vec::new();
    for OutputFile { path, contents, overwrite, has_digest } in files {
        let directory = output::parent_directory(&path);
        transaction.create_directory(directory)?;
        let resolved_directory =
            directory.canonicalize().map_err(|cause| AppError::write(directory, cause))?;
        let resolved_path = resolved_directory.join(Path::new(path.file_name().unwrap_or_default()));
        if written_paths.contains(&resolved_path) {
            continue;
        }
        written_paths.push(resolved_path);
        if has_digest {
            transaction.write_with_digest(&path, &contents, overwrite)?;
        } else {
            transaction.write(&path, &contents, overwrite)?;
        }
    }
    transaction.commit()
}
