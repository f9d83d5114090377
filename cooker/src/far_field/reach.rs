//! Finds what the pictures may have missed. Through a window they show only patches of a room, and
//! nothing of what a moving part hides in the default pose.
//!
//! Air is *open* if a path from outside leads to it that never turns back along any axis. Every
//! line of sight is such a path, and eight sweeps find them all.

use glam::{IVec3, Vec2, Vec3A};

use super::grid::{Cell, Grid};
use super::merge::Patch;
use super::picture::{Spot, bits};
use super::subject::Subject;
use super::sums::Sample;
use crate::voxels::scatter;

/// Samples along a cell's width. Fewer would leave gaps in a wall, for paths to leak through.
const SAMPLES_PER_CELL: f32 = 1.5;
/// The least cosine at which a side counts as the back of a surface.
const BEHIND: f32 = 0.6;

/// A patch for each cell that can be seen from outside.
pub(super) fn patches(subject: &Subject, grid: &Grid) -> Vec<Option<Patch>> {
    let (air, lattice) = (open_air(grid), &grid.lattice);
    let patch = |cell: &Cell| {
        let mut open = steps(cell.sides).filter(|&step| air[lattice.index(cell.place + step)]);
        let sums = match cell.seen {
            0 => Sample::at(subject, cell.spot?, open.next()?.as_vec3a()).sums,
            _ => cell.sums,
        };
        let behind = -sums.mean_normal().normalize_or_zero();
        let exposed = cell.seen == 0 || open.any(|step| step.as_vec3a().dot(behind) > BEHIND);
        Some(Patch { sums, joint: cell.joint, seen: cell.seen, exposed })
    };
    grid.cells.iter().map(patch).collect()
}

/// A grid of cells of this `width` that holds every surface.
pub(super) fn surfaces(subject: &Subject, width: f32) -> Grid {
    let (mut grid, density) = (Grid::new(subject.size(), width), SAMPLES_PER_CELL / width);
    for (index, part) in (0..).zip(&subject.parts) {
        let opaque = part.paint.is_opaque();
        for (triangle, &ids) in (0..).zip(&part.paint.primitive.triangles) {
            let corners @ [a, b, c] = part.corners(ids);
            let front = (b - a).cross(c - a) * if part.mirrored { -1.0 } else { 1.0 };
            let sides =
                side(front) | if part.paint.material.double_sided { side(-front) } else { 0 };
            let mut last = None;
            scatter(corners, density, |weights, _| {
                let place = grid.lattice.place(a * weights.x + b * weights.y + c * weights.z);
                if last != Some(place) && (opaque || part.point(ids, weights).opacity() >= 0.5) {
                    let joint = part.joint(ids[weights.max_position()]);
                    let cell = grid.entry(place, joint);
                    cell.spot.get_or_insert(Spot {
                        part: index,
                        triangle,
                        weights: Vec2::new(weights.y, weights.z),
                    });
                    (cell.sides, last) = (cell.sides | sides, Some(place));
                    cell.blocks |= opaque && joint == 0;
                }
            });
        }
    }
    grid
}

/// The bit of the side that a normal faces most.
fn side(normal: Vec3A) -> u8 {
    let axis = normal.abs().max_position();
    1 << (axis + 3 * usize::from(normal[axis] < 0.0))
}

/// The steps to the places that `sides` face.
fn steps(sides: u8) -> impl Iterator<Item = IVec3> {
    bits(sides.into()).map(|side| IVec3::AXES[side % 3] * if side < 3 { 1 } else { -1 })
}

/// Per place of a grid, whether it is open air.
fn open_air(Grid { lattice: grid, cells }: &Grid) -> Vec<bool> {
    let places = grid.size.element_product() as usize;
    let (mut free, mut open) = (vec![true; places], vec![false; places]);
    cells.iter().filter(|cell| cell.blocks).for_each(|cell| free[grid.index(cell.place)] = false);
    let (width, size) = (grid.size.x as usize, grid.size);
    for [down, back] in [[false, false], [false, true], [true, false], [true, true]] {
        // Two sweeps at once: bit 0 runs along X, and bit 1 against it.
        let mut behind = vec![3u8; width * size.y as usize];
        for z in (0..size.z).map(|z| if back { size.z - 1 - z } else { z }) {
            let mut row = vec![3u8; width];
            for y in (0..size.y).map(|y| if down { size.y - 1 - y } else { y }) {
                let (first, behind) =
                    (grid.index(IVec3::new(0, y, z)), &mut behind[y as usize * width..][..width]);
                sweep(&mut row, behind, &free[first..][..width]);
                behind.copy_from_slice(&row);
                open[first..].iter_mut().zip(&row).for_each(|(open, &bits)| *open |= bits != 0);
            }
        }
    }
    open
}

/// Turns the bits of the row before into those of this one.
fn sweep(row: &mut [u8], behind: &[u8], free: &[bool]) {
    let mut carried = 1;
    for ((bits, behind), &free) in row.iter_mut().zip(behind).zip(free) {
        *bits = if free { *bits | behind | carried } else { 0 };
        carried = *bits & 1;
    }
    carried = 2;
    for (bits, &free) in row.iter_mut().zip(free).rev() {
        *bits |= if free { carried } else { 0 };
        carried = *bits & 2;
    }
}
