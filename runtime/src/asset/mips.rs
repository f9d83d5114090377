//! A texture from some mip down, decoded where the device needs that.

use nanomesh_format::{Blob, ColorSpace, Pack, PackError, TextureFormat, TextureInfo, texels};

/// Mips up to this size are read when a pack is opened, and never leave.
const TAIL_SIDE: u32 = 32;

pub(crate) struct Mips {
    /// Of the first mip here.
    pub info: TextureInfo,
    pub levels: Vec<Vec<u8>>,
}

/// The first mip of the tail. A large texture with no small mips has an empty tail.
pub(crate) fn tail_start(info: &TextureInfo, mips: usize) -> u32 {
    let small = |&mip: &u32| info.mip_size(mip).iter().all(|&side| side <= TAIL_SIDE);
    (0..mips as u32).find(small).unwrap_or(mips as u32)
}

/// A texture that starts at mip `first`: in blocks if the device samples them `natively` and that
/// mip is a whole number of them, else decoded.
pub(crate) fn info_from(info: &TextureInfo, first: u32, natively: bool) -> TextureInfo {
    let [width, height] = info.mip_size(first);
    let whole = (width | height).is_multiple_of(info.format.block_side());
    let format = if whole && natively { info.format } else { TextureFormat::Rgba8 };
    TextureInfo { width, height, format, ..*info }
}

impl Mips {
    /// One white texel.
    pub fn white() -> Self {
        let (format, color_space) = (TextureFormat::Rgba8, ColorSpace::Linear);
        let info = TextureInfo { width: 1, height: 1, format, color_space };
        Self { info, levels: vec![vec![255; 4]] }
    }

    pub(super) fn read_tail(pack: &Pack, index: usize) -> Result<Self, PackError> {
        let texture = &pack.table().textures[index];
        match tail_start(&texture.info, texture.mips.len()) {
            first if first as usize == texture.mips.len() => Ok(Self::white()),
            first => Self::read(pack, index, first, false),
        }
    }

    pub fn read(pack: &Pack, index: usize, first: u32, natively: bool) -> Result<Self, PackError> {
        let texture = &pack.table().textures[index];
        let info = info_from(&texture.info, first, natively);
        let read = |(mip, blob): (u32, &Blob)| {
            let stored = pack.read_blob(blob)?;
            let decode = || texels::decode(&texture.info, mip, &stored).into_flattened();
            Ok(if info.format == texture.info.format { stored } else { decode() })
        };
        let levels = (first..).zip(&texture.mips[first as usize..]).map(read);
        Ok(Self { info, levels: levels.collect::<Result<_, PackError>>()? })
    }
}
