//! The nearest of many triangles.

use glam::{Vec3A, Vec4};

use super::triangle::Nearest;
use super::wide::Wide;

/// Boxes that are tested together.
const LANES: usize = 4;
/// Triangles under a leaf. Their own boxes are tested first, so a leaf may be loose.
const LEAF: usize = 16;

type Bounds = [Vec3A; 2];
const EMPTY: Bounds = [Vec3A::MAX, Vec3A::MIN];

/// Boxes around triangles, around runs of those, and so on. It is built in one pass, and is fast
/// where the triangles come in an order that is compact in space.
#[derive(Debug)]
pub(crate) struct TriangleTree {
    /// The triangles' own first.
    levels: Vec<Vec<[Wide; 2]>>,
}

impl TriangleTree {
    /// The run length that triangles should be ordered for.
    pub const LEAF: usize = LEAF;

    pub fn new(triangles: usize, corners: impl Fn(usize) -> [Vec3A; 3]) -> Self {
        let around = |triangle| {
            let [a, b, c] = corners(triangle);
            [a.min(b).min(c), a.max(b).max(c)]
        };
        let (own, mut unions) = pack(triangles, LEAF, around);
        let mut levels = vec![own];
        while levels.len() == 1 || unions.len() > 1 {
            let (level, above) = pack(unions.len(), LANES, |index| unions[index]);
            levels.push(level);
            unions = above;
        }
        Self { levels }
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

/// Packs `count` boxes into lanes, and returns the union of each `run` of them too.
fn pack(
    count: usize,
    run: usize,
    bounds: impl Fn(usize) -> Bounds,
) -> (Vec<[Wide; 2]>, Vec<Bounds>) {
    let mut unions = vec![EMPTY; count.div_ceil(run)];
    let four = |first: usize| {
        let mut boxes = [EMPTY; LANES];
        let [min, max] = &mut unions[first / run];
        for (index, slot) in (first..count).zip(&mut boxes) {
            *slot = bounds(index);
            (*min, *max) = (min.min(slot[0]), max.max(slot[1]));
        }
        [Wide::of(|lane| boxes[lane][0]), Wide::of(|lane| boxes[lane][1])]
    };
    let packed = (0..count.next_multiple_of(run)).step_by(LANES).map(four).collect();
    (packed, unions)
}

struct Search<'a, F> {
    tree: &'a TriangleTree,
    point: Vec3A,
    best: Nearest,
    enough: f32,
    corners: &'a F,
}

impl<F: Fn(usize) -> [Vec3A; 3]> Search<'_, F> {
    /// The squared distances to four boxes; infinite for an empty one.
    #[inline]
    fn gaps(&self, level: usize, index: usize) -> Vec4 {
        let ([min, max], point) = (self.tree.levels[level][index], Wide::splat(self.point));
        let gap = (min - point).zip(point - max, |below, above| below.max(above).max(Vec4::ZERO));
        gap.dot(gap)
    }

    fn boxes(&mut self, level: usize, index: usize) {
        let mut gaps = self.gaps(level, index).to_array();
        while self.best.distance_squared > self.enough {
            let lane = Vec4::from(gaps).min_position();
            if std::mem::replace(&mut gaps[lane], f32::INFINITY) >= self.best.distance_squared {
                return;
            }
            match level {
                1 => self.leaf(index * LANES + lane),
                _ => self.boxes(level - 1, index * LANES + lane),
            }
        }
    }

    fn leaf(&mut self, leaf: usize) {
        let limit = Vec4::splat(self.best.distance_squared);
        let nearer = |four: usize| {
            self.gaps(0, leaf * LEAF / LANES + four).cmplt(limit).bitmask() << (four * LANES)
        };
        let mut left: u32 = (0..LEAF / LANES).map(nearer).sum();
        let triangles = std::iter::from_fn(|| {
            let bit = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(leaf * LEAF + bit)
        });
        self.best.improve(self.point, triangles, self.enough, self.corners);
    }
}
