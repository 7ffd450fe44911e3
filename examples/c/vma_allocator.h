#include <flowmat.h>
#include <vk_mem_alloc.h>

/* For FlowmatRendererDesc.allocator. `allocator` must outlive the renderer. */
FlowmatAllocator wrap_vma_allocator(VmaAllocator allocator);
