//! The pipelines of every pass.

use super::forward::ForwardPipelines;
use super::render_to_texture::FillPipelines;

#[derive(Default)]
pub struct PipelineCache {
    pub forward: ForwardPipelines,
    pub fill: FillPipelines,
}
