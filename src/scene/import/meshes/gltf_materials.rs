//! The base colours of glTF materials, as `lit` materials.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use serde::Deserialize;
use serde_json::Value;

use super::gltf_file::GltfFile;
use crate::image::encode_srgb;
use crate::material::{Blend, Filter, Lit, Material, Pixels, Sampling, Slot, Texels, Wrap};
use crate::scene::asset_source::MemoryAssets;
use crate::scene::error::{FileError, Problem};
use crate::scene::import::images::{read_decoded_size, read_image};
use crate::scene::parts::{PartMaterial, PartTexture};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

/// Values of a sampler's keys.
const NEAREST: u64 = 9728;
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;
/// Of all decoded images of a level, in bytes.
const MAX_IMAGE_BYTE_COUNT: u64 = 4 << 30;
/// That of a cut-out with two sides, which is taken to be foliage.
const FOLIAGE_TRANSLUCENCY: f32 = 0.5;

/// Reads each material and image once. An image that cannot be read becomes a note, and leaves the plain colour.
pub struct MaterialReader<'a> {
    source: &'a Source,
    report: &'a mut LoadReport,
    materials: Vec<PartMaterial>,
    /// By the index in the file; `None` stands for glTF's default material.
    material_indices: HashMap<Option<usize>, usize>,
    images: HashMap<usize, Option<Arc<Pixels>>>,
    alpha_images: HashMap<usize, Option<Arc<Pixels>>>,
    image_byte_count: u64,
}

impl<'a> MaterialReader<'a> {
    pub fn new(source: &'a Source, report: &'a mut LoadReport) -> Self {
        Self {
            source,
            report,
            materials: vec![],
            material_indices: HashMap::new(),
            images: HashMap::new(),
            alpha_images: HashMap::new(),
            image_byte_count: 0,
        }
    }

    pub fn into_materials(self) -> Vec<PartMaterial> {
        self.materials
    }

    /// Returns the index in the result of [`Self::into_materials`] for a primitive's `material`.
    pub fn read_material(&mut self, file: &mut GltfFile, reference: &Value) -> usize {
        let file_index = get_index(reference);
        if let Some(&index) = self.material_indices.get(&file_index) {
            return index;
        }
        let material = self.convert_material(file, &get_entry(file, "materials", reference));
        self.material_indices.insert(file_index, self.materials.len());
        self.materials.push(material);
        self.materials.len() - 1
    }

    fn convert_material(&mut self, file: &mut GltfFile, entry: &Value) -> PartMaterial {
        let surface = &entry["pbrMetallicRoughness"];
        let factor = <[f32; 4]>::deserialize(&surface["baseColorFactor"]).map_or(Vec4::ONE, Vec4::from);
        let factor = factor.clamp(Vec4::ZERO, Vec4::ONE);
        let is_double_sided = entry["doubleSided"] == true;
        let is_cut_out = entry["alphaMode"] == "MASK";
        let mut material = Material::from(Lit {
            color: factor.truncate().map(encode_srgb).extend(factor.w),
            roughness: get_fraction(&surface["roughnessFactor"], 1.0),
            translucency: if is_cut_out && is_double_sided { FOLIAGE_TRANSLUCENCY } else { 0.0 },
        });
        material.surface.double_sided = is_double_sided;
        if entry["alphaMode"] == "BLEND" {
            material.surface.blend = Blend::Alpha;
        }

        let mut textures = Vec::from_iter(self.read_texture(file, &surface["baseColorTexture"]["index"]));
        if let Some(color_texture) = textures.first().filter(|_| is_cut_out).cloned() {
            let alpha_image = self.alpha_images.entry(color_texture.image_index);
            if let Some(pixels) = alpha_image.or_insert_with(|| extract_alpha(&color_texture.pixels)).clone()
            {
                let effects = &mut material.surface.effects;
                effects.dissolve = get_fraction(&entry["alphaCutoff"], 0.5).min(0.999);
                effects.dissolve_edge = 0.0;
                let image_index = color_texture.image_index + 1;
                textures.push(PartTexture {
                    slot: Slot::DissolveNoise,
                    image_index,
                    pixels,
                    ..color_texture
                });
            }
        }
        if !file.is_quantized() {
            let transform = &surface["baseColorTexture"]["extensions"]["KHR_texture_transform"];
            let read_pair = |key| <[f32; 2]>::deserialize(&transform[key]).map(Vec2::from).ok();
            let scale = read_pair("scale").unwrap_or(Vec2::ONE).clamp_length_max(1e6);
            let offset = read_pair("offset").unwrap_or(Vec2::ZERO).clamp_length_max(1e6);
            material.surface.tiling = scale;
            // In glTF, v runs down.
            material.surface.offset = Vec2::new(offset.x, 1.0 - scale.y - offset.y);
        }
        PartMaterial { name: entry["name"].as_str().unwrap_or("level").into(), material, textures }
    }

    /// The `image_index` of the result is even, and the next one is free for its alpha.
    fn read_texture(&mut self, file: &mut GltfFile, reference: &Value) -> Option<PartTexture> {
        let texture = get_entry(file, "textures", reference);
        let index =
            get_index(texture.get("source").unwrap_or(&texture["extensions"]["EXT_texture_webp"]["source"]))?;
        if !self.images.contains_key(&index) {
            let result = self.decode_image(file, index);
            if let Err(error) = &result {
                self.report.notes.push(format!("{}: drawn without images[{index}]: {error}", self.source));
            }
            self.images.insert(index, result.ok().map(Arc::new));
        }
        let sampler = get_entry(file, "samplers", &texture["sampler"]);
        let wrap = ["wrapS", "wrapT"].map(|key| match sampler[key].as_u64() {
            Some(CLAMP_TO_EDGE) => Wrap::Clamp,
            Some(MIRRORED_REPEAT) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let filter = if sampler["magFilter"] == NEAREST { Filter::Point } else { Filter::Linear };
        let pixels = self.images[&index].clone()?;
        Some(PartTexture {
            slot: Slot::Main,
            image_index: 2 * index,
            pixels,
            sampling: Sampling { wrap, filter },
        })
    }

    fn decode_image(&mut self, file: &mut GltfFile, index: usize) -> Result<Pixels, FileError> {
        let image: Value = file.parse_entry("images", index)?;
        let bytes = match (image["uri"].as_str(), get_index(&image["bufferView"])) {
            (Some(uri), _) => file.read_uri(uri)?.into_owned(),
            (None, Some(view_index)) => file.read_view(view_index)?.0.to_vec(),
            (None, None) => return Err(file.damaged_error("an image has no `uri` and no `bufferView`")),
        };
        let assets = MemoryAssets::default();
        assets.insert("image", bytes);
        let image_source = Source::from_assets(Arc::new(assets), "image");
        let byte_count = self.image_byte_count + read_decoded_size(&image_source)?;
        if byte_count > MAX_IMAGE_BYTE_COUNT {
            let message =
                format!("its images take {byte_count} bytes; expected at most {MAX_IMAGE_BYTE_COUNT}");
            return Err(Problem::TooLarge(message).in_file(self.source));
        }
        self.image_byte_count = byte_count;
        read_image(&image_source)
    }
}

fn get_index(reference: &Value) -> Option<usize> {
    usize::try_from(reference.as_u64()?).ok()
}

/// Null if `reference` is no index of the top-level array `array_name`.
fn get_entry(file: &GltfFile, array_name: &str, reference: &Value) -> Value {
    get_index(reference).map_or_default(|index| file.root[array_name][index].clone())
}

fn get_fraction(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |number| number.clamp(0.0, 1.0) as f32)
}

/// Returns a grey image of the alpha channel.
fn extract_alpha(pixels: &Pixels) -> Option<Arc<Pixels>> {
    let pixels = pixels.decompressed();
    let size = pixels.size();
    let indices = 0..size.x as usize * size.y as usize;
    let texels = indices.map(|index| [(pixels.texel(index).w * 255.0).round() as u8; 4]).collect();
    Pixels::new(size.x, size.y, Texels::U8(texels)).ok().map(Arc::new)
}
