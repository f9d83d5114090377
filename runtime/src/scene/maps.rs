//! Other textures on a material: another pack's, or the host's own.

use glam::Affine2;
use nanomesh_format::{Map, MapKind, TextureId};

use super::{Change, MaterialKey, Scene, TextureKey};
use crate::error::{Error, Item};
use crate::host_texture::HostTexture;

impl Scene {
    /// The texture that a material has as one of its maps.
    pub fn texture(&self, material: MaterialKey, kind: MapKind) -> Option<TextureKey> {
        Some(self.materials.get(material)?.maps[kind as usize]?.0)
    }

    /// Gives a material another texture, or none. The map keeps its sampler, UV set and transform,
    /// and a new one repeats over the first UV set. It goes when its texture does.
    pub fn set_texture(
        &mut self,
        material: MaterialKey,
        kind: MapKind,
        texture: Option<TextureKey>,
    ) -> Result<(), Error> {
        let entry = self.materials.get(material).ok_or(Error::NotFound(Item::Material))?;
        if texture.is_some_and(|key| !self.textures.contains(key)) {
            return Err(Error::NotFound(Item::Texture));
        }
        let plain = Map {
            texture: TextureId(0),
            sampler: Default::default(),
            uv_set: 0,
            texture_from_uv: Affine2::IDENTITY.to_cols_array_2d(),
        };
        let map = entry.cooked_maps[kind as usize].map_or(plain, |(_, map)| map);
        let (before, new) = (entry.material, texture.map(|key| (key, map)));
        if entry.maps[kind as usize] != new {
            self.materials.edit_entry(material, |entry| entry.maps[kind as usize] = new)?;
            self.log.push(Change::Material { key: material, before: Some(before) });
            self.note(Change::Detail {
                outlines: before.alpha_mode == nanomesh_format::AlphaMode::Mask,
            });
        }
        Ok(())
    }

    /// Makes a texture of the host's available to [`set_texture`](Self::set_texture). The host may
    /// draw to it between frames.
    pub fn add_texture(&mut self, texture: HostTexture) -> TextureKey {
        self.textures.add_hosts(texture, &mut self.log)
    }

    /// Lets go of a texture of the host's.
    pub fn remove_texture(&mut self, key: TextureKey) -> Result<(), Error> {
        self.textures.remove_hosts(key, &mut self.log).ok_or(Error::NotFound(Item::Texture))?;
        self.drop_lost_maps();
        Ok(())
    }

    /// Takes the maps away whose textures have gone.
    pub(super) fn drop_lost_maps(&mut self) {
        let maps = self.materials.keys().flat_map(|key| MapKind::ALL.map(|kind| (key, kind)));
        let is_lost = |&(key, kind): &_| {
            self.texture(key, kind).is_some_and(|it| !self.textures.contains(it))
        };
        for (key, kind) in Vec::from_iter(maps.filter(is_lost)) {
            drop(self.set_texture(key, kind, None));
        }
    }
}
