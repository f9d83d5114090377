//! How much a scene holds, and how much it may.

use nanomesh_format::{BoneBounds, BvhNode, Geometry, Group, Table};
use nanomesh_shaders as shaders;

use crate::error::{Error, Item};

/// The storage buffers of a device with the default limits.
const DEFAULT_BYTES: u64 = 128 << 20;

/// Sums over instances, from which views size their queues.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub clusters: u64,
    pub root_clusters: u64,
    pub source_triangles: u64,
}

impl Totals {
    pub(super) fn of(geometry: &Geometry) -> Self {
        let roots = geometry.groups.iter().filter(|group| group.is_root());
        Self {
            clusters: geometry.info.clusters.into(),
            root_clusters: roots.map(|group| u64::from(group.cluster_count)).sum(),
            source_triangles: geometry.info.source_triangles.into(),
        }
    }

    pub(super) fn apply(&mut self, other: Self, operation: fn(u64, u64) -> u64) {
        self.clusters = operation(self.clusters, other.clusters);
        self.root_clusters = operation(self.root_clusters, other.root_clusters);
        self.source_triangles = operation(self.source_triangles, other.source_triangles);
    }
}

/// Each kind of record must fit in one buffer, so that an edit can be refused when it is made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    pub buffer_bytes: u64,
    root_bytes: u64,
    table_bytes: u64,
    pose_bytes: u64,
}

impl Default for Room {
    fn default() -> Self {
        Self { buffer_bytes: DEFAULT_BYTES, root_bytes: 0, table_bytes: 0, pose_bytes: 0 }
    }
}

impl Room {
    fn check(&self, bytes: u64, item: Item) -> Result<(), Error> {
        (bytes <= self.buffer_bytes).then_some(()).ok_or(Error::Full(item))
    }

    /// Slots count from 1, so a further record needs two more than there are.
    pub(super) fn check_instance(&self, held: usize) -> Result<(), Error> {
        self.check(((held + 2) * size_of::<shaders::Instance>()) as u64, Item::Instance)
    }

    pub(super) fn check_material(&self, held: usize) -> Result<(), Error> {
        self.check(((held + 2) * size_of::<shaders::Material>()) as u64, Item::Material)
    }

    pub(super) fn add_pack(&mut self, table: &Table) -> Result<(), Error> {
        let [roots, tables] = pack_bytes(table);
        self.check(self.root_bytes + roots, Item::RootCluster)?;
        self.check(self.table_bytes + tables, Item::Hierarchy)?;
        (self.root_bytes, self.table_bytes) = (self.root_bytes + roots, self.table_bytes + tables);
        Ok(())
    }

    pub(super) fn remove_pack(&mut self, table: &Table) {
        let [roots, tables] = pack_bytes(table);
        (self.root_bytes, self.table_bytes) = (self.root_bytes - roots, self.table_bytes - tables);
    }

    pub(super) fn holds_poses(&self) -> bool {
        self.pose_bytes > 0
    }

    /// Takes the rows of a pose as it was and as it will be. This frame's and the last are kept.
    pub(super) fn resize_pose(&mut self, old: u32, new: u32) -> Result<(), Error> {
        let bytes = self.pose_bytes + 2 * 16 * u64::from(new) - 2 * 16 * u64::from(old);
        if new > old {
            self.check(bytes, Item::Bone)?;
        }
        self.pose_bytes = bytes;
        Ok(())
    }
}

/// Of its root pages, and of its hierarchies.
fn pack_bytes(table: &Table) -> [u64; 2] {
    let roots = table.pages.iter().take_while(|page| page.root);
    let hierarchy = |geometry: &Geometry| {
        geometry.groups.len() * size_of::<Group>() + geometry.bvh.len() * size_of::<BvhNode>()
    };
    let bones = table.skin_bounds.iter().map(|skin| skin.clusters.len() * size_of::<BoneBounds>());
    let tables: usize = table.geometries.iter().map(hierarchy).chain(bones).sum();
    [roots.map(|page| 4 * u64::from(page.info.words)).sum(), tables as u64]
}
