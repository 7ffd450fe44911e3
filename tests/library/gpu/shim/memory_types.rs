//! Presents a device that has one memory type as a discrete GPU without resizable BAR.

use ash::vk::{self, MemoryPropertyFlags as Flags};

/// The property flags and the heap index of each memory type.
const MEMORY_TYPES: [(&[Flags], u32); 4] = [
    (&[Flags::DEVICE_LOCAL], 0),
    (&[Flags::HOST_VISIBLE, Flags::HOST_COHERENT], 1),
    (&[Flags::HOST_VISIBLE, Flags::HOST_COHERENT, Flags::HOST_CACHED], 1),
    (&[Flags::DEVICE_LOCAL, Flags::HOST_VISIBLE, Flags::HOST_COHERENT], 2),
];
const HEAP_SIZES: [u64; 3] = [2 << 30, 2 << 30, 256 << 20];

/// The memory type in the small device-local, host-visible heap, which is the host's to use.
pub const BAR_TYPE_INDEX: u32 = 3;
pub const ALL_TYPE_BITS: u32 = (1 << MEMORY_TYPES.len()) - 1;

pub fn create_memory_properties() -> vk::PhysicalDeviceMemoryProperties {
    let memory_types = MEMORY_TYPES.map(|(flags, heap_index)| vk::MemoryType {
        property_flags: flags.iter().fold(Flags::empty(), |all, &flag| all | flag),
        heap_index,
    });
    let mut heaps = HEAP_SIZES.map(|size| vk::MemoryHeap::default().size(size));
    for memory_type in memory_types.iter().filter(|entry| entry.property_flags.contains(Flags::DEVICE_LOCAL))
    {
        heaps[memory_type.heap_index as usize].flags = vk::MemoryHeapFlags::DEVICE_LOCAL;
    }
    vk::PhysicalDeviceMemoryProperties::default().memory_types(&memory_types).memory_heaps(&heaps)
}
