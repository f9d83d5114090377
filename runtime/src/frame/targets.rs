//! The screen-sized textures that a view shades into.

use std::sync::OnceLock;

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::glass::GlassTargets;
use crate::gpu::{Gpu, Resources, bind};
use crate::settings::Profile;

pub(super) const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const BIN_DEPTH_FORMAT: TextureFormat = TextureFormat::Depth16Unorm;

/// How a view shades: what its pipelines depend on, besides the material and the light.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Method {
    pub profile: Profile,
    pub color: TextureFormat,
}

/// Which targets a frame needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Needs {
    pub size: UVec2,
    pub method: Method,
    /// A picture in 32-bit floats.
    pub exact: bool,
}

pub(super) struct Targets {
    pub needs: Needs,
    pub color: TextureView,
    pub exact: Option<TextureView>,
    /// Where shading is drawn, each pixel's bin as a depth.
    pub bin_depth: Option<TextureView>,
    /// Made when glass first refracts.
    pub glass: OnceLock<GlassTargets>,
}

impl Targets {
    pub fn new(gpu: &Gpu, needs: Needs) -> Self {
        let (drawn, stored) = (TextureUsages::RENDER_ATTACHMENT, TextureUsages::STORAGE_BINDING);
        let texture = |label, format, usage| gpu.texture(label, needs.size, format, usage);
        let Method { profile, color } = needs.method;
        Self {
            needs,
            glass: OnceLock::new(),
            color: texture(
                "color",
                color,
                if color == COLOR_FORMAT { drawn | stored } else { drawn },
            ),
            bin_depth: (profile != Profile::Desktop)
                .then(|| gpu.transient("bin depth", needs.size, BIN_DEPTH_FORMAT)),
            exact: needs.exact.then(|| texture("exact color", TextureFormat::Rgba32Float, stored)),
        }
    }

    pub fn resources(&self) -> impl Resources {
        bind!(color: &self.color)
    }
}
