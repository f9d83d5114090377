//! Shadow maps, drawn by the view's own cull and raster code and kept until something changes.

mod cache;
mod plan;

use glam::UVec3;
use nanomesh_format::{Aabb, AlphaMode};
use nanomesh_shaders::lighting::Shadows as Uniform;
use rustc_hash::FxHashMap;

use super::inputs::LitView;
use super::targets::linear_sampler;
use crate::gpu::{Gpu, Recorder, Resources, bind, texture_descriptor};
use crate::scene::{Change, LightId, Material, Scene};
use crate::settings::{Profile, bounded, nearest_power_of_two};
use crate::stats::LightingStats;
use crate::visibility::{DepthPass, DepthView};
use cache::Cached;
use plan::Planner;

/// An array of square depth textures.
struct Atlas {
    resolution: u32,
    layers: Vec<wgpu::TextureView>,
    whole: wgpu::TextureView,
}

impl Atlas {
    fn new(gpu: &Gpu, resolution: u32, layers: u32) -> Self {
        let size = UVec3::new(resolution, resolution, layers);
        let (format, usage) =
            (wgpu::TextureFormat::Depth32Float, wgpu::TextureUsages::RENDER_ATTACHMENT);
        let array = Some(wgpu::TextureViewDimension::D2Array);
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            texture_binding_view_dimension: array,
            ..texture_descriptor("shadow atlas", size, format, usage)
        });
        let layer = |base_array_layer| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                usage: Some(usage),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let whole = texture
            .create_view(&wgpu::TextureViewDescriptor { dimension: array, ..Default::default() });
        Self { resolution, layers: (0..layers).map(layer).collect(), whole }
    }
}

/// The maps follow the first view of each frame, and all views use them.
pub struct Shadows {
    atlas: Atlas,
    sampler: wgpu::Sampler,
    uniform: wgpu::Buffer,
    maps: Vec<Cached>,
    view: DepthView,
    /// What the maps were drawn with.
    texel_error: f32,
    /// The maps and texels that this frame redrew.
    redrawn: [u64; 2],
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            atlas: Atlas::new(gpu, 1, 1),
            sampler: linear_sampler(gpu, Some(wgpu::CompareFunction::GreaterEqual)),
            uniform: gpu.uniform_buffer::<Uniform>("shadows"),
            maps: Vec::new(),
            view: DepthView::default(),
            texel_error: 0.0,
            redrawn: [0; 2],
        }
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        for change in changes {
            match *change {
                Change::Instance { before, after, .. } => {
                    self.touch(before.into_iter().chain(after))
                }
                Change::Material { key, before: Some(before) }
                    if scene
                        .material(key)
                        .is_some_and(|now| coverage(now) != coverage(&before)) =>
                {
                    self.touch(scene.users(key).filter_map(|(_, user)| user.drawn_bounds()));
                }
                Change::Detail { outlines: true } => {
                    self.maps.iter_mut().for_each(|cached| cached.stale = true);
                }
                _ => {}
            }
        }
        self.redrawn = [0; 2];
    }

    fn touch(&mut self, boxes: impl Iterator<Item = Aabb>) {
        for bounds in boxes {
            self.maps.iter_mut().for_each(|cached| cached.touch(&bounds));
        }
    }

    pub fn is_current(&self) -> bool {
        self.maps.iter().all(|cached| !cached.stale)
    }

    pub fn write_stats(&self, stats: &mut LightingStats) {
        stats.shadow_maps = self.maps.len() as u64;
        [stats.shadow_maps_redrawn, stats.shadow_texels_redrawn] = self.redrawn;
        stats.shadow_triangles = self.view.triangles();
    }

    /// Plans the maps for a frame's first view, and redraws what is out of date.
    pub fn update(&mut self, recorder: &mut Recorder, lit: &LitView, scene: Aabb) {
        self.plan(recorder.gpu, lit, scene);
        // Pages arrive all the time while the camera moves, so stale maps take turns.
        let turn = lit.view.frame as usize % self.maps.len().max(1);
        for (index, cached) in self.maps.iter_mut().enumerate() {
            let map = cached.map;
            if cached.stale && (index == turn || lit.settings().offline) {
                *cached = Cached::new(map);
            }
            let Some(window) = cached.dirty.take() else { continue };
            let size = window.max - window.min;
            let pass = DepthPass {
                view_from_world: map.view_from_world,
                clip_from_view: map.cropped(window),
                target: &self.atlas.layers[map.layer as usize],
                origin: map.corner + window.min,
                size,
                pixel_error: self.texel_error,
            };
            self.view.render(recorder, lit.context, &pass);
            cached.stale &= window != map.whole();
            self.redrawn =
                [self.redrawn[0] + 1, self.redrawn[1] + u64::from(size.element_product())];
        }
    }

    fn plan(&mut self, gpu: &Gpu, lit: &LitView, scene: Aabb) {
        let settings = &lit.settings().shadows;
        let large = lit.context.settings.profile == Profile::Desktop && lit.view.size.y > 600;
        let resolution = settings.resolution.unwrap_or(if large { 2048 } else { 1024 });
        let resolution = nearest_power_of_two(resolution, 256, 4096)
            .min(1 << gpu.capabilities.texture_side.ilog2());
        let planner = Planner { settings, resolution, scene, eye: lit.view.eye };
        let maps = planner.maps(if settings.enabled { lit.lights } else { &[] });
        let layers = maps.last().map_or(0, |map| map.layer + 1);
        if layers > 0
            && (resolution != self.atlas.resolution || layers as usize > self.atlas.layers.len())
        {
            self.atlas = Atlas::new(gpu, resolution, layers);
            self.maps.clear();
        }
        let texel_error = bounded(settings.texel_error, 0.0, 64.0);
        if std::mem::replace(&mut self.texel_error, texel_error) != texel_error {
            self.maps.clear();
        }
        let mut old = std::mem::take(&mut self.maps).into_iter();
        let keep =
            |map| old.next().filter(|cached| cached.map == map).unwrap_or_else(|| Cached::new(map));
        self.maps = maps.into_iter().map(keep).collect();
    }

    /// Tells the shaders of one view where the maps are. Returns the `Light::shadow` of those with any.
    pub fn assign(&self, recorder: &mut Recorder, lit: &LitView) -> FxHashMap<LightId, u32> {
        let mut uniform = Uniform {
            texel_uv: 1.0 / self.atlas.resolution as f32,
            caster_error: self.texel_error * 0.6,
            receiver_error: lit.context.settings.pixel_error * 0.5,
            ..Default::default()
        };
        uniform
            .maps
            .iter_mut()
            .zip(&self.maps)
            .for_each(|(slot, cached)| *slot = cached.map.uniform());
        recorder.write(&self.uniform, 0, &[uniform]);
        let (mut first, mut words) = (0, FxHashMap::default());
        for maps in self.maps.chunk_by(|a, b| a.map.light == b.map.light) {
            let end = first + maps.len() as u32;
            words.insert(maps[0].map.light, first | end << 8);
            first = end;
        }
        words
    }

    pub fn resources(&self) -> impl Resources {
        bind!(shadows: &self.uniform, shadow_sampler: &self.sampler, shadow_atlas: &self.atlas.whole)
    }
}

/// All of a material that its shadow depends on.
fn coverage(material: &Material) -> (AlphaMode, Option<[f32; 2]>) {
    let Material { alpha_mode, factors, .. } = *material;
    (
        alpha_mode,
        (alpha_mode == AlphaMode::Mask).then_some([factors.base_color[3], factors.alpha_cutoff]),
    )
}
