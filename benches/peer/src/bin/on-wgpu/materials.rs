//! The bind groups of materials.wgsl, and a pipeline for each shader in use.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use flowmat::material::ColorSpace;
use glam::{Mat4, Vec2, Vec4};
use peer::run::anisotropy;
use peer::scene::{Kind, Material, Scene};
use wgpu::*;

use crate::gpu::Gpu;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Globals {
    clip_from_world: Mat4,
    time: f32,
    padding: [f32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    tint: Vec4,
    offset: Vec2,
    main_tiling: Vec2,
    tiling: f32,
    speed: f32,
    reach: f32,
    padding: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shader {
    Flow,
    Water,
}

impl Shader {
    pub fn entry_point(self) -> Option<&'static str> {
        Some(if self == Self::Flow { "flow_main" } else { "water_main" })
    }
}

pub struct Materials {
    globals: Buffer,
    pub global_group: BindGroup,
    pub groups: Vec<BindGroup>,
    shaders: Vec<Shader>,
    layouts: [BindGroupLayout; 2],
}

/// A pipeline, and the indices of the materials that use it.
pub type Batch<P> = (P, std::ops::Range<usize>);

impl Materials {
    pub fn new(gpu: &Gpu, textures: &[TextureView], scene: &Scene, stages: ShaderStages) -> Self {
        let uniform = BindingType::Buffer {
            ty: BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = BindingType::Texture {
            sample_type: TextureSampleType::Float { filterable: true },
            view_dimension: TextureViewDimension::D2,
            multisampled: false,
        };
        let layouts = [
            gpu.group_layout(stages, &[uniform, BindingType::Sampler(SamplerBindingType::Filtering)]),
            gpu.group_layout(stages, &[uniform, texture, texture]),
        ];
        let sampler = gpu.device.create_sampler(&SamplerDescriptor {
            address_mode_u: AddressMode::Repeat,
            address_mode_v: AddressMode::Repeat,
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            mipmap_filter: MipmapFilterMode::Linear,
            anisotropy_clamp: anisotropy(&gpu.name),
            ..Default::default()
        });
        let globals = Globals { clip_from_world: scene.projection * scene.view, ..Zeroable::zeroed() };
        let globals = gpu.buffer(&[globals], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let global_group =
            gpu.group(&layouts[0], [globals.as_entire_binding(), BindingResource::Sampler(&sampler)]);

        let bind = |&Material { kind, main, map, tiling, offset, speed, reach, .. }| {
            let (shader, main_tiling, tint) = match kind {
                Kind::Flow { main_tiling } => (Shader::Flow, main_tiling, Vec4::ONE),
                Kind::Water { tint } => (Shader::Water, Vec2::ONE, ColorSpace::Linear.decode(tint)),
            };
            let parameters = Parameters { tint, offset, main_tiling, tiling, speed, reach, padding: 0.0 };
            let parameters = gpu.buffer(&[parameters], BufferUsages::UNIFORM);
            let [main, map] = [main, map].map(|index| BindingResource::TextureView(&textures[index]));
            (shader, gpu.group(&layouts[1], [parameters.as_entire_binding(), main, map]))
        };
        let (shaders, groups) = scene.materials.iter().map(bind).unzip();
        Self { globals, global_group, groups, shaders, layouts }
    }

    pub fn set_time(&self, gpu: &Gpu, time: f64) {
        gpu.queue.write_buffer(&self.globals, offset_of!(Globals, time) as u64, &(time as f32).to_ne_bytes());
    }

    /// Compiles materials.wgsl with its entry points, and makes a pipeline for each run of one shader.
    pub fn batches<P>(
        &self,
        gpu: &Gpu,
        entry_points: &str,
        third_group: Option<&BindGroupLayout>,
        pipeline: impl Fn(Shader, &ShaderModule, &PipelineLayout) -> P,
    ) -> Vec<Batch<P>> {
        let source = ShaderSource::Wgsl([include_str!("materials.wgsl"), entry_points].concat().into());
        let module = gpu.device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        let groups: Vec<_> = self.layouts.iter().chain(third_group).map(Some).collect();
        let layout = gpu.device.create_pipeline_layout(&PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        });
        let mut end = 0;
        let batch = |run: &[Shader]| {
            end += run.len();
            (pipeline(run[0], &module, &layout), end - run.len()..end)
        };
        self.shaders.chunk_by(Shader::eq).map(batch).collect()
    }

    /// Render pipelines, whose state `describe` may change for each shader.
    pub fn raster_batches(
        &self,
        gpu: &Gpu,
        vertex_entry: &str,
        buffers: &[Option<VertexBufferLayout>],
        describe: impl Fn(Shader) -> RasterState,
    ) -> Vec<Batch<RenderPipeline>> {
        self.batches(gpu, include_str!("raster.wgsl"), None, |shader, module, layout| {
            let RasterState { blend, cull_mode, depth } = describe(shader);
            gpu.device.create_render_pipeline(&RenderPipelineDescriptor {
                label: None,
                layout: Some(layout),
                vertex: VertexState {
                    module,
                    entry_point: Some(vertex_entry),
                    compilation_options: Default::default(),
                    buffers,
                },
                primitive: PrimitiveState { cull_mode, ..Default::default() },
                depth_stencil: depth,
                multisample: Default::default(),
                fragment: Some(FragmentState {
                    module,
                    entry_point: shader.entry_point(),
                    compilation_options: Default::default(),
                    targets: &[Some(ColorTargetState { blend, ..crate::gpu::COLOR.into() })],
                }),
                multiview_mask: None,
                cache: None,
            })
        })
    }
}

#[derive(Default)]
pub struct RasterState {
    pub blend: Option<BlendState>,
    pub cull_mode: Option<Face>,
    pub depth: Option<DepthStencilState>,
}
