//! Images that materials are evaluated into.

use std::ffi::CString;

use ash::vk;
use glam::UVec2;
use slotmap::SlotMap;

use super::formats;
use crate::error::{Error, Result, ensure};
use crate::renderer::device::RenderDevice;
use crate::renderer::encoding::Encoding;
use crate::renderer::ids::OutputId;
use crate::vulkan::{Access, Context, Descriptor, DescriptorSet, MIP_FEATURES, MipChain, Owned};

const STORAGE_FORMATS: [vk::Format; 2] = [vk::Format::R8G8B8A8_UNORM, vk::Format::R16G16B16A16_SFLOAT];

/// Which kind of shader fills an output. Both give the same image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Method {
    /// For any colour format but those of integers. The image has colour-attachment usage.
    Fragment,
    /// For `R8G8B8A8_UNORM` and `R16G16B16A16_SFLOAT`. The image has storage usage.
    Compute,
}

/// An image of the host's that materials are evaluated into.
#[derive(Debug, Clone, Copy)]
pub struct OutputDesc<'a> {
    /// Shown in debuggers.
    pub name: &'a str,
    /// 2D and single-sampled. With mips, it has both transfer usages too.
    pub image: vk::Image,
    /// The image's format.
    pub format: vk::Format,
    /// The size of its first level.
    pub size: vk::Extent2D,
    /// How many levels to fill. All but the first are filtered down from it.
    pub mip_levels: u32,
    /// What the image is to hold.
    pub encoding: Encoding,
    /// Fragment or compute.
    pub method: Method,
}

/// The part of an output that its pipelines depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OutputLayout {
    pub format: vk::Format,
    pub encoding: Encoding,
    pub method: Method,
}

/// How a shader writes an output's first mip level.
pub enum OutputBinding {
    Framebuffer(Owned<vk::Framebuffer>, vk::RenderPass),
    Storage(DescriptorSet),
}

pub struct Output {
    pub label: CString,
    pub mip_chain: MipChain,
    pub layout: OutputLayout,
    pub binding: OutputBinding,
    /// The value of `Outputs::fill_call_count` when it was last claimed.
    last_fill_call: u64,
    _view: Owned<vk::ImageView>,
}

#[derive(Default)]
pub struct Outputs {
    pub entries: SlotMap<OutputId, Output>,
    fill_call_count: u64,
}

impl OutputDesc<'_> {
    /// One level, filled by a fragment shader.
    pub fn new(image: vk::Image, format: vk::Format, size: vk::Extent2D, encoding: Encoding) -> Self {
        Self {
            name: "flowmat output",
            image,
            format,
            size,
            mip_levels: 1,
            encoding,
            method: Method::Fragment,
        }
    }

    fn validate(&self, context: &Context) -> Result<MipChain> {
        let &Self { image, format, mip_levels, method, .. } = self;
        ensure!(image != vk::Image::null(), Invalid, "the output's image is null");
        let size = UVec2::new(self.size.width, self.size.height);
        let max_size =
            UVec2::new(context.limits.max_framebuffer_width, context.limits.max_framebuffer_height);
        ensure!(
            size.min_element() > 0 && size.cmple(max_size).all(),
            Invalid,
            "the output's size is {size}; expected [1, 1] to {max_size}"
        );
        let max_levels = MipChain::full_count(size);
        ensure!(
            (1..=max_levels).contains(&mip_levels),
            Invalid,
            "an output of {size} has 1 to {max_levels} levels, not {mip_levels}"
        );
        formats::ensure_float(format)?;
        let is_writable = match method {
            Method::Fragment => context.supports(format, vk::FormatFeatureFlags::COLOR_ATTACHMENT),
            Method::Compute => STORAGE_FORMATS.contains(&format),
        };
        ensure!(is_writable, Unsupported, "{format:?} cannot be filled by the {method:?} method");
        let supports_mips = mip_levels == 1 || context.supports(format, MIP_FEATURES);
        ensure!(supports_mips, Unsupported, "this device cannot make mips of {format:?}");
        Ok(MipChain::color(image, size, mip_levels))
    }
}

impl Output {
    pub fn new(
        device: &mut RenderDevice,
        name: &str,
        mip_chain: MipChain,
        layout: OutputLayout,
    ) -> Result<Self> {
        let view = mip_chain.view(&device.context, name, layout.format, 0..1)?;
        let binding = match layout.method {
            Method::Compute => OutputBinding::Storage(
                device.layouts.output_sets.allocate_set(name, &[Descriptor::from_storage_image(*view)])?,
            ),
            Method::Fragment => {
                let render_pass = device.layouts.get_fill_render_pass(layout.format)?;
                let attachments = [*view];
                let info = vk::FramebufferCreateInfo::default()
                    .render_pass(render_pass)
                    .attachments(&attachments)
                    .width(mip_chain.size.x)
                    .height(mip_chain.size.y)
                    .layers(1);
                OutputBinding::Framebuffer(Owned::new(&device.context, name, &info)?, render_pass)
            }
        };
        Ok(Self {
            label: Context::create_label(name),
            mip_chain,
            layout,
            binding,
            last_fill_call: 0,
            _view: view,
        })
    }

    pub fn get_write_access(&self) -> Access {
        match self.layout.method {
            Method::Fragment => Access::COLOR_ATTACHMENT,
            Method::Compute => Access::STORAGE,
        }
    }
}

impl Outputs {
    pub fn get(&self, id: OutputId) -> Result<&Output> {
        self.entries.get(id).ok_or(Error::Stale("output"))
    }

    pub fn add(&mut self, device: &mut RenderDevice, desc: &OutputDesc) -> Result<OutputId> {
        let mip_chain = desc.validate(&device.context)?;
        let layout = OutputLayout { format: desc.format, encoding: desc.encoding, method: desc.method };
        Ok(self.entries.insert(Output::new(device, desc.name, mip_chain, layout)?))
    }

    pub fn remove(&mut self, device: &mut RenderDevice, id: OutputId) -> Result<()> {
        device.deletion_queue.push(self.entries.remove(id).ok_or(Error::Stale("output"))?);
        Ok(())
    }

    /// Fails if one of `ids` is stale or occurs twice.
    pub fn ensure_distinct(&mut self, ids: impl Iterator<Item = OutputId>) -> Result<()> {
        self.fill_call_count += 1;
        for id in ids {
            let output = self.entries.get_mut(id).ok_or(Error::Stale("output"))?;
            ensure!(
                output.last_fill_call != self.fill_call_count,
                Invalid,
                "the output {:?} is filled twice",
                output.label
            );
            output.last_fill_call = self.fill_call_count;
        }
        Ok(())
    }
}
