//! Compute pipelines and their dispatch.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use glam::UVec3;

use super::commands::Commands;
use super::context::Context;
use super::descriptors::{Descriptor, DescriptorPools, DescriptorSet};
use super::owned::Owned;
use super::pipeline::{create_compute_pipeline, create_pipeline_layout};
use crate::Result;

/// Describes a compute shader with one descriptor set and one push constant block.
#[derive(Debug, Clone, Copy)]
pub struct ComputePipelineDesc<'a> {
    /// The debug name of the pipeline, and the label of each dispatch.
    pub name: &'static str,
    /// The compiled shader.
    pub spirv: &'a [u8],
    /// The descriptor type of each binding of set 0.
    pub bindings: &'static [vk::DescriptorType],
    /// The size of the push constant block in bytes; a positive multiple of 4.
    pub push_constant_size: usize,
    /// The value of each specialization constant, by `constant_id`.
    pub specialization: &'a [u32],
}

/// The workgroup count of a dispatch.
#[derive(Debug, Clone, Copy)]
pub enum Workgroups {
    /// Known when the dispatch is recorded.
    Direct(UVec3),
    /// Read by the device from a `VkDispatchIndirectCommand`.
    Indirect {
        /// A buffer with `INDIRECT_BUFFER` usage.
        buffer: vk::Buffer,
        /// The byte offset of the command.
        offset: u64,
    },
}

/// A compute pipeline with its layout and descriptor pools.
pub struct ComputePipeline {
    pipeline: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    descriptor_pools: DescriptorPools,
    label: CString,
}

impl ComputePipeline {
    /// Compiles the pipeline.
    pub fn new(context: &Arc<Context>, desc: &ComputePipelineDesc) -> Result<Self> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        let descriptor_pools = DescriptorPools::new(context, desc.name, stage, desc.bindings)?;
        let set_layouts = [*descriptor_pools.layout];
        let layout =
            create_pipeline_layout(context, desc.name, &set_layouts, stage, desc.push_constant_size)?;
        let pipeline = create_compute_pipeline(context, desc.name, *layout, desc.spirv, desc.specialization)?;
        Ok(Self { pipeline, layout, descriptor_pools, label: Context::create_label(desc.name) })
    }

    /// Allocates a set with one descriptor for each binding. Every pipeline with equal `bindings` accepts it.
    pub fn allocate_set(&self, name: &str, descriptors: &[Descriptor]) -> Result<DescriptorSet> {
        self.descriptor_pools.allocate_set(name, descriptors)
    }

    /// Records one labelled dispatch. The caller records the barriers around it.
    pub fn dispatch(
        &self,
        commands: Commands,
        set: &DescriptorSet,
        push_constants: &impl bytemuck::NoUninit,
        workgroups: Workgroups,
    ) {
        let _label = commands.label(&self.label);
        let bind_point = vk::PipelineBindPoint::COMPUTE;
        commands.bind_pipeline(bind_point, *self.pipeline);
        commands.bind_sets(bind_point, *self.layout, 0, &[set.handle], &[]);
        commands.push(*self.layout, vk::ShaderStageFlags::COMPUTE, 0, bytemuck::bytes_of(push_constants));
        match workgroups {
            Workgroups::Direct(count) => commands.dispatch(count.x, count.y, count.z),
            Workgroups::Indirect { buffer, offset } => commands.dispatch_indirect(buffer, offset),
        }
    }
}
