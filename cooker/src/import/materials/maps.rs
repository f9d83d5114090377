//! A material's textures: their samplers, their transforms and the images behind them.

use std::path::Path;

use gltf::json::texture::{self, MagFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use nanomesh_format::{Filter, Map, MinFilter, Sampler, TextureId, Wrap};
use rustc_hash::FxHashMap;

use super::json::{TextureTransform, TextureUse};
use crate::fingerprint::Digest;
use crate::import::Warnings;
use crate::import::data::Gltf;
use crate::import::error::{ImportError, Result, Within, check_finite, get, invalid};
use crate::import::file::{Purpose, Reader};
use crate::source::{SourceImage, SourceTexture};
use crate::textures::{self, Usage};

const IMAGE_EXTENSIONS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

/// Collects the images that materials use, each content once.
pub(super) struct Images<'a> {
    gltf: &'a Gltf,
    path: &'a Path,
    reader: &'a mut Reader,
    pub images: Vec<SourceImage>,
    pub textures: Vec<SourceTexture>,
    /// Why images cannot be used. They are gathered, so that one cook names them all.
    pub errors: Vec<ImportError>,
    by_index: FxHashMap<usize, Option<usize>>,
    by_digest: FxHashMap<Digest, usize>,
    texture_ids: FxHashMap<SourceTexture, TextureId>,
}

impl<'a> Images<'a> {
    pub fn new(gltf: &'a Gltf, path: &'a Path, reader: &'a mut Reader) -> Self {
        let (images, textures, errors, by_index, by_digest, texture_ids) = Default::default();
        Self { gltf, path, reader, images, textures, errors, by_index, by_digest, texture_ids }
    }

    /// The map, with the glTF's number for its UV set; `None` if the texture has no image.
    pub fn map(
        &mut self,
        json: &TextureUse,
        usage: Usage,
        warnings: &mut Warnings,
    ) -> Result<Option<Map>> {
        let document = &self.gltf.json;
        let Ok(index) = usize::try_from(json.index) else { return Ok(None) };
        let texture = get(&document.textures, "texture", index)?;
        let preferred =
            IMAGE_EXTENSIONS.iter().find_map(|&name| texture.extensions.get(name)?.source);
        let Some(image) = preferred.or(texture.source) else {
            warnings.insert("textures without an image in a known format are left out".into());
            return Ok(None);
        };
        let Some(image) = self.image(image)? else { return Ok(None) };
        let wanted = SourceTexture { image, usage };
        let id = *self.texture_ids.entry(wanted).or_insert_with(|| {
            self.textures.push(wanted);
            TextureId(self.textures.len() as u32 - 1)
        });
        let filters = texture.sampler.map(|index| get(&document.samplers, "sampler", index));
        let transform = &json.extensions.transform;
        let texture_from_uv = columns(transform);
        check_finite("a texture transform", texture_from_uv.as_flattened())?;
        Ok(Some(Map {
            texture: id,
            sampler: filters.transpose()?.map(sampler).unwrap_or_default(),
            uv_set: transform.tex_coord.unwrap_or(json.tex_coord),
            texture_from_uv,
        }))
    }

    /// The position in `images` of the glTF's image `index`, unless it cannot be used.
    fn image(&mut self, index: usize) -> Result<Option<usize>> {
        if let Some(&known) = self.by_index.get(&index) {
            return Ok(known);
        }
        let json = get(&self.gltf.json.images, "image", index)?;
        let file = json.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
        let name = file.or(json.name.as_deref());
        let label = name.map_or(format!("image {index}"), |name| format!("image {index} {name:?}"));
        let image = self.load(json, index, label).within("image", index, name);
        let position = image.map_err(|error| self.errors.push(error)).ok().map(|image| {
            *self.by_digest.entry(image.digest).or_insert_with(|| {
                self.images.push(image);
                self.images.len() - 1
            })
        });
        self.by_index.insert(index, position);
        Ok(position)
    }

    fn load(
        &mut self,
        json: &gltf::json::Image,
        index: usize,
        label: String,
    ) -> Result<SourceImage> {
        let file = match (json.buffer_view, &json.uri) {
            (Some(view), _) => {
                let bytes = self.gltf.view(view.value())?;
                self.gltf.claim(bytes.len() as u64)?;
                bytes.to_vec()
            }
            (None, Some(uri)) => self.reader.uri(self.path, uri, Purpose::Image)?.to_vec(),
            (None, None) => return Err(invalid!("it has neither a URI nor a buffer view")),
        };
        let uri = json.uri.clone().filter(|uri| !uri.starts_with("data:"));
        Ok(SourceImage {
            label,
            is_embedded: uri.is_none(),
            names: [json.name.clone(), uri, Some(index.to_string())]
                .into_iter()
                .flatten()
                .collect(),
            size: textures::dimensions(&file)?,
            digest: Digest::of(&file),
            file,
        })
    }
}

fn columns(transform: &TextureTransform) -> [[f32; 2]; 3] {
    // Rounded from doubles, so that the last bit of the system's sine does not reach the pack.
    let (sin, cos) = f64::from(transform.rotation).sin_cos();
    let (sin, cos) = (sin as f32, cos as f32);
    let [u, v] = transform.scale.unwrap_or([1.0; 2]);
    [[cos * u, 0.0 - sin * u], [sin * v, cos * v], transform.offset]
}

fn sampler(json: &texture::Sampler) -> Sampler {
    use texture::MinFilter::*;
    let wrap = |mode: Checked<WrappingMode>| match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let is_blocky = json.mag_filter == Some(Valid(MagFilter::Nearest));
    Sampler {
        wrap_u: wrap(json.wrap_s),
        wrap_v: wrap(json.wrap_t),
        mag: if is_blocky { Filter::Nearest } else { Filter::Linear },
        min: match json.min_filter {
            Some(Valid(Nearest)) => MinFilter::Nearest,
            Some(Valid(Linear)) => MinFilter::Linear,
            Some(Valid(NearestMipmapNearest)) => MinFilter::NearestMipmapNearest,
            Some(Valid(LinearMipmapNearest)) => MinFilter::LinearMipmapNearest,
            // With linear magnification it is OpenGL's default, which exporters write without meaning it.
            Some(Valid(NearestMipmapLinear)) if is_blocky => MinFilter::NearestMipmapLinear,
            _ => MinFilter::LinearMipmapLinear,
        },
    }
}
