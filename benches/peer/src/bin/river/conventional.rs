//! The conventional river on wgpu: one draw for the wet banks and one for the surface.

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use flowmat::material::{ColorSpace, Pixels};
use flowmat::mesh::{Mesh, Vertex};
use flowmat::renderer::{PackedTexture, SteadyStatistics};
use glam::{Mat4, UVec2, Vec3, Vec4, vec3, vec4};
use peer::run::anisotropy;
use peer::scene::Image;
use wgpu::*;

use crate::attachments::{Attachments, COLOR_FORMAT, DEPTH_FORMAT, begin_pass};
use crate::float_textures::{upload_environment, upload_flow_map};
use crate::gallery::{Camera, Gallery, NEAR, SHADOW_NORMAL_OFFSET};
use crate::gpu::Gpu;
use crate::textures;

/// `Uniforms` in conventional.wgsl: three matrices and thirteen vectors.
const UNIFORM_VECTOR_COUNT: usize = 25;

pub struct ConventionalRiver<'a> {
    pipelines: [RenderPipeline; 2],
    group: BindGroup,
    uniforms: Buffer,
    vertices: Buffer,
    indices: Buffer,
    statistics: SteadyStatistics,
    /// The distance between vertices, in tiles.
    vertex_spacing: f32,
    gallery: &'a Gallery,
    attachments: &'a Attachments,
    gpu: &'a Gpu,
}

impl<'a> ConventionalRiver<'a> {
    /// Of `packed` it takes the steady table, and the foam with its two scales already mixed.
    pub fn new(
        gpu: &'a Gpu,
        attachments: &'a Attachments,
        gallery: &'a Gallery,
        packed: &PackedTexture,
    ) -> Result<Self> {
        let create_image = |pixels: &Pixels| Image { pixels: pixels.clone(), srgb: false };
        let images =
            [&gallery.patterns, &packed.pixels, &packed.table.pixels, &gallery.caustics].map(create_image);
        let views = textures::upload(gpu, &images)?;
        let create_sampler = |address_mode, anisotropy_clamp, compare: Option<CompareFunction>| {
            gpu.device.create_sampler(&SamplerDescriptor {
                address_mode_u: address_mode,
                address_mode_v: address_mode,
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                mipmap_filter: if compare.is_some() {
                    MipmapFilterMode::Nearest
                } else {
                    MipmapFilterMode::Linear
                },
                anisotropy_clamp,
                compare,
                ..Default::default()
            })
        };
        let uniforms =
            gpu.buffer(&[Vec4::ZERO; UNIFORM_VECTOR_COUNT], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let layout = create_group_layout(gpu);
        let group = gpu.group(
            &layout,
            [
                uniforms.as_entire_binding(),
                BindingResource::Sampler(&create_sampler(AddressMode::Repeat, anisotropy(&gpu.name), None)),
                BindingResource::Sampler(&create_sampler(AddressMode::Repeat, 1, None)),
                BindingResource::Sampler(&create_sampler(AddressMode::ClampToEdge, 1, None)),
                BindingResource::Sampler(&create_sampler(
                    AddressMode::ClampToEdge,
                    1,
                    Some(CompareFunction::GreaterEqual),
                )),
                BindingResource::TextureView(&upload_flow_map(gpu, &gallery.flow_map)),
                BindingResource::TextureView(&views[0]),
                BindingResource::TextureView(&views[1]),
                BindingResource::TextureView(&views[2]),
                BindingResource::TextureView(&views[3]),
                BindingResource::TextureView(&upload_environment(gpu, &gallery.sky)),
                BindingResource::TextureView(&attachments.backdrop_color),
                BindingResource::TextureView(&attachments.backdrop_depth),
                BindingResource::TextureView(&attachments.shadow_map),
            ],
        );
        Ok(Self {
            pipelines: create_pipelines(gpu, &layout),
            group,
            uniforms,
            vertices: gpu.buffer(gallery.water.vertices(), BufferUsages::VERTEX),
            indices: gpu.buffer(gallery.water.triangles(), BufferUsages::INDEX),
            statistics: packed.table.statistics,
            vertex_spacing: compute_uv_spacing(&gallery.water) * gallery.river.flow.main_tiling.x,
            gallery,
            attachments,
            gpu,
        })
    }

    /// Draws a frame and waits for it.
    pub fn draw_water(&self, camera: &Camera, time: f64) -> Result<()> {
        let uniforms = self.create_uniforms(camera, self.attachments.size, time);
        self.gpu.queue.write_buffer(&self.uniforms, 0, bytemuck::cast_slice(&uniforms));
        self.gpu.submit(|encoder| {
            let mut pass =
                begin_pass(encoder, Some(&self.attachments.color), Some(&self.attachments.depth), false);
            pass.set_bind_group(0, &self.group, &[]);
            pass.set_vertex_buffer(0, self.vertices.slice(..));
            pass.set_index_buffer(self.indices.slice(..), IndexFormat::Uint32);
            for pipeline in &self.pipelines {
                pass.set_pipeline(pipeline);
                pass.draw_indexed(0..3 * self.gallery.water.triangles().len() as u32, 0, 0..1);
            }
        });
        self.gpu.wait()
    }

    fn create_uniforms(&self, camera: &Camera, size: UVec2, time: f64) -> Vec<Vec4> {
        let Gallery { river, environment, .. } = self.gallery;
        let decode = |color| ColorSpace::Linear.decode(color).truncate();
        let clip_from_world = camera.compute_projection(size) * camera.compute_view();
        let (sun_view, sun_projection) = self.gallery.compute_sun_matrices();
        let texture_from_clip =
            Mat4::from_translation(vec3(0.5, 0.5, 0.0)) * Mat4::from_scale(vec3(0.5, 0.5, 1.0));
        let matrices = [
            // wgpu's y points up.
            Mat4::from_scale(Vec3::ONE.with_y(-1.0)) * clip_from_world,
            Mat4::from_scale(size.as_vec2().extend(1.0)) * texture_from_clip * clip_from_world,
            texture_from_clip * sun_projection * sun_view,
        ];
        let mut vectors: Vec<Vec4> = bytemuck::pod_collect_to_vec(&matrices);
        vectors.extend([
            self.statistics.near_mean,
            camera.position.extend(NEAR),
            environment.sun_direction.extend(SHADOW_NORMAL_OFFSET),
            (decode(environment.sun_color) * environment.sun_intensity / PI)
                .extend(decode(environment.sky_color).y),
            decode(environment.fog_color).extend(environment.fog_density),
            decode(river.shallow_color).extend(river.ripples),
            decode(river.deep_color).extend(river.roughness),
            decode(river.foam_color).extend(river.foam_amount),
            vec4(size.x as f32, size.y as f32, river.flow.main_tiling.x, river.flow.strength),
            vec4(
                (river.flow.speed * time).fract() as f32,
                river.clarity.recip(),
                river.refraction,
                river.shore.recip(),
            ),
            vec4(river.reflectance, river.fast.recip(), river.caustics, river.wave_height),
            vec4(river.wet_height, river.ripple_stretch.recip(), river.detail, river.detail_tiling),
            vec4(
                TAU / river.flow.direction_count,
                self.statistics.slices_per_level,
                self.statistics.variance,
                self.vertex_spacing,
            ),
        ]);
        vectors
    }
}

/// The side of a square that holds two of the mesh's triangles, on average and in uv.
fn compute_uv_spacing(mesh: &Mesh) -> f32 {
    let mut double_area = 0.0;
    for triangle in mesh.triangles() {
        let [first, second, third] = triangle.map(|index| mesh.vertices()[index as usize].uv);
        double_area += (second - first).perp_dot(third - first).abs();
    }
    (double_area / mesh.triangles().len() as f32).sqrt()
}

fn create_group_layout(gpu: &Gpu) -> BindGroupLayout {
    let describe_texture = |sample_type| BindingType::Texture {
        sample_type,
        view_dimension: TextureViewDimension::D2,
        multisampled: false,
    };
    let mut types = vec![BindingType::Buffer {
        ty: BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    }];
    types.extend([BindingType::Sampler(SamplerBindingType::Filtering); 3]);
    types.push(BindingType::Sampler(SamplerBindingType::Comparison));
    types.extend([describe_texture(TextureSampleType::Float { filterable: true }); 7]);
    types.extend(
        [TextureSampleType::Float { filterable: false }, TextureSampleType::Depth].map(describe_texture),
    );
    gpu.group_layout(ShaderStages::VERTEX_FRAGMENT, &types)
}

fn create_pipelines(gpu: &Gpu, group_layout: &BindGroupLayout) -> [RenderPipeline; 2] {
    // SAFETY: the shader clamps its texel coordinates, and its loops end. flowmat's shaders have no checks either.
    let module = &unsafe {
        gpu.device.create_shader_module_trusted(
            include_wgsl!("conventional.wgsl"),
            ShaderRuntimeChecks::unchecked(),
        )
    };
    let layout = gpu.device.create_pipeline_layout(&PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(group_layout)],
        ..Default::default()
    });
    let constants = [("ISOTROPY", f64::from(anisotropy(&gpu.name)).recip())];
    let options = PipelineCompilationOptions { constants: &constants, ..Default::default() };
    let buffers = [Some(VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2],
    })];
    ["bank", "surface"].map(|name| {
        let is_bank = name == "bank";
        let blend = is_bank.then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        gpu.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: Some(name),
            layout: Some(&layout),
            vertex: VertexState {
                module,
                entry_point: Some(&format!("{name}_vertex")),
                compilation_options: options.clone(),
                buffers: &buffers,
            },
            primitive: PrimitiveState { cull_mode: is_bank.then_some(Face::Back), ..Default::default() },
            depth_stencil: Some(DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(!is_bank),
                depth_compare: Some(CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(FragmentState {
                module,
                entry_point: Some(&format!("{name}_fragment")),
                compilation_options: options.clone(),
                targets: &[Some(ColorTargetState {
                    format: COLOR_FORMAT,
                    blend,
                    write_mask: ColorWrites::ALL,
                })],
            }),
            multiview_mask: None,
            cache: None,
        })
    })
}
