/* FlowmatAllocator on the Vulkan Memory Allocator. */
#include "vma_allocator.h"

static VkResult allocate_memory(void *allocator, const FlowmatAllocationRequest *request, FlowmatAllocation *result) {
    bool is_mapped = request->required_flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
    VmaAllocationCreateInfo desc = {
        .flags = is_mapped ? VMA_ALLOCATION_CREATE_MAPPED_BIT : 0,
        .requiredFlags = request->required_flags,
        .preferredFlags = request->preferred_flags,
    };
    VmaAllocation allocation;
    VmaAllocationInfo info;
    VkResult status = request->buffer ? vmaAllocateMemoryForBuffer(allocator, request->buffer, &desc, &allocation, &info)
                                      : vmaAllocateMemoryForImage(allocator, request->image, &desc, &allocation, &info);
    if (status != VK_SUCCESS) return status;
    vmaSetAllocationName(allocator, allocation, request->name);
    *result = (FlowmatAllocation){info.deviceMemory, info.offset, info.pMappedData, allocation};
    return VK_SUCCESS;
}

static void free_memory(void *allocator, const FlowmatAllocation *allocation) {
    vmaFreeMemory(allocator, allocation->user_data);
}

FlowmatAllocator wrap_vma_allocator(VmaAllocator allocator) {
    return (FlowmatAllocator){allocator, allocate_memory, free_memory};
}
