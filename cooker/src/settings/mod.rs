//! What decides the bytes of a pack.

mod config;
mod layer;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use config::absolute;
pub use config::{Config, ConfigError, UnmatchedGlob};
use globset::Glob;
pub(crate) use layer::nearest;
use nanomesh_format::AlphaMode;
use nanomesh_format::RoomToGrow;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Digest;
use crate::geometry::{GeometrySettings, SettingError};

/// How an asset is cooked. The field names are the keys of `nanomesh.toml`.
///
/// ```
/// use nanomesh_cooker::{Preset, Settings};
///
/// let mut settings = Settings::preset(Preset::Mobile);
/// settings.geometry.lock_borders = true;
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// How the cluster hierarchy is built. Its keys stand beside the others, not in a table.
    #[serde(flatten)]
    pub geometry: GeometrySettings,
    /// The GPU format of textures.
    pub textures: TextureFamily,
    /// What textures give up to be small.
    pub texture_quality: TextureQuality,
    /// Larger images are halved until both sides are within this many texels.
    pub max_texture_size: u32,
    /// Other values of those three for some images: by name, URI or index, or by a glob.
    pub images: BTreeMap<String, ImageSettings>,
    /// Whether blended materials whose alpha is only ever clear or solid become masked.
    pub find_cutouts: bool,
    /// The alpha mode of materials, by name, by index or by a glob of names.
    pub alpha_modes: BTreeMap<String, AlphaSetting>,
    /// Whether to store the voxel bricks that global illumination needs.
    pub voxels: bool,
    /// Whether to store the voxels that stand in for the triangles far away.
    pub far_field: bool,
    /// Further glTF files whose clips are added, matched by joint name.
    pub animations: Vec<PathBuf>,
    /// The folder that URIs may read from, in place of the cautious default.
    pub asset_root: Option<PathBuf>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _room_to_grow: RoomToGrow,
}

/// What differs for one image. The keys mean what they do in [`Settings`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageSettings {
    /// The GPU format.
    pub textures: Option<TextureFamily>,
    /// What it gives up to be small.
    pub texture_quality: Option<TextureQuality>,
    /// It is halved until both sides are within this many texels.
    pub max_texture_size: Option<u32>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _room_to_grow: RoomToGrow,
}

/// A family of GPU texture formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TextureFamily {
    /// BC1, BC4, BC5 or BC7, for desktop GPUs.
    Bc,
    /// ASTC 4x4 or 8x8, for phones.
    Astc,
    /// ETC2, for old phones.
    Etc2,
    /// Uncompressed.
    Rgba,
}

/// What block compression gives up for bytes on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TextureQuality {
    /// Errors that are hard to see, for packs of half the size.
    Fast,
    /// Nothing. It searches longer, and never takes BC1 or ASTC 8x8.
    High,
    /// Errors that show close up, for downloads.
    Small,
}

/// What a material does with its alpha, whatever its file says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AlphaSetting {
    /// Nothing.
    Opaque,
    /// It cuts holes.
    Mask,
    /// It blends with what is behind.
    Blend,
}

/// Settings for a class of device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preset {
    /// BC textures of up to 8192 texels; the defaults.
    Desktop,
    /// ASTC textures of up to 2048 texels.
    Mobile,
}

impl Default for Settings {
    fn default() -> Self {
        Self::preset(Preset::Desktop)
    }
}

impl Settings {
    /// The built-in settings for a class of device.
    pub fn preset(preset: Preset) -> Self {
        let (textures, max_texture_size) = match preset {
            Preset::Desktop => (TextureFamily::Bc, 8192),
            Preset::Mobile => (TextureFamily::Astc, 2048),
        };
        Self {
            geometry: GeometrySettings::default(),
            textures,
            texture_quality: TextureQuality::Fast,
            max_texture_size,
            images: BTreeMap::new(),
            find_cutouts: true,
            alpha_modes: BTreeMap::new(),
            voxels: true,
            far_field: true,
            animations: Vec::new(),
            asset_root: None,
            _room_to_grow: RoomToGrow::default(),
        }
    }

    /// Says which value is out of range, if one is.
    pub fn validate(&self) -> Result<(), SettingError> {
        let sizes = self.images.values().filter_map(|image| image.max_texture_size);
        let mut sizes = sizes.chain([self.max_texture_size]);
        if !sizes.all(|size| (4..=crate::limits::IMAGE_SIDE).contains(&size.into())) {
            return Err(SettingError { key: "max_texture_size", expected: "from 4 to 16384" });
        }
        self.geometry.validate()
    }

    /// What is set for the image of these `names`, the last of which is its index.
    pub(crate) fn image(&self, names: &[String]) -> ImageSettings {
        look_up(&self.images, names).unwrap_or_default()
    }

    /// The mode that is set for a material.
    pub(crate) fn alpha_mode(&self, index: usize, name: &str) -> Option<AlphaMode> {
        Some(match look_up(&self.alpha_modes, &[name.to_owned(), index.to_string()])? {
            AlphaSetting::Opaque => AlphaMode::Opaque,
            AlphaSetting::Mask => AlphaMode::Mask,
            AlphaSetting::Blend => AlphaMode::Blend,
        })
    }

    /// A hash of the settings and the cooker, the same in every checkout.
    pub(crate) fn digest(&self) -> Digest {
        let names = self.animations.iter().map(|path| path.file_name().unwrap_or_default());
        let animations = names.map(|name| name.to_string_lossy().into_owned().into()).collect();
        let portable = Self { animations, asset_root: None, ..self.clone() };
        Digest::of_value(&(crate::BUILD, portable))
    }
}

/// The entry for one of `names`, or else the longest glob that matches one but the last, the index.
fn look_up<T: Copy>(entries: &BTreeMap<String, T>, names: &[String]) -> Option<T> {
    let matches = |glob: &str| {
        let Ok(glob) = Glob::new(glob).map(|glob| glob.compile_matcher()) else { return false };
        names.iter().rev().skip(1).any(|name| glob.is_match(name))
    };
    let by_glob =
        || entries.iter().filter(|entry| matches(entry.0)).max_by_key(|entry| entry.0.len());
    names.iter().find_map(|name| entries.get(name)).or_else(|| Some(by_glob()?.1)).copied()
}
