//! Owning wrappers of Vulkan objects, shared by the renderer, the simulation and the `flowmat` command.
//!
//! An engine does not need this module. Every wrapper has a debug name and destroys its object when
//! dropped. All of them are created from a [`Context`], whose `unsafe` constructor states the contract
//! that makes their methods sound.

mod access;
mod allocator;
mod block_allocator;
mod buffer;
mod commands;
mod compute;
mod context;
mod deletion_queue;
mod descriptors;
mod host_allocator;
mod image;
mod memory;
mod mipmaps;
mod owned;
mod pipeline;
mod readback;
mod shader_override;
mod staging;
mod timer;

pub use access::Access;
pub use buffer::Buffer;
pub use commands::{Commands, Label, compute_scissor};
pub use compute::{ComputePipeline, ComputePipelineDesc, Workgroups};
pub use context::{Context, Features};
pub(crate) use deletion_queue::DeletionQueue;
pub use descriptors::{Descriptor, DescriptorPools, DescriptorSet};
pub use host_allocator::{AllocationRequest, HostAllocation, HostAllocator, MemoryOptions, MemoryResource};
pub use image::{Image, ImageDesc, MIP_FEATURES, MipChain};
pub use owned::{DeviceObject, Owned};
pub(crate) use pipeline::include_spirv;
pub use pipeline::{
    Output, PipelineDesc, PipelineExtras, PipelineInfo, create_compute_pipeline, create_pipeline_layout,
};
pub use readback::Readback;
pub(crate) use shader_override::resolve_spirv;
pub use shader_override::set_shader_override;
pub(crate) use staging::{ImageUpload, StagingSlice, UploadQueue};
pub use timer::Timer;

pub use crate::error::Call;
