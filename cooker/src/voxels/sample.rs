//! Scatters samples of the triangles into sparse cells.
//!
//! Sums are integers, so their order, and with it the thread count, does not show in the result.

use glam::{UVec3, Vec3, Vec3A};
use nanomesh_format::voxels::{Bricks, VoxelSample};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::paint::Painted;
use crate::geometry::corners;

/// Samples along one voxel's width of a large triangle.
const SAMPLES_PER_VOXEL: f32 = 1.5;
/// The fixed-point value of one voxel face of area.
const UNIT: f32 = (1u64 << 32) as f32;
const TRIANGLES_PER_TASK: usize = 1 << 16;

/// Area, area that passes the alpha test, and over the latter: normal, base colour and emission.
#[derive(Clone, Copy, Default)]
struct Sums([i64; 11]);

impl Sums {
    fn of(area: f32, normal: Vec3, paint: Option<[Vec3; 2]>) -> Self {
        let values = paint.map_or([1., 0., 0., 0., 0., 0., 0., 0., 0., 0., 0.], |[b, e]| {
            [1.0, 1.0, normal.x, normal.y, normal.z, b.x, b.y, b.z, e.x, e.y, e.z]
        });
        Self(values.map(|value| (value * area * UNIT) as i64))
    }

    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, value)| *sum = sum.wrapping_add(value));
    }

    /// The mean surface, before the material's factors; `unit` is a voxel face's area.
    fn surface(&self, unit: f32) -> VoxelSample {
        let [area, solid] = [self.0[0] as f32, self.0[1] as f32];
        let mean = |first: usize| {
            Vec3::from_array(std::array::from_fn(|i| self.0[first + i] as f32)) / solid.max(1.0)
        };
        VoxelSample {
            albedo: mean(5),
            opacity: solid / area.max(1.0),
            normal: mean(2),
            area: area / unit,
            emission: mean(8),
        }
    }
}

/// The cells that hold a surface, for each material slot.
#[derive(Default)]
pub struct Grid {
    cells: FxHashMap<(u32, UVec3), Sums>,
    /// How often the resolution has been halved since sampling.
    halvings: u32,
}

impl Grid {
    pub fn of(parts: &[Painted], origin: Vec3A, voxel_size: f32) -> Self {
        let grids = parts.par_iter().flat_map(|part| {
            let triangles = part.primitive.triangles.par_iter().with_min_len(TRIANGLES_PER_TASK);
            triangles.fold(Self::default, move |mut grid, &ids| {
                let [a, b, c] = corners(&part.primitive.positions, ids);
                let place = |position: Vec3A| (position - origin) / voxel_size;
                grid.scatter(part, ids, [place(a), place(b), place(c)]);
                grid
            })
        });
        grids.reduce(Self::default, Self::merged)
    }

    fn merged(mut self, mut other: Self) -> Self {
        if self.len() < other.len() {
            std::mem::swap(&mut self, &mut other);
        }
        other.cells.iter().for_each(|(key, sums)| self.cells.entry(*key).or_default().add(sums));
        self
    }

    /// Samples a triangle, given in cells.
    fn scatter(&mut self, part: &Painted, ids: [u32; 3], corners @ [a, b, c]: [Vec3A; 3]) {
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { return };
        super::scatter(corners, SAMPLES_PER_VOXEL, |weights, share| {
            let at = a * weights.x + b * weights.y + c * weights.z;
            let sums = Sums::of(share, normal.into(), part.at(ids, weights));
            self.cells.entry((part.primitive.slot, at.as_uvec3())).or_default().add(&sums);
        });
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The grid with voxels twice as wide.
    pub fn halved(&self) -> Self {
        let mut coarser = Self { halvings: self.halvings + 1, ..Self::default() };
        for (&(slot, cell), sums) in &self.cells {
            coarser.cells.entry((slot, cell / 2)).or_default().add(sums);
        }
        coarser
    }

    pub fn bricks(&self, origin: Vec3, parts: &[Painted]) -> Bricks {
        let factors = parts.iter().map(|part| (part.primitive.slot, &part.material.factors));
        let factors: FxHashMap<_, _> = factors.collect();
        let unit = UNIT * (1 << (2 * self.halvings)) as f32;
        let voxels = self.cells.iter().map(|(&(slot, cell), sums)| {
            let mut surface = sums.surface(unit);
            surface.albedo *= Vec3::from_slice(&factors[&slot].base_color);
            surface.emission *= Vec3::from(factors[&slot].emissive);
            (slot, cell, surface.into())
        });
        Bricks::new(origin, voxels.collect())
    }
}
