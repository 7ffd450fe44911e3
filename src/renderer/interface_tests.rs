//! Compares the Rust side of every shader interface with the SPIR-V, for every kind and pass.

use ash::vk;
use spirq::ty::DescriptorType;
use spirq::var::Variable;

use super::layouts::{
    FIRST_EFFECT_BINDING, MATERIAL_BINDINGS, MATERIAL_TEXTURE_COUNT, OBJECT_BINDINGS, VIEW_BINDINGS,
};
use super::passes::backdrop_copy::{COPY_PIPELINE, CopyConstants};
use super::pipelines::shaders::{KIND_SHADERS, find_merged_shaders, get_shaders};
use super::preprocess::autocorrelation::{
    CORRELATE_PIPELINE, CorrelateConstants, RESOLVE_PIPELINE, SteadyStatistics,
};
use super::preprocess::channel_packing::{PACK_PIPELINE, PackConstants};
use super::preprocess::environment_map::{
    BLUR_PIPELINE, CUBE_PIPELINE, EQUIRECTANGULAR_PIPELINE, FilterConstants,
};
use super::shader_interface::{
    FillConstants, ForwardConstants, HistoryUniforms, MaterialHeader, MaterialRecord, MergedConstants,
    SpecializationConstants, ViewUniforms,
};
use crate::material::definition::TextureSource;
use crate::material::effect_variant::EffectUniforms;
use crate::material::{EFFECT_SLOTS, Kind};
use crate::shader_block::ShaderType;
use crate::shader_constants::passes::attachments::ATTACHMENT_COUNT_ID;
use crate::shader_constants::passes::contract::MATERIAL_EFFECTS_OFFSET;
use crate::shader_reflection::ShaderInterface;

fn list_kinds() -> impl Iterator<Item = Kind> {
    Kind::NAMES.iter().map(|name| Kind::named(name).unwrap())
}

/// Returns the two stages of the forward pass, then the three shaders of the render-to-texture pass.
fn reflect_kind(kind: Kind) -> [ShaderInterface; 5] {
    let shaders = &KIND_SHADERS[kind.index()];
    assert_eq!(shaders.name, kind.name());
    [
        shaders.single_view.vertex,
        shaders.single_view.fragment,
        shaders.fill_fragment,
        shaders.fill_rgba8,
        shaders.fill_rgba16f,
    ]
    .map(ShaderInterface::reflect)
}

/// Lists the binding, name and type of each descriptor of `set`, by binding.
fn list_descriptors(shader: &ShaderInterface, set: u32) -> Vec<(usize, String, vk::DescriptorType)> {
    let mut descriptors = vec![];
    for variable in &shader.variables {
        if let Variable::Descriptor { name, desc_bind, desc_ty, .. } = variable
            && desc_bind.set() == set
        {
            let descriptor_type = match desc_ty {
                DescriptorType::CombinedImageSampler() => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
                DescriptorType::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
                DescriptorType::UniformTexelBuffer() => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
                DescriptorType::UniformBuffer() => vk::DescriptorType::UNIFORM_BUFFER,
                DescriptorType::StorageBuffer(_) => vk::DescriptorType::STORAGE_BUFFER,
                other => panic!("unexpected descriptor type {other:?}"),
            };
            descriptors.push((desc_bind.bind() as usize, name.clone().unwrap_or_default(), descriptor_type));
        }
    }
    descriptors.sort();
    descriptors
}

#[track_caller]
fn assert_bindings_match(shader: &ShaderInterface, set: u32, expected: &[vk::DescriptorType]) {
    let descriptors = list_descriptors(shader, set);
    assert!(!descriptors.is_empty());
    for (binding, name, descriptor_type) in descriptors {
        assert_eq!(expected.get(binding), Some(&descriptor_type), "{name} at binding {binding}");
    }
}

#[test]
fn each_kinds_uniforms_match_its_glsl() {
    for kind in list_kinds() {
        let mut expected = MaterialHeader::list_members("", 0);
        expected.extend(kind.list_uniform_members(".parameters", size_of::<MaterialHeader>()));
        expected.extend(EffectUniforms::list_members(".effects", MATERIAL_EFFECTS_OFFSET as usize));
        for shader in reflect_kind(kind) {
            assert_eq!(shader.list_block_members("Material"), expected, "{}", kind.name());
            assert_eq!(shader.list_block_members("Steady"), SteadyStatistics::list_members(".statistics", 0));
        }
    }
}

#[test]
fn each_kinds_textures_match_its_glsl() {
    for kind in list_kinds() {
        let declaration = kind.declaration();
        assert!(declaration.textures.len() <= MATERIAL_TEXTURE_COUNT);
        let mut expected = vec![];
        for (binding, source) in (1..).zip(declaration.textures) {
            let name = match source {
                TextureSource::Slot(slot) | TextureSource::UnwarpedSlot(slot) => {
                    assert!(declaration.slots.contains(slot), "{} does not declare {slot:?}", kind.name());
                    format!("{}_texture", slot.name())
                }
                TextureSource::Packed => "packed_texture".into(),
                TextureSource::Embedded => "embedded_texture".into(),
                TextureSource::SteadyTable => "steady_table".into(),
            };
            expected.push((binding, name, vk::DescriptorType::COMBINED_IMAGE_SAMPLER));
        }
        for (binding, slot) in (FIRST_EFFECT_BINDING..).zip(EFFECT_SLOTS) {
            expected.push((
                binding,
                format!("{}_texture", slot.name()),
                vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            ));
        }
        for shader in reflect_kind(kind) {
            assert_bindings_match(&shader, 1, &MATERIAL_BINDINGS);
            let mut actual = list_descriptors(&shader, 1);
            actual.retain(|descriptor| descriptor.2 == vk::DescriptorType::COMBINED_IMAGE_SAMPLER);
            assert_eq!(actual, expected, "{}", kind.name());
        }
    }
}

#[test]
fn each_kinds_vertex_attributes_match_its_glsl() {
    for kind in list_kinds() {
        let names =
            ["object_index", "mesh_position", "mesh_uv", "mesh_normal", "mesh_color", "mesh_second_uv"];
        let expected = Vec::from_iter(names.into_iter().enumerate());

        let shader = ShaderInterface::reflect(get_shaders(Some(kind.index())).single_view.vertex);
        let mut actual = vec![];
        for variable in &shader.variables {
            if let Variable::Input { name: Some(name), location, .. } = variable {
                actual.push((location.loc() as usize, name.as_str()));
            }
        }
        actual.sort_unstable();
        assert_eq!(actual, expected, "{}", kind.name());
    }
}

#[test]
fn the_blocks_of_each_pass_match_its_glsl() {
    for kind in list_kinds() {
        let shaders = reflect_kind(kind);
        for shader in &shaders[..2] {
            shader.assert_block_matches::<ViewUniforms>("View");
            shader.assert_block_matches::<ForwardConstants>("Push");
            assert_eq!(shader.list_block_members("History"), HistoryUniforms::list_members(".camera", 0));
            assert_bindings_match(shader, 0, &VIEW_BINDINGS);
            assert_bindings_match(shader, 2, &OBJECT_BINDINGS);
        }
        for shader in &shaders[2..] {
            shader.assert_block_matches::<FillConstants>("Push");
        }
    }
}

#[test]
fn the_blocks_of_merged_draws_match_their_glsl_and_hold_each_kinds_uniforms() {
    let mut mergeable_kind_count = 0;
    for kind in list_kinds() {
        let Some(shaders) = find_merged_shaders(Some(kind.index())) else { continue };
        mergeable_kind_count += 1;
        for member in kind.list_uniform_members("", 0) {
            let capacity = size_of_val(&MaterialRecord::default().parameters);
            assert!(
                member.is_float && member.offset + member.size <= capacity,
                "{}{}",
                kind.name(),
                member.path
            );
        }
        for shader in [shaders.single_view.vertex, shaders.single_view.fragment].map(ShaderInterface::reflect)
        {
            shader.assert_block_matches::<MergedConstants>("MergedPush");
            let expected = (MaterialRecord::list_members("", 0), Some(size_of::<MaterialRecord>()));
            assert_eq!(shader.list_element_members("MaterialTable"), expected);
            assert_bindings_match(&shader, 2, &OBJECT_BINDINGS);
        }
    }
    assert!(mergeable_kind_count > 0);
}

#[test]
fn specialization_constants_have_the_ids_of_their_fields() {
    let mut expected = vec![];
    for member in SpecializationConstants::list_members("", 0) {
        expected.push((member.offset / size_of::<u32>(), member.path[1..].to_uppercase()));
    }
    let mut actual = vec![];
    for variable in ShaderInterface::reflect(get_shaders(None).single_view.fragment).variables {
        if let Variable::SpecConstant { name: Some(name), spec_id, .. } = variable
            && spec_id != ATTACHMENT_COUNT_ID
        {
            actual.push((spec_id as usize, name));
        }
    }
    actual.sort();
    assert_eq!(actual, expected);
}

#[test]
fn the_preprocessing_pipelines_match_their_glsl() {
    for desc in [COPY_PIPELINE, PACK_PIPELINE, CORRELATE_PIPELINE, RESOLVE_PIPELINE] {
        assert_bindings_match(&ShaderInterface::reflect(desc.spirv), 0, desc.bindings);
    }
    ShaderInterface::reflect(COPY_PIPELINE.spirv).assert_block_matches::<CopyConstants>("Push");
    ShaderInterface::reflect(PACK_PIPELINE.spirv).assert_block_matches::<PackConstants>("Push");
    for desc in [BLUR_PIPELINE, CUBE_PIPELINE, EQUIRECTANGULAR_PIPELINE] {
        let shader = ShaderInterface::reflect(desc.spirv);
        assert_bindings_match(&shader, 0, desc.bindings);
        shader.assert_block_matches::<FilterConstants>("Push");
    }
    let correlate = ShaderInterface::reflect(CORRELATE_PIPELINE.spirv);
    correlate.assert_block_matches::<CorrelateConstants>("Push");
    assert_eq!(correlate.list_block_members("Statistics"), SteadyStatistics::list_members(".statistics", 0));
}
