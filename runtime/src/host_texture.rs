//! A texture of the host's that a material can sample.

use crate::error::{Error, InvalidArgument};

/// A view of the host's own, for [`Scene::add_texture`](crate::Scene::add_texture).
#[derive(Clone, Debug)]
pub struct HostTexture(pub(crate) wgpu::TextureView);

impl HostTexture {
    /// Its texture must be 2D, filterable and bindable, with one sample.
    pub fn new(view: &wgpu::TextureView) -> Result<Self, Error> {
        let (texture, filtered) =
            (view.texture(), wgpu::TextureSampleType::Float { filterable: true });
        let fits = texture.usage().contains(wgpu::TextureUsages::TEXTURE_BINDING)
            && texture.format().sample_type(None, None) == Some(filtered)
            && (texture.dimension(), texture.sample_count()) == (wgpu::TextureDimension::D2, 1);
        fits.then(|| Self(view.clone())).ok_or(InvalidArgument::Texture.into())
    }
}
