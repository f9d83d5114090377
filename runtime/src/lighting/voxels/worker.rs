//! The thread that builds bricks, one job at a time.

use std::sync::mpsc::{Receiver, Sender, channel};

use super::scene::{Changes, Patch, Request, VoxelScene};

/// The thread ends when this is dropped.
pub struct Worker {
    jobs: Sender<(Request, Changes)>,
    patches: Receiver<Patch>,
    busy: bool,
}

impl Worker {
    pub fn spawn() -> Self {
        let ((jobs, inbox), (outbox, patches)) = (channel::<(Request, Changes)>(), channel());
        let work = move || {
            let mut scene = None;
            inbox.into_iter().try_for_each(|(request, changes)| {
                let scene = scene.get_or_insert_with(|| VoxelScene::new(request.capacity));
                outbox.send(scene.update(&request, changes)).ok()
            })
        };
        // With no thread the channels close, no job starts, and the sky alone lights the scene.
        let _ = std::thread::Builder::new().name("nanomesh voxels".into()).spawn(work);
        Self { jobs, patches, busy: false }
    }

    pub fn is_busy(&self) -> bool {
        self.busy
    }

    pub fn start(&mut self, request: Request, changes: Changes) {
        self.busy = self.jobs.send((request, changes)).is_ok();
    }

    /// The result of the job, if it is done or `wait` is set.
    pub fn finish(&mut self, wait: bool) -> Option<Patch> {
        let patch = match wait && self.busy {
            true => self.patches.recv().map_err(Into::into),
            false => self.patches.try_recv(),
        };
        self.busy &= matches!(patch, Err(std::sync::mpsc::TryRecvError::Empty));
        patch.ok()
    }
}
