//! How long a view's picture has had no cause to change.

use super::unrest::Unrest;
use crate::settings::LightingSettings;

/// Still frames after which a view has settled, offline and otherwise.
const SETTLED_OFFLINE: u32 = 8;
const SETTLED: u32 = 48;

#[derive(Default)]
pub(super) struct Stillness {
    pub frames: u32,
    pub unrest: Unrest,
    epoch: u64,
}

impl Stillness {
    pub fn advance(&mut self, view: &nanomesh_shaders::View, epoch: u64, unrest: Unrest) {
        let moved = view.has_history == 0
            || view.unjittered_clip_from_world != view.previous_clip_from_world;
        let frames = if moved || epoch != self.epoch { 0 } else { self.frames.saturating_add(1) };
        *self = Self { frames, unrest, epoch };
    }

    /// The frames until averages have converged.
    pub fn frames_to_go(&self, settings: &LightingSettings) -> u32 {
        if settings.offline { SETTLED_OFFLINE } else { SETTLED }.saturating_sub(self.frames)
    }
}
