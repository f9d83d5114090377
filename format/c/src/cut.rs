//! Reading clusters: those of a cut, or those of a page.

use std::mem::MaybeUninit;

use glam::Vec3;
use nanomesh_format::{CutCluster, GeometryId, Group, GroupRef, PageId};

use crate::clusters::NmClusters;
use crate::pack::NmPack;
use crate::status::{Error, NmStatus, hand_over};

/// How far a cut may stray from the source, in mesh units: `error`, plus `error_per_distance` for
/// each unit from `eye`. All zeros give the source. Negative values and NaN count as zero.
#[repr(C)]
pub struct NmTolerance {
    pub error: f32,
    /// For one pixel, `2 tan(fov_y / 2)` over the picture's height.
    pub error_per_distance: f32,
    /// In mesh space.
    pub eye: [f32; 3],
    /// Counts normals, UVs and colours too, by the groups' `selection_error`.
    pub for_drawing: bool,
}

impl NmTolerance {
    /// It measures to the nearest point of the sphere, which is what keeps every cut closed.
    fn is_exceeded(&self, group: &Group) -> bool {
        let distance =
            Vec3::from(self.eye).distance(group.sphere.center.into()) - group.sphere.radius;
        let allowed = self.error.max(0.0) + (self.error_per_distance * distance.max(0.0)).max(0.0);
        allowed < if self.for_drawing { group.selection_error } else { group.geometric_error }
    }
}

/// Selects the coarsest cut of a geometry that is within a tolerance, and reads and decodes it. It
/// has no cracks and no overlaps. `*out` is null after a failure.
#[unsafe(no_mangle)]
pub extern "C" fn nm_read_cut(
    pack: Option<&NmPack>,
    geometry: u32,
    tolerance: Option<&NmTolerance>,
    out: Option<&mut MaybeUninit<Option<Box<NmClusters>>>>,
) -> NmStatus {
    hand_over(out, || {
        let (pack, _) = NmPack::given(pack)?;
        let tolerance = tolerance.ok_or(Error::Null("tolerance"))?;
        pack.geometry(geometry)?;
        let cut = pack.0.cut(GeometryId(geometry), |_, group| tolerance.is_exceeded(group))?;
        Ok(NmClusters::new(pack.0.name(), cut.into_iter().map(|cluster| (geometry, cluster))))
    })
}

/// Reads and decodes all clusters of triangles in a page, for an engine that streams and selects
/// for itself. `*out` is null after a failure.
#[unsafe(no_mangle)]
pub extern "C" fn nm_read_page(
    pack: Option<&NmPack>,
    page: u32,
    out: Option<&mut MaybeUninit<Option<Box<NmClusters>>>>,
) -> NmStatus {
    hand_over(out, || {
        let (pack, table) = NmPack::given(pack)?;
        let members = pack.at(&table.pages, "page", page)?.groups.iter();
        let decoded = &pack.0.read_page(PageId(page))?;
        let of_group = |&GroupRef { geometry, group }: &GroupRef| {
            let record = &table.mesh_geometries().get(geometry.index())?.groups[group as usize];
            Some((record.first_cluster..).zip(record.in_page()).map(move |(number, at)| {
                (geometry.0, CutCluster { number, group, cluster: decoded.cluster(at) })
            }))
        };
        Ok(NmClusters::new(pack.0.name(), members.filter_map(of_group).flatten()))
    })
}
