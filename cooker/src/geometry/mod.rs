//! From source triangles to cluster hierarchies in pages.
//!
//! Data flows through `prepare`, `cluster`, `hierarchy` (which calls `simplify` and `distance`
//! for each group), `pages` and `skin`. Work is split by the data alone and gathered in order, so
//! the result does not depend on the number of threads.

mod cluster;
mod distance;
mod hierarchy;
mod pages;
mod prepare;
mod settings;
mod simplify;
mod skin;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::{Vec3, Vec3A};
use nanomesh_format::owned::{self, Geometry, Page, SkinBounds, Table};
use nanomesh_format::page::{self, Cluster, DecodedPage};
use nanomesh_format::{Compressed, GeometryId, Group, NodeId, PackWriter, PageId, SceneGraph};
use rayon::prelude::*;

pub(crate) use self::distance::{Nearest, Segment, TriangleTree};
pub(crate) use self::hierarchy::{Contents, Hierarchy, build_bvh};
pub use self::settings::{
    GeometrySettings, LodTarget, MergeCoefficient, Partitioner, SettingError, Weights,
};

use self::distance::Supports;
use self::prepare::{Extent, Grid, Prepared, deforms, morph_targets};
use self::simplify::Context;
use self::skin::Poses;
use crate::source::SourceGeometry;

/// How the geometries are used, which decides the poses that they must hold in.
#[derive(Clone, Copy, Debug)]
pub struct Rig<'a> {
    /// The nodes, skins and clips.
    pub graph: &'a owned::SceneGraph,
    /// The geometry of each mesh that the nodes name.
    pub mesh_geometries: &'a [GeometryId],
}

/// Hierarchies and their compressed pages.
#[derive(Debug)]
pub struct CookedGeometry {
    geometries: Vec<Geometry>,
    pages: Vec<(Page, Compressed)>,
    skin_bounds: Vec<SkinBounds>,
}

/// Cooks all the geometries of a pack on the current rayon pool. `progress` is told of finished
/// work in source triangles, which add up to all of them.
pub fn cook(
    sources: &[SourceGeometry],
    rig: Rig,
    settings: &GeometrySettings,
    progress: &(dyn Fn(u64) + Sync),
) -> CookedGeometry {
    rig.graph.with_in_place(|graph| {
        let users = skin::users(graph, rig.mesh_geometries, sources.len());
        let extremes = Poses::extremes(graph);
        let extents: Vec<Extent> = sources.par_iter().map(Extent::of).collect();
        let sized = extents.iter().filter(|extent| extent.area > 0.0);
        let finest = sized.map(|extent| extent.grid(settings)).min().unwrap_or(Grid(0));
        let hierarchies = (sources, &extents, &users).into_par_iter().with_max_len(1).map(
            |(source, extent, nodes)| {
                let poses = Poses::new(graph, &extremes, nodes, morph_targets(&source.primitives));
                build(source, extent, finest, &poses, settings, progress)
            },
        );
        let (geometries, pages) = pages::paginate(hierarchies.collect());
        let mut cooked = CookedGeometry { geometries, pages, skin_bounds: Vec::new() };
        for (index, source) in
            sources.iter().enumerate().filter(|(_, source)| deforms(&source.primitives))
        {
            cooked.bound_deformation(
                graph,
                GeometryId(index as u32),
                &users[index],
                morph_targets(&source.primitives),
            );
        }
        cooked
    })
}

fn build(
    source: &SourceGeometry,
    extent: &Extent,
    finest: Grid,
    poses: &Poses,
    settings: &GeometrySettings,
    progress: &(dyn Fn(u64) + Sync),
) -> Hierarchy {
    // Level 0 counts as a fifth of the work, and each triangle that enters a merge as two fifths.
    let (total, fifths) = (source.triangle_count(), AtomicUsize::new(0));
    let advance = |more: usize| {
        let before = fifths.fetch_add(more, Relaxed);
        progress((((before + more) / 5).min(total) - (before / 5).min(total)) as u64);
    };
    let prepared = Prepared::new(source, extent, finest, settings);
    // A part that deforms may leave what it sits on.
    let supports = || (!deforms(&source.primitives)).then(|| Supports::new(&prepared)).flatten();
    let (pieces, supports) = rayon::join(|| cluster::of_source(&prepared), supports);
    advance(total);
    let mut built = hierarchy::build(
        Context { prepared: &prepared, supports: supports.as_ref(), settings },
        poses,
        pieces,
        &|merged| advance(2 * merged),
    );
    advance(5 * total);

    let info = &mut built.geometry.info;
    (info.area, info.position_step, info.source_triangles) =
        (extent.area, prepared.grid.step(), total as u32);
    info.slots = source.primitives.iter().map(|primitive| primitive.slot + 1).max().unwrap_or(0);
    built
}

/// A median over triangles looks at about this many.
const SAMPLES: usize = 255;

/// The median of the `sizes` that are not zero; infinite if there are none.
fn median(sizes: impl Iterator<Item = f32>) -> f32 {
    let mut sizes: Vec<f32> = sizes.filter(|&size| size > 0.0).collect();
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(f32::INFINITY)
}

/// For each point, the lowest point that triangles connect it with.
fn label_parts(triangles: impl Iterator<Item = [u32; 3]>, points: usize) -> Vec<u32> {
    let mut labels: Vec<u32> = (0..points as u32).collect();
    for [a, b, c] in triangles {
        let mut root = |mut point: u32| {
            while labels[point as usize] != point {
                // Halving the path keeps the time linear in any order of the triangles.
                let above = labels[labels[point as usize] as usize];
                (labels[point as usize], point) = (above, above);
            }
            point
        };
        let roots = [root(a), root(b), root(c)];
        let lowest = roots[0].min(roots[1]).min(roots[2]);
        roots.iter().for_each(|&root| labels[root as usize] = lowest);
    }
    (0..points).for_each(|point| labels[point] = labels[labels[point] as usize]);
    labels
}

/// The `values` at a triangle's corners. `array::map` is too often left as a call.
#[inline(always)]
fn at_corners<T: Copy>(values: &[T], [a, b, c]: [u32; 3]) -> [T; 3] {
    [values[a as usize], values[b as usize], values[c as usize]]
}

/// The same for positions, which go straight into registers.
#[inline(always)]
pub(crate) fn corners(positions: &[Vec3], [a, b, c]: [u32; 3]) -> [Vec3A; 3] {
    [positions[a as usize].into(), positions[b as usize].into(), positions[c as usize].into()]
}

impl CookedGeometry {
    /// Works on the decoded clusters, so that the bounds hold for what the GPU will see.
    fn bound_deformation(
        &mut self,
        graph: &SceneGraph,
        id: GeometryId,
        nodes: &[NodeId],
        targets: usize,
    ) {
        let runs = self.geometries[id.index()].groups.par_chunk_by(|a, b| a.page == b.page);
        let clusters: Vec<Cluster> = runs
            .flat_map_iter(|groups| {
                let page = self.page(groups[0].page);
                groups.iter().flat_map(Group::in_page).map(move |index| page.cluster(index))
            })
            .collect();
        skin::describe(&mut self.geometries[id.index()], &clusters, targets);
        let bound = |skin| skin::main_bone_bounds(graph, (id, skin), nodes, &clusters);
        self.skin_bounds.par_extend(skin::skins(graph, nodes).into_par_iter().map(bound));
    }

    fn page(&self, id: PageId) -> DecodedPage {
        let (page, blob) = &self.pages[id.index()];
        let bytes = blob.decompress().expect("the page was compressed a moment ago");
        page::decode(&bytes, page.info).expect("the page was encoded a moment ago")
    }

    pub(crate) fn geometries(&self) -> &[Geometry] {
        &self.geometries
    }

    /// Adds further geometries, in pages of their own.
    pub(crate) fn append(&mut self, hierarchies: Vec<Hierarchy>) {
        pages::append(&mut self.geometries, &mut self.pages, hierarchies);
    }

    /// Adds the pages to `writer`, and fills the table's geometries, pages and skin bounds.
    pub fn store(self, writer: &mut PackWriter, table: &mut Table) {
        table.pages = self
            .pages
            .into_iter()
            .map(|(page, blob)| Page { blob: writer.add(blob), ..page })
            .collect();
        (table.geometries, table.skin_bounds) = (self.geometries, self.skin_bounds);
    }
}
