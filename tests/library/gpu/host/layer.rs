//! From the reference's layers to the renderer's materials.

use flowmat::Renderer;
use flowmat::material::{Flow, Material, Slot, Texture, Water};
use flowmat::renderer::{MaterialId, TextureDesc};

use crate::support::reference::{Layer, LayerKind};

/// Adds the material that the reference layer describes. Its flow axes must be the default.
pub fn add_layer(renderer: &mut Renderer, layer: &Layer) -> MaterialId {
    let (mut material, data): (Material, _) = match &layer.kind {
        LayerKind::Texture => (Texture {}.into(), None),
        LayerKind::Flow { map, speed, reach, main_tiling } => {
            let flow = Flow {
                speed: *speed,
                strength: reach.x as f32,
                main_tiling: main_tiling.as_vec2(),
                ..Flow::default()
            };
            (flow.into(), Some((Slot::Flow, map)))
        }
        LayerKind::Water { noise, speed, force, tint } => {
            let water = Water {
                noise_speed: *speed,
                force: force.as_vec2(),
                tint: tint.as_vec4(),
                ..Water::default()
            };
            (water.into(), Some((Slot::Noise, noise)))
        }
    };
    material.surface.blend = flowmat::material::Blend::named(layer.blend).unwrap();
    (material.surface.tiling, material.surface.offset) = (layer.tiling.as_vec2(), layer.offset.as_vec2());
    let textures =
        Vec::from_iter(data.into_iter().chain([(Slot::Main, &layer.main)]).map(|(slot, image)| {
            let pixels = image.to_pixels();
            (
                slot,
                renderer
                    .add_texture(&TextureDesc {
                        srgb: slot.is_color(),
                        ..TextureDesc::data(slot.name(), &pixels)
                    })
                    .unwrap(),
            )
        }));
    renderer.add_material(layer.blend, material, &textures).unwrap()
}
