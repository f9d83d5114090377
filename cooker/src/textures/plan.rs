//! Decides which textures are made of which images, and how.

use nanomesh_format::owned::Material;
use nanomesh_format::{Filter, MapKind, TextureId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Usage;
use super::footprint::Footprint;
use super::texture::{Shown, Target};
use crate::fingerprint::Digest;
use crate::settings::Settings;
use crate::source::{Source, SourceImage, SourceTexture};

/// An asset that shows less of an image than this probably shares it with others, as the pieces of
/// a kit do. It is then kept whole, so that their packs have the same texture and load it once.
const OWN_ATLAS_SHARE: f32 = 0.3;
/// An image of no more texels than this has few bytes to save.
const SMALL_TEXELS: u64 = 64 * 64;

/// The making of one of the source's textures.
pub(crate) struct Job {
    pub(super) image: usize,
    /// The image whose red takes the place of that one's.
    pub(super) occlusion: Option<usize>,
    pub(super) usage: Usage,
    pub(super) target: Target,
    /// What is shown of this texture, and of all those of its image, which become one if that turns
    /// out to be opaque. None where all of it counts.
    pub(super) footprints: Option<[Footprint; 2]>,
    /// Names it in the cache.
    pub key: Digest,
}

/// A job for each texture, after those that can share their texels have been joined.
pub(crate) fn plan(source: &mut Source, settings: &Settings) -> Vec<Job> {
    let targets = targets(source, settings);
    let occlusions = pack_occlusion(source, &targets);
    let footprints = footprints(source, &targets);
    let mut by_image = FxHashMap::<usize, Option<Footprint>>::default();
    for (texture, own) in source.textures.iter().zip(&footprints) {
        let all = by_image.entry(texture.image).or_insert_with(|| own.clone());
        *all = all.take().zip(own.as_ref()).map(|(all, own)| all.union(own));
    }
    let job = |(&SourceTexture { image, usage }, own): (_, Option<Footprint>)| {
        let footprints = own.zip(by_image[&image].clone()).map(<[_; 2]>::from);
        let footprints = footprints.filter(|[_, all]| all.share() >= OWN_ATLAS_SHARE);
        let occlusion = occlusions.get(&image).copied();
        let occlusion = occlusion.filter(|&other| other != image && usage == Usage::Packed);
        let (target, shown) =
            (targets[image], footprints.as_ref().map(|it| it.each_ref().map(Footprint::digest)));
        let images = [Some(image), occlusion].map(|at| Some(source.images[at?].digest));
        let key = Digest::of_value(&(crate::BUILD, images, usage, target, shown));
        Job { image, occlusion, usage, target, footprints, key }
    };
    source.textures.iter().zip(footprints).map(job).collect()
}

/// Per image.
fn targets(source: &Source, settings: &Settings) -> Vec<Target> {
    let by_size =
        |it: &SourceImage| if it.texels() <= SMALL_TEXELS { Shown::Large } else { Shown::Filtered };
    let mut shown = Vec::from_iter(source.images.iter().map(by_size));
    for map in source.table.materials.iter().flat_map(|material| material.maps.iter().flatten()) {
        if [map.sampler.mag, map.sampler.min.parts().0].contains(&Filter::Nearest) {
            shown[source.textures[map.texture.index()].image] = Shown::Unfiltered;
        }
    }
    let images = source.images.iter().zip(shown);
    images.map(|(image, shown)| Target::new(settings, image, shown)).collect()
}

/// Puts occlusion into the unused red of metallic-roughness maps. Returns the image of the first
/// for each image of the second.
fn pack_occlusion(source: &mut Source, targets: &[Target]) -> FxHashMap<usize, usize> {
    let Source { images, textures, table, .. } = &*source;
    let used_as = |wanted: Usage| textures.iter().filter(move |it| it.usage == wanted);
    let mut partners = FxHashMap::<usize, Option<usize>>::default();
    for material in &table.materials {
        let image = |kind: MapKind, usage: Usage| {
            let texture = textures[material.maps[kind as usize]?.texture.index()];
            (texture.usage == usage).then_some(texture.image)
        };
        let occlusion = image(MapKind::Occlusion, Usage::Red);
        let metal = image(MapKind::MetallicRoughness, Usage::MetallicRoughness);
        let lookups = [MapKind::Occlusion, MapKind::MetallicRoughness]
            .map(|kind| material.maps[kind as usize].map(|map| (map.uv_set, map.texture_from_uv)));
        let fits = |a: usize, b: usize| {
            (images[a].size, targets[a], lookups[0]) == (images[b].size, targets[b], lookups[1])
        };
        // An image that has different partners, or none, in two materials is left by itself.
        for (own, other) in [(occlusion, metal), (metal, occlusion)] {
            let Some(own) = own else { continue };
            let other = other.filter(|&other| fits(own, other));
            let known = partners.entry(own).or_insert(other);
            *known = known.filter(|_| *known == other);
        }
    }
    let partner = |image: usize| partners.get(&image).copied().flatten();
    let mut has_occlusion = vec![false; images.len()];
    used_as(Usage::Red).for_each(|texture| has_occlusion[texture.image] = true);
    let pair = |&SourceTexture { image, .. }: &SourceTexture| match has_occlusion[image] {
        true => Some((image, image)),
        false => Some((image, partner(image).filter(|&other| partner(other) == Some(image))?)),
    };
    let occlusions: FxHashMap<_, _> = used_as(Usage::MetallicRoughness).filter_map(pair).collect();
    let hosts: FxHashMap<_, _> = occlusions.iter().map(|(&host, &image)| (image, host)).collect();
    relist(source, |texture @ SourceTexture { image, usage }, _, _| {
        let host = match usage {
            Usage::Red => hosts.get(&image).copied(),
            Usage::MetallicRoughness => occlusions.contains_key(&image).then_some(image),
            _ => None,
        };
        host.map_or(texture, |image| SourceTexture { image, usage: Usage::Packed })
    });
    occlusions
}

/// Lists the textures anew. `change` is given the old one, and the material and kind of its map.
pub(crate) fn relist(
    source: &mut Source,
    change: impl Fn(SourceTexture, &Material, MapKind) -> SourceTexture,
) {
    let (old, mut ids) = (std::mem::take(&mut source.textures), FxHashMap::default());
    for material in &mut source.table.materials {
        for kind in MapKind::ALL {
            let Some(mut map) = material.maps[kind as usize] else { continue };
            let texture = change(old[map.texture.index()], material, kind);
            map.texture = *ids.entry(texture).or_insert_with(|| {
                source.textures.push(texture);
                TextureId(source.textures.len() as u32 - 1)
            });
            material.maps[kind as usize] = Some(map);
        }
    }
}

/// Per texture. An image in a file of its own is kept whole, since other assets may show the rest.
fn footprints(source: &Source, targets: &[Target]) -> Vec<Option<Footprint>> {
    let Source { table, images, textures, .. } = source;
    let (mut uses, users) = (vec![Vec::new(); textures.len()], source.users());
    for (material, users) in table.materials.iter().zip(&users) {
        for &map in material.maps.iter().flatten() {
            uses[map.texture.index()].extend(users.iter().map(|&primitive| (primitive, map)));
        }
    }
    // A material that no mesh has is there for the host, which may put it on any.
    let spare = table.materials.iter().zip(&users).filter(|(_, users)| users.is_empty());
    for map in spare.flat_map(|(material, _)| material.maps.iter().flatten()) {
        uses[map.texture.index()].clear();
    }
    let footprint = |(texture, uses): (&SourceTexture, &Vec<_>)| {
        let may_trim = images[texture.image].is_embedded && targets[texture.image].is_lossy();
        (may_trim && !uses.is_empty()).then(|| Footprint::of(uses)).flatten()
    };
    textures.par_iter().zip(&uses).map(footprint).collect()
}
