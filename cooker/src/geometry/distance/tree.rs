//! The nearest of many triangles.

use glam::{Vec3A, Vec4};

use super::triangle::Nearest;
use super::wide::Wide;
use crate::geometry::cluster::order_for_tree;

/// Boxes that are tested together.
const LANES: usize = 4;
/// Triangles under a leaf. Their own boxes are tested first, so a leaf may be loose.
const LEAF: usize = 16;

/// A segment gives up after this many nodes, so that a heap of overlapping boxes takes no longer
/// than its triangles. An ordinary one visits a tenth as many.
const MAX_VISITS: usize = 192;

/// A stretch of a line.
pub(crate) struct Segment {
    pub origin: Vec3A,
    pub direction: Vec3A,
    /// Where it starts and ends, in multiples of the direction.
    pub range: [f32; 2],
}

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
    /// Puts `items` in the order that suits the tree, by a point of each.
    pub fn order<T: Send>(items: &mut [T], point: impl Fn(&T) -> [f32; 3] + Sync) {
        order_for_tree(items, [LEAF, LANES], point);
    }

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

    /// Tells `visit` of the triangles whose boxes the segment crosses. It may shorten the range.
    pub fn cross(&self, segment: Segment, mut visit: impl FnMut(usize, &mut [f32; 2])) {
        let Segment { origin, direction, mut range } = segment;
        let inverse = direction.recip().clamp(Vec3A::splat(-1e18), Vec3A::splat(1e18));
        let [x, y, z] = inverse.to_array().map(|inverse| usize::from(inverse < 0.0));
        let (origin, inverse) = (Wide::splat(origin), Wide::splat(inverse));
        let crossed = |corners: &[Wide; 2], [start, end]: [f32; 2]| {
            let planes = |far: usize| {
                let planes =
                    Wide { x: corners[x ^ far].x, y: corners[y ^ far].y, z: corners[z ^ far].z };
                (planes - origin).zip(inverse, |offset, inverse| offset * inverse)
            };
            let (near, far) = (planes(0), planes(1));
            let enters = near.x.max(near.y).max(near.z.max(Vec4::splat(start)));
            enters.cmple(far.x.min(far.y).min(far.z.min(Vec4::splat(end)))).bitmask()
        };
        // Each level leaves at most three boxes waiting, and there are under sixteen.
        let (mut stack, mut waiting) = ([(0u32, 0u32); 48], 1);
        stack[0].0 = self.levels.len() as u32 - 1;
        for _ in 0..MAX_VISITS {
            let Some(top) = usize::checked_sub(waiting, 1) else { return };
            let (level, index) = (stack[top].0 as usize, stack[top].1 as usize);
            waiting = top;
            if level == 0 {
                let fours =
                    self.levels[0][index * LEAF / LANES..][..LEAF / LANES].iter().enumerate();
                let mask = fours.map(|(at, four)| crossed(four, range) << (at * LANES)).sum();
                set_bits(mask).for_each(|bit| visit(index * LEAF + bit, &mut range));
            } else {
                for lane in set_bits(crossed(&self.levels[level][index], range)) {
                    stack[waiting] = (level as u32 - 1, (index * LANES + lane) as u32);
                    waiting += 1;
                }
            }
        }
    }
}

#[inline]
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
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
        let triangles = set_bits((0..LEAF / LANES).map(nearer).sum()).map(|bit| leaf * LEAF + bit);
        self.best.improve(self.point, triangles, self.enough, self.corners);
    }
}
