//! Codes a cluster's triangles in about three bits each, by growing a region across its edges.
//!
//! Both sides keep a stack of the region's open edges. For the top one, a symbol says whether a
//! triangle lies across it, and whether the third corner is a new vertex, the next or previous
//! one along the rim, or some other. Vertices are numbered as they appear, and each new one gets
//! the triangle behind the edge as its [`Context`], from which its values are predicted.

use super::planes::{Malformed, Plane, PlaneReader, PlaneWriter, ensure};
use super::{MAX_TRIANGLES, MAX_VERTICES};

const NEW: u8 = 0;
const NEXT: u8 = 1;
const PREVIOUS: u8 = 2;
const NONE: u8 = 3;
const OTHER: u8 = 4;

/// Two earlier vertices that form a triangle with a new one, and the vertex opposite it.
pub(super) type Context = [u8; 3];

/// The triangles coded so far, in the new numbering.
pub(super) struct Region {
    pub triangles: Vec<[u8; 3]>,
    pub contexts: Vec<Context>,
    gates: Vec<Context>,
    /// One bit per directed edge that has no triangle across it yet.
    open: Box<[[u64; 4]; MAX_VERTICES]>,
    next: [u8; MAX_VERTICES],
    previous: [u8; MAX_VERTICES],
}

impl Default for Region {
    fn default() -> Self {
        Self {
            triangles: Vec::with_capacity(MAX_TRIANGLES),
            contexts: Vec::with_capacity(MAX_VERTICES),
            gates: Vec::new(),
            open: Box::new([[0; 4]; MAX_VERTICES]),
            next: [0; MAX_VERTICES],
            previous: [0; MAX_VERTICES],
        }
    }
}

impl Region {
    fn clear(&mut self) {
        self.triangles.clear();
        self.contexts.clear();
        self.gates.clear();
    }

    fn add_vertex(&mut self, gate: Option<Context>) -> u8 {
        let vertex = self.contexts.len();
        self.contexts.push(gate.unwrap_or([vertex.saturating_sub(1) as u8; 3]));
        (self.open[vertex], self.next[vertex], self.previous[vertex]) = ([0; 4], 0, 0);
        vertex as u8
    }

    /// Closes an edge, and returns whether it was open.
    fn close(&mut self, from: u8, to: u8) -> bool {
        let (word, bit) = (&mut self.open[usize::from(from)][usize::from(to >> 6)], 1 << (to & 63));
        std::mem::replace(word, *word & !bit) & bit != 0
    }

    /// The first edge of a triangle that came through a gate is that gate, and stays closed.
    #[inline(always)]
    fn add_triangle(&mut self, [a, b, c]: [u8; 3], through_gate: bool) {
        self.triangles.push([a, b, c]);
        for &[from, to, opposite] in &[[a, b, c], [b, c, a], [c, a, b]][usize::from(through_gate)..]
        {
            if !self.close(to, from) {
                self.open[usize::from(from)][usize::from(to >> 6)] |= 1 << (to & 63);
                (self.next[usize::from(from)], self.previous[usize::from(to)]) = (to, from);
                self.gates.push([from, to, opposite]);
            }
        }
    }

    fn pop_gate(&mut self) -> Option<Context> {
        loop {
            let gate = self.gates.pop()?;
            if self.close(gate[0], gate[1]) {
                return Some(gate);
            }
        }
    }

    pub fn decode(&mut self, reader: &mut PlaneReader, triangles: usize) -> Result<(), Malformed> {
        self.clear();
        while self.triangles.len() < triangles {
            let gate = self.pop_gate();
            let mut corner = || match (reader.byte(Plane::Topology)?, gate) {
                (NEW, _) => {
                    ensure(self.contexts.len() < MAX_VERTICES).map(|()| Some(self.add_vertex(gate)))
                }
                (NEXT, Some([_, to, _])) => Ok(Some(self.next[usize::from(to)])),
                (PREVIOUS, Some([from, ..])) => Ok(Some(self.previous[usize::from(from)])),
                (NONE, Some(_)) => Ok(None),
                (OTHER, _) => {
                    let back = usize::from(reader.byte(Plane::Index)?) + 1;
                    self.contexts.len().checked_sub(back).map(|v| Some(v as u8)).ok_or(Malformed)
                }
                _ => Err(Malformed),
            };
            let triangle = match gate {
                Some([from, to, _]) => corner()?.map(|third| [to, from, third]),
                None => corner()?.zip(corner()?).zip(corner()?).map(|((a, b), c)| [a, b, c]),
            };
            if let Some(triangle) = triangle {
                self.add_triangle(triangle, gate.is_some());
            }
        }
        Ok(())
    }
}

pub(super) struct TopologyEncoder {
    pub region: Region,
    /// For each vertex in the new numbering, its index in the input.
    pub order: Vec<u8>,
    numbers: [Option<u8>; MAX_VERTICES],
    /// For each vertex, a bit per uncoded triangle that uses it.
    uncoded: [u128; MAX_VERTICES],
}

impl Default for TopologyEncoder {
    fn default() -> Self {
        let (numbers, uncoded) = ([None; MAX_VERTICES], [0; MAX_VERTICES]);
        Self { region: Region::default(), order: Vec::new(), numbers, uncoded }
    }
}

impl TopologyEncoder {
    pub fn encode(&mut self, triangles: &[[u8; 3]], writer: &mut PlaneWriter) {
        self.region.clear();
        self.order.clear();
        self.numbers.fill(None);
        for (index, triangle) in triangles.iter().enumerate() {
            triangle.iter().for_each(|&vertex| self.uncoded[usize::from(vertex)] |= 1 << index);
        }
        let mut left = u128::MAX >> (128 - triangles.len());
        while left != 0 {
            let gate = self.region.pop_gate();
            let (index, triangle) = if let Some(gate) = gate {
                let Some((index, third)) = self.across(triangles, gate) else {
                    writer.byte(Plane::Topology, NONE);
                    continue;
                };
                (index, [gate[1], gate[0], self.corner(third, Some(gate), writer)])
            } else {
                let index = left.trailing_zeros() as usize;
                (index, triangles[index].map(|vertex| self.corner(vertex, None, writer)))
            };
            left &= !(1 << index);
            triangles[index].iter().for_each(|&vertex| self.uncoded[usize::from(vertex)] &= left);
            self.region.add_triangle(triangle, gate.is_some());
        }
    }

    /// An uncoded triangle across the gate, and its third corner.
    fn across(&self, triangles: &[[u8; 3]], gate: Context) -> Option<(usize, u8)> {
        let [from, to] = [gate[0], gate[1]].map(|vertex| self.order[usize::from(vertex)]);
        let shared = self.uncoded[usize::from(from)] & self.uncoded[usize::from(to)];
        let index = shared.trailing_zeros() as usize;
        let &[a, b, c] = triangles.get(index)?;
        let turns = [[a, b, c], [b, c, a], [c, a, b]];
        turns.into_iter().find(|turn| turn[0] == to && turn[1] == from).map(|turn| (index, turn[2]))
    }

    #[inline(always)]
    fn corner(&mut self, vertex: u8, gate: Option<Context>, writer: &mut PlaneWriter) -> u8 {
        let Some(number) = self.numbers[usize::from(vertex)] else {
            writer.byte(Plane::Topology, NEW);
            self.order.push(vertex);
            return *self.numbers[usize::from(vertex)].insert(self.region.add_vertex(gate));
        };
        match gate {
            Some([_, to, _]) if self.region.next[usize::from(to)] == number => {
                writer.byte(Plane::Topology, NEXT)
            }
            Some([from, ..]) if self.region.previous[usize::from(from)] == number => {
                writer.byte(Plane::Topology, PREVIOUS);
            }
            _ => {
                writer.byte(Plane::Topology, OTHER);
                writer.byte(Plane::Index, (self.order.len() - 1) as u8 - number);
            }
        }
        number
    }
}
