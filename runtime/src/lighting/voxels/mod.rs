//! The voxel scene: a clipmap of sparse bricks that scrolls with the camera.
//!
//! Jobs beside the frame own it ([`scene`]). Each puts instances into cells ([`stamp`], [`raster`]),
//! turns cells into bricks of exposed faces ([`cells`]) and places those in fixed buffers
//! ([`atlas`]). The render thread sends what has changed, and uploads what comes back.

mod atlas;
mod caster;
mod cells;
mod chunk;
mod layout;
mod library;
mod raster;
mod scene;
mod stamp;
#[cfg(test)]
mod tests;
mod worker;

use nanomesh_format::PackError;
use nanomesh_shaders::lighting::{Face, VoxelGrid};
use rustc_hash::FxHashSet;

pub(super) use atlas::Capacity;
pub(super) use scene::{Counts, Request, Shape};

use crate::gpu::{Gpu, Recorder, Resources, bind};
use crate::scene::{Change, InstanceId, Scene};
use crate::stats::LightingStats;
use crate::tasks::Tasks;
use caster::{Caster, Look};
use scene::Patch;
use worker::Worker;

/// All the GPU memory of the voxel scene.
pub(super) struct Buffers {
    capacity: Capacity,
    grid: wgpu::Buffer,
    voxels: wgpu::Buffer,
    faces: wgpu::Buffer,
    pub face_light: wgpu::Buffer,
    pub next_light: wgpu::Buffer,
}

impl Buffers {
    fn new(gpu: &Gpu, capacity: Capacity) -> Self {
        let faces = u64::from(capacity.faces);
        Self {
            capacity,
            grid: gpu.uniform_buffer::<VoxelGrid>("voxel grid"),
            voxels: gpu.storage_buffer("voxels", u64::from(capacity.words) * 4),
            faces: gpu.storage_buffer("faces", faces * size_of::<Face>() as u64),
            face_light: gpu.storage_buffer("face light", faces * 4),
            next_light: gpu.storage_buffer("next face light", faces * 4),
        }
    }

    pub fn resources(&self) -> impl Resources {
        let Self { grid, voxels, faces, face_light, next_light, .. } = self;
        bind!(grid: grid, voxels: voxels, faces: faces, face_light: face_light, next_light: next_light)
    }

    fn bytes(&self) -> u64 {
        let Self { grid, voxels, faces, face_light, next_light, .. } = self;
        [grid, voxels, faces, face_light, next_light].map(wgpu::Buffer::size).iter().sum()
    }

    /// New faces start unlit.
    fn upload(&self, recorder: &mut Recorder, patch: &Patch) {
        recorder.write(&self.grid, 0, &[patch.grid]);
        for (first, words) in &patch.words.0 {
            recorder.write(&self.voxels, u64::from(*first) * 4, words);
        }
        for (first, faces) in &patch.faces.0 {
            let (first, count) = (u64::from(*first), faces.len() as u64);
            recorder.write(&self.faces, first * size_of::<Face>() as u64, faces);
            recorder.encoder.clear_buffer(&self.face_light, first * 4, Some(count * 4));
        }
    }
}

/// The render thread's side of the voxel scene.
pub(super) struct Voxels {
    worker: Worker,
    /// The instances that the next job is sent.
    changed: FxHashSet<InstanceId>,
    sent: Option<Request>,
    /// How many instances this frame sent.
    sent_instances: usize,
    /// None until the first job is done.
    counts: Option<Counts>,
    pub buffers: Buffers,
    pub grid: VoxelGrid,
    pub errors: Vec<PackError>,
}

impl Voxels {
    pub fn new(gpu: &Gpu, scene: &Scene, capacity: Capacity, tasks: &Tasks) -> Self {
        Self {
            worker: Worker::new(tasks, capacity),
            changed: scene.instances().map(|(id, _)| id).collect(),
            sent: None,
            sent_instances: 0,
            counts: None,
            buffers: Buffers::new(gpu, capacity),
            grid: VoxelGrid::default(),
            errors: Vec::new(),
        }
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        for change in changes {
            match *change {
                // A far field only stands in for instances that are voxelized themselves.
                Change::Instance { id, .. }
                    if scene.any_instance(id).is_some_and(|it| it.links.far_field.is_some()) => {}
                Change::Instance { id, .. } => _ = self.changed.insert(id),
                Change::Material { key, before: Some(before) }
                    if scene.material(key).is_some_and(|now| Look::tells_apart(&before, now)) =>
                {
                    self.changed.extend(scene.users(key).map(|(id, _)| id));
                }
                _ => {}
            }
        }
    }

    pub fn have_come(&self) -> bool {
        self.counts.is_some()
    }

    /// Whether the GPU has all that was asked for.
    pub fn is_complete(&self) -> bool {
        let built = self.counts.is_some_and(|counts| counts.waiting_chunks == 0);
        built && !self.worker.is_busy() && self.changed.is_empty()
    }

    pub fn write_stats(&self, stats: &mut LightingStats) {
        let (counts, finest) = (self.counts.unwrap_or_default(), self.grid.levels[0].voxel_size);
        stats.voxel_levels = self.grid.level_count.into();
        stats.voxel_micrometres = (f64::from(finest) * 1e6).round() as u64;
        stats.voxel_bricks = counts.bricks.into();
        stats.voxel_faces = counts.faces.into();
        stats.voxel_bricks_built = counts.built_bricks.into();
        stats.voxel_bricks_dropped = counts.dropped_bricks.into();
        stats.voxel_instances_sent = self.sent_instances as u64;
        stats.voxel_bytes = self.buffers.bytes();
    }

    /// Takes the last job's result and starts the next. Returns whether the voxels changed.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        scene: &Scene,
        request: Request,
        wait: bool,
    ) -> bool {
        self.counts.iter_mut().for_each(|counts| counts.built_bricks = 0);
        self.sent_instances = 0;
        let mut changed = self.receive(recorder, wait);
        if !self.worker.is_busy() && (self.sent != Some(request) || !self.is_complete()) {
            // Taken and not drained, which would visit all the room that the first job needed.
            let ids = std::mem::take(&mut self.changed);
            (self.sent, self.sent_instances) = (Some(request), ids.len());
            let changes = ids.into_iter().map(|id| (id, Caster::of(scene, id)));
            self.worker.start(request, changes.collect(), wait);
            changed |= wait && self.receive(recorder, wait);
        }
        changed
    }

    fn receive(&mut self, recorder: &mut Recorder, wait: bool) -> bool {
        let Some(mut patch) = self.worker.finish(wait) else { return false };
        if self.buffers.capacity != patch.capacity {
            self.buffers = Buffers::new(recorder.gpu, patch.capacity);
        }
        self.buffers.upload(recorder, &patch);
        self.errors.append(&mut patch.errors);
        self.counts = Some(patch.counts);
        std::mem::replace(&mut self.grid, patch.grid) != patch.grid || !patch.words.0.is_empty()
    }
}
