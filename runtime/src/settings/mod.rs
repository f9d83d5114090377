//! What a host can tune.

mod curve;
mod lighting;
mod mode;
mod volume;

pub use curve::LodCurve;
pub use lighting::{
    Bounce, ConeSettings, Gi, LightingSettings, LightingView, ShadowSettings, VoxelSettings,
};
pub(crate) use lighting::{bounded, nearest_power_of_two};
pub use mode::{DebugView, ViewMode};
pub use volume::GiVolume;
pub(crate) use volume::{Cube, FADE, fitted_resolution};

use nanomesh_format::RoomToGrow;

use crate::device::Capabilities;

const MIB: u64 = 1 << 20;

/// Everything that can be tuned. Any field may change between frames.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Settings {
    /// How triangles are rasterized and shaded.
    pub profile: Profile,
    /// The error of the drawn surface, in pixels; 0 draws the source.
    pub pixel_error: f32,
    /// Multiplies the error for a whole class of devices.
    pub device_factor: f32,
    /// Multiplies the error by distance.
    pub lod_curve: LodCurve,
    /// While a view draws more triangles and voxels than this, its error rises by a few percent a frame.
    pub triangle_budget: Option<u32>,
    /// The share of a view's width and height that is drawn and shaded, from 0.5 to 1. Temporal
    /// anti-aliasing makes the full picture of it; without that, this is 1.
    pub render_scale: f32,
    /// Milliseconds. While frames take longer, the render scale falls in steps, down to 0.5. It goes by
    /// the GPU's timestamps, or by [`Renderer::report_frame_time`](crate::Renderer::report_frame_time).
    pub frame_budget_ms: Option<f32>,
    /// The clusters that a view can list besides the roots. More make the picture coarser.
    pub max_clusters: u32,
    /// Frustum, occlusion and cone culling. The picture is the same without.
    pub culling: bool,
    /// GPU memory for cluster pages. Roots are always resident, even past it. Lowering it evicts
    /// pages, but gives memory back only when no pack is left.
    pub pool_bytes: u64,
    /// GPU memory for textures. Their coarsest mips are always resident, even past it.
    pub texture_bytes: u64,
    /// The most that pages, and textures, may each upload in a frame.
    pub upload_bytes: u64,
    /// Writes [`View::motion`](crate::View::motion).
    pub motion_vectors: bool,
    /// Times each pass, where the device has `TIMESTAMP_QUERY`.
    pub timings: bool,
    /// How [`Renderer::present`](crate::Renderer::present) scales light.
    pub exposure: Exposure,
    /// Shadows, global illumination and anti-aliasing.
    pub lighting: LightingSettings,
    /// Keeps a literal from naming every field, so that fields can be added.
    #[doc(hidden)]
    #[cfg_attr(feature = "serde", serde(skip))]
    pub _room_to_grow: RoomToGrow,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            profile: Profile::Auto,
            pixel_error: 1.0,
            device_factor: 1.0,
            lod_curve: LodCurve::flat(),
            triangle_budget: None,
            render_scale: 1.0,
            frame_budget_ms: None,
            max_clusters: 1 << 18,
            culling: true,
            pool_bytes: 128 * MIB,
            texture_bytes: 512 * MIB,
            upload_bytes: 2 * MIB,
            motion_vectors: false,
            timings: false,
            exposure: Exposure::default(),
            lighting: LightingSettings::default(),
            _room_to_grow: RoomToGrow::default(),
        }
    }
}

impl Settings {
    /// A starting point for phones: coarser, above all far away, with fewer pixels, cheaper light and
    /// less memory.
    pub fn phone() -> Self {
        Self {
            profile: Profile::Mobile,
            device_factor: 2.0,
            lod_curve: LodCurve::balanced(),
            triangle_budget: Some(1_000_000),
            render_scale: 0.75,
            max_clusters: 1 << 16,
            pool_bytes: 64 * MIB,
            texture_bytes: 128 * MIB,
            upload_bytes: MIB,
            lighting: LightingSettings::phone(),
            ..Self::default()
        }
    }
}

named_enum! {
    /// How triangles are rasterized and shaded. Both ways run with no optional feature.
    pub enum Profile {
        /// `Desktop` on a discrete GPU, else `Mobile`.
        Auto = "auto",
        /// Hardware raster and fragment shading, in three or four render passes.
        Mobile = "mobile",
        /// Small triangles are rasterized in compute, and so is shading done.
        Desktop = "desktop",
    }
}

impl Profile {
    pub(crate) fn resolve(self, device: &Capabilities) -> Self {
        match (self, device.is_discrete) {
            (Self::Auto, true) => Self::Desktop,
            (Self::Auto, false) => Self::Mobile,
            (chosen, _) => chosen,
        }
    }
}

/// How radiance is scaled before the tone curve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Exposure {
    /// Meters each picture, and adapts to it over some frames.
    pub automatic: bool,
    /// Doubles the brightness per stop. Without metering, 0 shows a radiance of 1 as near white.
    pub stops: f32,
}

impl Default for Exposure {
    fn default() -> Self {
        Self { automatic: true, stops: 0.0 }
    }
}
