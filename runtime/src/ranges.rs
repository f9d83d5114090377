//! Hands out ranges of a buffer that can grow.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A best-fit allocator that merges free neighbours.
#[derive(Debug, Default)]
pub(crate) struct Ranges {
    capacity: u32,
    used: u32,
    length_by_start: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
}

impl Ranges {
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    pub fn used(&self) -> u32 {
        self.used
    }

    pub fn allocate(&mut self, length: u32) -> Option<Range<u32>> {
        if length == 0 {
            return Some(0..0);
        }
        let &(free, start) = self.by_length.range((length, 0)..).next()?;
        self.take(start, free);
        self.give(start + length, free - length);
        self.used += length;
        Some(start..start + length)
    }

    /// Grows by as little as it must, up to `limit`.
    pub fn allocate_within(&mut self, length: u32, limit: u32) -> Option<Range<u32>> {
        self.allocate(length).or_else(|| {
            let last = self.length_by_start.last_key_value();
            let tail = last.filter(|&(start, free)| start + free == self.capacity);
            let start = tail.map_or(self.capacity, |(&start, _)| start);
            self.grow_to(start.checked_add(length).filter(|&end| end <= limit)?);
            self.allocate(length)
        })
    }

    pub fn grow_to(&mut self, capacity: u32) {
        let added = self.capacity..capacity.max(self.capacity);
        self.capacity = added.end;
        self.used += added.len() as u32;
        self.free(added);
    }

    pub fn free(&mut self, Range { mut start, mut end }: Range<u32>) {
        if start == end {
            return;
        }
        self.used -= end - start;
        if let Some(&length) = self.length_by_start.get(&end) {
            self.take(end, length);
            end += length;
        }
        if let Some((&before, &length)) = self.length_by_start.range(..start).next_back()
            && before + length == start
        {
            self.take(before, length);
            start = before;
        }
        self.give(start, end - start);
    }

    fn take(&mut self, start: u32, length: u32) {
        self.length_by_start.remove(&start);
        self.by_length.remove(&(length, start));
    }

    fn give(&mut self, start: u32, length: u32) {
        if length > 0 {
            self.length_by_start.insert(start, length);
            self.by_length.insert((length, start));
        }
    }
}

#[cfg(test)]
mod tests {
    use nanomesh_fixtures::Rng;

    use super::*;

    #[test]
    fn ranges_never_overlap_and_merge_back_into_one() {
        let (mut rng, mut ranges, mut live) = (Rng::new(1), Ranges::default(), Vec::new());
        for _ in 0..2000 {
            if let Some(new) = ranges.allocate_within(1 + rng.below(40) as u32, 1000) {
                assert!(
                    live.iter()
                        .all(|old: &Range<u32>| old.end <= new.start || new.end <= old.start)
                );
                live.push(new);
            }
            if rng.below(5) < 2 && !live.is_empty() {
                ranges.free(live.swap_remove(rng.below(live.len())));
            }
        }
        live.into_iter().for_each(|range| ranges.free(range));
        let capacity = ranges.capacity();
        assert!(capacity <= 1000);
        assert_eq!((ranges.used(), ranges.allocate(capacity)), (0, Some(0..capacity)));
    }
}
