//! From a point to a triangle.

use glam::{Vec3A, Vec4};

use super::wide::Wide;

/// The nearest triangle so far.
#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    pub distance_squared: f32,
    pub triangle: usize,
    /// The point less its foot on that triangle.
    pub offset: Vec3A,
}

impl Nearest {
    pub const NOTHING: Self =
        Self { distance_squared: f32::INFINITY, triangle: 0, offset: Vec3A::INFINITY };

    /// Tries `triangles`, four at a time, until the squared distance is at most `enough`.
    #[inline]
    pub fn improve(
        &mut self,
        point: Vec3A,
        mut triangles: impl Iterator<Item = usize>,
        enough: f32,
        corners: &impl Fn(usize) -> [Vec3A; 3],
    ) {
        while let Some(first) = triangles.next().filter(|_| self.distance_squared > enough) {
            let mut next = || triangles.next().unwrap_or(first);
            let four = [first, next(), next(), next()];
            let offsets = offsets(Wide::splat(point), Wide::corners(|lane| corners(four[lane])));
            let squares = offsets.dot(offsets);
            let lane = squares.min_position();
            if squares[lane] < self.distance_squared {
                let offset = Vec3A::new(offsets.x[lane], offsets.y[lane], offsets.z[lane]);
                *self = Self { distance_squared: squares[lane], triangle: four[lane], offset };
            }
        }
    }
}

/// `point` less the nearest point of each of four triangles.
#[inline]
fn offsets(point: Wide, [a, b, c]: [Wide; 3]) -> Wide {
    let normal = (b - a).cross(c - a);
    let edge = |from: Wide, to: Wide| {
        let (along, away) = (to - from, point - from);
        let share = away.dot(along) / (along.dot(along) + f32::MIN_POSITIVE);
        let offset = away - along * share.clamp(Vec4::ZERO, Vec4::ONE);
        (offset, along.cross(away).dot(normal).cmpgt(Vec4::ZERO))
    };
    let nearer = |(p, within_p): (Wide, _), (q, within_q): (Wide, _)| {
        let first = p.dot(p).cmple(q.dot(q));
        (p.zip(q, |p, q| Vec4::select(first, p, q)), within_p & within_q)
    };
    let (from_rim, above) = nearer(nearer(edge(a, b), edge(b, c)), edge(c, a));
    let area = normal.dot(normal);
    let from_plane = normal * ((point - a).dot(normal) / area);
    from_plane.zip(from_rim, |plane, rim| Vec4::select(above & area.cmpgt(Vec4::ZERO), plane, rim))
}

/// The weights of the corners of four triangles at the feet of `point` on their planes. They are not
/// numbers where a triangle has no area.
#[inline(always)]
pub(super) fn barycentric(point: Wide, [a, b, c]: [Wide; 3]) -> Wide {
    let (u, v) = (b - a, c - a);
    let normal = u.cross(v);
    let side = normal.cross(point - a) * normal.dot(normal).recip();
    let (y, z) = (side.dot(v), -side.dot(u));
    Wide { x: 1.0 - y - z, y, z }
}
