//! The shader of docs/hlsl.md, and the table that goes with it.

use ash::vk;
use flowmat::material::{Blend, Crossfade, Flow, Material, Slot, Water};
use flowmat::mesh::Primitive;
use flowmat::renderer::{ShaderInputs, TextureDesc};
use glam::{DVec4, Mat4, Vec2, Vec4};
use shaderc::{ShaderKind, SourceLanguage};

use crate::gpu::host::{Canvas, Host};
use crate::support::directory::TestDirectory;
use crate::support::reference::decode;
use crate::support::test_image::TestImage;

const SIDE: usize = 128;

/// The manual's snippet, with entry points that fill the image with one of its functions.
fn compile_shader(function: &str, kind: ShaderKind, entry: &str) -> Vec<u32> {
    let snippet = include_str!("../../docs/hlsl.md").split("```").nth(1).unwrap().trim_start_matches("hlsl");
    let source = format!(
        "{snippet}
        float4 corner(uint n : SV_VertexID) : SV_Position {{ return float4(float2(n & 1, n >> 1) * 4 - 1, 0, 1); }}
        float4 pixel(float4 at : SV_Position) : SV_Target {{ return {function}(float2(at.x, {SIDE} - at.y) / {SIDE}); }}"
    );
    let mut options = shaderc::CompileOptions::new().unwrap();
    options.set_source_language(SourceLanguage::HLSL);
    // Textures in structs are legal in Vulkan only once the optimiser has taken them out.
    options.set_optimization_level(shaderc::OptimizationLevel::Performance);
    options.set_warnings_as_errors();
    options.set_include_callback(|name, _, _, _| {
        let resolved_name = format!("{}/shaders/flowmat/{name}", env!("CARGO_MANIFEST_DIR"));
        let content = std::fs::read_to_string(&resolved_name).map_err(|error| error.to_string())?;
        Ok(shaderc::ResolvedInclude { resolved_name, content })
    });
    let compiled =
        shaderc::Compiler::new().unwrap().compile_into_spirv(&source, kind, "hlsl.md", entry, Some(&options));
    compiled.unwrap_or_else(|error| panic!("{error}")).as_binary().to_vec()
}

/// A descriptor set with the snippet's registers.
#[allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]
fn bind_inputs(
    host: &mut Host,
    inputs: ShaderInputs,
    clock: vk::Buffer,
) -> (vk::PipelineLayout, vk::DescriptorSet) {
    let (device, image, block) =
        (host.device.clone(), vk::DescriptorType::COMBINED_IMAGE_SAMPLER, vk::DescriptorType::UNIFORM_BUFFER);
    let types = [image, image, image, image, block, block];
    let bindings = Vec::from_iter((0..).zip(types).map(|(binding, descriptor_type)| {
        vk::DescriptorSetLayoutBinding { binding, descriptor_type, descriptor_count: 1, ..Default::default() }
            .stage_flags(vk::ShaderStageFlags::FRAGMENT)
    }));
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let layouts = [host.track_handle(
        unsafe { device.create_descriptor_set_layout(&info, None) },
        ash::Device::destroy_descriptor_set_layout,
    )];
    let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    let pool = host.track_handle(
        unsafe { device.create_descriptor_pool(&info, None) },
        ash::Device::destroy_descriptor_pool,
    );
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    let set = unsafe { device.allocate_descriptor_sets(&info) }.unwrap()[0];

    let images = [inputs.main, inputs.flow, inputs.noise, inputs.table];
    let blocks = [inputs.statistics, clock].map(|buffer| vk::DescriptorBufferInfo {
        buffer,
        offset: 0,
        range: vk::WHOLE_SIZE,
    });
    let write = vk::WriteDescriptorSet::default().dst_set(set);
    let writes = [
        write.descriptor_type(image).image_info(&images),
        write.descriptor_type(block).dst_binding(4).buffer_info(&blocks),
    ];
    unsafe { device.update_descriptor_sets(&writes, &[]) };
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
    (
        host.track_handle(
            unsafe { device.create_pipeline_layout(&info, None) },
            ash::Device::destroy_pipeline_layout,
        ),
        set,
    )
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]
fn draw_with_shader(
    host: &mut Host,
    canvas: Canvas,
    function: &str,
    (layout, set): (vk::PipelineLayout, vk::DescriptorSet),
) {
    let device = host.device.clone();
    let stages = [
        (ShaderKind::Vertex, vk::ShaderStageFlags::VERTEX, c"corner"),
        (ShaderKind::Fragment, vk::ShaderStageFlags::FRAGMENT, c"pixel"),
    ]
    .map(|(kind, stage, entry)| {
        let code = compile_shader(function, kind, entry.to_str().unwrap());
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        let module = host.track_handle(
            unsafe { device.create_shader_module(&info, None) },
            ash::Device::destroy_shader_module,
        );
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(entry)
    });
    let viewports = [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32)];
    let scissors = [canvas.color.extent.into()];
    let attachments =
        [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let (vertices, depth) = Default::default();
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertices)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(canvas.render_pass);
    let made = unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    let pipeline =
        host.track_handle(made.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline);
    host.frame(0.0, |device, commands, _| {
        canvas.pass(device, commands, || unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::GRAPHICS,
                layout,
                0,
                &[set],
                &[],
            );
            device.cmd_draw(commands, 3, 1, 0, 0);
        })
    });
}

/// Draws the material with flowmat and with the HLSL function, and returns the image they share.
fn assert_same(function: &str, material: Material, data_slot: Slot) -> TestImage {
    let (mut host, time) = (Host::new(), 3.1);
    let mut renderer = host.create_renderer(true);
    let [own, hlsl] = [(); 2].map(|()| host.create_canvas((SIDE, SIDE), vk::Format::R8G8B8A8_SRGB));
    let (colors, data) = (TestImage::white_noise(1, 32).to_pixels(), TestImage::waves(2, 0.4).to_pixels());
    let textures =
        [(Slot::Main, TextureDesc::color("main", &colors)), (data_slot, TextureDesc::data("data", &data))]
            .map(|(slot, desc)| (slot, renderer.add_texture(&desc).unwrap()));
    let material = renderer.add_material(function, material, &textures).unwrap();
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();
    let view = own.add_flat_view(&mut renderer);
    host.draw_frame(&mut renderer, own, view, time).unwrap();

    let (clock, _) = host
        .buffer(renderer.phases(material, time).unwrap().as_bytes(), vk::BufferUsageFlags::UNIFORM_BUFFER);
    let bound = bind_inputs(&mut host, renderer.shader_inputs(material).unwrap(), clock);
    draw_with_shader(&mut host, hlsl, function, bound);
    let (actual, expected) = (host.read(hlsl.color, 0), host.read(own.color, 0));
    actual.assert_close_to(&expected, function);
    actual
}

#[test]
fn both_flows_match_the_glsl_and_the_steady_one_keeps_more_contrast() {
    let flow = |crossfade| Flow { speed: 0.4, strength: 0.2, crossfade, ..Flow::default() }.into();
    let classic = assert_same("classic_flow", flow(Crossfade::Linear), Slot::Flow);
    let steady = assert_same("steady_flow", flow(Crossfade::Steady), Slot::Flow);
    assert!(steady.contrast() > 1.1 * classic.contrast());
}

#[test]
fn water_matches_the_glsl() {
    // The material's tint is as a colour picker shows it, and the snippet's is linear.
    let tint = Vec4::splat(0.735_357).with_w(0.5);
    let mut water =
        Material::from(Water { noise_speed: 0.3, force: Vec2::splat(0.1), tint, ..Water::default() });
    water.surface.blend = Blend::Opaque;
    assert!(assert_same("rippling_water", water, Slot::Noise).contrast() > 0.1);
}

#[test]
fn the_table_is_one_at_no_separation_and_comes_with_the_mean() {
    let (directory, texture) =
        (TestDirectory::new(), TestImage::waves(3, 0.4).map(|texel| texel * 0.8).quantize());
    directory.save_image("water.png", &texture);
    let roots = texture.map(|texel| decode(texel.truncate()).map(f64::sqrt).extend(texel.w));
    for (flags, perceived) in [(&["--gamma"][..], &texture), (&[], &roots)] {
        let output = directory.run(&[&["steady-table", "water.png", "-o", "table.png"], flags].concat());
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let mean = DVec4::from(std::array::from_fn(|channel| report["near_mean"][channel].as_f64().unwrap()));
        let expected = perceived.texels.iter().sum::<DVec4>() / perceived.texels.len() as f64;
        assert!(mean.abs_diff_eq(expected, 0.005), "{mean} is not {expected}");
        assert_eq!(report["size"], serde_json::json!([40.0, 32.0]));

        let table = TestImage::load(&directory.path("table.png"));
        assert_eq!((table.width, table.height), (49, 200));
        let red = |column: usize, row_up: usize| table.texels[(199 - row_up) * 49 + column].x;
        assert!((0..8).all(|slice| red(24, 25 * slice) == 1.0));
        // Likeness falls with separation.
        assert!(red(48, 0) < red(36, 0) && red(36, 0) < 1.0);
    }
}
