//! Readies a source geometry for clustering: one numbering of its vertices, the kinds of its
//! triangles, its precision, and its welded and quantized points.

mod grid;
mod kinds;
mod sheets;
mod weld;

use glam::{Vec2, Vec3, Vec4};
use nanomesh_format::page::{Influences, Precision};
use rustc_hash::FxHashMap;

pub(super) use grid::{Extent, Grid};
pub(super) use kinds::{AttributeLayout, Kind};
pub(super) use weld::{Points, edge_balance};

use super::GeometrySettings;
use crate::source::{Clearance, Primitive, SourceGeometry};

/// Work is handed to other threads in runs of at least this many vertices or triangles.
const RUN: usize = 1 << 14;

/// The primitives of a geometry, with their vertices and triangles numbered through.
pub(super) struct Source<'a> {
    pub primitives: &'a [Primitive],
    pub morph_targets: usize,
    first_vertex: Vec<u32>,
    first_triangle: Vec<u32>,
    /// The vertices after the primitives' own: the one that each copies, and its sheet.
    copies: Vec<(u32, u32)>,
    /// All the triangles, where there are copies.
    triangles: Vec<[u32; 3]>,
}

/// A geometry that is ready for clustering.
pub(super) struct Prepared<'a> {
    pub source: Source<'a>,
    pub kinds: Vec<Kind>,
    pub layout: AttributeLayout,
    pub points: Points,
    pub grid: Grid,
    pub extent: &'a Extent,
    pub precision: Precision,
}

impl<'a> Prepared<'a> {
    /// `finest` is the finest grid of any geometry in the pack.
    pub fn new(
        geometry: &'a SourceGeometry,
        extent: &'a Extent,
        finest: Grid,
        settings: &GeometrySettings,
    ) -> Self {
        let mut source = Source::new(geometry);
        let grid = extent.grid(settings);
        let (kinds, points) = rayon::join(
            || kinds::find(&geometry.primitives),
            || Points::new(&mut source, extent, [grid, finest], settings.lock_borders),
        );
        let precision = grid::precision(source.primitives, extent, settings);
        Self {
            layout: AttributeLayout::new(&kinds),
            source,
            kinds,
            points,
            grid,
            extent,
            precision,
        }
    }
}

impl<'a> Source<'a> {
    fn new(geometry: &'a SourceGeometry) -> Self {
        let starts = |count: fn(&Primitive) -> usize| {
            let ends = geometry.primitives.iter().scan(0, |end, primitive| {
                *end += count(primitive) as u32;
                Some(*end)
            });
            std::iter::once(0).chain(ends).collect()
        };
        Self {
            primitives: &geometry.primitives,
            morph_targets: morph_targets(&geometry.primitives),
            first_vertex: starts(|primitive| primitive.positions.len()),
            first_triangle: starts(|primitive| primitive.triangles.len()),
            copies: Vec::new(),
            triangles: Vec::new(),
        }
    }

    /// Gives each of these corners, numbered through, a copy of its vertex for its sheet.
    fn detach(&mut self, corners: &[(u32, u32)]) {
        if corners.is_empty() {
            return;
        }
        self.triangles = (0..self.triangle_count()).map(|at| self.triangle(at)).collect();
        let (first, mut known) = (self.vertex_count(), FxHashMap::default());
        for &(corner, sheet) in corners {
            let vertex = &mut self.triangles.as_flattened_mut()[corner as usize];
            *vertex = *known.entry((*vertex, sheet)).or_insert_with_key(|&copy| {
                self.copies.push(copy);
                (first + self.copies.len() - 1) as u32
            });
        }
    }

    /// The primitives' vertex that this one is or copies, and its sheet.
    #[inline]
    fn origin(&self, vertex: u32) -> (u32, u32) {
        let copy = vertex.checked_sub(self.first_vertex[self.primitives.len()]);
        copy.map_or((vertex, 0), |copy| self.copies[copy as usize])
    }

    /// Tells apart the points of sheets that lie on each other. It is zero for all others.
    #[inline]
    pub fn sheet(&self, vertex: u32) -> u32 {
        self.origin(vertex).1
    }

    pub fn has_sheets(&self) -> bool {
        !self.copies.is_empty()
    }

    pub fn vertex_count(&self) -> usize {
        self.first_vertex[self.primitives.len()] as usize + self.copies.len()
    }

    pub fn triangles_of(&self, primitive: usize) -> std::ops::Range<u32> {
        self.first_triangle[primitive]..self.first_triangle[primitive + 1]
    }

    pub fn triangle_count(&self) -> u32 {
        self.first_triangle[self.primitives.len()]
    }

    /// The primitive that holds a vertex, and the index there.
    #[inline]
    pub fn vertex(&self, vertex: u32) -> (&'a Primitive, usize) {
        let (vertex, _) = self.origin(vertex);
        let primitive = find(&self.first_vertex, vertex);
        (&self.primitives[primitive], (vertex - self.first_vertex[primitive]) as usize)
    }

    #[inline(always)]
    pub fn triangle(&self, triangle: u32) -> [u32; 3] {
        if let Some(&detached) = self.triangles.get(triangle as usize) {
            return detached;
        }
        let primitive = find(&self.first_triangle, triangle);
        let [a, b, c] = self.primitives[primitive].triangles
            [(triangle - self.first_triangle[primitive]) as usize];
        let first = self.first_vertex[primitive];
        [first + a, first + b, first + c]
    }

    pub fn tangent(&self, vertex: u32) -> Vec4 {
        let (primitive, index) = self.vertex(vertex);
        primitive.tangents.get(index).copied().unwrap_or_default()
    }

    fn clearance(&self, vertex: u32) -> Clearance {
        let (primitive, index) = self.vertex(vertex);
        primitive.clearances.get(index).copied().unwrap_or(Clearance::FREE)
    }

    pub fn influences(&self, vertex: u32) -> Option<&'a Influences> {
        let (primitive, index) = self.vertex(vertex);
        primitive.influences.get(index)
    }

    /// The displacement of a vertex by each morph target that its primitive has.
    pub fn displacements(&self, vertex: u32) -> impl Iterator<Item = Vec3> + use<'a> {
        let (primitive, index) = self.vertex(vertex);
        primitive
            .morphs
            .iter()
            .map(move |morph| morph.positions.get(index).copied().unwrap_or_default())
    }

    /// Whether two vertices have the same tangent, and change their attributes alike under morphs.
    #[inline]
    pub fn shade_alike(&self, a: u32, b: u32) -> bool {
        let changes = |vertex: u32| {
            let (primitive, index) = self.vertex(vertex);
            primitive.morphs.iter().map(move |morph| {
                let others = morph.attributes.each_ref().map(|all| all.get(index).copied());
                (morph.normals.get(index).copied(), others)
            })
        };
        self.tangent(a) == self.tangent(b) && (self.morph_targets == 0 || changes(a).eq(changes(b)))
    }

    /// The attributes of a vertex that is used by a triangle of `kind`.
    #[inline]
    pub fn values(
        &self,
        vertex: u32,
        kind: &Kind,
        layout: &AttributeLayout,
    ) -> [Vec4; AttributeLayout::MAX] {
        let (primitive, index) = self.vertex(vertex);
        let mut values = [Vec4::ZERO; AttributeLayout::MAX];
        if let Some(attribute) = layout.normal.filter(|_| kind.streams.normals) {
            values[attribute] = primitive.normals[index].extend(0.0);
        }
        if let Some(attribute) = layout.uv {
            let [a, b] =
                primitive.uvs.each_ref().map(|uvs| uvs.get(index).copied().unwrap_or(Vec2::ZERO));
            values[attribute] = Vec4::new(a.x, a.y, b.x, b.y);
        }
        if let Some(attribute) = layout.color.filter(|_| kind.streams.colors) {
            values[attribute] = primitive.colors[index];
        }
        values
    }
}

pub(super) fn morph_targets(primitives: &[Primitive]) -> usize {
    primitives.iter().map(|primitive| primitive.morphs.len()).max().unwrap_or(0)
}

/// Whether there are skin influences or morph targets.
pub(super) fn deforms(primitives: &[Primitive]) -> bool {
    primitives
        .iter()
        .any(|primitive| !primitive.influences.is_empty() || !primitive.morphs.is_empty())
}

#[inline]
fn find(starts: &[u32], index: u32) -> usize {
    if starts.len() == 2 { 0 } else { starts.partition_point(|&start| start <= index) - 1 }
}
