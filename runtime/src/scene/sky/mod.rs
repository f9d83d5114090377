//! The sky: a colour, or an image that is filtered ahead of time.

mod filter;

use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use half::f16;
use nanomesh_shaders as shaders;

use crate::error::{Error, InvalidArgument};

/// Light from infinitely far away, which is also the background.
#[derive(Clone, Debug)]
pub struct Sky {
    pub(crate) record: shaders::Sky,
    /// The size of the first mip, and the texels of all.
    pub(crate) image: Option<(UVec2, Arc<[[f16; 4]]>)>,
}

impl Sky {
    /// The same radiance from every direction.
    pub fn color(radiance: Vec3) -> Self {
        let mut harmonics = [Vec4::ZERO; 9];
        harmonics[0] = radiance.extend(0.0);
        Self { record: shaders::Sky { harmonics, tint: radiance, last_mip: 0.0 }, image: None }
    }

    /// A latitude-longitude image of linear radiance, rows from the zenith down, with +X at its
    /// middle. Filtering it takes up to a second, so a game does it on a thread of its own.
    pub fn image(width: u32, height: u32, pixels: &[[f32; 3]]) -> Result<Self, Error> {
        if pixels.is_empty() || pixels.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(InvalidArgument::SkySize.into());
        }
        let pyramid = filter::Pyramid::new(UVec2::new(width, height), pixels);
        // The texture holds half floats, so what they cannot hold goes into the tint.
        let scale = (pyramid.peak() / 6e4).max(1.0);
        let half = |color: Vec3| (color / scale).extend(1.0).to_array().map(f16::from_f32);
        let last_mip = filter::LAST_MIP as f32;
        Ok(Self {
            record: shaders::Sky {
                harmonics: pyramid.harmonics(),
                tint: Vec3::splat(scale),
                last_mip,
            },
            image: Some((pyramid.size(), pyramid.glossy_mips().map(half).collect())),
        })
    }

    /// The same sky, `factor` times as bright.
    #[must_use]
    pub fn scaled(mut self, factor: f32) -> Self {
        self.record.tint *= factor;
        self.record.harmonics = self.record.harmonics.map(|term| term * factor);
        self
    }
}
