//! The world-space half of global illumination: the voxel scene, its light and its mips.

use nanomesh_format::Aabb;
use nanomesh_shaders::Light;

use super::dense::Dense;
use super::inject::{Faces, Injector};
use super::settings::bounded;
use super::voxels::{Buffers, Capacity, Request, Shape, Voxels};
use super::{Bounce, ConeSettings, Gi, GiVolume, LightingView, noise};
use crate::frame::Frame;
use crate::gpu::{Bindings, Recorder};
use crate::scene::{LightId, Scene};

/// What the faces' light depends on, beside the voxels.
#[derive(PartialEq)]
struct Sources {
    lights: Vec<(LightId, Light)>,
    sky_version: u64,
    bounce: Bounce,
    cones: ConeSettings,
}

pub struct World {
    pub voxels: Voxels,
    pub dense: Option<Dense>,
    pub injector: Injector,
    blue_noise: wgpu::Buffer,
    sources: Option<Sources>,
}

impl World {
    pub fn new(recorder: &mut Recorder, scene: &Scene) -> Self {
        let blue_noise =
            recorder.gpu.uniform_buffer::<nanomesh_shaders::lighting::BlueNoise>("blue noise");
        recorder.write(&blue_noise, 0, &[noise::blue_noise()]);
        let injector = Injector::new(recorder.gpu);
        Self { voxels: Voxels::new(scene), dense: None, injector, blue_noise, sources: None }
    }

    /// None until the first voxels have come.
    pub fn bindings(&self) -> Option<Bindings> {
        let sparse = self.voxels.buffers.as_ref()?.bindings().with("blue_noise", &self.blue_noise);
        Some(self.dense.iter().fold(sparse, |all, dense| all.and(&dense.bindings)))
    }

    pub fn is_settled(&self) -> bool {
        self.voxels.is_complete() && (self.injector.is_done() || self.voxels.buffers.is_none())
    }

    pub fn counters(&self) -> [(&'static str, u64); 8] {
        let Voxels { counts, grid, buffers, .. } = &self.voxels;
        [
            ("voxel_levels", grid.level_count.into()),
            ("voxel_micrometres", (f64::from(grid.levels[0].voxel_size) * 1e6).round() as u64),
            ("voxel_bricks", counts.bricks.into()),
            ("voxel_faces", counts.faces.into()),
            ("voxel_bricks_built", counts.built_bricks.into()),
            ("voxel_bricks_dropped", counts.dropped_bricks.into()),
            ("voxel_bytes", buffers.as_ref().map_or(0, Buffers::bytes)),
            ("volume_bytes", self.dense.as_ref().map_or(0, Dense::bytes)),
        ]
    }

    /// Follows a frame's first view. Returns whether the light has begun to change.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        scene: Aabb,
        shadows: &Bindings,
    ) -> bool {
        let settings = &frame.settings.lighting;
        let reshaped =
            self.voxels.update(recorder, frame.scene, request(frame, scene), settings.offline);
        let sources = Sources {
            lights: frame.lights.to_vec(),
            sky_version: frame.scene.sky_version(),
            bounce: if frame.debug == Some(LightingView::DirectRadiance) {
                Bounce::None
            } else {
                settings.bounce
            },
            cones: settings.cones.clone(),
        };
        let (bounce, changed) =
            (sources.bounce, reshaped || self.sources.as_ref() != Some(&sources));
        if changed {
            self.sources = Some(sources);
            self.injector.restart();
            self.fit_dense(recorder, &settings.cones, bounce == Bounce::Propagation);
        }
        if !self.injector.is_done() {
            self.light(recorder, frame, bounce, shadows);
        }
        changed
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

    fn light(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        bounce: Bounce,
        shadows: &Bindings,
    ) {
        let Some(buffers) = &self.voxels.buffers else { return };
        let (settings, bindings) = (&frame.settings.lighting, buffers.bindings().and(shadows));
        let faces = Faces {
            buffers,
            count: self.voxels.grid.face_count,
            bindings: [&bindings, frame.bindings],
        };
        self.injector.run(recorder, &faces, bounce, settings);
        if let Some(dense) = &self.dense {
            if bounce == Bounce::Propagation {
                dense.propagate(recorder, &faces, &settings.cones);
            }
            dense.filter(recorder, &faces);
        }
    }
}

/// The volume that applies to a view, if any.
pub fn volume(frame: &Frame, scene: &Aabb) -> Option<GiVolume> {
    let settings = &frame.settings.lighting;
    let needed = settings.gi == Gi::Cones || frame.debug.is_some_and(LightingView::shows_volume);
    let fitted = (needed && settings.volumes.is_empty()).then(|| GiVolume::fitted(scene));
    settings.volumes.iter().copied().chain(fitted).find(|volume| volume.applies(frame.view.eye))
}

fn request(frame: &Frame, scene: Aabb) -> Request {
    let (settings, voxels) = (&frame.settings.lighting, &frame.settings.lighting.voxels);
    let shape = match (volume(frame, &scene), voxels.voxel_size) {
        (Some(volume), _) => Shape::Volume { cube: volume.cube(), cover: settings.gi != Gi::Cones },
        (None, Some(size)) => Shape::Fixed(bounded(size, 1e-9, 1e9)),
        (None, None) => Shape::Fitted,
    };
    Request {
        shape,
        capacity: Capacity::within((bounded(voxels.megabytes, 0.0, 125.0) * 1e6) as u64),
        bounds: scene,
        eye: frame.view.eye,
        forward: frame.view.forward,
        budget: if settings.offline { u32::MAX } else { voxels.bricks_per_frame.max(1) },
    }
}
