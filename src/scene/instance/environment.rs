//! The environment map of a scene instance, and the targets that it lights.

use super::resource_cache::ResourceCache;
use crate::material::{Pixels, Sampling, Wrap};
use crate::renderer::{EnvironmentMap, TargetId, TextureDesc, TextureId};
use crate::scene::assets::Assets;
use crate::scene::model::Scene;
use crate::{Error, Renderer, Result};

#[derive(Default)]
pub struct InstanceEnvironment {
    textures: ResourceCache<(), Pixels, TextureId>,
    map: Option<TextureId>,
    /// They follow `map`, so that a replaced texture can be removed.
    targets: Vec<TargetId>,
}

impl InstanceEnvironment {
    /// Returns the texture of the scene's map, and uploads it if it is missing or outdated.
    pub fn upload_map(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        assets: &Assets,
    ) -> Result<Option<TextureId>> {
        let Some(source) = scene.environment.as_ref().and_then(|environment| environment.map.as_ref()) else {
            return Ok(None);
        };
        let Some(pixels) = &assets.environment_map else {
            return Err(Error::Invalid(format!("`assets` lacks the environment map {source}")));
        };
        let name = source.name();
        let sampling = Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampling::default() };
        let desc = TextureDesc { sampling, ..TextureDesc::color(&name, pixels) };
        self.textures.get_or_upload(&(), pixels, || renderer.add_texture(&desc)).map(Some)
    }

    /// `map` is the result of `upload_map`.
    pub fn set_map(&mut self, renderer: &mut Renderer, map: Option<TextureId>) -> Result<()> {
        if map == self.map {
            return Ok(());
        }
        for &target in &self.targets {
            match set_target_map(renderer, target, map) {
                Ok(()) | Err(Error::Stale(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(texture) = map {
            self.textures.add_reference(texture);
        }
        if let Some(old_texture) = std::mem::replace(&mut self.map, map) {
            self.textures.release_reference(old_texture);
        }
        Ok(())
    }

    pub fn add_target(&mut self, renderer: &mut Renderer, target: TargetId) -> Result<()> {
        set_target_map(renderer, target, self.map)?;
        if !self.targets.contains(&target) {
            self.targets.push(target);
        }
        Ok(())
    }

    pub fn remove_unused_textures(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.textures.remove_unreferenced(|texture| renderer.remove_texture(texture))
    }
}

fn set_target_map(renderer: &mut Renderer, target: TargetId, map: Option<TextureId>) -> Result<()> {
    // SAFETY: the map is no cube view.
    unsafe { renderer.set_environment_map(target, map.map(EnvironmentMap::Equirectangular)) }
}
