//! Merges neighbouring patches as far as that changes the picture little.
//!
//! The cost of a merge is Ward's: the variance that it adds, of position, normal and colour. So
//! plain walls get few voxels, while edges and prints keep many.

use glam::{IVec3, Vec3A};

use super::grid::Grid;
use super::sums::Sums;

/// The dearest merge, for each face of a cell. It and the weights were fitted on production assets,
/// for the least error at four voxels a pixel.
const MOST_COST: f32 = 0.1;
const POSITION_WEIGHT: f32 = 0.03;
const NORMAL_WEIGHT: f32 = 0.12;
const COLOR_WEIGHT: f32 = 6.0;
/// Only a small patch gives up its joint.
const JOINT_WEIGHT: f32 = 0.5;
/// The greatest root mean square distance from a patch's centre, which the largest radius covers.
const WIDEST: f32 = 1.05;

const NEIGHBOURS: [IVec3; 7] =
    [IVec3::ZERO, IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];

/// The surface that becomes one voxel.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub sums: Sums,
    pub joint: u16,
    /// A bit for each picture that shows it.
    pub seen: u64,
    /// It may be seen from behind, even if no picture does.
    pub exposed: bool,
}

/// What the cost compares. Lengths are in widths of the level.
#[derive(Clone, Copy)]
struct Look {
    center: Vec3A,
    normal: Vec3A,
    color: Vec3A,
    samples: f32,
    /// The sum of the squared distances of the samples from the centre.
    scatter: f32,
    joint: u16,
}

impl Patch {
    fn add(&mut self, other: &Self) {
        if other.sums.count() > self.sums.count() {
            self.joint = other.joint;
        }
        self.sums.add(&other.sums);
        (self.seen, self.exposed) = (self.seen | other.seen, self.exposed || other.exposed);
    }

    fn look(&self, width: f32) -> Look {
        let Self { sums, joint, .. } = self;
        Look {
            center: sums.center() / width,
            normal: sums.mean_normal(),
            color: sums.brightness(),
            samples: sums.count(),
            scatter: sums.scatter() / (width * width),
            joint: *joint,
        }
    }
}

impl Look {
    /// In samples. Infinite where the result would be too wide.
    #[inline]
    fn cost(&self, other: &Self) -> f32 {
        let samples = self.samples + other.samples;
        let (weight, apart) =
            (self.samples * other.samples / samples, self.center.distance_squared(other.center));
        let unlike = self.normal.distance_squared(other.normal) * NORMAL_WEIGHT
            + self.color.distance_squared(other.color) * COLOR_WEIGHT
            + f32::from(self.joint != other.joint) * JOINT_WEIGHT;
        let fits = self.scatter + other.scatter + weight * apart <= samples * WIDEST * WIDEST;
        if fits { weight * (apart * POSITION_WEIGHT + unlike) } else { f32::INFINITY }
    }
}

/// The patches of one grid, which start as one for each cell.
pub(super) struct Patches {
    /// None for a cell that is left out or merged.
    patches: Vec<Option<Patch>>,
    /// The cell that each was merged into, or itself.
    hosts: Vec<u32>,
    /// The cells next to each, from `starts[cell]` to `starts[cell + 1]`.
    neighbours: Vec<u32>,
    starts: Vec<u32>,
}

impl Patches {
    pub fn new(grid: &Grid, patches: Vec<Option<Patch>>) -> Self {
        let (mut neighbours, mut starts) = (Vec::new(), vec![0]);
        for (cell, patch) in grid.cells.iter().zip(&patches) {
            for step in NEIGHBOURS.iter().filter(|_| patch.is_some()) {
                neighbours.extend(grid.lattice.at(cell.place + step).map(|at| at as u32));
            }
            starts.push(neighbours.len() as u32);
        }
        Self { hosts: (0..patches.len() as u32).collect(), patches, neighbours, starts }
    }

    /// Merges on, for a level of this `width`, a square of which has `face` samples in plain sight.
    pub fn merge(&mut self, width: f32, face: f32) -> Vec<&Patch> {
        let most = MOST_COST * face;
        let look = |patch: &Option<Patch>| patch.as_ref().map(|patch| patch.look(width));
        let mut looks = Vec::from_iter(self.patches.iter().map(look));
        // The cheap merges go first, so that none is spoiled by a dearer one.
        for limit in [most / 3.0, most] {
            for cell in 0..self.patches.len() {
                let at = self.host(cell as u32);
                let Some(own) = looks[at] else { continue };
                let around =
                    &self.neighbours[self.starts[cell] as usize..self.starts[cell + 1] as usize];
                let mut best = (limit, at);
                for other in
                    around.iter().map(|&other| self.host(other)).filter(|&other| other != at)
                {
                    let cost = looks[other].as_ref().map_or(limit, |look| own.cost(look));
                    best = if cost < best.0 { (cost, other) } else { best };
                }
                if let Ok([gone, Some(host)]) = self.patches.get_disjoint_mut([at, best.1]) {
                    gone.take().iter().for_each(|patch| host.add(patch));
                    (looks[at], looks[best.1], self.hosts[at]) =
                        (None, Some(host.look(width)), best.1 as u32);
                }
            }
        }
        self.patches.iter().flatten().collect()
    }

    fn host(&self, mut at: u32) -> usize {
        while self.hosts[at as usize] != at {
            at = self.hosts[at as usize];
        }
        at as usize
    }
}
