//! The textures of all packs, each once however many packs hold it.

use std::collections::BTreeMap;

use nanomesh_format::{Digest, Table, Texture, TextureInfo};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::{Change, PackId};
use crate::asset::Asset;
use crate::host_texture::HostTexture;

slotmap::new_key_type! {
    /// Names a texture in a [`Scene`](super::Scene): a pack's, or the host's own.
    pub struct TextureKey;
}

#[derive(Default)]
pub(crate) struct Textures {
    /// The packs that hold each, with its index there.
    holders: SlotMap<TextureKey, BTreeMap<PackId, (Asset, usize)>>,
    by_content: FxHashMap<(Digest, TextureInfo, usize), TextureKey>,
    /// No pack holds these.
    hosts: FxHashMap<TextureKey, HostTexture>,
}

fn content(texture: &Texture) -> (Digest, TextureInfo, usize) {
    (texture.digest, texture.info, texture.mips.len())
}

impl Textures {
    pub(super) fn keys(&self) -> impl Iterator<Item = TextureKey> {
        self.holders.keys()
    }

    pub(super) fn contains(&self, key: TextureKey) -> bool {
        self.holders.contains_key(key)
    }

    pub fn hosts(&self, key: TextureKey) -> Option<&HostTexture> {
        self.hosts.get(&key)
    }

    pub(super) fn add_hosts(&mut self, texture: HostTexture, log: &mut Vec<Change>) -> TextureKey {
        let key = self.holders.insert(BTreeMap::new());
        self.hosts.insert(key, texture);
        log.push(Change::Texture(key));
        key
    }

    pub(super) fn remove_hosts(&mut self, key: TextureKey, log: &mut Vec<Change>) -> Option<()> {
        self.hosts.remove(&key)?;
        self.holders.remove(key);
        log.push(Change::Texture(key));
        Some(())
    }

    /// A pack that holds the texture, and its index there.
    pub fn source(&self, key: TextureKey) -> Option<&(Asset, usize)> {
        self.holders.get(key)?.values().next()
    }

    /// The key of each of the pack's textures.
    pub(super) fn add(
        &mut self,
        id: PackId,
        asset: &Asset,
        log: &mut Vec<Change>,
    ) -> Vec<TextureKey> {
        let add = |(index, texture)| {
            let key = *self.by_content.entry(content(texture)).or_insert_with(|| {
                let key = self.holders.insert(BTreeMap::new());
                log.push(Change::Texture(key));
                key
            });
            self.holders[key].insert(id, (asset.clone(), index));
            key
        };
        asset.pack().table().textures.iter().enumerate().map(add).collect()
    }

    pub(super) fn remove(&mut self, id: PackId, table: &Table, log: &mut Vec<Change>) {
        for content in table.textures.iter().map(content) {
            let Some(&key) = self.by_content.get(&content) else { continue };
            self.holders[key].remove(&id);
            if self.holders[key].is_empty() {
                self.holders.remove(key);
                self.by_content.remove(&content);
                log.push(Change::Texture(key));
            }
        }
    }
}
