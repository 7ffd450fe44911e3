/* The engine's images and buffers, and the ways in and out of them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "engine.h"

static const VkImageSubresourceLayers ALL_COLOR = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

static VkDeviceMemory allocate(Engine *engine, VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties offer;
    vkGetPhysicalDeviceMemoryProperties(engine->physical_device, &offer);
    /* Vulkan promises a type for both sets of flags that this file asks for. */
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (offer.memoryTypes[type].propertyFlags & flags) != flags) type++;
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = type,
    };
    VkDeviceMemory memory;
    VK(vkAllocateMemory(engine->device, &info, NULL, &memory));
    return memory;
}

Buffer buffer_create(Engine *engine, VkDeviceSize size, VkBufferUsageFlags usage) {
    Buffer buffer;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    VK(vkCreateBuffer(engine->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(engine->device, buffer.handle, &needs);
    buffer.memory = allocate(engine, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    VK(vkBindBufferMemory(engine->device, buffer.handle, buffer.memory, 0));
    VK(vkMapMemory(engine->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes));
    return buffer;
}

void buffer_destroy(Engine *engine, Buffer *buffer) {
    vkDestroyBuffer(engine->device, buffer->handle, NULL);
    vkFreeMemory(engine->device, buffer->memory, NULL);
}

static Image create_image(Engine *engine, uint32_t width, uint32_t height, VkFormat format, VkImageUsageFlags usage,
                          VkSampleCountFlagBits samples) {
    Image image = {
        .format = format,
        .aspect = format == DEPTH_FORMAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT,
        .width = width,
        .height = height,
    };
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {width, height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = samples,
        .usage = usage,
    };
    VK(vkCreateImage(engine->device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(engine->device, image.handle, &needs);
    image.memory = allocate(engine, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    VK(vkBindImageMemory(engine->device, image.handle, image.memory, 0));
    VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image.handle,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = format,
        .subresourceRange = {image.aspect, 0, 1, 0, 1},
    };
    VK(vkCreateImageView(engine->device, &view, NULL, &image.view));
    return image;
}

Image image_create(Engine *engine, uint32_t width, uint32_t height, VkFormat format, VkImageUsageFlags usage) {
    return create_image(engine, width, height, format, usage, VK_SAMPLE_COUNT_1_BIT);
}

Image attachment_create(Engine *engine, VkFormat format, VkSampleCountFlagBits samples) {
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    usage |= format == DEPTH_FORMAT ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    return create_image(engine, engine->viewport.width, engine->viewport.height, format, usage, samples);
}

void image_destroy(Engine *engine, Image *image) {
    vkDestroyImageView(engine->device, image->view, NULL);
    vkDestroyImage(engine->device, image->handle, NULL);
    vkFreeMemory(engine->device, image->memory, NULL);
}

/* Waits for everything, which a real engine would not. */
void image_transition(VkCommandBuffer commands, Image *image, VkImageLayout layout) {
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = image->layout,
        .newLayout = layout,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->handle,
        .subresourceRange = {image->aspect, 0, 1, 0, 1},
    };
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
    image->layout = layout;
}

static Image create_texture(Engine *engine, uint32_t width, uint32_t height) {
    VkImageUsageFlags copies = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    return image_create(engine, width, height, TEXTURE_FORMAT, VK_IMAGE_USAGE_SAMPLED_BIT | copies);
}

Image image_upload(Engine *engine, const Pattern *pattern) {
    Image image = create_texture(engine, PATTERN_SIDE, PATTERN_SIDE);
    Buffer staging = buffer_create(engine, sizeof pattern->rgba, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    memcpy(staging.bytes, pattern->rgba, sizeof pattern->rgba);

    VkCommandBuffer commands = engine_begin_frame(engine);
    VkBufferImageCopy copy = {.imageSubresource = ALL_COLOR, .imageExtent = {image.width, image.height, 1}};
    image_transition(commands, &image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdCopyBufferToImage(commands, staging.handle, image.handle, image.layout, 1, &copy);
    image_transition(commands, &image, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    engine_end_frame(engine);
    VK(vkQueueWaitIdle(engine->queue));
    buffer_destroy(engine, &staging);
    return image;
}

/* Blitting to an sRGB image does the encoding. */
static Buffer download_as_srgb(Engine *engine, Image *image) {
    Image encoded = create_texture(engine, image->width, image->height);
    Buffer buffer = buffer_create(engine, 4 * image->width * image->height, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    VkOffset3D corner = {(int32_t)image->width, (int32_t)image->height, 1};
    VkImageBlit blit = {ALL_COLOR, {{0, 0, 0}, corner}, ALL_COLOR, {{0, 0, 0}, corner}};
    VkBufferImageCopy copy = {.imageSubresource = ALL_COLOR, .imageExtent = {image->width, image->height, 1}};
    VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
    };

    VkCommandBuffer commands = engine_begin_frame(engine);
    image_transition(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    image_transition(commands, &encoded, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdBlitImage(commands, image->handle, image->layout, encoded.handle, encoded.layout, 1, &blit, VK_FILTER_NEAREST);
    image_transition(commands, &encoded, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    vkCmdCopyImageToBuffer(commands, encoded.handle, encoded.layout, buffer.handle, 1, &copy);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
                         0, NULL);
    engine_end_frame(engine);
    VK(vkQueueWaitIdle(engine->queue));
    image_destroy(engine, &encoded);
    return buffer;
}

void image_save(Engine *engine, Image *image, const char *name) {
    Buffer texels = download_as_srgb(engine, image);
    char path[4096];
    int length = snprintf(path, sizeof path, "%s/%s", engine->output_directory, name);
    FILE *file = length < (int)sizeof path ? fopen(path, "wb") : NULL;
    if (!file) engine_fail("cannot create", path);
    fprintf(file, "P6\n%u %u\n255\n", image->width, image->height);
    for (uint32_t i = 0; i < image->width * image->height; i++) fwrite((uint8_t *)texels.bytes + 4 * i, 1, 3, file);
    if (ferror(file) || fclose(file)) engine_fail("cannot write", path);
    printf("wrote %s\n", path);
    buffer_destroy(engine, &texels);
}

Pattern pattern_waves(int across, int down, double reach) {
    const double step = 2 * acos(-1) / PATTERN_SIDE;
    Pattern pattern;
    for (int i = 0; i < (int)sizeof pattern.rgba; i++) {
        int channel = i % 4, x = i / 4 % PATTERN_SIDE, y = i / 4 / PATTERN_SIDE;
        double wave = sin(across * x * step + channel) * cos(down * y * step + channel);
        pattern.rgba[i] = (uint8_t)lround(255 * (0.5 + reach * wave));
    }
    return pattern;
}
