//! The part of a texture that its triangles show.

use glam::{Affine2, Vec2};
use nanomesh_format::Map;
use nanomesh_format::page::Morphed;

use crate::fingerprint::Digest;
use crate::source::Primitive;

/// Cells along each side.
const SIDE: usize = 256;
/// Triangles that cover the texture more often than this, besides a few cells each, are taken to
/// show all of it.
const MOST_OVERDRAW: i64 = 32;
/// Texels this near a used one are read too, by filtering.
const MARGIN: u32 = 2;

/// The cells of the unit square that triangles touch.
#[derive(Clone)]
pub(super) struct Footprint {
    /// A bit for each cell, row by row.
    rows: Box<[[u64; SIDE / 64]; SIDE]>,
}

impl Footprint {
    /// None where the triangles tile the texture many times over, or slide across it.
    pub fn of(uses: &[(&Primitive, Map)]) -> Option<Self> {
        let mut this = Self { rows: Box::new([[0; _]; SIDE]) };
        let mut budget = MOST_OVERDRAW * (SIDE * SIDE) as i64;
        for (primitive, map) in uses {
            (!primitive.morphs_change(Morphed::Uvs)).then_some(())?;
            let (uvs, transform) = (&primitive.uvs[map.uv_set as usize], map.texture_from_uv);
            let cells_from_uv = Affine2::from_scale(Vec2::splat(SIDE as f32))
                * Affine2::from_cols_array_2d(&transform);
            let place = |vertex: u32| {
                cells_from_uv
                    .transform_point2(uvs.get(vertex as usize).copied().unwrap_or_default())
            };
            for &[a, b, c] in &primitive.triangles {
                budget += 16;
                this.add([place(a), place(b), place(c)], map, &mut budget)?;
            }
        }
        Some(this)
    }

    /// Marks, row by row, the span that the triangle has there.
    fn add(&mut self, [a, b, c]: [Vec2; 3], map: &Map, budget: &mut i64) -> Option<()> {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        (low.abs().max(high.abs()).max_element() < 1e7).then_some(())?;
        let (first, last) = (low.floor().as_ivec2(), high.floor().as_ivec2());
        for y in i64::from(first.y)..=last.y.into() {
            let [mut left, mut right] = [first.x, last.x].map(i64::from);
            if (last - first).min_element() > 2 {
                let crossings = [[a, b], [b, c], [c, a]].into_iter().flat_map(|edge| clip(edge, y));
                [left, right] = (crossings.flatten().map(|x| x.floor() as i64))
                    .fold([right, left], |[left, right], x| [left.min(x), right.max(x)]);
            }
            *budget = Some(*budget - 1 - (right - left).max(0)).filter(|&left| left > 0)?;
            let row = &mut self.rows[map.sampler.wrap_v.texel(y, SIDE as u32) as usize];
            for x in (left..=right).map(|x| map.sampler.wrap_u.texel(x, SIDE as u32) as usize) {
                row[x / 64] |= 1 << (x % 64);
            }
        }
        Some(())
    }

    pub fn union(mut self, other: &Self) -> Self {
        let words = self.rows.as_flattened_mut().iter_mut().zip(other.rows.as_flattened());
        words.for_each(|(word, other)| *word |= other);
        self
    }

    /// The share of the cells that are touched.
    pub fn share(&self) -> f32 {
        let cells: u32 = self.rows.as_flattened().iter().map(|word| word.count_ones()).sum();
        cells as f32 / (SIDE * SIDE) as f32
    }

    pub fn digest(&self) -> Digest {
        Digest::of(bytemuck::cast_slice(self.rows.as_flattened()))
    }

    /// Whether any used texel is in or beside a block of `side` texels, in an image of this `size`.
    #[inline]
    pub fn is_near(&self, block: [u32; 2], side: u32, size: [u32; 2]) -> bool {
        // One image further on, so that nothing is negative, and the other edge counts as beside it.
        let cells = |axis: usize| {
            let (start, size) = ((block[axis] * side + size[axis]) as usize, size[axis] as usize);
            let [first, last] =
                [start.saturating_sub(MARGIN as usize), start + (side + MARGIN) as usize];
            (first * SIDE / size..(last * SIDE).div_ceil(size)).take(SIDE).map(|cell| cell % SIDE)
        };
        let columns = cells(0);
        cells(1).any(|y| columns.clone().any(|x| self.rows[y][x / 64] >> (x % 64) & 1 == 1))
    }
}

/// The X at both ends of the part of an edge that lies in row `y`.
fn clip([from, to]: [Vec2; 2], y: i64) -> Option<[f32; 2]> {
    let (low, high) = (from.y.min(to.y).max(y as f32), from.y.max(to.y).min(y as f32 + 1.0));
    let x = |y: f32| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
    (low <= high).then(|| if from.y == to.y { [from.x, to.x] } else { [x(low), x(high)] })
}
