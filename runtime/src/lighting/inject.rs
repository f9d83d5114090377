//! Schedules the passes that light the faces.
//!
//! After a change, new light replaces old while the bounces spread, and the faster the greater the
//! change was. Then passes are averaged to lose their noise, and at last they stop: a still scene
//! costs nothing.

use nanomesh_shaders::{EntryPoint, lighting::Injection, passes::lighting::inject, stage};

use super::inputs::LitView;
use super::shadows::Shadows;
use super::unrest::Unrest;
use super::voxels::Buffers;
use crate::gpu::{Gpu, PipelineKey, Recorder, Resources, Shader, bind};
use crate::settings::{Bounce, LightingSettings};
use crate::stats::Pass;

const DIRECT: Shader<inject::Direct> = Shader::compute(inject::Direct);
const BOUNCE: Shader<inject::Bounce> = Shader::compute(inject::Bounce);
pub const PIPELINES: [PipelineKey; 2] = [DIRECT.key, BOUNCE.key];
/// A face's turns after the greatest change. Until the first of these, bounces are flushed out as fast
/// as they can be; until the second they spread; until the third light follows what moves; and until
/// the last it is averaged.
const SCHEDULE: [u32; 4] = [18, 32, 46, 66];
/// The weight of a pass against those before, in the first three of those stages.
const BLENDS: [f32; 3] = [1.0, 0.85, 0.4];
/// Turns a frame while bounces are flushed out. With an albedo of 0.8, 18 turns leave 2% of them.
const FLUSHING_TURNS: u32 = 3;
/// Turns that are left when only new faces need them.
const TOPPING_UP: u32 = 16;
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
    fn dispatch(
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
    }

    /// Runs a shader that writes `next_light`, and makes that the faces' light.
    pub fn relight(
        &self,
        recorder: &mut Recorder,
        shader: Shader<impl EntryPoint<Stage = stage::Compute>>,
        own: impl Resources,
    ) {
        self.dispatch(recorder, shader, own);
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
    /// Where the faces are in the [`SCHEDULE`].
    turns: f32,
}

impl Injector {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform = gpu.uniform_buffer::<Injection>("injection");
        Self { uniform, iteration: 0, turns: SCHEDULE[0] as f32 }
    }

    pub fn disturb(&mut self, change: Unrest) {
        let turn = [SCHEDULE[3] - TOPPING_UP, SCHEDULE[1], SCHEDULE[0], 0][change as usize];
        self.turns = self.turns.min(turn as f32);
    }

    pub fn is_done(&self) -> bool {
        self.turns >= SCHEDULE[3] as f32
    }

    fn stage(&self) -> usize {
        SCHEDULE.partition_point(|&end| end as f32 <= self.turns)
    }

    pub fn unrest(&self) -> Unrest {
        *[Unrest::Abrupt, Unrest::Strong, Unrest::Mild].get(self.stage()).unwrap_or(&Unrest::None)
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
        self.turns = SCHEDULE[3] as f32;
    }

    fn feed_back(&mut self, recorder: &mut Recorder, faces: &Faces, settings: &LightingSettings) {
        if settings.offline && self.unrest() >= Unrest::Strong {
            // The same still, whatever came before.
            (self.iteration, self.turns) = (0, SCHEDULE[0] as f32);
        } else if settings.offline {
            self.turns = self.turns.max(SCHEDULE[2] as f32);
        }
        let budget = settings.voxels.faces_per_frame.max(4096);
        let (passes, stride) = match self.unrest() {
            // The probes begin once the light has spread, and average its last turns as they come.
            _ if settings.offline => ((SCHEDULE[1] as f32 - self.turns).max(3.0) as u32, 1),
            Unrest::Abrupt => (FLUSHING_TURNS, faces.count.div_ceil(budget * 2).max(1)),
            _ => (1, faces.count.div_ceil(budget).max(1)),
        };
        for _ in 0..passes {
            let averaged = || 1.0 / (self.turns - SCHEDULE[2] as f32 + 3.0);
            let (blend, iteration) =
                (BLENDS.get(self.stage()).copied().unwrap_or_else(averaged), self.iteration);
            let pass =
                Injection { blend, bounce: 1.0, rays: 1, iteration, stride, ..Default::default() };
            self.pass(recorder, faces, pass);
            (self.iteration, self.turns) =
                (iteration.wrapping_add(1), self.turns + 1.0 / stride as f32);
        }
    }

    fn pass(&self, recorder: &mut Recorder, faces: &Faces, injection: Injection) {
        recorder.write(&self.uniform, 0, &[injection]);
        faces.dispatch(recorder, DIRECT, bind!(injection: &self.uniform));
        faces.relight(recorder, BOUNCE, bind!(injection: &self.uniform));
    }
}
