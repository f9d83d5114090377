//! Small dense numbers for the keys that materials share.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Counts the users of each key, and reuses the numbers of keys that have none.
pub(crate) struct Classes<K> {
    /// Each number's key and users.
    entries: Vec<(K, u32)>,
    numbers: FxHashMap<K, u32>,
    free: Vec<u32>,
}

impl<K> Default for Classes<K> {
    fn default() -> Self {
        Self { entries: Vec::new(), numbers: FxHashMap::default(), free: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash> Classes<K> {
    /// One more than the highest number that has been given out.
    pub fn len(&self) -> u32 {
        self.entries.len() as u32
    }

    /// Whether a new key would get a number below `limit`.
    pub fn has_room(&self, limit: u32) -> bool {
        (self.numbers.len() as u32) < limit
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &K> {
        self.numbers.keys()
    }

    pub(super) fn acquire(&mut self, key: K) -> u32 {
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.entries.push((key, 0));
                self.entries.len() as u32 - 1
            })
        });
        let entry = &mut self.entries[number as usize];
        *entry = (key, entry.1 + 1);
        number
    }

    pub(super) fn release(&mut self, number: u32) {
        let (key, users) = &mut self.entries[number as usize];
        *users -= 1;
        if *users == 0 {
            self.numbers.remove(key);
            self.free.push(number);
        }
        if self.numbers.is_empty() {
            *self = Self::default();
        }
    }
}
