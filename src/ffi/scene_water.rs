//! The live and the baked water of a scene.

use std::mem::MaybeUninit;

use super::registry::{Entry, FlowmatRenderer, modify_renderer, read_queries, read_renderer_into};
use super::scenes::FlowmatScene;
use super::simulations::FlowmatSimulation;
use super::status::FlowmatResult;
use super::water_samplers::{FlowmatWaterSampler, insert_sampler};
use crate::Error;
use crate::scene::create_baked_sampler;

/// Gives the live water of a scene that has `live = true`, which the scene draws. Positions on it are in the
/// scene's own space. The handle becomes stale if a reload or a restart starts the water again.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_scene_simulation(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    simulation: Option<&mut MaybeUninit<FlowmatSimulation>>,
) -> FlowmatResult {
    read_renderer_into(renderer, simulation, |entry: &Entry| {
        let Some(water) = entry.get_scene(scene)?.instance.live_water() else {
            return Err(Error::Invalid(
                "the scene has no live water; set `live = true` in [simulation]".into(),
            ));
        };
        read_queries(renderer, |queries| {
            let key = queries.find_simulation(water).ok_or(Error::Stale("simulation"))?;
            Ok(FlowmatSimulation { id: queries.ids.id(key) })
        })
    })
}

/// Returns the live water of a scene to its initial state.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_restart_scene_simulation(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let key = entry.ids.key(scene.id);
        let loaded = entry.scenes.get_mut(key).ok_or(Error::Stale("scene"))?;
        loaded.instance.restart_live_water(
            &mut entry.renderer,
            &loaded.contents.scene,
            &loaded.contents.assets,
        )?;
        entry.publish_scene(key)
    })
}

/// Adds a sampler of a scene's water, in the scene's own space: of its live water if it has any, and otherwise
/// of its objects that show a river with a flow map. Their depth is measured from the terrain.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_add_scene_sampler(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    sampler: Option<&mut MaybeUninit<FlowmatWaterSampler>>,
) -> FlowmatResult {
    read_renderer_into(renderer, sampler, |entry| {
        let loaded = entry.get_scene(scene)?;
        let sampler = match loaded.instance.live_water() {
            Some(water) => water.sampler(),
            None => create_baked_sampler(&loaded.contents.scene, &loaded.contents.assets)?,
        };
        insert_sampler(renderer, sampler)
    })
}
