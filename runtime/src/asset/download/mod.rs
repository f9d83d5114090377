//! Packs from a web server, in a browser.
//!
//! No response header is needed. The pack's own header gives its size, and tells whether it has been
//! replaced: an `ETag` may differ between a CDN's servers, and other origins hide it.

mod queue;
mod request;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use nanomesh_format::{HEADER_SIZE, PackError, stated_size};

pub use request::Progress;

use self::queue::{Queue, persist};
use self::request::{Answer, Link};
use super::Asset;
use super::fetch::lock;
use crate::error::Error;

/// The first request. It holds the table and the roots of a mesh of a million triangles, which so
/// opens in one round trip, and costs under 0.1 s at 8 Mbit/s where it holds too little.
const FIRST_BYTES: u64 = 64 << 10;
/// How often opening starts over because the pack was replaced meanwhile.
const RESTARTS: u32 = 2;

/// A pack at a URL, read by range requests. Clones share it.
///
/// Reads that are neighbours share a request, and dropped requests are repeated. From a server
/// without ranges the whole pack is fetched once.
#[derive(Clone, Debug)]
pub struct Download {
    name: Arc<str>,
    link: Arc<Link>,
    /// Of the edition that was last opened.
    header: Arc<Mutex<Option<[u8; HEADER_SIZE]>>>,
}

impl Download {
    /// Errors will carry `name`. A `blob:` URL serves for a file that the user has picked.
    pub fn new(name: &str, url: &str) -> Self {
        let link = Link { url: url.into(), progress: Mutex::default(), cancelled: false.into() };
        Self { name: name.into(), link: link.into(), header: Arc::default() }
    }

    /// Opens what the server has now, in three round trips at most.
    pub async fn open(&self) -> Result<Asset, Error> {
        let mut asset = self.open_once().await;
        for _ in 0..RESTARTS {
            if asset.is_ok() || !self.is_stale().await {
                break;
            }
            asset = self.open_once().await;
        }
        asset
    }

    /// Asks whether the server has another pack by now. Reads of the old one then fail their
    /// checksums, so call this when [`Scene::take_errors`](crate::Scene::take_errors) has any, and
    /// [`open`](Self::open) it again.
    pub async fn is_stale(&self) -> bool {
        let Some(opened) = *lock(&self.header) else { return false };
        let (range, enough) = (0..HEADER_SIZE as u64, |bytes: &[u8]| bytes.len() >= HEADER_SIZE);
        let now = persist(&self.link, &range, enough, || false).await;
        now.is_ok_and(|now| !now.piece.bytes.starts_with(&opened))
    }

    /// What has been fetched so far.
    pub fn progress(&self) -> Progress {
        *lock(&self.link.progress)
    }

    /// Makes every read fail from now on, those under way included.
    pub fn cancel(&self) {
        self.link.cancelled.store(true, Relaxed);
    }

    async fn open_once(&self) -> Result<Asset, Error> {
        let is_no_pack = |bytes: &[u8]| bytes.len() >= HEADER_SIZE && stated_size(bytes).is_none();
        let first = persist(&self.link, &(0..FIRST_BYTES), is_no_pack, || false).await;
        *lock(&self.header) =
            first.as_ref().ok().and_then(|it| it.piece.bytes.first_chunk()).copied();
        let Answer { piece, size } = first.map_err(|failure| PackError {
            name: self.name.to_string(),
            kind: io::Error::other(failure).into(),
        })?;
        let size = size.or(stated_size(&piece.bytes)).unwrap_or(piece.bytes.len() as u64);
        lock(&self.link.progress).size = Some(size);
        let queue = Queue::new(self.link.clone(), piece);
        let reader = queue.clone();
        let asset = Asset::fetch(&self.name, size, move |range, reply| reader.read(range, reply));
        asset.await.inspect(|_| queue.is_open.store(true, Relaxed))
    }
}
