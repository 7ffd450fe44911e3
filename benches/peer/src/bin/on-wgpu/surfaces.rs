//! Draws the objects, in order of material.

use std::mem::offset_of;
use std::ops::Range;

use flowmat::mesh::Vertex;
use glam::{Mat4, UVec2, Vec4};
use peer::scene::Scene;
use wgpu::*;

use crate::gpu::{COLOR, Gpu, begin_pass};
use crate::materials::{Batch, Materials, RasterState, Shader};

const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// The top three rows of a transform.
type Rows = [Vec4; 3];

pub struct Surfaces {
    pub color: TextureView,
    depth: TextureView,
    batches: Vec<Batch<RenderPipeline>>,
    vertices: Buffer,
    indices: Buffer,
    index_count: u32,
    /// The still objects by material, then the moving ones by material, so that one write moves them all.
    instances: Buffer,
    /// For each material, the instances of each of its draws.
    draws: Vec<Vec<Range<u32>>>,
    /// For each moving object, its place among the moving instances.
    mover_slots: Vec<usize>,
    moved: Vec<Rows>,
}

impl Surfaces {
    pub fn new(gpu: &Gpu, materials: &Materials, scene: &Scene, size: UVec2, instanced: bool) -> Self {
        let group = |object: usize| (object >= scene.first_mover, scene.objects[object].material);
        let mut order: Vec<_> = (0..scene.objects.len()).collect();
        order.sort_by_key(|&object| group(object));

        let (mut draws, mut end) = (vec![vec![]; scene.materials.len()], 0);
        for run in order.chunk_by(|&a, &b| instanced && group(a) == group(b)) {
            draws[scene.objects[run[0]].material].push(end..end + run.len() as u32);
            end += run.len() as u32;
        }
        let mut mover_slots = vec![0; scene.objects.len() - scene.first_mover];
        for (slot, object) in order[scene.first_mover..].iter().enumerate() {
            mover_slots[object - scene.first_mover] = slot;
        }
        let instances: Vec<_> = order.iter().map(|&object| rows(scene.objects[object].transform)).collect();

        let attachment = |format, usage| {
            gpu.texture(size, 1, format, usage | TextureUsages::RENDER_ATTACHMENT)
                .create_view(&Default::default())
        };
        Self {
            color: attachment(COLOR, TextureUsages::COPY_SRC),
            depth: attachment(DEPTH, TextureUsages::empty()),
            batches: pipelines(gpu, materials),
            vertices: gpu.buffer(scene.mesh.vertices(), BufferUsages::VERTEX),
            indices: gpu.buffer(scene.mesh.triangles(), BufferUsages::INDEX),
            index_count: 3 * scene.mesh.triangles().len() as u32,
            instances: gpu.buffer(&instances, BufferUsages::VERTEX | BufferUsages::COPY_DST),
            draws,
            mover_slots,
            moved: instances[scene.first_mover..].to_vec(),
        }
    }

    pub fn update(&mut self, gpu: &Gpu, scene: &Scene, time: f64) {
        if self.moved.is_empty() {
            return;
        }
        for (&slot, transform) in self.mover_slots.iter().zip(scene.movers_at(time)) {
            self.moved[slot] = rows(transform);
        }
        let offset = scene.first_mover * size_of::<Rows>();
        gpu.queue.write_buffer(&self.instances, offset as u64, bytemuck::cast_slice(&self.moved));
    }

    pub fn record(&self, encoder: &mut CommandEncoder, materials: &Materials) {
        let mut pass = begin_pass(encoder, &self.color, Some(&self.depth));
        pass.set_bind_group(0, &materials.global_group, &[]);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_vertex_buffer(1, self.instances.slice(..));
        pass.set_index_buffer(self.indices.slice(..), IndexFormat::Uint32);
        for (pipeline, users) in &self.batches {
            pass.set_pipeline(pipeline);
            for material in users.clone() {
                pass.set_bind_group(1, &materials.groups[material], &[]);
                for instances in &self.draws[material] {
                    pass.draw_indexed(0..self.index_count, 0, instances.clone());
                }
            }
        }
    }
}

fn rows(transform: Mat4) -> Rows {
    [0, 1, 2].map(|row| transform.row(row))
}

fn pipelines(gpu: &Gpu, materials: &Materials) -> Vec<Batch<RenderPipeline>> {
    let attribute = |shader_location, format, offset: usize| VertexAttribute {
        format,
        offset: offset as u64,
        shader_location,
    };
    let buffers = [
        Some(VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: VertexStepMode::Vertex,
            attributes: &[
                attribute(0, VertexFormat::Float32x3, offset_of!(Vertex, position)),
                attribute(1, VertexFormat::Float32x2, offset_of!(Vertex, uv)),
            ],
        }),
        Some(VertexBufferLayout {
            array_stride: size_of::<Rows>() as u64,
            step_mode: VertexStepMode::Instance,
            attributes: &vertex_attr_array![2 => Float32x4, 3 => Float32x4, 4 => Float32x4],
        }),
    ];
    let add = |src_factor| BlendComponent {
        src_factor,
        dst_factor: BlendFactor::One,
        operation: BlendOperation::Add,
    };
    let additive = BlendState { color: add(BlendFactor::SrcAlpha), alpha: add(BlendFactor::Zero) };
    materials.raster_batches(gpu, "surface", &buffers, |shader| {
        let opaque = shader == Shader::Flow;
        RasterState {
            blend: (!opaque).then_some(additive),
            cull_mode: opaque.then_some(Face::Back),
            depth: Some(DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(opaque),
                depth_compare: Some(CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
        }
    })
}
