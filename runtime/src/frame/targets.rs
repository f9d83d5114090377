//! The screen-sized textures of a view.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::gpu::{Bindings, Gpu};

pub(super) const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub(super) const ID_FORMAT: TextureFormat = TextureFormat::R32Uint;

/// Which targets a frame needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Needs {
    pub size: UVec2,
    pub software: bool,
    pub gbuffer: bool,
    /// A picture in 32-bit floats.
    pub exact: bool,
}

pub(super) struct Targets {
    pub needs: Needs,
    pub color: TextureView,
    pub exact: Option<TextureView>,
    pub hardware_depth: TextureView,
    pub hardware_ids: TextureView,
    pub software: Option<Software>,
    pub normals: TextureView,
    pub motion: TextureView,
}

/// What the compute rasterizer draws, and that joined with what the hardware draws.
pub(super) struct Software {
    pub pixels: wgpu::Buffer,
    depth: TextureView,
    ids: TextureView,
}

impl Targets {
    pub fn new(gpu: &Gpu, needs: Needs) -> Self {
        let (drawn, stored) = (TextureUsages::RENDER_ATTACHMENT, TextureUsages::STORAGE_BINDING);
        let texture = |label, format, usage| gpu.texture(label, needs.size, format, usage);
        let gbuffer_size = if needs.gbuffer { needs.size } else { UVec2::ONE };
        Self {
            needs,
            color: texture("color", COLOR_FORMAT, drawn | stored),
            exact: needs.exact.then(|| texture("exact color", TextureFormat::Rgba32Float, stored)),
            hardware_depth: texture("hardware depth", DEPTH_FORMAT, drawn),
            hardware_ids: texture("hardware ids", ID_FORMAT, drawn),
            software: needs.software.then(|| Software {
                pixels: gpu.storage_buffer("software pixels", software_bytes(needs.size)),
                depth: texture("depth", TextureFormat::R32Float, stored),
                ids: texture("ids", ID_FORMAT, stored),
            }),
            normals: gpu.texture("normals", gbuffer_size, COLOR_FORMAT, stored),
            motion: gpu.texture("motion", gbuffer_size, COLOR_FORMAT, stored),
        }
    }

    pub fn has_gbuffer(&self) -> bool {
        self.needs.gbuffer
    }

    pub fn depth(&self) -> &TextureView {
        self.software.as_ref().map_or(&self.hardware_depth, |software| &software.depth)
    }

    pub fn bindings(&self) -> Bindings {
        let ids = self.software.as_ref().map_or(&self.hardware_ids, |software| &software.ids);
        let bindings = Bindings::new()
            .with("color", &self.color)
            .with("depth", self.depth())
            .with("visibility", ids)
            .with("hardware_depth", &self.hardware_depth)
            .with("hardware_ids", &self.hardware_ids)
            .with("normals", &self.normals)
            .with("new_normals", &self.normals)
            .with("motion", &self.motion)
            .with("new_motion", &self.motion);
        let Some(Software { pixels, depth, ids }) = &self.software else { return bindings };
        bindings.with("software_pixels", pixels).with("merged_depth", depth).with("merged_ids", ids)
    }
}

pub(super) fn software_bytes(size: UVec2) -> u64 {
    8 * u64::from(size.x) * u64::from(size.y)
}
