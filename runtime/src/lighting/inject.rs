//! Schedules the passes that light the faces.
//!
//! After a change, new light quickly replaces old while the bounces spread. Then passes are
//! averaged to lose their noise, and at last they stop: a still scene costs nothing.

use nanomesh_shaders::{EntryPoint, lighting::Injection, passes::lighting::inject, stage};

use super::inputs::LitView;
use super::shadows::Shadows;
use super::voxels::Buffers;
use crate::gpu::{Gpu, Recorder, Resources, Shader, bind};
use crate::settings::{Bounce, LightingSettings};
use crate::stats::Pass;

pub const INJECT: Shader<inject::Main> = Shader::compute(inject::Main);
/// Passes in which the bounces spread, and the weight of each against those before.
const SPREADING: u32 = 14;
const SPREADING_BLEND: f32 = 0.85;
/// Passes that are averaged after those.
const AVERAGED: u32 = 26;
const AVERAGED_OFFLINE: u32 = 7;
/// Rays of a face in a pass that must stand alone.
const LONE_RAYS: u32 = 4;

/// The voxel scene, and all that lights it.
pub struct Faces<'a> {
    pub buffers: &'a Buffers,
    pub count: u32,
    pub shadows: &'a Shadows,
    pub lit: &'a LitView<'a>,
}

impl Faces<'_> {
    /// Runs a shader that writes `next_light`, and makes that the faces' light.
    pub fn relight(
        &self,
        recorder: &mut Recorder,
        shader: Shader<impl EntryPoint<Stage = stage::Compute>>,
        own: impl Resources,
    ) {
        let resources =
            (own, self.buffers.resources(), self.shadows.resources(), self.lit.resources());
        recorder.compute(Pass::GiInject).dispatch(
            shader,
            resources,
            [self.count.div_ceil(64), 1, 1],
        );
        let Buffers { next_light, face_light, .. } = self.buffers;
        recorder.encoder.copy_buffer_to_buffer(
            next_light,
            0,
            face_light,
            0,
            u64::from(self.count) * 4,
        );
    }
}

pub struct Injector {
    uniform: wgpu::Buffer,
    /// Counts every pass, so that no two cast the same rays.
    iteration: u32,
    /// How often each face has been lit since the last change.
    turns: f32,
    done: bool,
}

impl Injector {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform = gpu.uniform_buffer::<Injection>("injection");
        Self { uniform, iteration: 0, turns: 0.0, done: false }
    }

    pub fn restart(&mut self) {
        (self.turns, self.done) = (0.0, false);
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    /// Whether the light is still changing by more than its noise.
    pub fn is_spreading(&self) -> bool {
        !self.done && self.turns < SPREADING as f32
    }

    /// Records this frame's passes.
    pub fn run(
        &mut self,
        recorder: &mut Recorder,
        faces: &Faces,
        bounce: Bounce,
        settings: &LightingSettings,
    ) {
        let lone = Injection { blend: 1.0, rays: LONE_RAYS, stride: 1, ..Default::default() };
        if bounce == Bounce::Multiple {
            return self.feed_back(recorder, faces, settings);
        }
        self.pass(recorder, faces, lone);
        if bounce == Bounce::Second {
            self.pass(recorder, faces, Injection { bounce: 1.0, iteration: 1, ..lone });
        }
        self.done = true;
    }

    fn feed_back(&mut self, recorder: &mut Recorder, faces: &Faces, settings: &LightingSettings) {
        let stride = match settings.offline {
            true => 1,
            false => faces.count.div_ceil(settings.voxels.faces_per_frame.max(4096)).max(1),
        };
        let all_at_once = settings.offline && self.turns == 0.0;
        if all_at_once {
            self.iteration = 0;
        }
        for _ in 0..if all_at_once { SPREADING } else { 1 } {
            let averaged = self.turns.floor() - SPREADING as f32;
            let blend = if averaged < 0.0 { SPREADING_BLEND } else { 1.0 / (averaged + 2.0) };
            let iteration = self.iteration;
            let pass =
                Injection { blend, bounce: 1.0, rays: 1, iteration, stride, ..Default::default() };
            self.pass(recorder, faces, pass);
            (self.iteration, self.turns) =
                (iteration.wrapping_add(1), self.turns + 1.0 / stride as f32);
        }
        let averaged = if settings.offline { AVERAGED_OFFLINE } else { AVERAGED };
        self.done = self.turns >= (SPREADING + averaged) as f32;
    }

    fn pass(&self, recorder: &mut Recorder, faces: &Faces, injection: Injection) {
        recorder.write(&self.uniform, 0, &[injection]);
        faces.relight(recorder, INJECT, bind!(injection: &self.uniform));
    }
}
