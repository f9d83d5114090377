//! Meshes, their groups and BVH, and pages.

use std::mem::MaybeUninit;

use nanomesh_format::Geometry;

use crate::pack::{NmPack, read};
use crate::status::{Error, NmStatus};
use crate::values::{NmBox, NmIndices, NmSphere, NmString, pointer};

/// The material that one of a mesh's slots has in a variant.
#[repr(C)]
pub struct NmVariantMaterial {
    pub variant: u32,
    pub slot: u32,
    pub material: u32,
}

/// A geometry with materials.
#[repr(C)]
pub struct NmMesh {
    pub name: NmString,
    pub extras: NmString,
    pub geometry: u32,
    /// The material of each of the geometry's slots.
    pub materials: NmIndices,
    pub variants: *const NmVariantMaterial,
    pub variant_count: u32,
}

/// One cluster hierarchy. It has no groups where the source has no triangles.
#[repr(C)]
pub struct NmGeometry {
    /// Holds every level, undeformed.
    pub bounds: NmBox,
    pub source_triangles: u32,
    /// Of all levels.
    pub cluster_count: u32,
    pub group_count: u32,
    pub bvh_node_count: u32,
    pub level_count: u32,
    pub morph_target_count: u32,
}

/// Clusters that were simplified together. Finer groups come first.
#[repr(C)]
pub struct NmGroup {
    /// Where the error is seen from. It encloses the spheres of all finer groups.
    pub sphere: NmSphere,
    pub bounds: NmBox,
    /// How far the simplified result lies from the source, in mesh units; infinite at a root.
    pub geometric_error: f32,
    /// The same with attributes, by which to draw.
    pub selection_error: f32,
    pub page: u32,
    /// The `number` of its first cluster.
    pub first_cluster: u32,
    pub cluster_count: u32,
    /// 0 for the source.
    pub level: u32,
}

/// A node of the tree over a geometry's groups. Node 0 is the root.
#[repr(C)]
pub struct NmBvhNode {
    pub sphere: NmSphere,
    pub bounds: NmBox,
    /// The largest below it.
    pub selection_error: f32,
    pub first_child: u32,
    pub child_count: u32,
    /// Whether the children are groups, not nodes.
    pub is_leaf: bool,
}

/// Whole groups that are read together. Root pages come first.
#[repr(C)]
pub struct NmPage {
    /// Where it is stored in the pack, and in how many bytes.
    pub offset: u64,
    pub size: u32,
    /// Holds only root groups.
    pub is_root: bool,
    /// The pages that must be resident before this one may be drawn from.
    pub dependencies: NmIndices,
}

impl NmPack {
    /// Far fields have geometries too, but no triangles.
    pub(crate) fn geometry(&self, index: u32) -> Result<&Geometry, Error> {
        self.at(self.0.table().mesh_geometries(), "geometry", index)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_mesh(
    pack: Option<&NmPack>,
    mesh: u32,
    out: Option<&mut MaybeUninit<NmMesh>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.meshes, "mesh", mesh)?;
        Ok(NmMesh {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            geometry: it.geometry.0,
            materials: NmIndices::of(&it.materials),
            // The format fixes their layout, which is that of ours.
            variants: pointer(&it.variants),
            variant_count: it.variants.len() as u32,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_geometry(
    pack: Option<&NmPack>,
    geometry: u32,
    out: Option<&mut MaybeUninit<NmGeometry>>,
) -> NmStatus {
    read(pack, out, |pack, _| {
        let it = pack.geometry(geometry)?;
        Ok(NmGeometry {
            bounds: it.info.bounds.into(),
            source_triangles: it.info.source_triangles,
            cluster_count: it.info.clusters,
            group_count: it.groups.len() as u32,
            bvh_node_count: it.bvh.len() as u32,
            level_count: it.levels.len() as u32,
            morph_target_count: it.morph_reach.len() as u32,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_group(
    pack: Option<&NmPack>,
    geometry: u32,
    group: u32,
    out: Option<&mut MaybeUninit<NmGroup>>,
) -> NmStatus {
    read(pack, out, |pack, _| {
        let it = pack.at(&pack.geometry(geometry)?.groups, "group", group)?;
        Ok(NmGroup {
            sphere: it.sphere.into(),
            bounds: it.bounds.into(),
            geometric_error: it.geometric_error,
            selection_error: it.selection_error,
            page: it.page.0,
            first_cluster: it.first_cluster,
            cluster_count: it.cluster_count.into(),
            level: it.level.into(),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_bvh_node(
    pack: Option<&NmPack>,
    geometry: u32,
    node: u32,
    out: Option<&mut MaybeUninit<NmBvhNode>>,
) -> NmStatus {
    read(pack, out, |pack, _| {
        let it = pack.at(&pack.geometry(geometry)?.bvh, "BVH node", node)?;
        Ok(NmBvhNode {
            sphere: it.sphere.into(),
            bounds: it.bounds.into(),
            selection_error: it.selection_error,
            first_child: it.child_range().start as u32,
            child_count: it.child_range().len() as u32,
            is_leaf: it.is_leaf(),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_page(
    pack: Option<&NmPack>,
    page: u32,
    out: Option<&mut MaybeUninit<NmPage>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.pages, "page", page)?;
        Ok(NmPage {
            offset: pack.0.blob_range(&it.blob).start,
            size: it.blob.size,
            is_root: it.root,
            dependencies: NmIndices::of(&it.dependencies),
        })
    })
}
