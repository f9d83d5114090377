//! Decoded clusters, as plain arrays.

use std::mem::MaybeUninit;

use nanomesh_format::page::{Cluster, MAX_INFLUENCES};
use nanomesh_format::{Aabb, Cone, CutCluster};

use crate::status::{Error, NmStatus, answer, guard};
use crate::values::{NM_NONE, NmBox, pointer};

/// The joints, and the weights, that a skinned vertex has.
pub const NM_INFLUENCES: usize = 8;
const _: () = assert!(NM_INFLUENCES == MAX_INFLUENCES);

/// Decoded clusters, which own their arrays and may outlive their pack.
pub struct NmClusters {
    name: String,
    clusters: Vec<Decoded>,
}

/// What one morph target does to a cluster.
#[repr(C)]
pub struct NmMorph {
    pub target: u32,
    /// 6 a vertex: the change of its position and of its normal, at weight one.
    pub deltas: *const f32,
    /// Each 4 a vertex, or null: the change of the tangent, of the colour, and of both UV sets.
    pub attribute_deltas: [*const f32; 3],
}

/// Up to 128 triangles of one material, on up to 256 vertices. The arrays last until
/// `nm_clusters_free`. All but `indices` and `positions` are null where the cluster lacks them.
#[repr(C)]
pub struct NmCluster {
    pub geometry: u32,
    /// Its number among all of the geometry's.
    pub number: u32,
    pub group: u32,
    /// The group that it was made from, or `NM_NONE` for a cluster of the source.
    pub finer_group: u32,
    /// Indexes a mesh's `materials`.
    pub slot: u32,
    /// Undeformed, like the cone.
    pub bounds: NmBox,
    /// The unit axis of the cone that holds its face normals.
    pub cone_axis: [f32; 3],
    /// The sine of that cone's half angle; 1 where it cannot cull.
    pub cone_sine: f32,
    pub triangle_count: u32,
    pub vertex_count: u32,
    /// 3 a triangle, counter-clockwise.
    pub indices: *const u8,
    /// 3 a vertex, in mesh space.
    pub positions: *const f32,
    /// 3 a vertex. A cluster without them is shaded flat.
    pub normals: *const f32,
    /// 4 a vertex, the last being the bitangent's sign.
    pub tangents: *const f32,
    /// For each set, 2 a vertex.
    pub uvs: [*const f32; 2],
    /// 4 a vertex, linear.
    pub colors: *const f32,
    /// `NM_INFLUENCES` a vertex, heaviest first. They index a skin's joints.
    pub joints: *const u16,
    /// `NM_INFLUENCES` a vertex, which sum to 1.
    pub weights: *const f32,
    /// The targets that change this cluster.
    pub morphs: *const NmMorph,
    pub morph_count: u32,
}

struct Decoded {
    geometry: u32,
    source: CutCluster,
    joints: Vec<u16>,
    weights: Vec<f32>,
    /// These point into the heap of `source`, which does not move with it.
    morphs: Vec<NmMorph>,
}

impl NmClusters {
    /// From each cluster with its geometry.
    pub(crate) fn new(pack: &str, clusters: impl Iterator<Item = (u32, CutCluster)>) -> Self {
        let decoded = |(geometry, source): (u32, CutCluster)| {
            let influences = source.cluster.influences.as_flattened().iter();
            let (joints, weights) = influences.map(|it| (it.joint, it.share())).unzip();
            let morphs = source.cluster.morphs.iter();
            let morphs = morphs
                .map(|it| NmMorph {
                    target: it.target,
                    deltas: pointer(&it.deltas),
                    attribute_deltas: it.attributes.each_ref().map(|it| pointer(it)),
                })
                .collect();
            Decoded { geometry, source, joints, weights, morphs }
        };
        Self { name: pack.into(), clusters: clusters.map(decoded).collect() }
    }
}

/// How many clusters there are; 0 for null.
#[unsafe(no_mangle)]
pub extern "C" fn nm_clusters_count(clusters: Option<&NmClusters>) -> u32 {
    clusters.map_or(0, |it| it.clusters.len() as u32)
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_clusters_get(
    clusters: Option<&NmClusters>,
    index: u32,
    out: Option<&mut MaybeUninit<NmCluster>>,
) -> NmStatus {
    answer(out, || {
        let NmClusters { name, clusters } = clusters.ok_or(Error::Null("clusters"))?;
        let missing = || Error::Range { pack: name.clone(), what: "decoded cluster", index };
        let it = clusters.get(index as usize).ok_or_else(missing)?;
        let cluster: &Cluster = &it.source.cluster;
        let cone = Cone::around(&Vec::from_iter(cluster.face_normals()), 0.0);
        Ok(NmCluster {
            geometry: it.geometry,
            number: it.source.number,
            group: it.source.group,
            finer_group: cluster.finer_group.unwrap_or(NM_NONE),
            slot: cluster.slot,
            bounds: Aabb::around(cluster.positions.iter().copied()).into(),
            cone_axis: cone.direction().into(),
            cone_sine: f32::from(cone.sine) / 127.0,
            triangle_count: cluster.triangles.len() as u32,
            vertex_count: cluster.positions.len() as u32,
            indices: pointer(&cluster.triangles),
            positions: pointer(&cluster.positions),
            normals: pointer(&cluster.normals),
            tangents: pointer(&cluster.tangents),
            uvs: cluster.uvs.each_ref().map(|set| pointer(set)),
            colors: pointer(&cluster.colors),
            joints: pointer(&it.joints),
            weights: pointer(&it.weights),
            morphs: pointer(&it.morphs),
            morph_count: it.morphs.len() as u32,
        })
    })
}

/// Frees clusters and their arrays. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn nm_clusters_free(clusters: Option<Box<NmClusters>>) {
    guard(|| {
        drop(clusters);
        Ok(())
    });
}
