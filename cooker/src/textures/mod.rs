//! Cooked textures: decode, resample, build mips, encode to blocks, compress.

mod coverage;
mod decode;
mod encode;
mod fold;
mod footprint;
mod mips;
mod plan;
mod stretch;
mod texture;
mod usage;

use std::collections::hash_map::Entry;
use std::mem::take;

pub(crate) use coverage::spread;
pub(crate) use decode::{decode, dimensions};
use nanomesh_format::owned::{Table, Texture};
use nanomesh_format::{PackWriter, TextureId};
pub(crate) use plan::{Job, plan, relist};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub(crate) use stretch::measure_stretch;
pub(crate) use texture::CookedTexture;
pub(crate) use usage::Usage;

use crate::cache::Cache;
use crate::error::Cause;
use crate::source::SourceImage;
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

/// Does the `jobs`, decoding each image once at most, and no more at a time than fit `budget`.
/// `progress` is told each image's texels when it is done.
pub(crate) fn cook(
    images: &[SourceImage],
    jobs: &[Job],
    cache: &Cache,
    budget: u64,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<CookedTexture>, Cause> {
    let mut uses = vec![Vec::new(); images.len()];
    jobs.iter().for_each(|job| uses[job.image].push(job));
    let cook_one = |index: usize| {
        let cooked = cook_image(images, &uses[index], cache);
        progress(images[index].texels());
        cooked
    };
    let mut by_image = Vec::new();
    for length in memory::waves(images, budget) {
        let wave = (by_image.len()..by_image.len() + length).into_par_iter().with_max_len(1);
        for cooked in wave.map(cook_one).collect::<Vec<_>>() {
            by_image.push(cooked?.into_iter());
        }
    }
    Ok(jobs.iter().filter_map(|job| by_image[job.image].next()).collect())
}

/// The `jobs` are those of one image.
fn cook_image(
    images: &[SourceImage],
    jobs: &[&Job],
    cache: &Cache,
) -> Result<Vec<CookedTexture>, Cause> {
    let cached = jobs.iter().map(|job| CookedTexture::from_entry(&cache.get(job.key)?));
    let cached: Vec<_> = cached.collect();
    if cached.iter().all(Option::is_some) {
        return Ok(cached.into_iter().flatten().collect());
    }
    let read = |image: &SourceImage| {
        decode(&image.file).map_err(|cause| Cause::Image { image: image.label.clone(), cause })
    };
    let mut whole = read(&images[jobs[0].image])?;
    let is_opaque = jobs.iter().any(|job| job.usage.reads_alpha())
        && whole.as_chunks().0.iter().all(|texel| matches!(texel, [_, _, _, 255]));
    let usage = |job: &Job| if is_opaque { job.usage.when_opaque() } else { job.usage };
    let (mut made, mut textures) = (FxHashMap::default(), Vec::new());
    for (at, (job, cached)) in jobs.iter().zip(cached).enumerate() {
        if let Some(texture) = cached {
            textures.push(texture);
            continue;
        }
        if let Entry::Vacant(entry) = made.entry(usage(job)) {
            let mut texels = if at + 1 == jobs.len() { take(&mut whole) } else { whole.clone() };
            if let Some(occlusion) = job.occlusion.map(|at| read(&images[at])).transpose()? {
                texels.pixels_mut().zip(occlusion.pixels()).for_each(|(to, from)| to[0] = from[0]);
            }
            let footprint = job.footprints.as_ref().map(|both| &both[usize::from(is_opaque)]);
            entry.insert(CookedTexture::new(texels, usage(job), job.target, footprint));
        }
        made[&usage(job)].put(cache, job.key);
        textures.push(made[&usage(job)].clone());
    }
    Ok(textures)
}

/// Adds the textures to a pack, equal ones once, and points the materials at them. Those of one
/// colour go into the materials' factors instead.
pub(crate) fn store(textures: Vec<CookedTexture>, writer: &mut PackWriter, table: &mut Table) {
    let constants = Vec::from_iter(textures.iter().map(CookedTexture::constant));
    let mut is_used = vec![false; textures.len()];
    for material in &mut table.materials {
        fold::fold(material, |texture| constants[texture]);
        material.maps.iter().flatten().for_each(|map| is_used[map.texture.index()] = true);
    }
    let mut by_digest = FxHashMap::default();
    let mut add = |texture: CookedTexture| {
        *by_digest.entry(texture.digest()).or_insert_with_key(|&digest| {
            let mips = texture.mips.into_iter().map(|mip| writer.add(mip)).collect();
            table.textures.push(Texture { digest, info: texture.info, mips });
            TextureId(table.textures.len() as u32 - 1)
        })
    };
    let ids = textures.into_iter().zip(is_used).map(|(texture, used)| used.then(|| add(texture)));
    let ids = Vec::from_iter(ids);
    for map in table.materials.iter_mut().flat_map(|material| material.maps.iter_mut().flatten()) {
        map.texture = ids[map.texture.index()].expect("it was marked as used");
    }
}
