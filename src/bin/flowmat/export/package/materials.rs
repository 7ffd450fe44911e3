//! Converts a scene's material to an engine's conventions, and lists the textures that its shader reads.

use std::borrow::Cow;
use std::collections::BTreeMap;

use flowmat::material::{Blend, ColorSpace, Filter, Kind, Material, Pixels, Sampling, Slot, Texels, Wrap};
use flowmat::renderer::{ShaderValues, TextureDesc};
use flowmat::scene::{SceneMaterial, WATER_OBJECT_NAME};
use flowmat::terrain::encode_glb;
use glam::{Mat4, UVec2};

use super::derived_textures::{DerivedTextures, TextureDeriver};
use super::engine::Engine;
use super::groups::{MeshAttributes, ObjectGroup, merge_instances};
use super::kinds::{KindInterface, TextureRole, has_vertex_flow, is_emissive};
use super::model::{IdentifierSet, PackageFiles, PackagedMaterial, TextureSettings};
use super::textures::TextureFiles;
use crate::document::Document;
use crate::error::Result;
use crate::export::flow_map::{FlowEncoding, StorageFormat};

const CLAMPED: Sampling = Sampling { wrap: [Wrap::Clamp; 2], filter: Filter::Linear };

/// The image of a slot, as it goes into the package.
struct SlotImage<'a> {
    pixels: Cow<'a, Pixels>,
    is_srgb: bool,
    sampling: Sampling,
}

type SlotImages<'a> = BTreeMap<Slot, SlotImage<'a>>;

pub struct MaterialPackager<'a> {
    pub document: &'a Document,
    /// The size and the values of the terrain's `water_depth`.
    pub water_depth: Option<(UVec2, Vec<f32>)>,
    pub engine: Engine,
    pub anisotropy: f32,
    pub deriver: TextureDeriver<'a>,
    pub identifiers: IdentifierSet,
    pub texture_files: TextureFiles,
    pub mesh_files: PackageFiles,
}

impl<'a> MaterialPackager<'a> {
    pub fn package_group(
        &mut self,
        group: &ObjectGroup,
        interface: &'static KindInterface,
    ) -> Result<PackagedMaterial> {
        let scene = &self.document.scene;
        let scene_material = &scene.materials[group.material_id];
        let identifier = self.identifiers.create_identifier(&scene_material.name);
        let mut material = scene_material.material;
        if matches!(material.kind, Kind::Lit(_)) {
            // This kind always multiplies by vertex colours.
            material.surface.effects.vertex_color = flowmat::material::VertexColor::Tint;
        }
        let mut images = self.collect_images(scene_material);
        self.convert_flow_map(scene_material, &mut material, &mut images)?;
        if scene
            .find_object(WATER_OBJECT_NAME)
            .is_some_and(|id| scene.objects[id].material == group.material_id)
        {
            self.add_simulated_depth(&mut images)?;
        }
        if let Kind::River(river) = &material.kind
            && river.clarity > 0.0
            && images.contains_key(&Slot::Depth)
            && material.surface.blend == Blend::Opaque
        {
            // The engine blends it over the bed, where flowmat would read a copy of the scene.
            material.surface.blend = Blend::Alpha;
        }

        let mut slot_textures = Vec::new();
        for (&slot, image) in &images {
            let desc = TextureDesc::data(slot.name(), &image.pixels);
            slot_textures.push((slot, TextureDesc { srgb: image.is_srgb, sampling: image.sampling, ..desc }));
        }
        let derived = self.deriver.derive_textures(material, &slot_textures)?;
        let mut values = ShaderValues::new(&material, &slot_textures, scene.color_space, self.anisotropy);
        values.set_object_effects(&group.effects, scene.color_space);
        if let Some(table) = &derived.table {
            values.set_statistics(table.statistics);
        }

        let mut textures = Vec::new();
        for &(input_name, role) in interface.textures {
            if let Some((pixels, settings)) = self.select_texture(role, &material, &images, &derived)? {
                let stem = format!("{identifier}_{input_name}");
                textures.push((input_name, self.texture_files.add_texture(&stem, &pixels, settings)?));
            }
        }

        let signs = self.engine.get_world_signs(scene) * self.engine.get_importer_signs();
        let attributes = MeshAttributes::from_effects(&material.surface.effects);
        let mesh = merge_instances(&group.instances, Mat4::from_scale(signs), attributes)?;
        let mesh_file = format!("{identifier}_mesh.glb");
        self.mesh_files.insert(mesh_file.clone(), encode_glb(&mesh, &scene_material.name));
        let name = scene_material.name.clone();
        Ok(PackagedMaterial { name, identifier, material, interface, values, textures, mesh_file })
    }

    fn collect_images(&self, scene_material: &SceneMaterial) -> SlotImages<'a> {
        let mut images = SlotImages::new();
        for (&slot, file) in &scene_material.textures {
            if let Some(pixels) = self.document.assets.images.get(&file.source) {
                images.insert(
                    slot,
                    SlotImage { pixels: Cow::Borrowed(pixels), is_srgb: file.srgb, sampling: file.sampling },
                );
            }
        }
        images
    }

    fn convert_flow_map(
        &self,
        scene_material: &SceneMaterial,
        material: &mut Material,
        images: &mut SlotImages,
    ) -> Result<()> {
        if has_vertex_flow(material) {
            return Ok(());
        }
        let Some((map, flow)) = self.document.flow_map(scene_material).zip(material.flow_mut()) else {
            return Ok(());
        };
        let format = if map.pixels.is_coarse() && !map.srgb && flow.flow_midpoint == 0.5 {
            StorageFormat::Bits8
        } else if map.pixels.is_float() || self.engine == Engine::Threejs {
            // Browsers reduce a 16-bit PNG to 8 bits.
            StorageFormat::Float
        } else {
            StorageFormat::Bits16
        };
        flow.flow_axes = self.engine.flow_axes();
        flow.flow_midpoint = 0.5;
        let pixels = Cow::Owned(FlowEncoding::new(flow.flow_axes, format).convert_map(&map)?);
        images.insert(Slot::Flow, SlotImage { pixels, is_srgb: false, sampling: map.file.sampling });
        Ok(())
    }

    /// Fills an empty depth slot from the terrain's water depth, which has the flow map's uvs.
    fn add_simulated_depth(&self, images: &mut SlotImages) -> Result<()> {
        let water_depth = self.water_depth.as_ref().filter(|_| !images.contains_key(&Slot::Depth));
        let Some((size, depths)) = water_depth else { return Ok(()) };
        let texels = depths.iter().map(|depth| [depth.max(0.0), 0.0, 0.0, 1.0]).collect();
        let pixels = Cow::Owned(Pixels::new(size.x, size.y, Texels::F32(texels))?);
        images.insert(Slot::Depth, SlotImage { pixels, is_srgb: false, sampling: CLAMPED });
        Ok(())
    }

    /// Returns `None` if the shader does not read the texture of `role`.
    fn select_texture<'b>(
        &self,
        role: TextureRole,
        material: &Material,
        images: &'b SlotImages,
        derived: &'b DerivedTextures,
    ) -> Result<Option<(Cow<'b, Pixels>, TextureSettings)>> {
        // Snapped coordinates jump between cells, where a sampler would select a coarse mip level.
        let has_mips = material.surface.effects.pixel_grid.max_element() <= 0.0;
        let data_settings = TextureSettings {
            is_srgb: false,
            is_data: true,
            is_coarse: true,
            has_mips,
            sampling: Sampling::default(),
        };
        let slot = match role {
            TextureRole::PackedRipples => {
                return Ok(derived
                    .packed_texture
                    .as_ref()
                    .map(|pixels| (Cow::Borrowed(pixels), data_settings)));
            }
            TextureRole::SteadyTable => {
                let sampling = Sampling { filter: Filter::Bilinear, ..CLAMPED };
                let settings = TextureSettings { has_mips: false, sampling, ..data_settings };
                return Ok(derived.table.as_ref().map(|table| (Cow::Borrowed(&table.pixels), settings)));
            }
            TextureRole::FlowMap if has_vertex_flow(material) => return Ok(None),
            TextureRole::Optional(slot) if !images.contains_key(&slot) => return Ok(None),
            TextureRole::Emission if !is_emissive(material) || !images.contains_key(&Slot::Main) => {
                return Ok(None);
            }
            TextureRole::Emission => Slot::Main,
            TextureRole::FlowMap => Slot::Flow,
            TextureRole::Required(slot) | TextureRole::Optional(slot) => slot,
        };
        let Some(image) = images.get(&slot) else {
            return Ok(Some((Cow::Owned(Pixels::rgba8(4, 4, &[u8::MAX; 64])?), data_settings)));
        };
        let is_linear_scene = self.document.scene.color_space == ColorSpace::Linear;
        let settings = TextureSettings {
            is_srgb: image.is_srgb && is_linear_scene && !image.pixels.is_float(),
            is_data: !slot.is_color(),
            sampling: image.sampling,
            ..data_settings
        };
        Ok(Some((Cow::Borrowed(image.pixels.as_ref()), settings)))
    }
}
