//! The part of loading a pack that waits for the disk.

use std::{path::Path, sync::Arc};

use nanomesh_format::page::ClusterHeader;
use nanomesh_format::{Pack, PackError, PageId, Source};

use super::mips::Mips;
use crate::Error;

/// A pack with its root pages and coarsest mips read, ready for
/// [`Scene::add_pack`](crate::Scene::add_pack). Opening one blocks, so a game does it on a thread
/// of its own.
#[derive(Clone)]
pub struct Asset {
    pub(crate) pack: Arc<Pack>,
    pub(super) roots: Vec<Vec<u32>>,
    pub(super) tails: Vec<Arc<Mips>>,
}

impl Asset {
    /// Maps a file. It may be replaced by a rename while in use, but not changed in place.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(Pack::open(path)?)
    }

    /// Reads from memory, from a range of an archive, or from the host's own [`Source`]. Errors
    /// carry `name`.
    pub fn from_source(name: impl Into<String>, source: impl Source) -> Result<Self, Error> {
        Self::new(Pack::from_source(name, source)?)
    }

    /// The pack, whose table holds names, extras, cameras and clips.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    fn new(pack: Pack) -> Result<Self, Error> {
        let table = pack.table();
        let roots = table.pages.iter().take_while(|page| page.root).count() as u32;
        let roots = (0..roots).map(|page| read_page(&pack, page)).collect::<Result<_, _>>()?;
        let tails =
            table.textures.iter().map(|texture| Mips::read_tail(&pack, texture).map(Arc::new));
        let tails = tails.collect::<Result<_, _>>()?;
        Ok(Self { pack: Arc::new(pack), roots, tails })
    }
}

/// A page's words, with each header's offsets counted from that header, so that its address is all
/// that a shader needs.
pub(super) fn read_page(pack: &Pack, page: u32) -> Result<Vec<u32>, PackError> {
    let page = pack.read_page(PageId(page))?;
    let mut words = page.words().to_vec();
    let headers = &mut words[..page.headers().len() * ClusterHeader::WORDS];
    let starts = (0..).step_by(ClusterHeader::WORDS);
    for (start, header) in starts.zip(bytemuck::cast_slice_mut::<_, ClusterHeader>(headers)) {
        let ClusterHeader { triangles, attributes, skin, morphs, .. } = header;
        for offset in [triangles, attributes, skin, morphs] {
            *offset = offset.saturating_sub(start);
        }
    }
    Ok(words)
}
