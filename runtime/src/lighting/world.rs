//! The world-space half of global illumination: the voxel scene, its light and its mips.

use std::f32::consts::PI;

use glam::Vec3;
use nanomesh_format::Aabb;
use nanomesh_shaders::Light;
use nanomesh_shaders::lighting::BlueNoise;

use super::dense::Dense;
use super::inject::{Faces, Injector};
use super::inputs::LitView;
use super::noise;
use super::shadows::Shadows;
use super::unrest::{Unrest, falloff};
use super::voxels::{Capacity, Request, Shape, Voxels};
use crate::device::Capabilities;
use crate::gpu::{Recorder, Resources, bind};
use crate::scene::{Change, LightId, Scene};
use crate::settings::{
    Bounce, ConeSettings, Gi, GiVolume, LightingView, bounded, fitted_resolution,
};
use crate::stats::LightingStats;
use crate::tasks::Tasks;

/// When no more than this share of the light is left, the faces start afresh. Even a thousandth of
/// what they held might outshine it.
const BLACKOUT: f32 = 0.1;

/// What the faces' light depends on, beside the voxels.
#[derive(PartialEq)]
struct Sources {
    lights: Vec<(LightId, Light)>,
    /// How many skies there have been, and the mean radiance of the last.
    sky: (u64, Vec3),
    bounce: Bounce,
    cones: ConeSettings,
}

impl Sources {
    fn irradiance(&self, eye: Vec3) -> f32 {
        let lights = self.lights.iter().map(|(_, light)| light.intensity * falloff(light, eye));
        (lights.sum::<Vec3>() + self.sky.1 * PI).element_sum()
    }

    fn change_from(&self, old: Option<&Self>, eye: Vec3) -> Option<Unrest> {
        match old.filter(|old| (old.bounce, &old.cones) == (self.bounce, &self.cones)) {
            Some(old) if old == self => None,
            Some(old) => {
                let lights = Unrest::of_lights(&old.lights, &self.lights, eye);
                Some(lights.max(Unrest::of_colors(old.sky.1, self.sky.1)))
            }
            None => Some(Unrest::Strong),
        }
    }
}

pub struct World {
    pub voxels: Voxels,
    pub dense: Option<Dense>,
    pub injector: Injector,
    blue_noise: wgpu::Buffer,
    sky: (u64, Vec3),
    /// None until the faces are lit.
    sources: Option<Sources>,
    /// Whether the shadow maps have become better than what the faces were lit with.
    awaits_casters: bool,
}

impl World {
    pub fn new(recorder: &mut Recorder, lit: &LitView, tasks: &Tasks) -> Self {
        let blue_noise = recorder.gpu.uniform_buffer::<BlueNoise>("blue noise");
        recorder.write(&blue_noise, 0, &[noise::blue_noise()]);
        let voxels = Voxels::new(recorder.gpu, lit.context.scene, capacity(lit), tasks);
        Self {
            voxels,
            dense: None,
            injector: Injector::new(recorder.gpu),
            blue_noise,
            sky: (0, lit.context.scene.sky().record.harmonics[0].truncate()),
            sources: None,
            awaits_casters: false,
        }
    }

    pub fn resources(&self) -> impl Resources {
        let dense = self.dense.as_ref().map(Dense::resources);
        (bind!(blue_noise: &self.blue_noise), self.voxels.buffers.resources(), dense)
    }

    pub fn is_settled(&self) -> bool {
        self.voxels.is_complete() && self.injector.is_done() && !self.awaits_casters
    }

    pub fn write_stats(&self, stats: &mut LightingStats) {
        self.voxels.write_stats(stats);
        stats.volume_bytes = self.dense.as_ref().map_or(0, Dense::bytes);
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        self.voxels.follow(scene, changes);
        if changes.iter().any(|change| matches!(change, Change::Sky)) {
            self.sky = (self.sky.0 + 1, scene.sky().record.harmonics[0].truncate());
        }
    }

    /// Follows a frame's first view. Returns whether the light has begun to change.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        scene: Aabb,
        shadows: &Shadows,
    ) -> bool {
        let (settings, request) = (lit.settings(), request(lit, scene, &recorder.gpu.capabilities));
        let reshaped = self.voxels.update(recorder, lit.context.scene, request, settings.offline);
        let direct = lit.debug == Some(LightingView::DirectRadiance);
        let bounce = if direct { Bounce::None } else { settings.bounce };
        let record = |&(id, light)| {
            (id, Light { shadow: lit.context.scene.light_casts_shadows(id).into(), ..light })
        };
        let sources = Sources {
            lights: lit.lights.iter().map(record).collect(),
            sky: self.sky,
            bounce,
            cones: settings.cones.clone(),
        };
        let relit = sources.change_from(self.sources.as_ref(), lit.view.eye);
        // Offline, a change costs many passes at once, so casters count once they stop arriving.
        let waits = settings.offline && shadows.refined;
        let refined =
            (std::mem::replace(&mut self.awaits_casters, waits) || shadows.refined) && !waits;
        let change = reshaped.max(relit).max(refined.then_some(Unrest::Mild));
        if let Some(change) = change {
            let irradiance = sources.irradiance(lit.view.eye);
            if self
                .sources
                .replace(sources)
                .is_some_and(|old| irradiance < old.irradiance(lit.view.eye) * BLACKOUT)
            {
                recorder.encoder.clear_buffer(&self.voxels.buffers.face_light, 0, None);
            }
            self.injector.disturb(if settings.offline { Unrest::Strong } else { change });
            self.fit_dense(recorder, &settings.cones, bounce == Bounce::Propagation);
        }
        if !self.injector.is_done() && self.voxels.have_come() && (change.is_some() || !waits) {
            self.light(recorder, lit, bounce, shadows);
        }
        change.is_some()
    }

    fn fit_dense(&mut self, recorder: &mut Recorder, settings: &ConeSettings, propagates: bool) {
        let (resolution, levels) = (self.voxels.grid.resolution, self.voxels.grid.dense_levels);
        self.dense.take_if(|dense| !dense.suits(resolution, levels, propagates));
        if levels > 0 {
            let dense = self
                .dense
                .get_or_insert_with(|| Dense::new(recorder.gpu, resolution, levels, propagates));
            dense.configure(recorder, settings);
        }
    }

    fn light(&mut self, recorder: &mut Recorder, lit: &LitView, bounce: Bounce, shadows: &Shadows) {
        let faces = Faces {
            buffers: &self.voxels.buffers,
            count: self.voxels.grid.face_count,
            shadows,
            lit,
        };
        self.injector.run(recorder, &faces, bounce, lit.settings());
        if let Some(dense) = &self.dense {
            if bounce == Bounce::Propagation {
                dense.propagate(recorder, &faces, &lit.settings().cones);
            }
            dense.filter(recorder, &faces);
        }
    }
}

/// The volume that applies to a view, if any.
pub fn volume(lit: &LitView) -> Option<GiVolume> {
    lit.settings().volumes.iter().copied().find(|volume| volume.applies(lit.view.eye))
}

fn capacity(lit: &LitView) -> Capacity {
    Capacity::within((bounded(lit.settings().voxels.megabytes, 0.0, 125.0) * 1e6) as u64)
}

fn request(lit: &LitView, scene: Aabb, device: &Capabilities) -> Request {
    let (settings, voxels) = (lit.settings(), &lit.settings().voxels);
    let needs_mips = settings.gi == Gi::Cones || lit.debug.is_some_and(LightingView::shows_volume);
    let shape = match (volume(lit), voxels.voxel_size) {
        (Some(volume), _) => Shape::Volume {
            cube: volume.cube().within(device.volume_side),
            cover: settings.gi != Gi::Cones,
        },
        (None, _) if needs_mips => {
            Shape::Fitted { dense: Some(fitted_resolution(device.volume_side)) }
        }
        (None, Some(size)) => Shape::Fixed(bounded(size, 1e-9, 1e9)),
        (None, None) => Shape::Fitted { dense: None },
    };
    Request {
        shape,
        capacity: capacity(lit),
        bounds: scene,
        eye: lit.view.eye,
        forward: lit.view.forward,
        budget: if settings.offline { u32::MAX } else { voxels.bricks_per_frame.max(1) },
    }
}
