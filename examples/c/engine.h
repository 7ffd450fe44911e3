/* A small headless Vulkan 1.3 engine that stands in for yours. It knows nothing of flowmat.
 * Whatever goes wrong in it prints a message and ends the program. */
#ifndef ENGINE_H
#define ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

enum { FRAMES_IN_FLIGHT = 2, WIDTH = 320, HEIGHT = 240, PATTERN_SIDE = 64 };
enum { MAX_COLOR_COUNT = 4, MAX_COMPUTE_IMAGE_COUNT = 8 };

#define COLOR_FORMAT VK_FORMAT_R16G16B16A16_SFLOAT
#define DEPTH_FORMAT VK_FORMAT_D32_SFLOAT
#define TEXTURE_FORMAT VK_FORMAT_R8G8B8A8_SRGB
#define CAMERA_NEAR 0.1f

typedef struct Image {
    VkImage handle;
    VkImageView view;
    VkDeviceMemory memory;
    VkImageAspectFlags aspect;
    VkImageLayout layout;
    VkFormat format;
    uint32_t width, height;
    /* Zero at first, which is also the farthest depth, since depth is reversed. */
    VkClearValue clear_value;
} Image;

typedef struct Buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *bytes;
} Buffer;

typedef struct Engine {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands[FRAMES_IN_FLIGHT];
    VkFence fences[FRAMES_IN_FLIGHT];
    /* The number of the frame being recorded, from 0. */
    uint64_t frame;
    bool has_bc_textures;
    /* WIDTH by HEIGHT, unless the command line gives another size. */
    VkViewport viewport;
    /* The attachments of engine_begin_pass(). */
    Image color, normals, depth;
    /* The current directory, unless the command line names another. */
    const char *output_directory;
    /* Null, unless the command line names a scene. */
    const char *scene_path;
    /* Zero, unless the command line says how many frames to draw. */
    unsigned frame_count;
} Engine;

typedef struct Pass {
    /* The list ends at the first null. */
    Image *colors[MAX_COLOR_COUNT];
    Image *depth;
    /* Gets the resolve of the first colour attachment. May be null. */
    Image *resolve;
    /* The attachments are cleared instead of loaded. */
    bool is_cleared;
} Pass;

typedef struct Camera {
    float position[3];
    float target[3];
    /* Vertical, in degrees. */
    float fov;
    /* Shifts the image by so many pixels, right and down. */
    float jitter[2];
    /* Above zero, the view is orthographic, this high and twice as deep. */
    float orthographic_height;
} Camera;

typedef struct ComputePass {
    /* By binding. The first is a storage image that is written, and the rest are sampled. */
    Image *images[MAX_COMPUTE_IMAGE_COUNT];
    uint32_t image_count;
    VkSampler sampler;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} ComputePass;

typedef struct Pattern {
    uint8_t rgba[PATTERN_SIDE * PATTERN_SIDE * 4];
} Pattern;

/* engine.c */

/* Reads the command line: [--validate] [--device PART_OF_NAME] [--output DIRECTORY] [--scene FILE] [--size WxH]
 * [--frames COUNT]. */
Engine engine_start(int argc, char **argv);
/* Returns the exit status, which is a failure if the validation layer said anything. */
int engine_stop(Engine *engine);
/* Waits for frame `engine->frame - FRAMES_IN_FLIGHT`, and begins recording in its place. */
VkCommandBuffer engine_begin_frame(Engine *engine);
void engine_end_frame(Engine *engine);
/* How many frames are known to have finished, after engine_begin_frame(). */
uint64_t engine_count_finished(const Engine *engine);
void engine_fail(const char *what, const char *detail);
void engine_check(VkResult result, const char *call);
#define VK(call) engine_check(call, #call)

/* passes.c */

/* Transitions the attachments and begins rendering. End it with vkCmdEndRendering(). */
void pass_begin(VkCommandBuffer commands, const Pass *pass);
/* Begins a pass that clears the engine's own attachments. */
void engine_begin_pass(Engine *engine, VkCommandBuffer commands);

/* compute.c */

/* The list `images` ends with a null. */
ComputePass compute_create(Engine *engine, const uint32_t *spirv, size_t size, Image *const *images);
/* Transitions the images, and runs the shader once for each pixel of the first. */
void compute_dispatch(VkCommandBuffer commands, const ComputePass *pass, const void *constants, uint32_t size);
void compute_destroy(Engine *engine, ComputePass *pass);

/* camera.c */

/* The projection has reversed depth, from 1 at CAMERA_NEAR to 0 at infinity. */
void camera_write_matrices(const Camera *camera, VkViewport viewport, float view[16], float projection[16]);
void matrix_multiply(const float left[16], const float right[16], float product[16]);
void matrix_invert(const float matrix[16], float inverse[16]);
void vector_normalize(float vector[3]);

/* images.c */

/* Of the viewport's size. It can also be sampled and copied from. */
Image attachment_create(Engine *engine, VkFormat format, VkSampleCountFlagBits samples);
Image image_create(Engine *engine, uint32_t width, uint32_t height, VkFormat format, VkImageUsageFlags usage);
/* A texture of TEXTURE_FORMAT, ready to sample. The upload takes a frame. */
Image image_upload(Engine *engine, const Pattern *pattern);
/* Writes an sRGB PPM file in the output directory. The download takes a frame. */
void image_save(Engine *engine, Image *image, const char *name);
void image_transition(VkCommandBuffer commands, Image *image, VkImageLayout layout);
void image_destroy(Engine *engine, Image *image);
/* Mapped and coherent. */
Buffer buffer_create(Engine *engine, VkDeviceSize size, VkBufferUsageFlags usage);
void buffer_destroy(Engine *engine, Buffer *buffer);
/* Tiling waves that stray `reach` from mid-grey, in place of files from an artist. */
Pattern pattern_waves(int across, int down, double reach);

#endif
