//! Pipeline stages, access masks and image layouts of barriers.

use ash::vk::{self, AccessFlags as A, ImageLayout as L, PipelineStageFlags as S};

/// The source or destination scope of a barrier.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    /// The stages that access the resource.
    pub stages: S,
    /// The kinds of memory access.
    pub access: A,
    /// The image layout; ignored for buffers.
    pub layout: L,
}

impl Access {
    /// No earlier access; the contents are undefined.
    pub const NEW: Self = Self::new(S::TOP_OF_PIPE, A::NONE, L::UNDEFINED);
    /// Read by a transfer.
    pub const COPY_SOURCE: Self = Self::new(S::TRANSFER, A::TRANSFER_READ, L::TRANSFER_SRC_OPTIMAL);
    /// Written by a transfer.
    pub const COPY_TARGET: Self = Self::new(S::TRANSFER, A::TRANSFER_WRITE, L::TRANSFER_DST_OPTIMAL);
    /// Read by any shader stage.
    pub const SAMPLED: Self = Self::new(
        S::from_raw(S::VERTEX_SHADER.as_raw() | S::FRAGMENT_SHADER.as_raw() | S::COMPUTE_SHADER.as_raw()),
        A::SHADER_READ,
        L::SHADER_READ_ONLY_OPTIMAL,
    );
    /// Read as vertices, indices, uniforms or storage by any draw or dispatch.
    pub const BUFFER_READ: Self = Self::new(
        S::from_raw(S::VERTEX_INPUT.as_raw() | Self::SAMPLED.stages.as_raw()),
        A::from_raw(
            A::INDEX_READ.as_raw()
                | A::VERTEX_ATTRIBUTE_READ.as_raw()
                | A::UNIFORM_READ.as_raw()
                | A::SHADER_READ.as_raw(),
        ),
        L::UNDEFINED,
    );
    /// Written by compute shaders.
    pub const STORAGE: Self = Self::new(S::COMPUTE_SHADER, A::SHADER_WRITE, L::GENERAL);
    /// Read and written by compute shaders.
    pub const STORAGE_READ_WRITE: Self = Self::new(
        S::COMPUTE_SHADER,
        A::from_raw(A::SHADER_READ.as_raw() | A::SHADER_WRITE.as_raw()),
        L::GENERAL,
    );
    /// Read as the arguments of an indirect draw or dispatch.
    pub const INDIRECT: Self = Self::new(S::DRAW_INDIRECT, A::INDIRECT_COMMAND_READ, L::UNDEFINED);
    /// Read through mapped memory after the submission has completed.
    pub const HOST_READ: Self = Self::new(S::HOST, A::HOST_READ, L::UNDEFINED);
    /// Read and written as a colour attachment.
    pub const COLOR_ATTACHMENT: Self = Self::new(
        S::COLOR_ATTACHMENT_OUTPUT,
        A::from_raw(A::COLOR_ATTACHMENT_READ.as_raw() | A::COLOR_ATTACHMENT_WRITE.as_raw()),
        L::COLOR_ATTACHMENT_OPTIMAL,
    );

    /// Creates a scope from its three parts.
    pub const fn new(stages: S, access: A, layout: L) -> Self {
        Self { stages, access, layout }
    }

    /// The union of two scopes, in the layout of `self`.
    pub fn or(self, other: Self) -> Self {
        Self::new(self.stages | other.stages, self.access | other.access, self.layout)
    }

    /// As a source scope: waits for this access and discards the image contents.
    pub const fn discarded(self) -> Self {
        Self { layout: L::UNDEFINED, ..self }
    }

    /// Creates the barrier from `self` to `next` for a range of `image`.
    pub fn image_barrier(
        self,
        next: Self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
    ) -> vk::ImageMemoryBarrier<'static> {
        vk::ImageMemoryBarrier::default()
            .src_access_mask(self.access)
            .dst_access_mask(next.access)
            .old_layout(self.layout)
            .new_layout(next.layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(range)
    }
}
