//! The instances and their poses on the GPU.

use std::ops::Range;

use glam::{Affine3A, Vec4};
use nanomesh_format::{Aabb, stretch};
use nanomesh_shaders::lighting::{MOVING_CASTER, STILL_CASTER};
use nanomesh_shaders::{
    self as shaders, HOOK_ROWS, INSTANCE_DEFORMED, INSTANCE_DISPLACED, INSTANCE_FADE_SHIFT,
    INSTANCE_FAR_FIELD, INSTANCE_HOOKED, INSTANCE_MIRRORED, INSTANCE_MOVING, INSTANCE_STARTING,
    INSTANCE_VISIBLE, NONE,
};

use super::{Materials, PackRows, tables::Tables};
use crate::error::{Error, Item};
use crate::gpu::{Gpu, Mirror};
use crate::ranges::Ranges;
use crate::scene::{Effects, Instance, InstanceId, Scene, VertexHookId, slot};

pub(super) struct Instances {
    pub records: Mirror<shaders::Instance>,
    pub poses: Mirror<Vec4>,
    pose_ranges: Ranges,
    /// By slot.
    held: Vec<Held>,
    /// The slots that were written with motion in the last update, each with the box that it swept.
    pub moving: Vec<(u32, Aabb)>,
    /// The same of the update before.
    pub moved: Vec<(u32, Aabb)>,
    updates: u64,
    /// How many are faded.
    pub faded: u32,
}

/// What an instance holds besides its record.
#[derive(Clone, Default)]
struct Held {
    id: InstanceId,
    material_slots: u32,
    bounds: Option<Aabb>,
    /// The update in which it would go on moving.
    moves_on: u64,
    /// Its own table of material slots, if it overrides any.
    override_rows: Range<u32>,
    /// Two poses, which take turns as this frame's and the last one's. Each has any rows for hooks
    /// before it.
    pose_rows: Range<u32>,
    is_faded: bool,
}

impl Instances {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            records: Mirror::new(gpu, "instances"),
            poses: Mirror::new(gpu, "poses"),
            pose_ranges: Ranges::default(),
            held: Vec::new(),
            moving: Vec::new(),
            moved: Vec::new(),
            updates: 1,
            faded: 0,
        }
    }

    /// Begins an update: what moved in the last frame has no motion unless it is written again.
    pub fn come_to_rest(&mut self) {
        std::mem::swap(&mut self.moving, &mut self.moved);
        self.moving.clear();
        self.updates += 1;
        for &(slot, _) in &self.moved {
            let record = self.records.edit_one(slot);
            (record.previous_world_from_mesh, record.previous_pose) =
                (record.world_from_mesh, record.pose);
            record.flags &= !(INSTANCE_MOVING | INSTANCE_STARTING);
        }
    }

    pub fn remove(&mut self, id: InstanceId, tables: &mut Tables, materials: &mut Materials) {
        let Some(held) = self.held.get_mut(slot(id) as usize).map(std::mem::take) else { return };
        let record = std::mem::take(self.records.edit_one(slot(id)));
        let used = tables.words(record.slots, held.material_slots);
        used.iter().for_each(|&material| materials.note_user(material, None));
        tables.free(held.override_rows);
        self.pose_ranges.free(held.pose_rows);
        self.faded -= u32::from(held.is_faded);
    }

    pub fn write(
        &mut self,
        (id, instance): (InstanceId, &Instance),
        (scene, pack): (&Scene, &PackRows),
        tables: &mut Tables,
        materials: &mut Materials,
    ) -> Result<(), Error> {
        let at = slot(id);
        if at >= self.records.limit() {
            return Err(Error::Full(Item::Instance));
        }
        self.held.resize(self.held.len().max(at as usize + 1), Held::default());
        let (old, mut record) = (*self.records.edit_one(at), rigid_record(instance, pack));
        let held = &mut self.held[at as usize];
        if std::mem::replace(&mut held.id, id) == id {
            record.previous_world_from_mesh = old.world_from_mesh;
        }
        if instance.overrides.is_some() || !held.override_rows.is_empty() {
            let used = tables.words(old.slots, held.material_slots);
            used.iter().for_each(|&material| materials.note_user(material, None));
            tables.free(std::mem::take(&mut held.override_rows));
        }
        if instance.overrides.is_some() {
            held.override_rows =
                tables.add(&Vec::from_iter(scene.materials_of(instance).map(slot)))?;
            record.slots = held.override_rows.start * 4;
        }
        held.material_slots = match instance.links.far_field {
            Some(_) => 1,
            None => pack.pack.table().meshes[instance.mesh.index()].materials.len() as u32,
        };
        let (used, bounds) =
            (tables.words(record.slots, held.material_slots), instance.drawn_bounds());
        used.iter().for_each(|&material| materials.note_user(material, bounds));
        let posed = self.write_pose(at, instance, (scene, pack), &old, &mut record);
        record.flags *= u32::from(posed.is_ok());
        let held = &mut self.held[at as usize];
        let before = std::mem::replace(&mut held.bounds, bounds);
        self.faded -= u32::from(std::mem::replace(&mut held.is_faded, instance.effects.fade > 0.0));
        self.faded += u32::from(held.is_faded);
        if record.previous_world_from_mesh != record.world_from_mesh
            || record.previous_pose != record.pose
        {
            let starts = std::mem::replace(&mut held.moves_on, self.updates + 1) != self.updates;
            record.flags |= INSTANCE_MOVING | (u32::from(starts) * INSTANCE_STARTING);
            self.moving.push((at, before.into_iter().chain(bounds).fold(Aabb::EMPTY, Aabb::union)));
        }
        *self.records.edit_one(at) = record;
        posed
    }

    /// Writes the pose over the one that the last frame did not draw.
    fn write_pose(
        &mut self,
        slot: u32,
        instance: &Instance,
        (scene, pack): (&Scene, &PackRows),
        old: &shaders::Instance,
        record: &mut shaders::Instance,
    ) -> Result<(), Error> {
        let (for_hooks, posed) = (
            hook_rows(scene, instance),
            instance.deformation.as_ref().map_or(0, |pose| pose.rows()),
        );
        let before = for_hooks.map_or(0, |_| HOOK_ROWS);
        let length = before + posed;
        let rows = &mut self.held[slot as usize].pose_rows;
        let continues = rows.len() == 2 * length as usize
            && (old.flags & INSTANCE_HOOKED != 0) == for_hooks.is_some();
        if !continues {
            self.pose_ranges.free(std::mem::take(rows));
            let room = self.pose_ranges.allocate_within(2 * length, self.poses.limit());
            *rows = room.ok_or(Error::Full(Item::Bone))?;
        }
        let first = rows.start + before;
        record.pose = first + if continues && old.pose == first { length } else { 0 };
        record.previous_pose = if continues && length > 0 { old.pose } else { record.pose };
        if let Some(rows) = for_hooks {
            self.poses.edit(record.pose - before..record.pose).copy_from_slice(&rows);
            let is_displaced = instance.effects.vertex_hook.is_some();
            record.flags |= INSTANCE_HOOKED | (u32::from(is_displaced) * INSTANCE_DISPLACED);
        }
        let Some(pose) = instance.deformation.as_ref().filter(|_| posed > 0) else {
            return Ok(());
        };
        let written = self.poses.edit(record.pose..record.pose + posed);
        let (bones, weights) = written.split_at_mut(3 * pose.bones.len());
        bones.as_chunks_mut().0.iter_mut().zip(&pose.bones).for_each(|(to, it)| *to = rows_of(it));
        bones.iter_mut().filter(|_| pose.mirrors).for_each(|row| *row = -*row);
        bytemuck::cast_slice_mut(weights)[..pose.weights.len()].copy_from_slice(&pose.weights);
        record.flags |= INSTANCE_DEFORMED;
        record.scale *= pose.stretch();
        record.joint_count = pose.bones.len() as u32;
        let cooked =
            pose.cooked.and_then(|skin| pack.layout.bone_bounds.get(&(instance.geometry, skin)));
        record.bone_bounds = cooked.map_or(NONE, |row| pack.rows.start + row);
        Ok(())
    }
}

/// As `package::hook_inputs` reads them. None for an instance that hooks are told nothing of.
fn hook_rows(scene: &Scene, instance: &Instance) -> Option<[Vec4; HOOK_ROWS as usize]> {
    let Effects { vertex_hook, hook_values, .. } = instance.effects;
    let hook = vertex_hook.map_or(Vec4::ZERO, |VertexHookId { number, displacement }| {
        Vec4::new(number as f32, displacement.largest, displacement.wavelength, 0.0)
    });
    (vertex_hook.is_some() || hook_values != Vec4::ZERO)
        .then(|| [hook, scene.hook_origin(instance).extend(0.0), hook_values])
}

fn rigid_record(instance: &Instance, pack: &PackRows) -> shaders::Instance {
    let layout = &pack.layout.geometries[instance.geometry.index()];
    let root = pack.pack.table().geometries[instance.geometry.index()].bvh.first();
    let (row, word) = (pack.rows.start, pack.rows.start * 4);
    let drawn = instance.drawn_bounds().is_some() && root.is_some();
    let (world_from_mesh, bounds) = with_the_bones_mirror(instance);
    let mirrored = world_from_mesh.matrix3.determinant() < 0.0;
    let (slots, kind) = match instance.links.far_field {
        Some((index, _)) => (pack.layout.far_fields[index], INSTANCE_FAR_FIELD),
        None => (pack.layout.slots[instance.mesh.index()], 0),
    };
    let moves = instance.moved.is_some() || instance.effects.vertex_hook.is_some();
    let caster = if moves { MOVING_CASTER } else { STILL_CASTER };
    let rows = rows_of(&world_from_mesh);
    shaders::Instance {
        world_from_mesh: rows,
        previous_world_from_mesh: rows,
        min: bounds.min.into(),
        max: bounds.max.into(),
        scale: stretch(&instance.world_from_mesh),
        flags: kind
            | ((instance.effects.fade * 255.0).round() as u32) << INSTANCE_FADE_SHIFT
            | (u32::from(instance.casts_shadows) * caster)
            | (u32::from(drawn) * INSTANCE_VISIBLE)
            | (u32::from(mirrored) * INSTANCE_MIRRORED),
        groups: row + layout.groups_row,
        nodes: row + layout.nodes_row,
        roots: word + layout.roots_word,
        slots: word + slots,
        page_table: word,
        first_page: pack.first_page,
        bone_bounds: NONE,
        root_children: root.map_or(0, |root| root.children),
        stand_in: instance.links.stand_in.map_or(NONE, slot),
        ..Default::default()
    }
}

/// Its transform and box as the GPU has them. Bones that mirror are negated there, and so is the
/// space that they map into. Shaders then learn of any mirror from the transform alone.
fn with_the_bones_mirror(instance: &Instance) -> (Affine3A, Aabb) {
    let (map, [min, max]) = (instance.world_from_mesh, instance.local_bounds.corners());
    match instance.deformation.as_ref().is_some_and(|pose| pose.mirrors) {
        true => (Affine3A { matrix3: -map.matrix3, ..map }, Aabb::new(-max, -min)),
        false => (map, instance.local_bounds),
    }
}

fn rows_of(map: &Affine3A) -> [Vec4; 3] {
    let rows = glam::Mat4::from(*map).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis]
}
