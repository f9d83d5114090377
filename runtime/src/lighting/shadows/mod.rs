//! Shadow maps, drawn by the view's own cull and raster code and kept until something changes. Lamps
//! that get none, or still wait for theirs, have a [`coarse`] one.

mod atlas;
mod cache;
mod cascades;
mod coarse;
mod maps;
mod painter;
mod plan;
mod schedule;

use glam::{UVec2, Vec2};
use nanomesh_format::{Aabb, AlphaMode, PackError};
use nanomesh_shaders::lighting::{Shadows as Uniform, UNSHADOWED};
use nanomesh_shaders::{LIGHT_DIRECTIONAL, Light};

pub use atlas::Atlas;
pub use maps::rasterizes_in_compute;

use super::casters::Eye;
use super::host::{Caster, DrawCasters};
use super::inputs::LitView;
use super::targets::linear_sampler;
use crate::gpu::{Gpu, Recorder, Resources, bind};
use crate::scene::{Change, LightId, Material, Scene};
use crate::stats::LightingStats;
use crate::tasks::Tasks;
use crate::visibility::DepthPass;
use coarse::CoarseMaps;
use maps::Maps;
use painter::Order;

/// The maps follow the first view of each frame, and all views use them.
pub struct Shadows {
    maps: Maps,
    /// From the first lamp on.
    coarse: Option<CoarseMaps>,
    bindings: Bindings,
    /// Whether this frame has made a map better with nothing else to tell of it.
    pub refined: bool,
}

struct Bindings {
    uniform: wgpu::Buffer,
    sampler: wgpu::Sampler,
    coarse_maps: wgpu::TextureView,
    coarse_sampler: wgpu::Sampler,
}

impl Bindings {
    fn resources(&self) -> impl Resources {
        let Self { uniform, sampler, coarse_maps, coarse_sampler } = self;
        bind!(shadows: uniform, shadow_sampler: sampler, coarse_maps: coarse_maps, coarse_sampler: coarse_sampler)
    }
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Self {
        let bindings = Bindings {
            uniform: gpu.uniform_buffer::<Uniform>("shadows"),
            sampler: linear_sampler(gpu, Some(wgpu::CompareFunction::GreaterEqual)),
            coarse_maps: coarse::texture(gpu, UVec2::ONE),
            coarse_sampler: linear_sampler(gpu, None),
        };
        Self { maps: Maps::new(gpu), coarse: None, bindings, refined: false }
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        self.coarse.iter_mut().for_each(|coarse| coarse.follow(scene, changes));
        for change in changes {
            match *change {
                Change::Instance { id, before, after } => {
                    let instance = scene.any_instance(id);
                    // One that has just opted out is among the changes of the still casters.
                    if instance.is_none_or(|it| it.casts_shadows) {
                        let is_still = instance.is_none_or(|it| it.moved.is_none());
                        self.maps.touch(before.into_iter().chain(after), is_still);
                    }
                }
                Change::StillCasters(bounds) => self.maps.touch([bounds].into_iter(), true),
                Change::Material { key, before: Some(before) }
                    if scene
                        .material(key)
                        .is_some_and(|now| coverage(now) != coverage(&before)) =>
                {
                    self.maps
                        .touch(scene.users(key).filter_map(|(_, user)| user.drawn_bounds()), true);
                }
                Change::Detail { outlines: true } => self.maps.age(),
                Change::Hooks => self.maps.sway(scene.displaced()),
                _ => {}
            }
        }
        self.maps.redrawn = [0; 2];
    }

    pub fn is_current(&self) -> bool {
        self.maps.are_current() && self.coarse.as_ref().is_none_or(CoarseMaps::is_current)
    }

    /// What could not be read for the coarse maps since the last call.
    pub fn take_errors(&mut self) -> impl Iterator<Item = PackError> {
        self.coarse.iter_mut().flat_map(|coarse| coarse.errors.drain(..))
    }

    pub fn write_stats(&self, stats: &mut LightingStats) {
        self.maps.write_stats(stats);
        stats.coarse_shadow_maps = self.coarse.as_ref().map_or(0, CoarseMaps::count) as u64;
    }

    /// Plans the maps for a frame's first view, and redraws what is out of date.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        scene: Aabb,
        tasks: &Tasks,
        (casters, draw): (&[Caster], DrawCasters),
    ) {
        let casts = |(id, _): &&(LightId, Light)| {
            lit.settings().shadows.enabled
                && !scene.is_empty()
                && lit.context.scene.light_casts_shadows(*id)
        };
        let (suns, lamps) =
            lit.lights.iter().filter(casts).partition(|(_, it)| it.kind == LIGHT_DIRECTIONAL);
        let lamps = plan::brightest(lamps, lit.view.eye, coarse::MAX_LAMPS);
        self.refined = self.maps.plan(recorder.gpu, lit, scene, suns, &lamps);
        if self.coarse.is_none() && !lamps.is_empty() {
            self.coarse = Some(CoarseMaps::new(recorder.gpu, lit.context.scene, tasks));
        }
        if let Some(coarse) = &mut self.coarse {
            let order = |&(id, Light { position, range, .. }): &(LightId, Light)| {
                let reach = if range > 0.0 { range } else { f32::INFINITY };
                let eye = Eye { position, reach, bulb: plan::bulb_radius(&scene) };
                Order { id, eye, has_maps: self.maps.word(id).is_some() }
            };
            let orders = lamps.iter().map(order).collect();
            for (id, at_bulb) in
                coarse.update(recorder.gpu, lit.context.scene, orders, lit.settings().offline)
            {
                self.refined |= at_bulb || self.maps.word(id).is_none();
                self.maps.renew_if(id, at_bulb);
            }
            self.bindings.coarse_maps = coarse.texture.clone();
        }
        self.assign(recorder, lit);
        let wall = |id| self.coarse.as_ref()?.word(id).filter(|it| it.1).map(|it| it.0);
        let resources = &self.bindings.resources();
        let mut draw_for_host =
            |recorder: &mut Recorder, pass: &DepthPass, camera: &wgpu::Buffer| {
                if let Some(host) = lit.host {
                    let light =
                        host.bind(recorder.gpu, (bind!(view: camera), resources, lit.resources()));
                    draw(&mut pass.resume(recorder).pass, &light);
                }
            };
        self.maps.draw(recorder, lit, (wall, resources), (casters, &mut draw_for_host));
    }

    /// Notes that the host's casters have changed in `boxes`.
    pub fn touch(&mut self, boxes: impl Iterator<Item = Aabb>) {
        self.maps.touch(boxes, false);
    }

    /// For a frame's further views.
    pub fn share(&mut self, recorder: &mut Recorder, lit: &LitView) {
        self.maps.is_shared = true;
        self.assign(recorder, lit);
    }

    /// Tells the shaders of one view where the maps are.
    fn assign(&self, recorder: &mut Recorder, lit: &LitView) {
        let (coarse, side) = (
            self.bindings.coarse_maps.texture(),
            self.coarse.as_ref().map_or(2, |it| it.layout.side),
        );
        let uniform = Uniform {
            receiver_error: lit.context.settings.pixel_error * 0.5,
            coarse_side: side as f32,
            coarse_texel: 2.0 / (side - 1) as f32,
            coarse_texel_uv: Vec2::new(coarse.width() as f32, coarse.height() as f32).recip(),
            ..self.maps.uniform()
        };
        recorder.write(&self.bindings.uniform, 0, &[uniform]);
    }

    /// A light's `Light::shadow`.
    pub fn word(&self, scene: &Scene, id: LightId) -> u32 {
        let coarse = || Some(self.coarse.as_ref()?.word(id)?.0);
        let none = if scene.light_casts_shadows(id) { 0 } else { UNSHADOWED };
        self.maps.word(id).or_else(coarse).unwrap_or(none)
    }

    pub fn resources(&self) -> impl Resources {
        (self.bindings.resources(), bind!(shadow_atlas: &self.maps.atlas.whole))
    }
}

/// All of a material that its shadow depends on.
fn coverage(material: &Material) -> (bool, Option<[f32; 2]>) {
    let Material { alpha_mode, factors, .. } = *material;
    (
        material.is_clear(),
        (alpha_mode == AlphaMode::Mask).then_some([factors.base_color[3], factors.alpha_cutoff]),
    )
}
