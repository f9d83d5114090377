//! A pack's levels as the ordinary indexed meshes of a discrete LOD chain.

use std::collections::HashMap;

use anyhow::Result;
use glam::Vec3;
use nanomesh_format::page::Influences;
use nanomesh_format::{GeometryId, Group, Pack};
use rayon::prelude::*;

/// One level, welded and ordered for the vertex cache.
pub struct Lod {
    /// The error by which the runtime would select it.
    pub error: f32,
    /// Positions and normals.
    pub vertices: Vec<[Vec3; 2]>,
    /// Four joints and four weights per vertex, or nothing.
    pub skin: Vec<[[u16; 4]; 2]>,
    pub indices: Vec<u32>,
}

impl Lod {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.vertices[..])
            + size_of_val(&self.skin[..])
            + size_of_val(&self.indices[..])
    }
}

/// Per geometry, its levels from the source on.
pub fn chains(pack: &Pack) -> Result<Vec<Vec<Lod>>> {
    let chain = |id: usize| {
        let levels = 0..pack.table().geometries[id].levels.len();
        levels.into_par_iter().map(|level| lod(pack, GeometryId(id as u32), level)).collect()
    };
    (0..pack.table().mesh_geometries().len()).into_par_iter().map(chain).collect()
}

fn lod(pack: &Pack, id: GeometryId, level: usize) -> Result<Lod> {
    let is_finer = |group: &Group| usize::from(group.level) < level;
    let finer = pack.table().geometries[id.index()].groups.iter().filter(|group| is_finer(group));
    let error = finer.map(|group| group.selection_error).fold(0.0, f32::max);
    let mut lod = Lod { error, vertices: Vec::new(), skin: Vec::new(), indices: Vec::new() };
    let mut known = HashMap::new();
    let four = |all: &Influences| {
        [std::array::from_fn(|i| all[i].joint), std::array::from_fn(|i| all[i].weight)]
    };
    for cluster in pack.cut(id, |_, group| !is_finer(group))?.into_iter().map(|entry| entry.cluster)
    {
        let mut weld = |index: usize| {
            let vertex =
                [cluster.positions[index], cluster.normals.get(index).copied().unwrap_or(Vec3::Y)];
            *known.entry(bytemuck::cast::<_, [u32; 6]>(vertex)).or_insert_with(|| {
                lod.vertices.push(vertex);
                lod.skin.extend(cluster.influences.get(index).map(four));
                lod.vertices.len() as u32 - 1
            })
        };
        let welded: Vec<u32> = (0..cluster.positions.len()).map(&mut weld).collect();
        lod.indices.extend(
            cluster.triangles.as_flattened().iter().map(|&vertex| welded[usize::from(vertex)]),
        );
    }
    meshopt::optimize_vertex_cache_in_place(&mut lod.indices, lod.vertices.len());
    Ok(lod)
}
