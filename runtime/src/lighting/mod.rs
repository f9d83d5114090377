//! Shadows and global illumination.
//!
//! Once a frame, for its first view: shadow maps are redrawn where they are out of date, changed
//! bricks enter the voxel scene, and its faces are lit. Then each view traces rays or cones from
//! a grid of screen probes and along its reflections, and resolves them into one small texture
//! for shading. Each stage stops once it has settled.

mod casters;
mod debug;
mod dense;
mod host;
mod inject;
mod inputs;
mod irradiance;
mod noise;
mod passes;
mod probes;
mod screen;
mod shadows;
mod stillness;
mod targets;
mod unrest;
mod view;
mod voxels;
mod world;

use nanomesh_format::{Aabb, PackError};

pub use crate::settings::{
    Bounce, ConeSettings, Gi, GiVolume, LightingSettings, LightingView, ShadowSettings,
    VoxelSettings,
};
pub use host::{Caster, LightModule};
pub(crate) use host::{DrawCasters, HostLight};
pub(crate) use inputs::{LastPicture, LitView};
pub(crate) use passes::Passes;
pub(crate) use targets::linear_sampler;
pub(crate) use view::{ShadingInputs, ViewLighting};

use crate::gpu::{Gpu, Recorder};
use crate::scene::{Change, Scene};
use crate::stats::LightingStats;
use crate::tasks::Tasks;
use irradiance::Irradiance;
use shadows::Shadows;
use unrest::Unrest;
use world::World;

/// What all views share.
pub(crate) struct Lighting {
    tasks: Tasks,
    shadows: Option<Shadows>,
    world: Option<World>,
    /// Holds the scene, and changes only now and then while things move.
    bounds: Aabb,
    /// The host's, as the last frame's first view had them.
    casters: Vec<Caster>,
    /// Counts the frames in which anything but a camera has changed.
    epoch: u64,
    /// A view has been drawn since the last update.
    followed: bool,
}

impl Lighting {
    pub fn new(tasks: &Tasks) -> Self {
        let (tasks, bounds) = (tasks.clone(), Aabb::default());
        Self {
            tasks,
            shadows: None,
            world: None,
            bounds,
            casters: Vec::new(),
            epoch: 0,
            followed: false,
        }
    }

    /// Runs once a frame, after the scene's uploads and before any view.
    pub fn update(&mut self, scene: &Scene, changes: &[Change]) {
        self.shadows.iter_mut().for_each(|shadows| shadows.follow(scene, changes));
        self.world.iter_mut().for_each(|world| world.follow(scene, changes));
        self.fit_bounds(scene);
        self.epoch += u64::from(!changes.is_empty());
        self.followed = false;
    }

    fn fit_bounds(&mut self, scene: &Scene) {
        let all = self.casters.iter().map(|caster| caster.bounds).fold(scene.bounds(), Aabb::union);
        self.bounds = loosely_fitted(self.bounds, all);
    }

    /// Has the maps redrawn where the host's casters have come, gone or moved. Returns whether any have.
    fn follow_casters(&mut self, scene: &Scene, casters: Vec<Caster>) -> bool {
        let (old, mut changed) = (std::mem::replace(&mut self.casters, casters), false);
        for at in 0..old.len().max(self.casters.len()) {
            let pair @ [before, now] = [&old, &self.casters].map(|casters| casters.get(at));
            if now.is_none_or(|now| now.moves || before.is_none_or(|it| it.bounds != now.bounds)) {
                let boxes = pair.into_iter().flatten().map(|caster| caster.bounds);
                self.shadows.iter_mut().for_each(|shadows| shadows.touch(boxes.clone()));
                changed = true;
            }
        }
        if changed {
            self.fit_bounds(scene);
        }
        changed
    }

    /// Runs when depth is complete.
    pub fn before_shading(
        &mut self,
        recorder: &mut Recorder,
        state: &mut ViewLighting,
        lit: &LitView,
        (casters, draw): (Vec<Caster>, DrawCasters),
    ) {
        let first = !std::mem::replace(&mut self.followed, true);
        let casters_changed = first && self.follow_casters(lit.context.scene, casters);
        self.cast_shadows(recorder, lit, first, draw);
        self.shadows.iter_mut().for_each(|shadows| shadows.refined |= casters_changed);
        self.epoch += u64::from(casters_changed);
        if first {
            self.light_world(recorder, lit);
        }
        let unrest = self.world.as_ref().map_or(Unrest::None, |world| world.injector.unrest());
        state.stillness.advance(lit.view, self.epoch, unrest);
        state.gather(recorder, lit, self.world.as_ref());
    }

    fn cast_shadows(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        first: bool,
        draw: DrawCasters,
    ) {
        let settings = lit.settings();
        // Injection, the debug views and the host bind the atlas even where it holds no map.
        if !settings.shadows.enabled
            && settings.gi == Gi::Off
            && lit.debug.is_none()
            && lit.host.is_none()
        {
            self.shadows.take_if(|_| first);
            return lit.light_buffers.cull(recorder, &lit.visibility.culler.view, |_| 0);
        }
        let shadows = self.shadows.get_or_insert_with(|| Shadows::new(recorder.gpu));
        if first {
            shadows.update(recorder, lit, self.bounds, &self.tasks, (&self.casters, draw));
            self.epoch += u64::from(shadows.refined);
        } else {
            shadows.share(recorder, lit);
        }
        let word = |id| shadows.word(lit.context.scene, id);
        lit.light_buffers.cull(recorder, &lit.visibility.culler.view, word);
    }

    fn light_world(&mut self, recorder: &mut Recorder, lit: &LitView) {
        let traced = match lit.settings().gi {
            Gi::Off => false,
            Gi::Bricks => true,
            Gi::Cones => lit.settings().volumes.is_empty() || world::volume(lit).is_some(),
        };
        let wanted = traced || lit.debug.is_some_and(LightingView::shows_voxels);
        let Some(shadows) = self.shadows.as_ref().filter(|_| wanted && !self.bounds.is_empty())
        else {
            self.world = None;
            return;
        };
        let world = self.world.get_or_insert_with(|| World::new(recorder, lit, &self.tasks));
        self.epoch += u64::from(world.update(recorder, lit, self.bounds, shadows));
    }

    pub fn shading_inputs<'a>(
        &'a self,
        state: &'a ViewLighting,
        settings: &LightingSettings,
    ) -> ShadingInputs<'a> {
        state.shading_inputs(settings, self.shadows.as_ref(), self.world.as_ref())
    }

    /// The bind group of the host's [`LightModule`], where it has passes.
    pub fn bind_for_host(
        &self,
        gpu: &mut Gpu,
        state: &ViewLighting,
        lit: &LitView,
    ) -> Option<wgpu::BindGroup> {
        let volume = state.irradiance.as_ref().map(Irradiance::resources);
        Some(lit.host?.bind(gpu, (volume, self.shadows.as_ref()?.resources(), lit.resources())))
    }

    /// Runs when all surfaces are shaded. Returns the picture of a lighting view.
    pub fn after_shading(
        &self,
        recorder: &mut Recorder,
        state: &mut ViewLighting,
        lit: &LitView,
    ) -> Option<wgpu::TextureView> {
        state.finish(recorder, lit);
        let (Some(inspector), inputs) =
            (&state.inspector, self.shading_inputs(state, lit.settings()))
        else {
            return None;
        };
        inspector.draw(recorder, lit, self.world.as_ref(), (inputs.flags, inputs.resources()))
    }

    /// Whether more frames of a still scene would leave the picture as it is.
    pub fn is_settled(&self, state: &ViewLighting, settings: &LightingSettings) -> bool {
        self.shadows.as_ref().is_none_or(Shadows::is_current)
            && self.world.as_ref().is_none_or(World::is_settled)
            && state.is_settled(settings)
    }

    /// What could not be read for the voxel scene and the coarse maps since the last call.
    pub fn take_errors(&mut self) -> impl Iterator<Item = PackError> {
        let voxels = self.world.iter_mut().flat_map(|world| world.voxels.errors.drain(..));
        voxels.chain(self.shadows.iter_mut().flat_map(Shadows::take_errors))
    }

    pub fn stats(&self, state: &ViewLighting) -> LightingStats {
        let mut stats = LightingStats { view_bytes: state.bytes(), ..Default::default() };
        self.shadows.iter().for_each(|shadows| shadows.write_stats(&mut stats));
        self.world.iter().for_each(|world| world.write_stats(&mut stats));
        stats
    }
}

/// `held` while it suits `scene`. A scene that has outgrown it gets room to go on growing.
fn loosely_fitted(held: Aabb, scene: Aabb) -> Aabb {
    let (old, new) = (held.size().max_element(), scene.size().max_element());
    match held.contains(&scene) {
        true if new * 1.5 > old => held,
        false if new < old * 1.5 => scene.grown(new * 0.05),
        _ => scene,
    }
}
