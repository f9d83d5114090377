//! A self-contained piece of a mesh: a chunk of the source, a group, or one cluster.

use glam::{Vec3, Vec4};
use nanomesh_format::Aabb;
use rustc_hash::FxHashMap;

use crate::geometry::at_corners;
use crate::geometry::prepare::Prepared;
use crate::source::Clearance;

pub(in crate::geometry) const NONE: u32 = u32::MAX;

/// A place where triangles meet.
#[derive(Clone, Copy)]
pub(in crate::geometry) struct Point {
    pub position: Vec3,
    /// The same in every patch that has this point. It is also the source vertex that gives the
    /// point its joints and morph displacements.
    pub id: u32,
    /// A bound on the distance between the surface around here and the source.
    pub error: f32,
    pub clearance: Clearance,
}

/// A point with attributes. Seams, hard edges and material borders give a point several.
#[derive(Clone, Copy)]
pub(in crate::geometry) struct Wedge {
    pub point: u32,
    pub kind: u32,
    /// The source vertex that gives the tangent and what morphs do to the attributes.
    pub source: u32,
}

#[derive(Clone, Default)]
pub(in crate::geometry) struct Patch<Index = u32> {
    pub points: Vec<Point>,
    pub wedges: Vec<Wedge>,
    /// The attributes of each wedge in turn.
    pub values: Vec<Vec4>,
    /// Indices of wedges, all three of one kind.
    pub triangles: Vec<[Index; 3]>,
    /// In a group, the two points of each triangle that uses one twice. Those are not simplified.
    pub lines: Vec<[u32; 2]>,
}

/// A cluster that waits for its group.
pub(in crate::geometry) struct Piece {
    pub patch: Patch<u8>,
    pub bounds: Aabb,
    /// The group that it was made from.
    pub finer_group: Option<u32>,
}

impl Patch {
    /// The source's `triangles`, all of one kind.
    pub fn of_source(prepared: &Prepared, kind: usize, triangles: &[u32]) -> Self {
        let Prepared { source, points, layout, .. } = prepared;
        let share = triangles.len() as f32 / source.triangle_count() as f32;
        let vertices =
            ((1.25 * share * source.vertex_count() as f32) as usize).min(3 * triangles.len());
        let mut builder = Builder::new(prepared, triangles.len(), vertices);
        let mut wedges = FxHashMap::with_capacity_and_hasher(vertices, Default::default());
        for &triangle in triangles {
            let mut corners = source.triangle(triangle);
            for corner in &mut corners {
                let vertex = *corner;
                *corner = *wedges.entry(vertex).or_insert_with(|| {
                    let id = points.of_vertex[vertex as usize];
                    let point = builder.point(Point {
                        position: points.positions[id as usize],
                        id,
                        error: points.error(id),
                        clearance: points.clearance(id),
                    });
                    let values = source.values(vertex, &prepared.kinds[kind], layout);
                    builder.wedge(
                        Wedge { point, kind: kind as u32, source: vertex },
                        &values[..layout.count],
                    )
                });
            }
            builder.patch.triangles.push(corners);
        }
        builder.patch
    }

    /// The union of `pieces`.
    pub fn of_pieces(prepared: &Prepared, pieces: &[Piece]) -> Self {
        let stride = prepared.layout.count;
        let vertices = pieces.iter().map(|piece| piece.patch.wedges.len()).sum();
        let mut builder = Builder::new(prepared, triangle_count(pieces), vertices);
        let (mut points, mut wedges) = ([0; 256], [0; 256]);
        for Piece { patch, .. } in pieces {
            points
                .iter_mut()
                .zip(&patch.points)
                .for_each(|(index, &point)| *index = builder.point(point));
            for (index, &wedge) in patch.wedges.iter().enumerate() {
                let wedge = Wedge { point: points[wedge.point as usize], ..wedge };
                wedges[index] = builder.wedge(wedge, &patch.values[index * stride..][..stride]);
            }
            for &[u, v, w] in &patch.triangles {
                let triangle = [u.into(), v.into(), w.into()];
                let [a, b, c] = at_corners(&patch.wedges, triangle).map(|wedge| wedge.point);
                if a != b && b != c && c != a {
                    builder.patch.triangles.push(at_corners(&wedges, triangle));
                } else {
                    builder.patch.lines.push(
                        [a.min(b).min(c), a.max(b).max(c)].map(|point| points[point as usize]),
                    );
                }
            }
        }
        builder.patch
    }

    #[inline]
    pub fn points_of(&self, triangle: [u32; 3]) -> [u32; 3] {
        let [a, b, c] = at_corners(&self.wedges, triangle);
        [a.point, b.point, c.point]
    }
}

pub(in crate::geometry) fn triangle_count(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| piece.patch.triangles.len()).sum()
}

/// Adds points and wedges to a patch, each once.
struct Builder<'a> {
    prepared: &'a Prepared<'a>,
    patch: Patch,
    points: FxHashMap<u32, u32>,
    /// Each point's wedges as a list, latest first.
    latest: Vec<u32>,
    earlier: Vec<u32>,
}

impl<'a> Builder<'a> {
    /// A point with more wedges than this, such as the pole of a fan, may get duplicates.
    const WEDGES_SEARCHED: usize = 32;

    fn new(prepared: &'a Prepared, triangles: usize, vertices: usize) -> Self {
        let patch = Patch {
            points: Vec::with_capacity(vertices),
            wedges: Vec::with_capacity(vertices),
            values: Vec::with_capacity(vertices * prepared.layout.count),
            triangles: Vec::with_capacity(triangles),
            lines: Vec::new(),
        };
        let points = FxHashMap::with_capacity_and_hasher(vertices, Default::default());
        Self {
            prepared,
            patch,
            points,
            latest: Vec::with_capacity(vertices),
            earlier: Vec::with_capacity(vertices),
        }
    }

    #[inline]
    fn point(&mut self, point: Point) -> u32 {
        let index = *self.points.entry(point.id).or_insert_with(|| {
            self.patch.points.push(point);
            self.latest.push(NONE);
            self.latest.len() as u32 - 1
        });
        let known = &mut self.patch.points[index as usize];
        known.error = known.error.max(point.error);
        known.clearance = known.clearance.min(point.clearance);
        index
    }

    #[inline]
    fn wedge(&mut self, wedge: Wedge, values: &[Vec4]) -> u32 {
        let (source, latest) = (&self.prepared.source, self.latest[wedge.point as usize]);
        let same = |&index: &u32| {
            let other = self.patch.wedges[index as usize];
            other.kind == wedge.kind
                && self.patch.values[index as usize * values.len()..][..values.len()] == *values
                && (other.source == wedge.source || source.shade_alike(other.source, wedge.source))
        };
        let link = |index: u32| (index != NONE).then_some(index);
        let siblings =
            std::iter::successors(link(latest), |&index| link(self.earlier[index as usize]));
        if let Some(index) = siblings.take(Self::WEDGES_SEARCHED).find(same) {
            return index;
        }
        self.latest[wedge.point as usize] = self.earlier.len() as u32;
        self.earlier.push(latest);
        self.patch.wedges.push(wedge);
        self.patch.values.extend(values.iter().copied());
        self.earlier.len() as u32 - 1
    }
}
