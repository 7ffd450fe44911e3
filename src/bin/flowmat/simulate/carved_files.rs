//! The carved heightmap, with the files that georeference it.
//!
//! Most heightmap formats cannot hold a digest, so flow.png lists the hashes of these files.

use std::path::Path;

use flowmat::scene::{Source, edit_heightmap_file};
use flowmat::terrain::RiverCarver;
use twox_hash::XxHash64;

use super::flow_map_file::{FLOW_MAP, read_text_chunk};
use super::input::SimulationInput;
use super::output_directory::{OutputDirectory, OutputFile};
use crate::error::Result;
use crate::output::{self, Overwrite};

pub const HASHES_KEYWORD: &str = "flowmat carved files";

/// Returns no file if there is no river and no stroke. Fails if one could not be written later.
pub fn encode_carved_files(directory: &OutputDirectory, input: &SimulationInput) -> Result<Vec<OutputFile>> {
    let Some(terrain) = input
        .scene
        .terrain
        .as_ref()
        .filter(|terrain| !input.network.centerlines().is_empty() || !terrain.strokes.is_empty())
    else {
        return Ok(vec![]);
    };
    let source = terrain.source.file();
    let heightmap = edit_heightmap_file(source, &terrain.settings, |heights, min_height| {
        let mut carver = RiverCarver::new(heights.clone(), min_height);
        carver.update(&input.network);
        carver.into_heightfield().with_strokes(&terrain.strokes)
    })?;
    let get_name = |extension: &str| format!("{}-carved.{extension}", source.stem());
    let mut files = Vec::new();
    // Strokes can leave the range of an integer format, whereas a float TIFF holds any height.
    let is_storable = terrain.strokes.is_empty()
        || input.terrain.height_range().iter().all(|height| input.height_limits.contains(height));
    match heightmap.filter(|_| is_storable) {
        Some(heightmap) => {
            files.push(
                directory
                    .create_file(get_name(&source.extension()).trim_end_matches('.'), heightmap.contents),
            );
            for (extension, contents) in heightmap.sidecars {
                files.push(directory.create_file(&get_name(extension), contents));
            }
        }
        None => {
            let heights = &input.terrain;
            let extent = heights.grid().extent();
            let description =
                format!("Heights in metres, over {} m by {} m around the origin.", extent.x, extent.y);
            files.push(directory.create_tiff(
                &get_name("tif"),
                heights.grid(),
                heights.heights(),
                &description,
            )?);
        }
    }
    let inputs = input.list_data_files();
    for file in &mut files {
        output::reject_input_overwrite(&file.path, &inputs)?;
        file.has_digest = false;
        if is_unmodified_carved_file(&file.path)
            || std::fs::read(&file.path).is_ok_and(|old| old == file.contents)
        {
            file.overwrite = Overwrite::Always;
        }
        if file.path.exists() {
            output::check_writable(&file.path, file.overwrite)?;
        }
    }
    Ok(files)
}

fn format_hash(contents: &[u8]) -> String {
    format!("{:016x}", XxHash64::oneshot(0, contents))
}

/// The text of the chunk [`HASHES_KEYWORD`].
pub fn format_hashes(files: &[OutputFile]) -> String {
    Vec::from_iter(files.iter().map(|file| format_hash(&file.contents))).join(" ")
}

/// Whether the run that wrote the flow.png beside `path` wrote that file as it is now.
pub fn is_unmodified_carved_file(path: &Path) -> bool {
    let hashes = read_text_chunk(&Source::new(path.with_file_name(FLOW_MAP)), HASHES_KEYWORD);
    hashes.is_some_and(|hashes| {
        std::fs::read(path).is_ok_and(|contents| hashes.contains(&format_hash(&contents)))
    })
}
