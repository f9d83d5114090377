//! What a material reads from an image, which decides how it is filtered and stored.

use image::RgbaImage;
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, Factors};
use serde::Serialize;

use super::mips::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Usage {
    /// An sRGB colour.
    Color,
    /// An sRGB colour with alpha.
    Blended,
    /// An sRGB colour whose alpha is tested against `cutoff`.
    Masked { cutoff: u8 },
    /// A tangent-space normal.
    Normal,
    /// A linear value in red.
    Red,
    /// A linear value in green.
    Green,
    /// Linear values in green and blue.
    MetallicRoughness,
    /// Linear values in red, green and blue.
    Packed,
    /// A linear value in alpha.
    Alpha,
    /// Glossiness in alpha, times `factor`, which is stored as a metallic-roughness map.
    Glossiness { factor: u8 },
}

impl Usage {
    pub(crate) fn of_base_color(material: &Material) -> Self {
        let Factors { alpha_cutoff, base_color: [.., alpha], .. } = material.factors;
        match material.alpha_mode {
            AlphaMode::Opaque => Self::Color,
            AlphaMode::Blend => Self::Blended,
            AlphaMode::Mask => Self::Masked { cutoff: (alpha_cutoff / alpha * 255.0).ceil() as u8 },
        }
    }

    pub(super) fn space(self) -> Space {
        match self {
            Self::Color | Self::Blended | Self::Masked { .. } => Space::Srgb,
            Self::Normal => Space::Normal,
            _ => Space::Linear,
        }
    }

    pub(super) fn reads_alpha(self) -> bool {
        matches!(self, Self::Blended | Self::Masked { .. } | Self::Alpha)
    }

    /// The sum of squared errors, in steps of 1/255, that is worth a bit on disk. Steps in a normal
    /// map show as facets in a reflection, while roughness and occlusion forgive much.
    pub(super) fn lambda(self) -> f32 {
        match self.space() {
            Space::Srgb => 7.0,
            Space::Normal => 3.0,
            Space::Linear => 14.0,
        }
    }

    /// The simplest usage that gives the same texture for an image without transparency.
    pub(super) fn when_opaque(self) -> Self {
        if self.space() == Space::Srgb { Self::Color } else { self }
    }

    /// Flattens the channels that are not read, so that no bits are spent on them.
    pub(super) fn prepare(self, image: &mut RgbaImage) {
        let texels = image.as_chunks_mut::<4>().0.iter_mut();
        match self {
            Self::Blended | Self::Masked { .. } => {}
            Self::Color | Self::Normal | Self::Packed => texels.for_each(|texel| texel[3] = 255),
            Self::Red => texels.for_each(|texel| *texel = [texel[0], texel[0], texel[0], 255]),
            Self::Green => texels.for_each(|texel| *texel = [texel[1], texel[1], texel[1], 255]),
            Self::MetallicRoughness => texels.for_each(|texel| [texel[0], texel[3]] = [255; 2]),
            Self::Alpha => texels.for_each(|texel| *texel = [texel[3]; 4]),
            Self::Glossiness { factor } => texels.for_each(|texel| {
                let glossiness = (u16::from(texel[3]) * u16::from(factor) + 127) / 255;
                *texel = [255, 255 - glossiness as u8, 0, 255];
            }),
        }
    }
}
