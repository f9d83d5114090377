//! Textures, as they are stored or as RGBA8.

use std::mem::MaybeUninit;

use nanomesh_format::{ColorSpace, TextureFormat, texels};

use crate::pack::{NmPack, read};
use crate::status::{Buffer, NmStatus, guard};
use crate::values::same_numbers;

/// A GPU texture format.
#[repr(C)]
pub enum NmFormat {
    Rgba8,
    Bc7,
    /// In blocks of 4×4.
    Astc4,
    Etc2Rgb,
    Etc2Rgba,
    Bc1,
    /// Red alone.
    Bc4,
    /// The X and Y of a unit normal.
    Bc5,
    /// In blocks of 8×8.
    Astc8,
}
same_numbers!(NmFormat, TextureFormat: Rgba8 Bc7 Etc2Rgb Etc2Rgba Bc1 Bc4 Bc5);
const _: () = assert!(
    NmFormat::Astc4 as u32 == TextureFormat::Astc4x4 as u32
        && NmFormat::Astc8 as u32 == TextureFormat::Astc8x8 as u32
);

#[repr(C)]
pub struct NmTexture {
    /// Names the content, so that packs which share it can load it once.
    pub digest: [u8; 16],
    /// Of mip 0. Each further one is half as wide and high, rounded down, and at least 1.
    pub width: u32,
    pub height: u32,
    pub mip_count: u32,
    /// An `NmFormat`.
    pub format: u32,
    /// Whether red, green and blue are sRGB.
    pub is_srgb: bool,
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_texture(
    pack: Option<&NmPack>,
    texture: u32,
    out: Option<&mut MaybeUninit<NmTexture>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.textures, "texture", texture)?;
        Ok(NmTexture {
            digest: it.digest.bytes,
            width: it.info.width,
            height: it.info.height,
            mip_count: it.mips.len() as u32,
            format: it.info.format as u32,
            is_srgb: it.info.color_space == ColorSpace::Srgb,
        })
    })
}

/// Reads one mip, as rows without padding: of blocks in the texture's format, or with `as_rgba8` of
/// four bytes a texel. Writes its length to `size`, and it to `bytes`; either may be null.
///
/// # Safety
/// `bytes` is null, or has room for `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nm_read_mip(
    pack: Option<&NmPack>,
    texture: u32,
    mip: u32,
    as_rgba8: bool,
    bytes: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> NmStatus {
    guard(|| {
        let (pack, table) = NmPack::given(pack)?;
        let it = pack.at(&table.textures, "texture", texture)?;
        let blob = pack.at(&it.mips, "mip", mip)?;
        let [width, height] = it.info.mip_size(mip);
        let needed = if as_rgba8 { 4 * width * height } else { blob.raw_size };
        // SAFETY: as the caller promises.
        unsafe { Buffer::new(bytes, capacity, size) }.fill(needed as usize, || {
            let blocks = pack.0.read_blob(blob)?;
            Ok(if as_rgba8 {
                texels::decode(&it.info, mip, &blocks).into_flattened()
            } else {
                blocks
            })
        })
    })
}
