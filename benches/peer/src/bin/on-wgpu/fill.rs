//! Renders each material to a texture of its own.

use glam::UVec2;
use peer::scene::OUTPUT_SIDE;
use wgpu::*;

use crate::gpu::{COLOR, Gpu, begin_pass};
use crate::materials::{Batch, Materials, RasterState};

const GROUP_SIDE: u32 = 8;

pub struct Fill {
    pub outputs: Vec<TextureView>,
    method: Method,
}

enum Method {
    Fragment(Vec<Batch<RenderPipeline>>),
    Compute(Vec<Batch<ComputePipeline>>, Vec<BindGroup>),
}

impl Fill {
    pub fn fragment(gpu: &Gpu, materials: &Materials) -> Self {
        let batches = materials.raster_batches(gpu, "cover", &[], |_| RasterState::default());
        let outputs = outputs(gpu, materials, COLOR, TextureUsages::RENDER_ATTACHMENT);
        Self { outputs, method: Method::Fragment(batches) }
    }

    pub fn compute(gpu: &Gpu, materials: &Materials) -> Self {
        let (format, access) = (TextureFormat::Rgba8Unorm, StorageTextureAccess::WriteOnly);
        let storage =
            BindingType::StorageTexture { access, format, view_dimension: TextureViewDimension::D2 };
        let output_layout = gpu.group_layout(ShaderStages::COMPUTE, &[storage]);
        let source = format!(
            "const OUTPUT_SIDE = {OUTPUT_SIDE}.0; const GROUP_SIDE = {GROUP_SIDE};\n{}",
            include_str!("compute.wgsl")
        );
        let batches = materials.batches(gpu, &source, Some(&output_layout), |shader, module, layout| {
            gpu.device.create_compute_pipeline(&ComputePipelineDescriptor {
                label: None,
                layout: Some(layout),
                module,
                entry_point: shader.entry_point(),
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let outputs = outputs(gpu, materials, format, TextureUsages::STORAGE_BINDING);
        let groups = outputs
            .iter()
            .map(|view| gpu.group(&output_layout, [BindingResource::TextureView(view)]))
            .collect();
        Self { outputs, method: Method::Compute(batches, groups) }
    }

    pub fn record(&self, encoder: &mut CommandEncoder, materials: &Materials) {
        match &self.method {
            Method::Fragment(batches) => {
                for (pipeline, users) in batches {
                    for material in users.clone() {
                        let mut pass = begin_pass(encoder, &self.outputs[material], None);
                        pass.set_pipeline(pipeline);
                        pass.set_bind_group(0, &materials.global_group, &[]);
                        pass.set_bind_group(1, &materials.groups[material], &[]);
                        pass.draw(0..3, 0..1);
                    }
                }
            }
            Method::Compute(batches, outputs) => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_bind_group(0, &materials.global_group, &[]);
                for (pipeline, users) in batches {
                    pass.set_pipeline(pipeline);
                    for material in users.clone() {
                        pass.set_bind_group(1, &materials.groups[material], &[]);
                        pass.set_bind_group(2, &outputs[material], &[]);
                        pass.dispatch_workgroups(OUTPUT_SIDE / GROUP_SIDE, OUTPUT_SIDE / GROUP_SIDE, 1);
                    }
                }
            }
        }
    }
}

fn outputs(
    gpu: &Gpu,
    materials: &Materials,
    format: TextureFormat,
    usage: TextureUsages,
) -> Vec<TextureView> {
    let usage = usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
    let output =
        |_| gpu.texture(UVec2::splat(OUTPUT_SIDE), 1, format, usage).create_view(&Default::default());
    materials.groups.iter().map(output).collect()
}
