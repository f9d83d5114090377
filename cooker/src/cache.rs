//! A store of encoded textures and whole packs, named by the hash of what they were made from.
//!
//! Entries are written atomically and carry a checksum, so any number of processes may share a
//! folder, and a damaged entry is a miss. A cache that cannot be written only costs time.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use crate::atomic;
use crate::fingerprint::Digest;

const ENDING: &str = "nmcache";

#[derive(Default)]
pub(crate) struct Cache {
    /// `None` keeps nothing.
    folder: Option<PathBuf>,
    /// Whether entries from before this run are ignored.
    distrustful: bool,
    written: Mutex<FxHashSet<Digest>>,
    failed: AtomicBool,
    claimed: Mutex<FxHashSet<Digest>>,
    released: Condvar,
}

/// The right to make some entries, which other threads meanwhile wait for.
pub(crate) struct Claim<'a> {
    cache: &'a Cache,
    keys: Vec<Digest>,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>, distrustful: bool) -> Self {
        Self { folder, distrustful, ..Self::default() }
    }

    /// Where the entry is, if it may be read.
    fn readable(&self, key: Digest) -> Option<PathBuf> {
        self.path(key).filter(|_| !self.distrustful || self.written.lock().unwrap().contains(&key))
    }

    fn path(&self, key: Digest) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(key.hex()).with_extension(ENDING))
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let path = self.readable(key)?;
        let mut bytes = fs::read(&path).ok()?;
        let (payload, stored) = bytes.split_last_chunk()?;
        (checksum(key, &[payload]) == *stored).then_some(())?;
        bytes.truncate(payload.len());
        // The time of last use decides what `trim` removes.
        let _ =
            File::options().write(true).open(path).map(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    /// Stores the concatenation of `parts`.
    pub fn put(&self, key: Digest, parts: &[&[u8]]) {
        let Some(path) = self.path(key) else { return };
        match atomic::write(&path, &[parts, &[&checksum(key, parts)]].concat()) {
            Ok(_) => drop(self.written.lock().unwrap().insert(key)),
            Err(_) => self.failed.store(true, Ordering::Relaxed),
        }
    }

    /// The folder, if an entry could not be written to it.
    pub fn unwritable(&self) -> Option<PathBuf> {
        self.folder.clone().filter(|_| self.failed.load(Ordering::Relaxed))
    }

    /// Waits until no other thread is making any of `keys`, and claims those that are missing.
    ///
    /// Must not be called from a rayon worker with a cache that has a folder: the worker could be
    /// running this while the task that holds the claim is suspended further down its own stack.
    pub fn claim(&self, mut keys: Vec<Digest>) -> Claim<'_> {
        keys.retain(|_| self.folder.is_some());
        let is_taken = |claimed: &mut FxHashSet<_>| keys.iter().any(|key| claimed.contains(key));
        let mut claimed = self.released.wait_while(self.claimed.lock().unwrap(), is_taken).unwrap();
        keys.retain(|&key| !self.readable(key).is_some_and(|path| path.exists()));
        claimed.extend(&keys);
        Claim { cache: self, keys }
    }

    /// Removes the entries that have gone unused longest, until at most `limit` bytes remain.
    pub fn trim(&self, limit: u64) {
        let grew = !self.written.lock().unwrap().is_empty();
        let Some(folder) = self.folder.as_ref().filter(|_| grew) else { return };
        atomic::sweep(folder);
        let describe = |entry: fs::DirEntry| {
            let path =
                Some(entry.path()).filter(|path| path.extension() == Some(ENDING.as_ref()))?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.filter_map(describe).collect();
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.iter().rev() {
            kept += size;
            if kept > limit {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.cache.claimed.lock().unwrap().retain(|key| !self.keys.contains(key));
        self.cache.released.notify_all();
    }
}

fn checksum(key: Digest, parts: &[&[u8]]) -> [u8; 16] {
    Digest::combine([key, Digest::of_parts(parts)]).0.to_le_bytes()
}
