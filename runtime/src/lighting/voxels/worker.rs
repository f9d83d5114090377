//! Builds bricks beside the frame, one job at a time.

use super::atlas::Capacity;
use super::scene::{Changes, Patch, Request, VoxelScene};
use crate::tasks::{OnceJob, Tasks};

/// Bricks that a job builds where it takes the frame's own time: a few milliseconds' worth.
const BRICKS_IN_A_FRAME: u32 = 64;

/// The voxel scene goes with each job, and comes back with its result.
pub struct Worker {
    tasks: Tasks,
    idle: Option<Box<VoxelScene>>,
    job: Option<OnceJob<(Box<VoxelScene>, Patch)>>,
}

impl Worker {
    pub fn new(tasks: &Tasks, capacity: Capacity) -> Self {
        Self { tasks: tasks.clone(), idle: Some(Box::new(VoxelScene::new(capacity))), job: None }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// The last job must have been finished. One that is `awaited` keeps its whole budget.
    pub fn start(&mut self, mut request: Request, changes: Changes, awaited: bool) {
        if self.tasks.share_the_frame() && !awaited {
            request.budget = request.budget.min(BRICKS_IN_A_FRAME);
        }
        let mut scene = self.idle.take().expect("no job is running");
        self.job = Some(OnceJob::spawn(&self.tasks, move || {
            let patch = scene.update(&request, changes);
            (scene, patch)
        }));
    }

    /// The result of the job, if it is done or `wait` is set.
    pub fn finish(&mut self, wait: bool) -> Option<Patch> {
        let (scene, patch) = self.job.take_if(|job| wait || job.is_done())?.finish();
        self.idle = Some(scene);
        Some(patch)
    }
}
