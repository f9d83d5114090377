//! Shadow maps, drawn by the view's own cull and raster code and kept until something changes.

mod cache;
mod plan;

use glam::UVec3;
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::Shadows as Uniform;

use super::settings::{bounded, nearest_power_of_two};
use crate::Profile;
use crate::frame::{DepthPass, DepthView, Frame};
use crate::gpu::{Bindings, Gpu, Recorder, texture_descriptor};
use crate::scene::Scene;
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
    geometry_version: u64,
    /// The maps and texels that this frame redrew.
    redrawn: [u64; 2],
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            atlas: Atlas::new(gpu, 1, 1),
            sampler: super::linear_sampler(gpu, Some(wgpu::CompareFunction::GreaterEqual)),
            uniform: gpu.uniform_buffer::<Uniform>("shadows"),
            maps: Vec::new(),
            view: DepthView::default(),
            texel_error: 0.0,
            geometry_version: 0,
            redrawn: [0; 2],
        }
    }

    pub fn note_changes(&mut self, scene: &Scene) {
        let touched = scene.changes().iter().flat_map(|change| [change.before, change.after]);
        for bounds in touched.flatten() {
            self.maps.iter_mut().for_each(|cached| cached.touch(&bounds));
        }
        if std::mem::replace(&mut self.geometry_version, scene.geometry_version())
            != self.geometry_version
        {
            self.maps.iter_mut().for_each(|cached| cached.stale = true);
        }
        self.redrawn = [0; 2];
    }

    pub fn is_empty(&self) -> bool {
        self.maps.is_empty()
    }

    pub fn is_current(&self) -> bool {
        self.maps.iter().all(|cached| !cached.stale)
    }

    /// The triangles are those of the latest frame that drew any, some frames late.
    pub fn counters(&self) -> [(&'static str, u64); 4] {
        [
            ("shadow_maps", self.maps.len() as u64),
            ("shadow_maps_redrawn", self.redrawn[0]),
            ("shadow_texels_redrawn", self.redrawn[1]),
            ("shadow_triangles", self.view.triangles()),
        ]
    }

    /// Plans the maps for a frame's first view, and redraws what is out of date.
    pub fn update(&mut self, recorder: &mut Recorder, frame: &Frame, scene: Aabb) {
        self.plan(recorder.gpu, frame, scene);
        // Pages arrive all the time while the camera moves, so stale maps take turns.
        let turn = frame.view.frame as usize % self.maps.len().max(1);
        for (index, cached) in self.maps.iter_mut().enumerate() {
            let map = cached.map;
            if cached.stale && (index == turn || frame.settings.lighting.offline) {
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
            self.view.render(recorder, frame, &pass);
            cached.stale &= window != map.whole();
            self.redrawn =
                [self.redrawn[0] + 1, self.redrawn[1] + u64::from(size.element_product())];
        }
    }

    fn plan(&mut self, gpu: &Gpu, frame: &Frame, scene: Aabb) {
        let settings = &frame.settings.lighting.shadows;
        let large = frame.profile == Profile::Desktop && frame.view.size.y > 600;
        let resolution = settings.resolution.unwrap_or(if large { 2048 } else { 1024 });
        let resolution = nearest_power_of_two(resolution, 256, 4096);
        let planner = Planner { settings, resolution, scene, eye: frame.view.eye };
        let maps = planner.maps(if settings.enabled { frame.lights } else { &[] });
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

    /// Tells the shaders of one view which maps its lights have.
    pub fn bind(&self, recorder: &mut Recorder, frame: &Frame) -> Bindings {
        let mut uniform = Uniform {
            texel_uv: 1.0 / self.atlas.resolution as f32,
            caster_error: self.texel_error * 0.6,
            receiver_error: frame.settings.pixel_error * 0.5,
            ..Default::default()
        };
        uniform
            .maps
            .iter_mut()
            .zip(&self.maps)
            .for_each(|(slot, cached)| *slot = cached.map.uniform());
        let mut first = 0;
        for maps in self.maps.chunk_by(|a, b| a.map.light == b.map.light) {
            let end = first + maps.len() as u32;
            if let Some(index) = frame.lights.iter().position(|(id, _)| *id == maps[0].map.light) {
                uniform.lights[index / 4][index % 4] = first | end << 8;
            }
            first = end;
        }
        recorder.write(&self.uniform, 0, &[uniform]);
        let bindings =
            Bindings::new().with("shadows", &self.uniform).with("shadow_sampler", &self.sampler);
        bindings.with("shadow_atlas", &self.atlas.whole)
    }
}
