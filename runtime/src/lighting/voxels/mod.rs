//! The voxel scene: a clipmap of sparse bricks that scrolls with the camera.
//!
//! Jobs beside the frame own it ([`scene`]). Each puts instances into cells ([`stamp`], [`raster`]),
//! turns cells into bricks of exposed faces ([`cells`], [`shape`]) and places those in fixed buffers
//! ([`atlas`]). The render thread sends what has changed, and uploads what comes back.

mod atlas;
mod cells;
mod chunk;
mod layout;
mod raster;
mod scene;
mod shape;
mod stamp;
mod surroundings;
#[cfg(test)]
mod tests;

use nanomesh_format::PackError;
use nanomesh_shaders::lighting::{Face, VoxelGrid};

pub(super) use atlas::Capacity;
pub(super) use scene::{Counts, Request, Shape};

use super::casters::{Feed, Worker};
use super::unrest::Unrest;
use crate::gpu::{Gpu, Recorder, Resources, bind};
use crate::scene::{Change, Scene};
use crate::stats::LightingStats;
use crate::tasks::Tasks;
use scene::{Patch, VoxelScene};

/// Bricks that a job builds where it takes the frame's own time: a few milliseconds' worth.
const BRICKS_IN_A_FRAME: u32 = 64;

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
    worker: Worker<VoxelScene, Patch>,
    feed: Feed,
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
            worker: Worker::new(tasks, VoxelScene::new(capacity)),
            feed: Feed::new(scene),
            sent: None,
            sent_instances: 0,
            counts: None,
            buffers: Buffers::new(gpu, capacity),
            grid: VoxelGrid::default(),
            errors: Vec::new(),
        }
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        self.feed.follow(scene, changes);
    }

    pub fn have_come(&self) -> bool {
        self.counts.is_some()
    }

    /// Whether the GPU has all that was asked for.
    pub fn is_complete(&self) -> bool {
        let built = self.counts.is_some_and(|counts| counts.waiting_chunks == 0);
        built && !self.worker.is_busy() && self.feed.is_empty()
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

    /// Takes the last job's result and starts the next. Returns what that does to the light.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        scene: &Scene,
        request: Request,
        wait: bool,
    ) -> Option<Unrest> {
        self.counts.iter_mut().for_each(|counts| counts.built_bricks = 0);
        self.sent_instances = 0;
        let mut changed = self.receive(recorder, wait);
        if !self.worker.is_busy() && (self.sent != Some(request) || !self.is_complete()) {
            let changes = self.feed.take(scene, |instance| instance.affects_gi);
            (self.sent, self.sent_instances) = (Some(request), changes.len());
            let most =
                if self.worker.shares_the_frame() && !wait { BRICKS_IN_A_FRAME } else { u32::MAX };
            let request = Request { budget: request.budget.min(most), ..request };
            self.worker.start(move |voxels| voxels.update(&request, changes));
            changed = changed.max(wait.then(|| self.receive(recorder, wait)).flatten());
        }
        changed
    }

    fn receive(&mut self, recorder: &mut Recorder, wait: bool) -> Option<Unrest> {
        let mut patch = self.worker.finish(wait)?;
        if self.buffers.capacity != patch.capacity {
            self.buffers = Buffers::new(recorder.gpu, patch.capacity);
        }
        self.buffers.upload(recorder, &patch);
        self.errors.append(&mut patch.errors);
        self.counts = Some(patch.counts);
        let changed = std::mem::replace(&mut self.grid, patch.grid) != patch.grid;
        (changed || !patch.words.0.is_empty()).then_some(patch.unrest)
    }
}
