//! Which triangles may share a cluster, and which attributes the simplifier carries.

use std::collections::BTreeMap;

use glam::Vec3A;
use rayon::prelude::*;

use super::RUN;
use crate::source::Primitive;

/// Normals within about 1.5° of their faces' say nothing that the positions do not.
const FLAT_COSINE: f32 = 0.9997;
/// Under this many triangles, normals cost too little to be worth dropping.
const FLAT_MIN_TRIANGLES: usize = 256;

/// The primitives of one material slot and one set of streams.
pub(in crate::geometry) struct Kind {
    pub slot: u32,
    pub streams: StreamSet,
    pub primitives: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::geometry) struct StreamSet {
    pub normals: bool,
    pub tangents: bool,
    pub uvs: [bool; 2],
    pub colors: bool,
}

/// Where each attribute lies among a vertex's `Vec4` values. Both UV sets share one lane.
#[derive(Clone, Copy)]
pub(in crate::geometry) struct Lanes {
    pub normal: Option<usize>,
    pub uv: Option<usize>,
    pub color: Option<usize>,
    pub count: usize,
}

impl Lanes {
    pub const MAX: usize = 3;

    pub(super) fn new(kinds: &[Kind]) -> Self {
        let mut count = 0;
        let mut lane = |has: fn(StreamSet) -> bool| {
            let used = kinds.iter().any(|kind| has(kind.streams));
            count += usize::from(used);
            used.then(|| count - 1)
        };
        let (normal, uv, color) =
            (lane(|s| s.normals), lane(|s| s.uvs != [false; 2]), lane(|s| s.colors));
        Self { normal, uv, color, count }
    }
}

pub(super) fn find(primitives: &[Primitive]) -> Vec<Kind> {
    let mut kinds = BTreeMap::<_, Vec<usize>>::new();
    for (index, primitive) in primitives.iter().enumerate().filter(|(_, p)| !p.triangles.is_empty())
    {
        let streams = StreamSet {
            normals: !primitive.normals.is_empty() && !is_flat_shaded(primitive),
            tangents: !primitive.tangents.is_empty(),
            uvs: primitive.uvs.each_ref().map(|uvs| !uvs.is_empty()),
            colors: !primitive.colors.is_empty(),
        };
        kinds.entry((primitive.slot, streams)).or_default().push(index);
    }
    kinds
        .into_iter()
        .map(|((slot, streams), primitives)| Kind { slot, streams, primitives })
        .collect()
}

/// Flat shading splits every vertex, which would triple the pack and leave clusters a third empty.
/// Such a primitive is stored without normals, and the runtime shades it flat.
fn is_flat_shaded(primitive: &Primitive) -> bool {
    let flat = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|v| Vec3A::from(primitive.positions[v as usize]));
        let face = (b - a).cross(c - a);
        // A sliver's own normal is mostly rounding.
        let sliver = face.length() <= 1e-3 * (b - a).length_squared().max((c - a).length_squared());
        let limit = FLAT_COSINE * face.length();
        sliver || triangle.iter().all(|&v| face.dot(primitive.normals[v as usize].into()) >= limit)
    };
    primitive.triangles.len() >= FLAT_MIN_TRIANGLES
        && primitive.positions.len() > primitive.triangles.len()
        && primitive.tangents.is_empty()
        && primitive.triangles.par_iter().with_min_len(RUN).all(flat)
}
