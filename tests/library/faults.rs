//! Each Vulkan call of the renderer's fails in turn.

use std::assert_matches;

use ash::vk::Format;
use flowmat::Error;
use flowmat::mesh::Primitive;
use flowmat::renderer::TextureDesc;
use glam::Mat4;

use crate::gpu::api_scenario::{ApiScenario, FaultMode};
use crate::gpu::host::{IN_FLIGHT, add_layer};
use crate::gpu::shim::{DeviceProfile, Faults, Shim};
use crate::support::directory::SIZE;
use crate::support::reference::{self, Layer};
use crate::support::test_image::TestImage;

/// Every fallible function that the renderer calls on any device.
const FALLIBLE_FUNCTIONS: [&str; 18] = [
    "vkAllocateDescriptorSets",
    "vkAllocateMemory",
    "vkBindBufferMemory",
    "vkBindImageMemory",
    "vkCreateBuffer",
    "vkCreateBufferView",
    "vkCreateComputePipelines",
    "vkCreateDescriptorPool",
    "vkCreateDescriptorSetLayout",
    "vkCreateFramebuffer",
    "vkCreateGraphicsPipelines",
    "vkCreateImage",
    "vkCreateImageView",
    "vkCreatePipelineLayout",
    "vkCreateRenderPass",
    "vkCreateSampler",
    "vkCreateShaderModule",
    "vkMapMemory",
];

#[test]
fn after_each_fault_the_call_can_be_repeated_and_gives_the_same_images() {
    for profile in [DeviceProfile::Native, DeviceProfile::MinimumLimits] {
        let mut shim = Shim::new(profile);
        let resources = ApiScenario::create_resources(&mut shim);
        Faults::separate_blocks();
        let expected = ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).unwrap();
        let calls = Faults::get_snapshot().calls;
        let actual = ApiScenario::run(&mut shim, &resources, FaultMode::FailEach).unwrap();
        assert!(actual.tile.is_some() && actual.images == expected.images, "{profile:?}");

        let faults = Faults::get_snapshot();
        println!(
            "{profile:?}: {} faults in a scenario of {calls} calls: {:?}",
            faults.total(),
            faults.injected
        );
        assert!(faults.total() >= calls);
        assert!(FALLIBLE_FUNCTIONS.iter().all(|function| faults.injected.contains_key(function)));
    }
}

#[test]
fn after_a_fault_the_renderer_can_be_dropped() {
    let mut shim = Shim::new(DeviceProfile::Native);
    let resources = ApiScenario::create_resources(&mut shim);
    // Each scenario starts anew, so later faults are spread more thinly.
    for fault_index in std::iter::successors(Some(0), |fault_index| Some(fault_index + 1 + fault_index / 3)) {
        Faults::arm(Some(fault_index));
        let finished = ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).is_ok();
        assert_eq!(Shim::get_object_count(), 0, "after a fault in call {fault_index}");
        if finished {
            break;
        }
    }
    println!("{} renderers were dropped after a fault", Faults::get_snapshot().total());
}

#[test]
fn a_host_that_ran_out_of_memory_makes_room_by_removing_things() {
    for profile in [DeviceProfile::Native, DeviceProfile::MinimumLimits] {
        let (mut shim, layer) = (Shim::new(profile), [Layer::flow(1)]);
        Faults::separate_blocks();
        let (canvas, mut renderer) =
            (shim.host.create_canvas(SIZE, Format::R8G8B8A8_SRGB), shim.renderer().unwrap());
        let (view, material) = (canvas.add_flat_view(&mut renderer), add_layer(&mut renderer, &layer[0]));
        let [quad, spare_mesh] =
            ["", ""].map(|name| renderer.add_mesh(name, &Primitive::Quad.into()).unwrap());
        let spare = renderer
            .add_texture(&TextureDesc::data("spare", &TestImage::white_noise(1, 4).to_pixels()))
            .unwrap();
        renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();

        // The frame needs two more buffers, and the spares' uploads still wait.
        Faults::fill_memory();
        assert_matches!(shim.host.draw_frame(&mut renderer, canvas, view, 2.0), Err(Error::Memory { .. }));
        renderer.remove_texture(spare).unwrap();
        renderer.remove_mesh(spare_mesh).unwrap();
        assert!((0..=IN_FLIGHT).any(|_| shim.host.draw_frame(&mut renderer, canvas, view, 2.0).is_ok()));
        shim.host
            .read(canvas.color, 0)
            .assert_close_to(&reference::render(&layer, SIZE, 2.0, true), "afterwards");
    }
}
