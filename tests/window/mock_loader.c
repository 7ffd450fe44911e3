/* Stands in for libvulkan.so.1, in front of the real loader and its layers. Files in the working folder
 * steer it:
 *
 *   fault      "FUNCTION RESULT CALLS": after that many calls, the function fails until there is a new
 *              device. A lost device fails them all. The file is removed when the fault strikes.
 *   unplugged  every device is lost, and none can be made.
 *   meagre     the device is a portability subset with no timestamps, no float depth and small framebuffers.
 *   count      the next present answers in `census` with "FRAMES HEAP_BYTES".
 */
#define VK_NO_PROTOTYPES
#define VK_ENABLE_BETA_EXTENSIONS
#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define WRAPPED(X) \
    X(GetDeviceProcAddr) X(CreateDevice) X(QueueSubmit) X(WaitForFences) X(AcquireNextImageKHR) \
    X(QueuePresentKHR) X(CreateSwapchainKHR) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceFormatProperties) \
    X(EnumerateDeviceExtensionProperties) X(CreateImage)
#define DECLARE(name) static PFN_vk##name real_##name;
WRAPPED(DECLARE)

static const VkStructureType PORTABILITY = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR;
static char failing[64];
static VkResult failure;

static int exists(const char *name) { return access(name, F_OK) == 0; }

static VkResult fault(const char *function) {
    static int calls;
    char name[sizeof failing];
    int result, spared;
    FILE *file = fopen("fault", "r");
    if (file) {
        int meant = fscanf(file, "%63s %d %d", name, &result, &spared) == 3 && !strcmp(name, function);
        fclose(file);
        if (meant && calls++ == spared) {
            calls = 0;
            failure = result;
            strcpy(failing, name);
            unlink("fault");
        }
    }
    if (exists("unplugged") || failure == VK_ERROR_DEVICE_LOST) return VK_ERROR_DEVICE_LOST;
    return strcmp(failing, function) ? VK_SUCCESS : failure;
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence) {
    return fault("vkQueueSubmit") ?: real_QueueSubmit(queue, count, submits, fence);
}

static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t time) {
    return fault("vkWaitForFences") ?: real_WaitForFences(device, count, fences, all, time);
}

static VkResult AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t time, VkSemaphore semaphore,
                                    VkFence fence, uint32_t *index) {
    return fault("vkAcquireNextImageKHR") ?: real_AcquireNextImageKHR(device, swapchain, time, semaphore, fence, index);
}

static VkResult CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                   const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain) {
    return fault("vkCreateSwapchainKHR") ?: real_CreateSwapchainKHR(device, info, allocator, swapchain);
}

/* A present that fails still waits for its semaphores, so the real one is always made. */
static VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    static unsigned long frames;
    VkResult result = real_QueuePresentKHR(queue, info);
    frames++;
    if (exists("count")) {
        struct mallinfo2 heap = mallinfo2();
        FILE *file = fopen("count", "w");
        fprintf(file, "%lu %zu", frames, heap.uordblks + heap.hblkhd);
        fclose(file);
        rename("count", "census");
    }
    return fault("vkQueuePresentKHR") ?: result;
}

static VkResult CreateDevice(VkPhysicalDevice adapter, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkDeviceCreateInfo plain = *info;
    if (exists("meagre")) {
        /* The real driver knows neither the extension nor its features. */
        const VkPhysicalDevicePortabilitySubsetFeaturesKHR *features = info->pNext;
        assert(features->sType == PORTABILITY && features->imageViewFormatSwizzle);
        plain.pNext = features->pNext;
        plain.enabledExtensionCount--;
        assert(!strcmp(info->ppEnabledExtensionNames[plain.enabledExtensionCount], "VK_KHR_portability_subset"));
    }
    failure = VK_SUCCESS;
    return fault("vkCreateDevice") ?: real_CreateDevice(adapter, &plain, allocator, device);
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice adapter, const char *layer, uint32_t *count,
                                                   VkExtensionProperties *extensions) {
    VkResult result = real_EnumerateDeviceExtensionProperties(adapter, layer, count, extensions);
    if (exists("meagre")) {
        if (extensions) extensions[*count] = (VkExtensionProperties){"VK_KHR_portability_subset", 1};
        ++*count;
    }
    return result;
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice adapter, VkPhysicalDeviceFeatures2 *features) {
    VkPhysicalDevicePortabilitySubsetFeaturesKHR *subset = features->pNext;
    if (subset && subset->sType == PORTABILITY) subset->imageViewFormatSwizzle = VK_TRUE;
    else real_GetPhysicalDeviceFeatures2(adapter, features);
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice adapter, VkPhysicalDeviceProperties *properties) {
    real_GetPhysicalDeviceProperties(adapter, properties);
    if (exists("meagre")) properties->limits.maxFramebufferWidth = properties->limits.maxFramebufferHeight = 4096;
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice adapter, uint32_t *count,
                                                   VkQueueFamilyProperties *families) {
    real_GetPhysicalDeviceQueueFamilyProperties(adapter, count, families);
    for (uint32_t i = 0; families && exists("meagre") && i < *count; i++) families[i].timestampValidBits = 0;
}

static void GetPhysicalDeviceFormatProperties(VkPhysicalDevice adapter, VkFormat format, VkFormatProperties *properties) {
    real_GetPhysicalDeviceFormatProperties(adapter, format, properties);
    if (format == VK_FORMAT_D32_SFLOAT && exists("meagre"))
        properties->optimalTilingFeatures &= ~VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
}

static VkResult CreateImage(VkDevice device, const VkImageCreateInfo *info, const VkAllocationCallbacks *allocator,
                            VkImage *image) {
    assert(!(info->format == VK_FORMAT_D32_SFLOAT && exists("meagre")));
    return fault("vkCreateImage") ?: real_CreateImage(device, info, allocator, image);
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction wrap(const char *wanted, PFN_vkVoidFunction real) {
#define WRAP(name) \
    if (real && !strcmp(wanted, "vk" #name)) { \
        real_##name = (PFN_vk##name)real; \
        return (PFN_vkVoidFunction)name; \
    }
    WRAPPED(WRAP)
    return real;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    return wrap(name, real_GetDeviceProcAddr(device, name));
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    static PFN_vkGetInstanceProcAddr real;
    if (!real) real = (PFN_vkGetInstanceProcAddr)dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    return wrap(name, real(instance, name));
}
