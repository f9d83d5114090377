//! Reading files, and telling later whether they have changed.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Files are read and hashed in pieces of this size, in parallel.
const PIECE: usize = 2 << 20;

/// A 128-bit hash of some content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(pub u128);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        let pieces: Vec<_> = bytes.par_chunks(PIECE).map(|piece| Self(xxh3_128(piece))).collect();
        Self::combine(pieces)
    }

    /// The digest of the concatenation of `parts`.
    pub fn of_parts(parts: &[impl AsRef<[u8]>]) -> Self {
        let (mut pieces, mut hasher, mut filled) = (Vec::new(), Xxh3::new(), 0);
        for mut part in parts.iter().map(AsRef::as_ref) {
            while let Some(some) =
                part.split_off(..part.len().min(PIECE - filled)).filter(|s| !s.is_empty())
            {
                hasher.update(some);
                filled = (filled + some.len()) % PIECE;
                if filled == 0 {
                    pieces.push(Self(std::mem::take(&mut hasher).digest128()));
                }
            }
        }
        Self::combine(pieces.into_iter().chain((filled > 0).then(|| Self(hasher.digest128()))))
    }

    pub fn of_value(value: &impl Serialize) -> Self {
        Self::of(&serde_json::to_vec(value).expect("settings serialize to JSON"))
    }

    pub fn combine(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut hasher = Xxh3::new();
        parts.into_iter().for_each(|part| hasher.update(&part.0.to_le_bytes()));
        Self(hasher.digest128())
    }

    pub fn hex(self) -> String {
        format!("{:032x}", self.0)
    }
}

/// The metadata that any write to a file changes, even one that restores size and mtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    modified: Duration,
    changed: Duration,
    inode: u64,
}

impl Stamp {
    /// `None` where the system has no ctime, so that contents are always hashed there.
    #[cfg(not(unix))]
    pub fn of(_: &Metadata) -> Option<Self> {
        None
    }

    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let time = |seconds: i64, nanos: i64| Duration::new(seconds as u64, nanos as u32);
        Some(Self {
            size: metadata.len(),
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        })
    }

    /// File clocks tick coarsely: a second write in the tick of the first leaves the same stamp.
    fn is_settled(&self) -> bool {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2000 } else { 20 });
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        self.changed.saturating_add(tick) < now
    }
}

/// What a file held when it was read or written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub path: PathBuf,
    pub size: u64,
    pub digest: Digest,
    pub stamp: Option<Stamp>,
}

impl Fingerprint {
    /// Reads a regular file whole.
    ///
    /// A memory map would save a copy, but an editor that saves during the cook would then crash
    /// it, or make the digest differ from what was cooked.
    pub fn read(path: &Path) -> io::Result<(Vec<u8>, Self)> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let stamp = Stamp::of(&metadata).filter(Stamp::is_settled);
        let size = metadata.len();
        let mut bytes = bytemuck::try_zeroed_vec(usize::try_from(size).unwrap_or(usize::MAX))
            .map_err(|()| io::Error::from(io::ErrorKind::OutOfMemory))?;
        let read_piece = |(index, piece): (usize, &mut [u8])| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start((index * PIECE) as u64))?;
            file.read_exact(piece)?;
            Ok(Digest(xxh3_128(piece)))
        };
        let pieces = bytes.par_chunks_mut(PIECE).enumerate().map(read_piece);
        let digest = Digest::combine(pieces.collect::<io::Result<Vec<_>>>()?);
        Ok((bytes, Self { path: path.to_owned(), size, digest, stamp }))
    }

    /// The file's present fingerprint, if it still holds the same bytes.
    pub fn confirm(&self) -> Option<Self> {
        let metadata = fs::metadata(&self.path).ok().filter(|now| now.len() == self.size)?;
        if self.stamp.is_some() && self.stamp == Stamp::of(&metadata) {
            return Some(self.clone());
        }
        Self::read(&self.path).ok().map(|(_, now)| now).filter(|now| now.digest == self.digest)
    }
}

#[test]
fn parts_hash_as_the_whole_does() {
    let whole = Vec::from_iter((0..2 * PIECE + 5).map(|at| (at % 251) as u8));
    for length in [0, 9, PIECE, whole.len()] {
        let parts = Vec::from_iter(whole[..length].chunks(700_001).chain([&[][..]]));
        assert_eq!(Digest::of_parts(&parts), Digest::of(&whole[..length]));
    }
}
