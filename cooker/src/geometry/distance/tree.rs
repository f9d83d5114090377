//! The nearest of many triangles.

use glam::Vec3A;

const FAN_OUT: usize = 8;

/// Boxes around runs of triangles, and around runs of those boxes. It is built in one pass, and is
/// fast where the triangles come in an order that is compact in space.
pub(crate) struct TriangleTree {
    /// The smallest boxes first.
    levels: Vec<Vec<[Vec3A; 2]>>,
    triangles: usize,
}

/// The nearest triangle so far.
#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    pub distance_squared: f32,
    pub triangle: usize,
}

impl Nearest {
    pub const NOTHING: Self = Self { distance_squared: f32::INFINITY, triangle: 0 };
}

impl TriangleTree {
    /// The run length that triangles should be ordered for.
    pub const LEAF: usize = FAN_OUT;

    pub fn new(triangles: usize, corners: impl Fn(usize) -> [Vec3A; 3]) -> Self {
        let union = |[a, b]: [Vec3A; 2], [c, d]: [Vec3A; 2]| [a.min(c), b.max(d)];
        let empty = [Vec3A::MAX, Vec3A::MIN];
        let leaf = |start: usize| {
            let run = (start..triangles.min(start + FAN_OUT)).map(&corners);
            run.map(|[a, b, c]| [a.min(b).min(c), a.max(b).max(c)]).fold(empty, union)
        };
        let leaves: Vec<_> = (0..triangles).step_by(FAN_OUT).map(leaf).collect();
        let above = |level: &Vec<[Vec3A; 2]>| {
            (level.len() > FAN_OUT).then(|| {
                level.chunks(FAN_OUT).map(|run| run.iter().copied().fold(empty, union)).collect()
            })
        };
        Self { levels: std::iter::successors(Some(leaves), above).collect(), triangles }
    }

    /// Improves `best`, and stops early once its squared distance is at most `enough`.
    pub fn search(
        &self,
        point: Vec3A,
        best: Nearest,
        enough: f32,
        corners: &impl Fn(usize) -> [Vec3A; 3],
    ) -> Nearest {
        let mut search = Search { tree: self, point, best, enough, corners };
        search.boxes(self.levels.len() - 1, 0);
        search.best
    }
}

struct Search<'a, F> {
    tree: &'a TriangleTree,
    point: Vec3A,
    best: Nearest,
    enough: f32,
    corners: &'a F,
}

impl<F: Fn(usize) -> [Vec3A; 3]> Search<'_, F> {
    fn gap(&self, [min, max]: [Vec3A; 2]) -> f32 {
        (min - self.point).max(self.point - max).max(Vec3A::ZERO).length_squared()
    }

    fn boxes(&mut self, level: usize, first: usize) {
        let mut gaps = [f32::INFINITY; FAN_OUT];
        gaps.iter_mut()
            .zip(&self.tree.levels[level][first..])
            .for_each(|(gap, &bounds)| *gap = self.gap(bounds));
        while self.best.distance_squared > self.enough {
            let nearest =
                (1..FAN_OUT).fold(0, |best, i| if gaps[i] < gaps[best] { i } else { best });
            if std::mem::replace(&mut gaps[nearest], f32::INFINITY) >= self.best.distance_squared {
                return;
            }
            match level.checked_sub(1) {
                Some(below) => self.boxes(below, (first + nearest) * FAN_OUT),
                None => self.leaf((first + nearest) * FAN_OUT),
            }
        }
    }

    fn leaf(&mut self, first: usize) {
        for triangle in first..self.tree.triangles.min(first + FAN_OUT) {
            let corners @ [a, b, c] = (self.corners)(triangle);
            if self.gap([a.min(b).min(c), a.max(b).max(c)]) < self.best.distance_squared {
                let distance_squared = offset_from_triangle(self.point, corners).length_squared();
                if distance_squared < self.best.distance_squared {
                    self.best = Nearest { distance_squared, triangle };
                }
            }
        }
    }
}

/// The weights of a triangle's corners at the foot of `point` on its plane, and the normal. They
/// are not numbers where the triangle has no area.
#[inline]
pub(super) fn barycentric(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> (Vec3A, Vec3A) {
    let (u, v) = (b - a, c - a);
    let normal = u.cross(v);
    let side = normal.cross(point - a) / normal.length_squared();
    let (of_b, of_c) = (side.dot(v), -side.dot(u));
    (Vec3A::new(1.0 - of_b - of_c, of_b, of_c), normal)
}

/// `point` less the nearest point of a triangle.
#[inline]
pub(crate) fn offset_from_triangle(point: Vec3A, corners @ [a, b, c]: [Vec3A; 3]) -> Vec3A {
    let (weights, normal) = barycentric(point, corners);
    if weights.cmpge(Vec3A::ZERO).all() {
        return (point - a).project_onto(normal);
    }
    let from_edge = |from: Vec3A, to: Vec3A| {
        let along =
            (point - from).dot(to - from) / ((to - from).length_squared() + f32::MIN_POSITIVE);
        point - from - (to - from) * along.clamp(0.0, 1.0)
    };
    let shorter = |p: Vec3A, q: Vec3A| if p.length_squared() <= q.length_squared() { p } else { q };
    shorter(shorter(from_edge(a, b), from_edge(b, c)), from_edge(c, a))
}
