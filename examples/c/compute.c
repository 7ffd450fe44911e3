/* The engine's full-screen compute passes. */
#include "engine.h"

enum { WORKGROUP_SIDE = 8, PUSH_CONSTANT_SIZE = 128 };

static VkDescriptorType get_descriptor_type(uint32_t binding) {
    return binding == 0 ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

static void create_descriptor_set(VkDevice device, ComputePass *pass) {
    VkDescriptorSetLayoutBinding bindings[MAX_COMPUTE_IMAGE_COUNT];
    VkDescriptorPoolSize pool_sizes[MAX_COMPUTE_IMAGE_COUNT];
    for (uint32_t index = 0; index < pass->image_count; index++) {
        VkDescriptorType type = get_descriptor_type(index);
        bindings[index] = (VkDescriptorSetLayoutBinding){index, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        pool_sizes[index] = (VkDescriptorPoolSize){type, 1};
    }
    VkDescriptorSetLayoutCreateInfo layout_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = pass->image_count,
        .pBindings = bindings,
    };
    VK(vkCreateDescriptorSetLayout(device, &layout_info, NULL, &pass->set_layout));
    VkDescriptorPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = pass->image_count,
        .pPoolSizes = pool_sizes,
    };
    VK(vkCreateDescriptorPool(device, &pool_info, NULL, &pass->pool));
    VkDescriptorSetAllocateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pass->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &pass->set_layout,
    };
    VK(vkAllocateDescriptorSets(device, &set_info, &pass->set));
    VkSamplerCreateInfo sampler_info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    VK(vkCreateSampler(device, &sampler_info, NULL, &pass->sampler));
    for (uint32_t index = 0; index < pass->image_count; index++) {
        VkImageLayout layout = index == 0 ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = pass->set,
            .dstBinding = index,
            .descriptorCount = 1,
            .descriptorType = get_descriptor_type(index),
            .pImageInfo = &(VkDescriptorImageInfo){pass->sampler, pass->images[index]->view, layout},
        };
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
}

ComputePass compute_create(Engine *engine, const uint32_t *spirv, size_t size, Image *const *images) {
    ComputePass pass = {0};
    for (; images[pass.image_count]; pass.image_count++) pass.images[pass.image_count] = images[pass.image_count];
    create_descriptor_set(engine->device, &pass);
    VkPipelineLayoutCreateInfo layout_info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &pass.set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_CONSTANT_SIZE},
    };
    VK(vkCreatePipelineLayout(engine->device, &layout_info, NULL, &pass.layout));
    VkShaderModuleCreateInfo module_info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = spirv};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = pass.layout,
    };
    VK(vkCreateShaderModule(engine->device, &module_info, NULL, &info.stage.module));
    VK(vkCreateComputePipelines(engine->device, VK_NULL_HANDLE, 1, &info, NULL, &pass.pipeline));
    vkDestroyShaderModule(engine->device, info.stage.module, NULL);
    return pass;
}

void compute_dispatch(VkCommandBuffer commands, const ComputePass *pass, const void *constants, uint32_t size) {
    Image *output = pass->images[0];
    image_transition(commands, output, VK_IMAGE_LAYOUT_GENERAL);
    for (uint32_t index = 1; index < pass->image_count; index++) {
        image_transition(commands, pass->images[index], VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    }
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pass->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pass->layout, 0, 1, &pass->set, 0, NULL);
    vkCmdPushConstants(commands, pass->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, size, constants);
    vkCmdDispatch(commands, (output->width + WORKGROUP_SIDE - 1) / WORKGROUP_SIDE,
                  (output->height + WORKGROUP_SIDE - 1) / WORKGROUP_SIDE, 1);
}

void compute_destroy(Engine *engine, ComputePass *pass) {
    vkDestroyPipeline(engine->device, pass->pipeline, NULL);
    vkDestroyPipelineLayout(engine->device, pass->layout, NULL);
    vkDestroyDescriptorPool(engine->device, pass->pool, NULL);
    vkDestroyDescriptorSetLayout(engine->device, pass->set_layout, NULL);
    vkDestroySampler(engine->device, pass->sampler, NULL);
}
