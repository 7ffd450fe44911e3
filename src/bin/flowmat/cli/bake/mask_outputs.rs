//! The files that the bake of a mask writes: the flow map, its mask, its land image and its scene.

use std::path::{Path, PathBuf};

use flowmat::bake::{Baked, Cell, Mask};
use flowmat::material::Pixels;
use flowmat::scene::{FlowMapLink, Source, read_image, riverside};
use glam::UVec2;

use super::arguments::BakeArgs;
use super::target::{BakeInput, MapTarget, OutputFile, SceneAction};
use crate::document::linked_files::{
    default_land_source, default_mask_source, embed_mask, read_embedded_mask,
};
use crate::error::{AppError, Result};
use crate::output::{self, Overwrite};

pub struct MaskOutputs {
    target: MapTarget,
    /// The files of the scene in `scene_action` come first, then those of other scenes that show the map.
    masks: Vec<PathBuf>,
    lands: Vec<PathBuf>,
}

impl MaskOutputs {
    /// Fails if one of the files is the input, before the solver runs.
    pub fn new(args: &BakeArgs, target: MapTarget) -> Result<Self> {
        let map_source = Source::new(&target.path);
        let mut plan = Self { target, masks: vec![], lands: vec![] };
        let other_links = plan.target.other_scenes.iter().map(|other| other.get_link(&map_source));
        for link in plan.create_link().into_iter().chain(other_links) {
            push_unique(&mut plan.lands, link.land);
            let is_first_of_named_scene = args.scene.is_some() && plan.masks.is_empty();
            push_unique(
                &mut plan.masks,
                link.mask.filter(|mask| is_first_of_named_scene || is_existing(mask)),
            );
        }
        // The editor finds a mask by this name too, so an old one would bring back the old banks.
        push_unique(&mut plan.masks, Some(default_mask_source(&map_source)).filter(is_existing));
        for land in &plan.lands {
            output::reject_input_overwrite(land, std::slice::from_ref(&args.input))?;
        }
        Ok(plan)
    }

    /// Fails if a scene that was not named would show a map of `size` stretched.
    fn check_other_scenes_fit(&self, size: UVec2) -> Result<()> {
        if !self.target.other_scenes.is_empty()
            && let Some(old_size) = read_image_size(&Source::new(&self.target.path))
            && let Some(scene) =
                self.target.other_scenes.iter().find(|scene| scene.needs_reshaping(old_size, size))
        {
            let path = scene.path.display();
            let flow_map = self.target.path.display();
            return Err(AppError::Usage(format!(
                "{path} shows {flow_map} in the shape of {}x{}, but the new map is {}x{}; \
                 update it with --scene {path}, or choose another output",
                old_size.x, old_size.y, size.x, size.y
            )));
        }
        Ok(())
    }

    /// Returns the link that the scene in `scene_action` has after the bake.
    fn create_link(&self) -> Option<FlowMapLink> {
        let flow_map = Source::new(&self.target.path);
        let mask = Some(default_mask_source(&flow_map));
        match &self.target.scene_action {
            SceneAction::None => None,
            SceneAction::Create(path) => Some(FlowMapLink {
                mask,
                land: Some(default_land_source(&Source::new(path))),
                ..FlowMapLink::new(flow_map)
            }),
            SceneAction::Update(scene, old_map) => {
                let old_link = scene.get_link(old_map);
                let old_mask = old_link.mask.clone().filter(|_| old_map.is_same_file(&flow_map));
                Some(FlowMapLink { flow_map, mask: old_mask.or(mask), ..old_link })
            }
        }
    }

    /// Returns the flow map that the land images were created for.
    fn get_old_flow_map(&self) -> Source {
        match &self.target.scene_action {
            SceneAction::Update(_, old_map) => old_map.clone(),
            _ => Source::new(&self.target.path),
        }
    }

    pub fn write_files(self, args: &BakeArgs, mask: &Mask, baked: &Baked) -> Result<()> {
        self.check_other_scenes_fit(baked.size)?;
        let mut files = vec![];
        let mut embedded_mask = mask.clone();
        for path in &self.masks {
            let existing_pixels = read_image(&Source::new(path)).ok();
            let existing = existing_pixels.as_ref().map(Mask::from_pixels);
            if Source::new(path).is_same_file(&Source::new(&args.input)) {
                embedded_mask = check_input_as_linked_mask(path, existing, mask)?;
                continue;
            }
            let pixels = mask.to_pixels();
            if existing.as_ref() != Some(mask) {
                files.push(create_image_file(path, &pixels, Overwrite::IfUnmodified)?);
            } else if !output::is_unmodified(path)
                && existing_pixels.is_some_and(|old| is_same_image(&old, &pixels))
            {
                // The file is exactly what this bake generates, and only lacks the digest.
                files.push(create_image_file(path, &pixels, Overwrite::Always)?);
            }
        }
        if !self.lands.is_empty() {
            let land = riverside::create_land_image(mask)?;
            for path in &self.lands {
                let is_replaceable =
                    !path.exists() || output::is_unmodified(path) || self.is_generated_land(path);
                let overwrite = if is_replaceable { Overwrite::Always } else { Overwrite::IfUnmodified };
                files.push(create_image_file(path, &land, overwrite)?);
            }
        }
        let map_file = self.target.encode_map(baked, BakeInput::Mask(mask))?;
        files.push(OutputFile { contents: embed_mask(map_file.contents, &embedded_mask), ..map_file });
        self.target.commit(args, files, self.create_scene_text(baked)?)
    }

    /// Returns `None` if no scene is to be written.
    fn create_scene_text(&self, baked: &Baked) -> Result<Option<String>> {
        let Some(link) = self.create_link() else { return Ok(None) };
        match (&self.target.scene_action, link.land.clone()) {
            (SceneAction::Create(path), Some(land)) => {
                let mut scene = riverside::create_scene(baked, self.target.axes, link.flow_map.clone(), land);
                scene.set_flow_map_link(link);
                Ok(Some(scene.to_toml(output::parent_directory(path))))
            }
            (SceneAction::Update(scene, old_map), _) => {
                scene.update_text(old_map, &link, self.target.axes, read_image_size(old_map), baked.size)
            }
            _ => Ok(None),
        }
    }

    /// Whether a land image without a digest, as version 0.1 and the editor write it, is exactly
    /// what the old map's mask gives.
    fn is_generated_land(&self, path: &Path) -> bool {
        let Ok(existing) = read_image(&Source::new(path)) else { return false };
        let old_map = self.get_old_flow_map();
        let embedded_mask = read_image_size(&old_map).and_then(|size| read_embedded_mask(&old_map, size));
        let mask_files = self.masks.iter().map(Source::new).chain([default_mask_source(&old_map)]);
        let stored_masks =
            mask_files.filter_map(|source| Some(Mask::from_pixels(&read_image(&source).ok()?)));
        let mut masks = embedded_mask.into_iter().chain(stored_masks);
        masks
            .any(|mask| riverside::create_land_image(&mask).is_ok_and(|land| is_same_image(&land, &existing)))
    }
}

/// The input is never rewritten, so if it is also the map's linked mask, the editor must read the
/// same land from it. Returns the mask as the editor reads it.
fn check_input_as_linked_mask(path: &Path, stored: Option<Mask>, solved: &Mask) -> Result<Mask> {
    let has_same_land = |stored: &Mask| {
        stored.cells().iter().zip(solved.cells()).all(|(&a, &b)| (a == Cell::Land) == (b == Cell::Land))
    };
    stored.filter(has_same_land).ok_or_else(|| {
        AppError::Usage(format!(
            "{} is the name of the output's own mask, which must be white water on black land, \
             up to the edges; rename it, or choose another output",
            path.display()
        ))
    })
}

fn create_image_file(path: &Path, pixels: &Pixels, overwrite: Overwrite) -> Result<OutputFile> {
    Ok(OutputFile { path: path.into(), contents: output::encode_pixels(path, pixels)?, overwrite })
}

fn is_same_image(a: &Pixels, b: &Pixels) -> bool {
    a.size() == b.size() && a.texels() == b.texels()
}

fn read_image_size(source: &Source) -> Option<UVec2> {
    read_image(source).ok().map(|pixels| pixels.size())
}

fn is_existing(source: &Source) -> bool {
    source.path().is_some_and(Path::exists)
}

/// Adds the path of `source`, unless it is not on disk or `paths` already leads to that file.
fn push_unique(paths: &mut Vec<PathBuf>, source: Option<Source>) {
    if let Some(source) = source
        && let Some(path) = source.path()
        && !paths.iter().any(|known| Source::new(known).is_same_file(&source))
    {
        paths.push(path.to_owned());
    }
}
