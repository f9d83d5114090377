//! What each view keeps between frames.

use super::debug::Inspector;
use super::probes::{self, Probes};
use super::taa::Taa;
use super::{Gi, LightingSettings, ShadingInputs};
use crate::frame::Frame;
use crate::gpu::{Bindings, Recorder};

/// Still frames after which a view has settled, offline and otherwise.
const SETTLED_OFFLINE: u32 = 8;
const SETTLED: u32 = 48;

/// How long a view's picture has had no cause to change.
#[derive(Default)]
pub(super) struct Stillness {
    pub frames: u32,
    pub light_is_changing: bool,
    epoch: u64,
}

/// What each view keeps between frames. It outlives a resize.
#[derive(Default)]
pub(crate) struct ViewLighting {
    pub(super) stillness: Stillness,
    pub(super) probes: Option<Probes>,
    taa: Option<Taa>,
    inspector: Option<Inspector>,
    /// What the debug views need.
    pub(super) inputs: ShadingInputs,
}

impl Stillness {
    pub fn advance(&mut self, frame: &Frame, epoch: u64, light_is_changing: bool) {
        let view = frame.view;
        let moved = view.has_history == 0
            || view.unjittered_clip_from_world != view.previous_clip_from_world;
        let frames = if moved || epoch != self.epoch { 0 } else { self.frames.saturating_add(1) };
        *self = Self { frames, light_is_changing, epoch };
    }
}

impl ViewLighting {
    pub(super) fn is_settled(&self, settings: &LightingSettings) -> bool {
        let averages = self.taa.is_some() || self.probes.is_some();
        !averages || self.stillness.frames + 1 >= settled_after(settings)
    }

    /// The debug view or the anti-aliased picture, where one is asked for.
    pub(super) fn finish(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        color: &wgpu::TextureView,
    ) -> Option<wgpu::TextureView> {
        let (size, smooth) =
            (frame.view.size, frame.settings.lighting.taa && frame.debug.is_none());
        self.taa.take_if(|taa| taa.size != size || !smooth);
        self.inspector.take_if(|inspector| inspector.size != size || frame.debug.is_none());
        if let Some(view) = frame.debug {
            let inspector =
                self.inspector.get_or_insert_with(|| Inspector::new(recorder.gpu, size));
            return inspector.draw(recorder, frame, view, &self.inputs);
        }
        let taa = smooth.then(|| self.taa.get_or_insert_with(|| Taa::new(recorder.gpu, size)))?;
        Some(taa.resolve(recorder, frame, &self.stillness, color))
    }

    /// Traces the probes unless they have settled, and adds them to what shading gets.
    pub(super) fn gather(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        world: &Bindings,
        dense: bool,
        inputs: &mut ShadingInputs,
    ) {
        let settings = &frame.settings.lighting;
        inputs.bindings = std::mem::take(&mut inputs.bindings).and(world);
        if settings.gi == Gi::Off || (settings.gi == Gi::Cones && !dense) {
            self.probes = None;
            return;
        }
        let grid = probes::plan(frame, &self.stillness);
        self.probes.take_if(|probes| !probes.suits(&grid));
        let frozen = self.probes.is_some()
            && self.stillness.frames >= settled_after(settings)
            && !self.stillness.light_is_changing;
        let probes = self.probes.get_or_insert_with(|| Probes::new(recorder.gpu, grid));
        if !frozen {
            probes.trace(recorder, frame, world, grid);
        }
        inputs.bindings = std::mem::take(&mut inputs.bindings).and(&probes.bindings());
        let flags = [("probes", true), ("glossy", dense), ("cones", settings.gi == Gi::Cones)];
        inputs.flags.extend(flags.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag));
    }
}

fn settled_after(settings: &LightingSettings) -> u32 {
    if settings.offline { SETTLED_OFFLINE } else { SETTLED }
}
