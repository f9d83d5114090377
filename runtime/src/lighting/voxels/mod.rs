//! The voxel scene: a clipmap of sparse bricks that scrolls with the camera.
//!
//! A worker thread owns it ([`scene`]). It puts instances into cells ([`stamp`], [`raster`]),
//! turns cells into bricks of exposed faces ([`cells`]) and places those in fixed buffers
//! ([`atlas`]). The render thread sends it what has changed, and uploads what comes back.

mod atlas;
mod caster;
mod cells;
mod group;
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

use crate::gpu::{Bindings, Gpu, Recorder};
use crate::scene::{InstanceId, Scene};
use caster::Caster;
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

    fn named(&self) -> [(&'static str, &wgpu::Buffer); 5] {
        [
            ("grid", &self.grid),
            ("voxels", &self.voxels),
            ("faces", &self.faces),
            ("face_light", &self.face_light),
            ("next_light", &self.next_light),
        ]
    }

    pub fn bindings(&self) -> Bindings {
        self.named().into_iter().fold(Bindings::new(), |set, (name, buffer)| set.with(name, buffer))
    }

    pub fn bytes(&self) -> u64 {
        self.named().iter().map(|(_, buffer)| buffer.size()).sum()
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
    /// The instances that the worker has yet to hear of.
    changed: FxHashSet<InstanceId>,
    material_version: u64,
    sent: Option<Request>,
    /// None until the first job is done.
    pub buffers: Option<Buffers>,
    pub grid: VoxelGrid,
    pub counts: Counts,
    pub errors: Vec<PackError>,
}

impl Voxels {
    pub fn new(scene: &Scene) -> Self {
        Self {
            worker: Worker::spawn(),
            changed: scene.instances().map(|(id, _)| id).collect(),
            material_version: scene.material_version(),
            sent: None,
            buffers: None,
            grid: VoxelGrid::default(),
            counts: Counts::default(),
            errors: Vec::new(),
        }
    }

    pub fn note_changes(&mut self, scene: &Scene) {
        self.changed.extend(scene.changes().iter().map(|change| change.instance));
        if std::mem::replace(&mut self.material_version, scene.material_version())
            != self.material_version
        {
            self.changed.extend(scene.instances().map(|(id, _)| id));
        }
    }

    /// Whether the GPU has all that was asked for.
    pub fn is_complete(&self) -> bool {
        !self.worker.is_busy() && self.changed.is_empty() && self.counts.waiting_groups == 0
    }

    /// Takes the last job's result and starts the next. Returns whether the voxels changed.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        scene: &Scene,
        request: Request,
        wait: bool,
    ) -> bool {
        self.counts.built_bricks = 0;
        let mut changed = self.receive(recorder, wait);
        if !self.worker.is_busy() && (self.sent != Some(request) || !self.is_complete()) {
            let changes = self.changed.drain().map(|id| (id, Caster::of(scene, id)));
            self.worker.start(request, changes.collect());
            self.sent = Some(request);
            changed |= wait && self.receive(recorder, wait);
        }
        changed
    }

    fn receive(&mut self, recorder: &mut Recorder, wait: bool) -> bool {
        let Some(mut patch) = self.worker.finish(wait) else { return false };
        self.buffers.take_if(|buffers| buffers.capacity != patch.capacity);
        let buffers =
            self.buffers.get_or_insert_with(|| Buffers::new(recorder.gpu, patch.capacity));
        buffers.upload(recorder, &patch);
        self.errors.append(&mut patch.errors);
        self.counts = patch.counts;
        std::mem::replace(&mut self.grid, patch.grid) != patch.grid || !patch.words.0.is_empty()
    }
}
