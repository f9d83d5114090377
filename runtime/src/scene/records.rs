//! Keeps the GPU's instance records in step with the scene.

use std::mem::take;

use glam::{Affine3A, Vec4};
use nanomesh_format::{Aabb, stretch};
use nanomesh_shaders::{
    self as shaders, INSTANCE_DEFORMED, INSTANCE_MIRRORED, INSTANCE_VISIBLE, NONE,
};

use super::{Instance, InstanceId, Scene, packs::Loaded, slot};
use crate::gpu::{Bindings, Gpu, Mirror, Ranges, Recorder};

/// An instance that was added, moved, posed, hidden, removed or given another material.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub instance: InstanceId,
    /// Its box in world space, where it was drawn.
    pub before: Option<Aabb>,
    pub after: Option<Aabb>,
}

pub(super) struct Records {
    pub instances: Mirror<shaders::Instance>,
    pub poses: Mirror<Vec4>,
    pub pose_ranges: Ranges,
    /// Edited since the last update, each with the box in which it was drawn.
    pub touched: Vec<(InstanceId, Option<Aabb>)>,
    changes: Vec<Change>,
    /// The instance in each slot.
    ids: Vec<InstanceId>,
    bounds: Aabb,
}

impl Records {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            instances: Mirror::new(gpu, "instances"),
            poses: Mirror::new(gpu, "poses"),
            pose_ranges: Ranges::default(),
            touched: Vec::new(),
            changes: Vec::new(),
            ids: Vec::new(),
            bounds: Aabb::EMPTY,
        }
    }

    pub fn bindings(&self) -> Bindings {
        self.instances.binding().and(&self.poses.binding())
    }

    pub fn bytes(&self) -> u64 {
        self.instances.bytes() + self.poses.bytes()
    }

    /// What moved in the last frame and not in this one has no motion any more.
    fn come_to_rest(&mut self, id: InstanceId) {
        let record = &self.instances.items()[slot(id) as usize];
        if record.previous_world_from_mesh != record.world_from_mesh
            || record.previous_pose != record.pose
        {
            let record = self.instances.edit_one(slot(id));
            (record.previous_world_from_mesh, record.previous_pose) =
                (record.world_from_mesh, record.pose);
        }
    }

    fn write(&mut self, id: InstanceId, instance: &mut Instance, loaded: &Loaded) {
        let index = slot(id) as usize;
        self.ids.resize(self.ids.len().max(index + 1), InstanceId::default());
        let is_new = std::mem::replace(&mut self.ids[index], id) != id;
        let record = self.instances.edit_one(slot(id));
        let old = std::mem::replace(record, rigid_record(instance, loaded));
        if !is_new {
            record.previous_world_from_mesh = old.world_from_mesh;
        }
        let Some(deformation) = &mut instance.deformation else { return };
        record.flags |= INSTANCE_DEFORMED;
        record.scale *= deformation.stretch();
        record.joint_count = deformation.bones.len() as u32;
        let changed = take(&mut deformation.changed);
        record.pose =
            if changed { deformation.upload(&mut self.poses, old.pose) } else { old.pose };
        let continues = old.flags & INSTANCE_DEFORMED != 0 && old.joint_count == record.joint_count;
        record.previous_pose = if continues { old.pose } else { record.pose };
        let cooked = deformation
            .cooked
            .and_then(|skin| loaded.layout.bone_bounds.get(&(instance.geometry, skin)));
        record.bone_bounds = cooked.map_or(NONE, |row| loaded.rows.start + row);
    }
}

impl Scene {
    /// The box around all that is drawn.
    pub fn bounds(&self) -> Aabb {
        if self.records.touched.is_empty() { self.records.bounds } else { self.measure() }
    }

    /// What the last update applied.
    pub(crate) fn changes(&self) -> &[Change] {
        &self.records.changes
    }

    /// The instance in each slot of the GPU's array, as of the last update.
    pub(crate) fn instance_slots(&self) -> &[InstanceId] {
        &self.records.ids
    }

    pub(super) fn update_records(&mut self, recorder: &mut Recorder) {
        let records = &mut self.records;
        for Change { instance: id, .. } in take(&mut records.changes) {
            if self.instances.get(id).is_some_and(|instance| !instance.touched) {
                records.come_to_rest(id);
            }
        }
        let mut shrinks = false;
        for (id, before) in take(&mut records.touched) {
            let after = self.instances.get_mut(id).and_then(|instance| {
                instance.touched = false;
                records.write(id, instance, &self.packs[&instance.pack]);
                instance.drawn_bounds()
            });
            shrinks |= before.is_some_and(|before| {
                gives_way(&records.bounds, &before, &after.unwrap_or_default())
            });
            records.bounds = records.bounds.union(after.unwrap_or_default());
            records.changes.push(Change { instance: id, before, after });
        }
        records.instances.flush(recorder);
        records.poses.flush(recorder);
        if shrinks {
            self.records.bounds = self.measure();
        }
    }

    fn measure(&self) -> Aabb {
        self.instances.values().filter_map(Instance::drawn_bounds).fold(Aabb::EMPTY, Aabb::union)
    }
}

/// Whether a box that touched a side of `outer` has drawn back from it.
fn gives_way(outer: &Aabb, before: &Aabb, after: &Aabb) -> bool {
    (0..3).any(|i| {
        (before.min[i] <= outer.min[i] && after.min[i] > before.min[i])
            || (before.max[i] >= outer.max[i] && after.max[i] < before.max[i])
    })
}

fn rigid_record(instance: &Instance, loaded: &Loaded) -> shaders::Instance {
    let layout = &loaded.layout.geometries[instance.geometry.index()];
    let root = loaded.pack.table().geometries[instance.geometry.index()].bvh.first();
    let (row, word) = (loaded.rows.start, loaded.rows.start * 4);
    let drawn = instance.drawn_bounds().is_some() && root.is_some();
    let mirrored = instance.world_from_mesh.matrix3.determinant() < 0.0;
    let own_slots = word + loaded.layout.slots[instance.mesh.index()];
    let rows = rows_of(&instance.world_from_mesh);
    shaders::Instance {
        world_from_mesh: rows,
        previous_world_from_mesh: rows,
        min: instance.local_bounds.min.into(),
        max: instance.local_bounds.max.into(),
        scale: stretch(&instance.world_from_mesh),
        flags: (u32::from(drawn) * INSTANCE_VISIBLE) | (u32::from(mirrored) * INSTANCE_MIRRORED),
        groups: row + layout.groups_row,
        nodes: row + layout.nodes_row,
        roots: word + layout.roots_word,
        slots: instance.overrides.as_ref().map_or(own_slots, |overrides| overrides.rows.start * 4),
        page_table: word,
        first_page: loaded.first_page,
        bone_bounds: NONE,
        root_children: root.map_or(0, |root| root.children),
        ..Default::default()
    }
}

pub(super) fn rows_of(map: &Affine3A) -> [Vec4; 3] {
    let rows = glam::Mat4::from(*map).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis]
}
