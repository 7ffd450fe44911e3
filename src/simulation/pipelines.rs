//! The compute pipelines of a simulation. All share one descriptor set layout.

use std::sync::Arc;

use ash::vk::DescriptorType;

use super::layout::PushConstants;
use super::tiling::TileShape;
use crate::Result;
use crate::vulkan::{ComputePipeline, ComputePipelineDesc, Context};

const BINDINGS: &[DescriptorType] = &[
    DescriptorType::SAMPLED_IMAGE,
    DescriptorType::STORAGE_IMAGE,
    DescriptorType::STORAGE_BUFFER,
    DescriptorType::STORAGE_BUFFER,
    DescriptorType::STORAGE_BUFFER,
    DescriptorType::STORAGE_BUFFER,
    DescriptorType::STORAGE_IMAGE,
    DescriptorType::STORAGE_IMAGE,
    DescriptorType::STORAGE_IMAGE,
];

/// Creates the pipeline of `shaders/compute/simulation/<stem>.comp`.
macro_rules! load_pipeline {
    ($factory:expr, $stem:literal) => {
        $factory.create_pipeline(
            concat!("simulation ", $stem),
            $crate::vulkan::include_spirv!($stem, ".comp").as_slice(),
        )
    };
}
pub(super) use load_pipeline;

pub struct Pipelines {
    pub schedule: ComputePipeline,
    pub step: ComputePipeline,
    pub forcing: ComputePipeline,
    pub probe: ComputePipeline,
    pub foam_advection: ComputePipeline,
    pub foam_production: ComputePipeline,
    pub accumulate: ComputePipeline,
    pub volume: ComputePipeline,
    pub tile_shape: TileShape,
}

impl Pipelines {
    pub fn new(context: &Arc<Context>, tile_shape: TileShape) -> Result<Self> {
        let factory = PipelineFactory { context, tile_shape, push_constant_size: size_of::<PushConstants>() };
        Ok(Self {
            schedule: load_pipeline!(factory, "schedule")?,
            step: factory.create_step_pipeline()?,
            forcing: load_pipeline!(factory, "forcing")?,
            probe: load_pipeline!(factory, "probe")?,
            foam_advection: load_pipeline!(factory, "foam_advection")?,
            foam_production: load_pipeline!(factory, "foam_production")?,
            accumulate: load_pipeline!(factory, "accumulate")?,
            volume: load_pipeline!(factory, "volume")?,
            tile_shape,
        })
    }
}

pub struct PipelineFactory<'a> {
    pub context: &'a Arc<Context>,
    pub tile_shape: TileShape,
    pub push_constant_size: usize,
}

impl PipelineFactory<'_> {
    pub fn create_pipeline(&self, name: &'static str, spirv: &[u8]) -> Result<ComputePipeline> {
        let desc = ComputePipelineDesc {
            name,
            spirv,
            bindings: BINDINGS,
            push_constant_size: self.push_constant_size,
            specialization: &[self.tile_shape.invocation_count, self.tile_shape.lane_count],
        };
        ComputePipeline::new(self.context, &desc)
    }

    pub fn create_step_pipeline(&self) -> Result<ComputePipeline> {
        if self.tile_shape.uses_shuffles(self.context) {
            load_pipeline!(self, "step_subgroup")
        } else {
            load_pipeline!(self, "step")
        }
    }
}
