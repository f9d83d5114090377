//! Reading packs: what must be there before one is added to a scene, and what comes later.

#[cfg(target_family = "wasm")]
mod download;
mod fetch;
mod mips;
#[cfg(any(target_family = "wasm", test))]
mod spans;

#[cfg(target_family = "wasm")]
pub use download::{Download, Progress};
pub use fetch::{Fetch, Reply};
pub(crate) use fetch::{Reader, is_pending};
pub(crate) use mips::{Mips, info_from, tail_start};

use std::task::Poll;
use std::{fmt, path::Path, sync::Arc};

use nanomesh_format::page::ClusterHeader;
use nanomesh_format::{Pack, PackError, PageId, Source};

use crate::error::Error;

/// A pack with its root pages and coarsest mips read, ready for
/// [`Scene::add_pack`](crate::Scene::add_pack). Opening one blocks, so a game does it on a thread
/// of its own, or uses [`Asset::fetch`].
#[derive(Clone)]
pub struct Asset {
    pub(crate) reader: Reader,
    pub(crate) roots: Arc<[Vec<u32>]>,
    pub(crate) tails: Arc<[Arc<Mips>]>,
}

impl Asset {
    /// Opens a file. If it changes while in use, what has not been read yet fails with an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_pack(Pack::open(path)?)
    }

    /// Reads from memory, from a range of an archive, or from the host's own [`Source`]. Errors
    /// carry `name`.
    pub fn from_source(name: impl Into<String>, source: impl Source) -> Result<Self, Error> {
        Self::from_pack(Pack::from_source(name, source)?)
    }

    /// Reads from a pack that is open already.
    pub fn from_pack(pack: Pack) -> Result<Self, Error> {
        Ok(Self::read(Reader::blocking(pack))?)
    }

    /// Opens a pack of `size` bytes whose reads complete later, as over a network. No thread ever
    /// waits for one. This takes three rounds of reads: the header, the table, and the roots.
    pub async fn fetch(name: &str, size: u64, fetch: impl Fetch) -> Result<Self, Error> {
        let reader = Reader::open(name, size, fetch).await?;
        let table = reader.pack.table();
        let roots = table.pages.iter().take_while(|page| page.root).map(|page| &page.blob);
        let tails = table.textures.iter().flat_map(|texture| {
            &texture.mips[tail_start(&texture.info, texture.mips.len()) as usize..]
        });
        let blobs = Vec::from_iter(roots.chain(tails).copied());
        std::future::poll_fn(|context| {
            reader.wake_on_arrival(context.waker());
            if reader.request(&blobs) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        Ok(Self::read(reader.clone()).inspect(|_| reader.finish_opening())?)
    }

    /// The pack, whose table holds names, extras, cameras and clips.
    pub fn pack(&self) -> &Pack {
        &self.reader.pack
    }

    fn read(reader: Reader) -> Result<Self, PackError> {
        let (pack, table) = (&reader.pack, reader.pack.table());
        let roots = table.pages.iter().take_while(|page| page.root).count() as u32;
        let roots = (0..roots).map(|page| read_page(pack, PageId(page)));
        let tails =
            (0..table.textures.len()).map(|index| Mips::read_tail(pack, index).map(Arc::new));
        let (roots, tails) = (roots.collect::<Result<_, _>>()?, tails.collect::<Result<_, _>>()?);
        Ok(Self { reader, roots, tails })
    }
}

impl fmt::Debug for Asset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Asset").field(&self.pack().name()).finish()
    }
}

/// A page's words, with each header's offsets counted from that header, so that its address is all
/// that a shader needs.
pub(crate) fn read_page(pack: &Pack, page: PageId) -> Result<Vec<u32>, PackError> {
    let page = pack.read_page(page)?;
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
