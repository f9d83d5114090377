//! Ranges of a pack as a network wants them: merged before they are asked for, and kept afterwards.

use std::collections::VecDeque;
use std::ops::Range;

/// Ranges this near are neighbours. The headers of a further request and its response cost as much.
const GAP: u64 = 2 << 10;
/// Nothing of a request is used until all of it is there, which at 8 Mbit/s takes half a second.
const LONGEST: u64 = 512 << 10;
/// Streaming and lighting read the same pages, seldom further apart than this.
const KEPT_BYTES: usize = 16 << 20;

/// One request, and the reads that it answers.
pub struct Span<T> {
    pub range: Range<u64>,
    pub reads: Vec<(Range<u64>, T)>,
}

/// Joins neighbours. The spans come in the order of the file, which has coarse pages first.
pub fn merge<T>(mut reads: Vec<(Range<u64>, T)>) -> Vec<Span<T>> {
    reads.sort_by_key(|(range, _)| range.start);
    let mut spans = Vec::<Span<T>>::new();
    for (range, read) in reads {
        match spans.last_mut() {
            Some(Span { range: last, reads })
                if range.start <= last.end + GAP && range.end - last.start <= LONGEST =>
            {
                last.end = last.end.max(range.end);
                reads.push((range, read));
            }
            _ => spans.push(Span { range: range.clone(), reads: vec![(range, read)] }),
        }
    }
    spans
}

/// Bytes of the file from `start` on.
pub struct Piece {
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Piece {
    pub fn get(&self, range: &Range<u64>) -> Option<&[u8]> {
        let index = |offset: u64| usize::try_from(offset.checked_sub(self.start)?).ok();
        self.bytes.get(index(range.start)?..index(range.end)?)
    }
}

/// The latest pieces, oldest first.
#[derive(Default)]
pub struct Kept(VecDeque<Piece>);

impl Kept {
    pub fn get(&self, range: &Range<u64>) -> Option<&[u8]> {
        self.0.iter().rev().find_map(|piece| piece.get(range))
    }

    /// The newest stays however large it is, so that a whole file is fetched only once.
    pub fn add(&mut self, piece: Piece) {
        let mut total = self.0.iter().chain([&piece]).map(|it| it.bytes.len()).sum::<usize>();
        while let Some(oldest) = self.0.pop_front_if(|_| total > KEPT_BYTES) {
            total -= oldest.bytes.len();
        }
        self.0.push_back(piece);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_share_a_request_until_it_is_too_long() {
        let far = 20 + GAP + 1;
        let reads = [far..far + 5, 12..20, 0..10, 2..4, far + 5..far + 5 + LONGEST];
        let spans = merge(Vec::from_iter(reads.into_iter().zip(0..)));
        let found = spans.iter().map(|it| (it.range.clone(), it.reads.len()));
        let expected = [(0..20, 3), (far..far + 5, 1), (far + 5..far + 5 + LONGEST, 1)];
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn only_ranges_inside_a_piece_are_found_and_old_pieces_give_way() {
        let mut kept = Kept::default();
        kept.add(Piece { start: 10, bytes: vec![1, 2, 3] });
        assert_eq!(kept.get(&(11..13)), Some(&[2, 3][..]));
        assert_eq!([kept.get(&(9..11)), kept.get(&(11..14))], [None, None]);
        kept.add(Piece { start: 100, bytes: vec![7; KEPT_BYTES + 1] });
        assert_eq!([kept.get(&(11..13)), kept.get(&(100..101))], [None, Some(&[7][..])]);
    }
}
