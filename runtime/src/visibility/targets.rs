//! The visibility buffer and its depth.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::device::Capabilities;
use crate::gpu::{Gpu, Resources, bind};

pub(crate) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub(super) const ID_FORMAT: TextureFormat = TextureFormat::R32Uint;

pub(crate) struct Targets {
    pub size: UVec2,
    pub(super) hardware_depth: TextureView,
    pub(super) hardware_ids: TextureView,
    pub(super) software: Option<Software>,
    /// From then on to the end of the frame, the hardware's depth has everything.
    pub(super) is_lent: bool,
}

/// What the compute rasterizer draws, and that joined with what the hardware draws.
pub(super) struct Software {
    pub pixels: wgpu::Buffer,
    depth: TextureView,
    ids: TextureView,
}

impl Targets {
    pub(super) fn new(gpu: &Gpu, size: UVec2, software: bool) -> Self {
        let (drawn, stored) = (TextureUsages::RENDER_ATTACHMENT, TextureUsages::STORAGE_BINDING);
        let texture = |label, format, usage| gpu.texture(label, size, format, usage);
        Self {
            size,
            is_lent: false,
            hardware_depth: texture("hardware depth", DEPTH_FORMAT, drawn),
            hardware_ids: texture("hardware ids", ID_FORMAT, drawn),
            software: software.then(|| Software {
                pixels: gpu.storage_buffer("software pixels", software_bytes(size)),
                depth: texture("depth", TextureFormat::R32Float, stored),
                ids: texture("ids", ID_FORMAT, stored),
            }),
        }
    }

    pub fn depth(&self) -> &TextureView {
        let merged = self.software.as_ref().filter(|_| !self.is_lent);
        merged.map_or(&self.hardware_depth, |software| &software.depth)
    }

    /// The depth as an attachment, for the host to draw to. `copy` fills one texture from another.
    pub fn lend_depth(&mut self, copy: impl FnOnce(&TextureView, &TextureView)) -> &TextureView {
        if self.depth() != &self.hardware_depth {
            copy(self.depth(), &self.hardware_depth);
        }
        self.is_lent = true;
        &self.hardware_depth
    }

    /// Whether the host may have drawn into this frame's depth.
    pub fn is_lent(&self) -> bool {
        self.is_lent
    }

    pub(super) fn resources(&self) -> impl Resources {
        let software = self.software.as_ref();
        let always = bind!(
            depth: self.depth(),
            visibility: software.map_or(&self.hardware_ids, |software| &software.ids),
            hardware_depth: &self.hardware_depth,
            hardware_ids: &self.hardware_ids,
        );
        let merged = software.map(|Software { pixels, depth, ids }| {
            bind!(software_pixels: pixels, merged_depth: depth, merged_ids: ids)
        });
        (always, merged)
    }
}

pub(super) fn software_bytes(size: UVec2) -> u64 {
    8 * u64::from(size.x) * u64::from(size.y)
}

/// Whether the compute rasterizer's pixels fit in one buffer.
pub(crate) fn can_rasterize_in_compute(device: &Capabilities, size: UVec2) -> bool {
    software_bytes(size) <= device.storage_bytes
}
