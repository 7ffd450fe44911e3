//! Compute pipelines that are compiled only if a material needs them.

use std::sync::Arc;

use crate::error::Result;
use crate::vulkan::{ComputePipeline, ComputePipelineDesc, Context};

/// Returns the pipeline in `cache`, which it first compiles if `cache` is empty.
pub fn get_or_compile<'a>(
    cache: &'a mut Option<ComputePipeline>,
    context: &Arc<Context>,
    desc: &ComputePipelineDesc,
) -> Result<&'a ComputePipeline> {
    let pipeline = match cache.take() {
        Some(pipeline) => pipeline,
        None => ComputePipeline::new(context, desc)?,
    };
    Ok(cache.insert(pipeline))
}
