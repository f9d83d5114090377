//! Cooked textures: decode, resample, build mips, encode to blocks, compress.

mod coverage;
mod decode;
mod encode;
mod mips;
mod texture;
mod usage;

pub(crate) use coverage::spread;
pub(crate) use decode::{decode, dimensions};
use nanomesh_format::owned::{Table, Texture};
use nanomesh_format::{PackWriter, TextureId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub(crate) use texture::CookedTexture;
use texture::Target;
pub(crate) use usage::Usage;

use crate::cache::Cache;
use crate::error::Cause;
use crate::fingerprint::Digest;
use crate::settings::Settings;
use crate::source::{Source, SourceImage};
use crate::{limits, memory};

/// Why an image cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextureError {
    /// It is damaged, or is not PNG, JPEG, WebP or KTX2.
    #[error("it cannot be decoded as PNG, JPEG, WebP or KTX2: {0}")]
    Decode(String),
    /// It is empty, or too wide or high.
    #[error("it is {0}x{1}, and the limit is 1 to {limit} texels a side", limit = limits::IMAGE_SIDE)]
    Size(u32, u32),
    /// It claims more texels than a file of its size can hold.
    #[error("it claims to be {0}x{1}, which is over the limit for so small a file")]
    Implausible(u32, u32),
}

/// The cache key of each of the source's textures.
pub(crate) fn keys(source: &Source, settings: &Settings) -> Vec<Digest> {
    let target = Target::from(settings);
    let key = |image: usize, usage| {
        Digest::of_value(&(crate::BUILD, source.images[image].digest, usage, target))
    };
    source.textures.iter().map(|texture| key(texture.image, texture.usage)).collect()
}

/// Cooks the source's textures, decoding each image once at most, and no more at a time than fit
/// `budget`. `progress` is told each image's texels when it is done.
pub(crate) fn cook(
    source: &Source,
    settings: &Settings,
    cache: &Cache,
    budget: u64,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<CookedTexture>, Cause> {
    let mut uses = vec![Vec::new(); source.images.len()];
    for (texture, key) in source.textures.iter().zip(keys(source, settings)) {
        uses[texture.image].push((texture.usage, key));
    }
    let cook_one = |index: usize| {
        let image = &source.images[index];
        let cooked = cook_image(image, &uses[index], settings.into(), cache);
        progress(image.texels());
        cooked.map_err(|cause| Cause::Image { image: image.label.clone(), cause })
    };
    let mut by_image = Vec::new();
    for length in memory::waves(&source.images, budget) {
        let wave = (by_image.len()..by_image.len() + length).into_par_iter().with_max_len(1);
        for cooked in wave.map(cook_one).collect::<Vec<_>>() {
            by_image.push(cooked?.into_iter());
        }
    }
    Ok(source.textures.iter().filter_map(|texture| by_image[texture.image].next()).collect())
}

fn cook_image(
    image: &SourceImage,
    uses: &[(Usage, Digest)],
    target: Target,
    cache: &Cache,
) -> Result<Vec<CookedTexture>, TextureError> {
    let cached = uses.iter().map(|&(_, key)| CookedTexture::from_entry(&cache.get(key)?));
    let cached: Vec<_> = cached.collect();
    if cached.iter().all(Option::is_some) {
        return Ok(cached.into_iter().flatten().collect());
    }
    let mut texels = decode(&image.file)?;
    let is_opaque = uses.iter().any(|(usage, _)| usage.reads_alpha())
        && texels.as_chunks().0.iter().all(|texel| matches!(texel, [_, _, _, 255]));
    let mut made = FxHashMap::default();
    let textures = uses.iter().zip(cached).enumerate().map(|(at, (&(usage, key), cached))| {
        cached.unwrap_or_else(|| {
            let usage = if is_opaque { usage.when_opaque() } else { usage };
            let texture = made.entry(usage).or_insert_with(|| {
                let texels =
                    if at + 1 == uses.len() { std::mem::take(&mut texels) } else { texels.clone() };
                CookedTexture::new(texels, usage, target)
            });
            texture.put(cache, key);
            texture.clone()
        })
    });
    Ok(textures.collect())
}

/// Adds the textures to a pack, equal ones once, and points the materials at them.
pub(crate) fn store(textures: Vec<CookedTexture>, writer: &mut PackWriter, table: &mut Table) {
    let mut by_digest = FxHashMap::default();
    let add = |texture: CookedTexture| {
        *by_digest.entry(texture.digest()).or_insert_with_key(|&digest| {
            let mips = texture.mips.into_iter().map(|mip| writer.add(mip)).collect();
            table.textures.push(Texture { digest, info: texture.info, mips });
            TextureId(table.textures.len() as u32 - 1)
        })
    };
    let ids: Vec<_> = textures.into_iter().map(add).collect();
    for map in table.materials.iter_mut().flat_map(|material| material.maps.iter_mut().flatten()) {
        map.texture = ids[map.texture.index()];
    }
}
