/* The engine's render passes. */
#include "engine.h"

static VkRenderingAttachmentInfo describe_attachment(VkCommandBuffer commands, Image *image, bool is_cleared) {
    bool is_depth = image->aspect == VK_IMAGE_ASPECT_DEPTH_BIT;
    image_transition(commands, image, is_depth ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
                                               : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    return (VkRenderingAttachmentInfo){
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = image->view,
        .imageLayout = image->layout,
        .loadOp = is_cleared ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
        .clearValue = image->clear_value,
    };
}

void pass_begin(VkCommandBuffer commands, const Pass *pass) {
    VkRenderingAttachmentInfo colors[MAX_COLOR_COUNT];
    uint32_t color_count = 0;
    for (; color_count < MAX_COLOR_COUNT && pass->colors[color_count]; color_count++) {
        colors[color_count] = describe_attachment(commands, pass->colors[color_count], pass->is_cleared);
    }
    if (pass->resolve) {
        VkRenderingAttachmentInfo resolve = describe_attachment(commands, pass->resolve, false);
        colors[0].resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        colors[0].resolveImageView = resolve.imageView;
        colors[0].resolveImageLayout = resolve.imageLayout;
    }
    VkRenderingAttachmentInfo depth = describe_attachment(commands, pass->depth, pass->is_cleared);
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea = {.extent = {pass->depth->width, pass->depth->height}},
        .layerCount = 1,
        .colorAttachmentCount = color_count,
        .pColorAttachments = colors,
        .pDepthAttachment = &depth,
    };
    vkCmdBeginRendering(commands, &info);
}

void engine_begin_pass(Engine *engine, VkCommandBuffer commands) {
    pass_begin(commands, &(Pass){.colors = {&engine->color, &engine->normals}, .depth = &engine->depth, .is_cleared = true});
}
