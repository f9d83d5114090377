//! Edges by rising cost, to within a tenth.

use crate::geometry::cluster::NONE;

/// An edge between the points that `ends` have since become.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub ends: [u32; 2],
    /// How often it was put back for harming the mesh.
    pub refusals: u8,
    /// Its place in the queue is still that of the first estimate.
    pub estimated: bool,
}

/// A list per bucket of costs. Costs only grow as quadrics add up, so an edge is not updated when
/// its ends change: it is priced again when its turn comes, and put back if it has become dearer.
pub(super) struct Queue {
    heads: Vec<u32>,
    entries: Vec<(Edge, u32)>,
    current: usize,
}

impl Queue {
    /// Buckets per doubling of the cost.
    pub const OCTAVE: usize = 8;
    const BUCKETS: usize = 256 * Self::OCTAVE;

    pub fn new(capacity: usize) -> Self {
        Self { heads: vec![NONE; Self::BUCKETS], entries: Vec::with_capacity(capacity), current: 0 }
    }

    #[inline]
    pub fn bucket(cost: f32) -> usize {
        (cost.abs().to_bits() >> 20) as usize
    }

    /// The bucket of the last edge taken.
    pub fn current(&self) -> usize {
        self.current
    }

    /// An edge too dear for any bucket is dropped.
    #[inline]
    pub fn push(&mut self, edge: Edge, bucket: usize) {
        if let Some(head) = self.heads.get_mut(bucket) {
            self.entries.push((edge, *head));
            *head = self.entries.len() as u32 - 1;
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Edge> {
        while *self.heads.get(self.current)? == NONE {
            self.current += 1;
        }
        let (edge, next) = self.entries[self.heads[self.current] as usize];
        self.heads[self.current] = next;
        Some(edge)
    }
}
