//! Which triangles may share a cluster, and which attributes the simplifier carries.

use std::collections::BTreeMap;

use glam::Vec3A;
use rayon::prelude::*;

use super::RUN;
use crate::geometry::corners;
use crate::source::Primitive;

/// Normals within a degree of their faces' say nothing that the positions do not.
const FLAT_SINE: f32 = 0.0175;
/// How finely, for their size, exporters write coordinates.
const ROUNDING: f32 = 2e-6;
/// A primitive is flat-shaded when this share of its triangles is; the rest keep their normals.
const FLAT_SHARE: f32 = 0.8;
/// Under this many triangles, normals cost too little to be worth dropping.
const FLAT_MIN_TRIANGLES: usize = 256;

/// The triangles of one material slot and one set of streams.
pub(in crate::geometry) struct Kind {
    pub slot: u32,
    pub streams: StreamSet,
    pub members: Vec<Members>,
}

/// Triangles of one primitive.
pub(in crate::geometry) struct Members {
    pub primitive: usize,
    /// Which of them, unless all.
    pub only: Option<Vec<bool>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::geometry) struct StreamSet {
    pub normals: bool,
    pub tangents: bool,
    pub uvs: [bool; 2],
    pub colors: bool,
}

/// Where each attribute lies among a vertex's `Vec4` values. Both UV sets share one.
#[derive(Clone, Copy)]
pub(in crate::geometry) struct AttributeLayout {
    pub normal: Option<usize>,
    pub uv: Option<usize>,
    pub color: Option<usize>,
    pub count: usize,
}

impl AttributeLayout {
    pub const MAX: usize = 3;

    pub(super) fn new(kinds: &[Kind]) -> Self {
        let mut count = 0;
        let mut attribute = |has: fn(StreamSet) -> bool| {
            let used = kinds.iter().any(|kind| has(kind.streams));
            count += usize::from(used);
            used.then(|| count - 1)
        };
        let (normal, uv, color) =
            (attribute(|s| s.normals), attribute(|s| s.uvs != [false; 2]), attribute(|s| s.colors));
        Self { normal, uv, color, count }
    }
}

pub(super) fn find(primitives: &[Primitive]) -> Vec<Kind> {
    let mut kinds = BTreeMap::<_, Vec<Members>>::new();
    for (primitive, source) in
        primitives.iter().enumerate().filter(|(_, p)| !p.triangles.is_empty())
    {
        let streams = StreamSet {
            normals: !source.normals.is_empty(),
            tangents: !source.tangents.is_empty(),
            uvs: source.uvs.each_ref().map(|uvs| !uvs.is_empty()),
            colors: !source.colors.is_empty(),
        };
        let mut add = |streams, only| {
            kinds.entry((source.slot, streams)).or_default().push(Members { primitive, only })
        };
        match flat_shaded(source) {
            None => add(streams, None),
            Some(flat) => {
                if flat.contains(&false) {
                    add(streams, Some(flat.iter().map(|flat| !flat).collect()));
                }
                add(StreamSet { normals: false, ..streams }, Some(flat));
            }
        }
    }
    kinds.into_iter().map(|((slot, streams), members)| Kind { slot, streams, members }).collect()
}

/// Which triangles are flat-shaded, where nearly all are. Flat shading splits every vertex, which
/// would triple the pack and leave clusters a third empty, so these are stored without normals.
fn flat_shaded(primitive: &Primitive) -> Option<Vec<bool>> {
    let Primitive { triangles, positions, normals, tangents, .. } = primitive;
    if triangles.len() < FLAT_MIN_TRIANGLES
        || normals.len() <= triangles.len()
        || !tangents.is_empty()
    {
        return None;
    }
    let is_flat = |triangle: &[u32; 3]| {
        let [a, b, c] = corners(positions, *triangle);
        let (face, longest) = ((b - a).cross(c - a), (b - a).length().max((c - a).length()));
        // The coordinates were rounded after the normal was found, which tilts a sliver.
        let rounding = ROUNDING * a.abs().max_element() * longest;
        let near = |normal: Vec3A| {
            normal.cross(face).length() <= FLAT_SINE * face.length() + rounding
                && normal.dot(face) >= -rounding
        };
        triangle.iter().all(|&v| near(normals[v as usize].into()))
    };
    let flat: Vec<bool> = triangles.par_iter().with_min_len(RUN).map(is_flat).collect();
    (flat.iter().filter(|&&flat| flat).count() as f32 >= FLAT_SHARE * flat.len() as f32)
        .then_some(flat)
}
