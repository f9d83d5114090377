//! The cells that hold any surface, with what has been seen of them.

use glam::{IVec3, Vec3A};

use super::lattice::Lattice;
use super::picture::Spot;
use super::sums::{Sample, Sums};

/// What one joint moves in one place.
#[derive(Default)]
pub(super) struct Cell {
    pub place: IVec3,
    pub joint: u16,
    pub sums: Sums,
    /// A bit for each picture that shows it.
    pub seen: u64,
    /// Some point of its surface, seen or not.
    pub spot: Option<Spot>,
    /// A bit for each way that any of it faces.
    pub sides: u8,
    /// It holds an opaque surface that stands still.
    pub blocks: bool,
}

pub(super) struct Grid {
    pub lattice: Lattice,
    pub cells: Vec<Cell>,
}

impl Grid {
    pub fn new(extent: Vec3A, width: f32) -> Self {
        Self { lattice: Lattice::new(extent, width), cells: Vec::new() }
    }

    #[inline]
    pub fn entry(&mut self, place: IVec3, joint: u16) -> &mut Cell {
        let found = self.lattice.at(place).find(|&at| self.cells[at].joint == joint);
        let at = found.unwrap_or_else(|| {
            self.lattice.push(place);
            self.cells.push(Cell { place, joint, ..Cell::default() });
            self.cells.len() - 1
        });
        &mut self.cells[at]
    }

    /// Adds what one picture shows.
    pub fn add(&mut self, picture: usize, samples: &[Sample]) {
        for sample in samples {
            let cell = self.entry(self.lattice.place(sample.sums.center()), sample.joint);
            cell.sums.add(&sample.sums);
            cell.seen |= 1 << picture;
        }
    }

    /// Adds the cells of `other`, each where `place` puts it.
    pub fn absorb(&mut self, other: &Self, place: impl Fn(IVec3) -> IVec3) {
        for cell in &other.cells {
            let merged = self.entry(place(cell.place), cell.joint);
            merged.sums.add(&cell.sums);
            merged.spot = merged.spot.or(cell.spot);
            merged.seen |= cell.seen;
            merged.sides |= cell.sides;
            merged.blocks |= cell.blocks;
        }
    }

    /// The grid with cells twice as wide.
    pub fn halved(&self) -> Self {
        let mut coarser = Self { lattice: self.lattice.halved(), cells: Vec::new() };
        coarser.absorb(self, |place| (place + 1) / 2);
        coarser
    }
}
