//! All that follows a scene, in the order in which a frame passes the scene's log through it.

use crate::context::Context;
use crate::gpu::{Gpu, Recorder};
use crate::gpu_scene::GpuScene;
use crate::lighting::Lighting;
use crate::scene::{Change, Scene};
use crate::settings::Settings;
use crate::stream::Streamer;
use crate::tasks::Tasks;

pub(crate) struct Stages {
    pub streamer: Streamer,
    pub gpu_scene: GpuScene,
    pub lighting: Lighting,
    pub clock: Clock,
    /// Changes that the renderer itself has made, for the next log.
    pub noted: Vec<Change>,
    /// The scene's, as the last update left it.
    stamp: u64,
    changes: Vec<Change>,
}

/// Frame numbers.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    /// This one.
    pub frame: u64,
    /// The latest whose update found the scene or the settings edited.
    edited: u64,
    /// The latest in which anything changed or was being loaded.
    busy: u64,
    /// The latest whose needs the streamer has been told.
    answered: Option<u64>,
}

impl Stages {
    /// Begins to follow `scene`, after `frame` frames.
    pub fn new(gpu: &Gpu, tasks: &Tasks, scene: &mut Scene, frame: u64) -> Self {
        scene.room.buffer_bytes = gpu.capabilities.storage_bytes;
        scene.log_everything();
        Self {
            streamer: Streamer::new(&gpu.capabilities, tasks),
            gpu_scene: GpuScene::new(gpu),
            lighting: Lighting::new(tasks),
            clock: Clock { frame, edited: frame, busy: frame, answered: None },
            noted: Vec::new(),
            stamp: scene.stamp(),
            changes: Vec::new(),
        }
    }

    /// False once the host has put another scene in its place.
    pub fn follow(&self, scene: &Scene) -> bool {
        self.stamp == scene.stamp()
    }

    pub fn update(&mut self, recorder: &mut Recorder, scene: &mut Scene, settings: &Settings) {
        let Self { streamer, gpu_scene, lighting, clock, changes, .. } = self;
        scene.take_changes(changes);
        changes.append(&mut self.noted);
        (self.stamp, clock.frame) = (scene.stamp(), clock.frame + 1);
        if !changes.is_empty() {
            clock.edited = clock.frame;
        }
        clock.answered = gpu_scene.pass_on_needs(streamer).or(clock.answered);
        streamer.apply(scene, changes);
        gpu_scene.apply(recorder, scene, changes, streamer);
        let is_loading = streamer.advance(scene, settings);
        changes.extend(gpu_scene.upload(recorder, scene, streamer, settings.upload_bytes));
        if is_loading || !changes.is_empty() {
            clock.busy = clock.frame;
        }
        lighting.update(scene, changes);
        scene.report(streamer.errors.drain(..).chain(lighting.take_errors().map(Into::into)));
    }

    /// Whether a frame from `frame` on has asked for nothing that can be loaded.
    pub fn are_quiet_since(&self, frame: u64) -> bool {
        self.noted.is_empty() && self.clock.answered >= Some(frame.max(self.clock.busy))
    }
}

impl Clock {
    pub fn context<'a>(
        self,
        scene: &'a Scene,
        gpu_scene: &'a GpuScene,
        settings: &'a Settings,
    ) -> Context<'a> {
        let Self { frame, edited, busy, .. } = self;
        Context {
            scene,
            gpu_scene,
            settings,
            frame,
            edited: edited == frame,
            changed: busy,
            deforms: gpu_scene.has_deformed,
        }
    }
}
