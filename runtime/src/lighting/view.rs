//! What each view keeps between frames, and what its shading is given.

use nanomesh_shaders::Flags;

use super::debug::Inspector;
use super::inputs::LitView;
use super::irradiance::Irradiance;
use super::passes::Passes;
use super::probes::{self, Probes};
use super::screen::{self, Screen};
use super::shadows::Shadows;
use super::stillness::Stillness;
use super::unrest::Unrest;
use super::world::World;
use crate::gpu::{Recorder, Resources};
use crate::settings::{Gi, LightingSettings};

/// It outlives a resize.
#[derive(Default)]
pub(crate) struct ViewLighting {
    pub(super) stillness: Stillness,
    pub(super) probes: Option<Probes>,
    screen: Option<Screen>,
    pub(super) irradiance: Option<Irradiance>,
    pub(super) inspector: Option<Inspector>,
}

/// What `package::lighting::apply` reads.
#[derive(Default)]
pub(crate) struct ShadingInputs<'a> {
    pub flags: Flags,
    shadows: Option<&'a Shadows>,
    world: Option<&'a World>,
    screen: Option<&'a Screen>,
}

impl ShadingInputs<'_> {
    pub fn resources(&self) -> impl Resources {
        let (shadows, world) =
            (self.shadows.map(Shadows::resources), self.world.map(World::resources));
        (shadows, world, self.screen.map(Screen::resources))
    }
}

impl ViewLighting {
    pub(super) fn is_settled(&self, settings: &LightingSettings) -> bool {
        let averages = (settings.taa && self.inspector.is_none()) || self.probes.is_some();
        !averages || self.stillness.frames_to_go(settings) <= 1
    }

    /// Traces the probes unless they have settled. Until voxels have come they hold nothing, and
    /// the sky lights the scene.
    pub(super) fn gather(&mut self, recorder: &mut Recorder, lit: &LitView, world: Option<&World>) {
        let gi = lit.settings().gi;
        let traces =
            |world: &&World| gi == Gi::Bricks || (gi == Gi::Cones && world.dense.is_some());
        let Some(world) = world.filter(traces) else {
            (self.probes, self.screen, self.irradiance) = (None, None, None);
            return;
        };
        let grid = probes::plan(lit, &self.stillness, &recorder.gpu.capabilities);
        self.probes.take_if(|probes| !probes.suits(&grid));
        let frozen = self.probes.is_some()
            && self.stillness.frames_to_go(lit.settings()) == 0
            && self.stillness.unrest == Unrest::None;
        let probes = self.probes.get_or_insert_with(|| Probes::new(recorder, grid));
        if !frozen && world.voxels.have_come() {
            probes.trace(recorder, lit, world.resources(), grid);
        }
        if !lit.host.is_some_and(|host| host.is_wanted) || !world.voxels.have_come() {
            self.irradiance = None;
        } else if !frozen || self.irradiance.is_none() {
            let volume = self.irradiance.get_or_insert_with(|| Irradiance::new(recorder.gpu, true));
            volume.trace(recorder, lit, world, &self.stillness);
        }
        let guide = screen::plan(lit);
        self.screen.take_if(|screen| screen.size != guide.size);
        let screen = self.screen.get_or_insert_with(|| Screen::new(recorder.gpu, guide.size));
        screen.resolve(recorder, lit, (world, probes), guide);
    }

    pub(super) fn bytes(&self) -> u64 {
        self.probes.as_ref().map_or(0, Probes::bytes)
            + self.screen.as_ref().map_or(0, Screen::bytes)
            + self.irradiance.as_ref().map_or(0, Irradiance::bytes)
    }

    pub(super) fn shading_inputs<'a>(
        &'a self,
        settings: &LightingSettings,
        shadows: Option<&'a Shadows>,
        world: Option<&'a World>,
    ) -> ShadingInputs<'a> {
        let flags = Passes::new(settings, false).flags(self.screen.is_some());
        ShadingInputs { flags, shadows, world, screen: self.screen.as_ref() }
    }

    /// Whether this frame shows what the last one did, but for jitter and noise.
    pub fn is_steady(&self, settings: &LightingSettings) -> bool {
        self.stillness.frames > 0 && (settings.offline || self.stillness.unrest == Unrest::None)
    }

    /// Sees to the inspector where one is asked for.
    pub(super) fn finish(&mut self, recorder: &mut Recorder, lit: &LitView) {
        let size = lit.view.size;
        let kept = self.inspector.take().filter(|inspector| inspector.size == size);
        self.inspector =
            lit.debug.map(|_| kept.unwrap_or_else(|| Inspector::new(recorder.gpu, size)));
    }
}
