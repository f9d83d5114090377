//! Sorts the screen's tiles into shading bins, shades each bin, then blends over the result.

use glam::{UVec2, UVec4};
use nanomesh_shaders::{DEBUG_NONE, DEBUG_NORMALS, PHASE_BLENDED, Tiling};

use super::lists::{Lists, bin_offset};
use super::{Frame, raster::map_bindings, targets::COLOR_FORMAT};
use crate::Profile;
use crate::gpu::{
    Bindings, Gpu, RasterState, Recorder, Render, Shader, color_target, groups_8x8, keep_color,
};
use crate::lighting::ShadingInputs;
use crate::scene::ShadeClass;

const GBUFFER: Shader = Shader::new("shade::gbuffer", "main");
const CLASSIFY: Shader = Shader::new("shade::classify", "main").unzeroed();
const DRAW_TILES: Shader = Shader::new("shade::tiles", "tile_corner");
const DISPATCH_TILES: Shader = Shader::new("shade::tiles", "shade_block");
const BLEND: Shader = Shader::new("shade::blended", "corner");

/// The WGSL names of each map's texture and sampler, in the order of `MapKind`. The first is its
/// flag too.
const MAP_NAMES: [[&str; 2]; 7] = [
    ["base_color_map", "base_color_sampler"],
    ["metallic_roughness_map", "metallic_roughness_sampler"],
    ["normal_map", "normal_sampler"],
    ["occlusion_map", "occlusion_sampler"],
    ["emissive_map", "emissive_sampler"],
    ["specular_map", "specular_sampler"],
    ["specular_color_map", "specular_color_sampler"],
];
/// Tiles grow until all bins' lists fit in this many entries.
const MOST_ENTRIES: u64 = 1 << 22;
const MOST_WORKGROUPS: u64 = 65535;

pub(super) struct Tiles {
    tiling: Tiling,
    uniform: wgpu::Buffer,
    arguments: wgpu::Buffer,
    lists: wgpu::Buffer,
}

fn tiling(size: UVec2, bins: u32) -> Tiling {
    let bins = bins.next_multiple_of(16);
    let at = |side: u32| Tiling { count: size.map(|pixels| pixels.div_ceil(side)), side, bins };
    let fits = |tiling: &Tiling| {
        u64::from(tiling.count.element_product())
            <= MOST_WORKGROUPS.min(MOST_ENTRIES / u64::from(bins))
    };
    (4..10).map(|bits| at(1 << bits)).find(fits).unwrap_or(at(1024))
}

impl Tiles {
    pub fn new(gpu: &Gpu, size: UVec2, bins: u32) -> Self {
        let (tiling, uniform) = (tiling(size, bins), gpu.uniform_buffer::<Tiling>("tiling"));
        gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&tiling));
        let entries = u64::from(tiling.bins * tiling.count.element_product());
        let arguments = gpu.storage_buffer("tile arguments", arguments_offset(tiling.bins));
        Self { tiling, uniform, arguments, lists: gpu.storage_buffer("tile lists", 4 * entries) }
    }

    pub fn fit(&mut self, gpu: &Gpu, size: UVec2, bins: u32) {
        if tiling(size, bins) != self.tiling {
            *self = Self::new(gpu, size, bins);
        }
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .with("tiling", &self.uniform)
            .with("tile_arguments", &self.arguments)
            .with("tile_lists", &self.lists)
    }

    /// A draw and a dispatch both count their tiles in the second word of their arguments.
    fn classify(&self, recorder: &mut Recorder, frame: &Frame) {
        let Tiling { count, side, bins } = self.tiling;
        let empty = match frame.profile {
            Profile::Desktop => UVec4::new((side / 8).pow(2), 0, 1, 0),
            _ => UVec4::new(6, 0, 0, 0),
        };
        recorder.write(&self.arguments, 0, &vec![empty; bins as usize]);
        recorder.compute("classify").dispatch(CLASSIFY, &[frame.bindings], [count.x, count.y, 1]);
    }
}

fn arguments_offset(bin: u32) -> u64 {
    u64::from(bin) * size_of::<UVec4>() as u64
}

pub(super) fn write_gbuffer(recorder: &mut Recorder, frame: &Frame) {
    let shader = GBUFFER.with("deformed", frame.scene.uploaded.has_deformed);
    recorder.compute("normals and motion").dispatch(
        shader,
        &[frame.bindings],
        groups_8x8(frame.view.size),
    );
}

pub(super) struct Shading<'a> {
    pub frame: &'a Frame<'a>,
    pub inputs: &'a ShadingInputs,
    pub hooks: &'a [Bindings],
    pub lists: &'a Lists,
}

/// One bin's shader and its own resources.
type Job = (u32, Shader, Bindings);

impl Shading<'_> {
    pub fn draw(&self, recorder: &mut Recorder, tiles: &Tiles, color: &wgpu::TextureView) {
        tiles.classify(recorder, self.frame);
        let blends = self.lists.blend_classes > 0 && !self.shows_blended_as_opaque();
        let render = if self.frame.profile == Profile::Desktop {
            self.dispatch_tiles(recorder, tiles);
            blends.then(|| recorder.render("blend", keep_color(color), None))
        } else {
            Some(self.draw_tiles(recorder, tiles, color))
        };
        if let Some(mut render) = render.filter(|_| blends) {
            self.blend(&mut render);
        }
    }

    fn shows_blended_as_opaque(&self) -> bool {
        self.frame.view.debug_view == DEBUG_NORMALS
    }

    fn dispatch_tiles(&self, recorder: &mut Recorder, tiles: &Tiles) {
        let (mut pass, mut last) = (recorder.compute("shade"), None);
        for (bin, shader, own) in self.opaque_jobs(DISPATCH_TILES, true) {
            let index = pass.gpu.number("bin_index", bin);
            let same = last.replace(shader) == Some(shader);
            pass.bind(shader, &[&index, &own, &self.inputs.bindings, self.frame.bindings], same);
            pass.pass.dispatch_workgroups_indirect(&tiles.arguments, arguments_offset(bin));
        }
    }

    /// A sky of one colour is the clear colour, which a tile-based GPU gets for nothing.
    fn draw_tiles<'r>(
        &self,
        recorder: &'r mut Recorder,
        tiles: &Tiles,
        color: &wgpu::TextureView,
    ) -> Render<'r> {
        let lit = self.frame.view.debug_view == DEBUG_NONE;
        let sky = if lit { self.frame.scene.sky_color() } else { Some(glam::Vec3::ZERO) };
        let [r, g, b] =
            sky.unwrap_or_default().to_array().map(|channel| channel.min(65000.0).into());
        let load = wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 0.0 });
        let mut render = recorder.render("shade", color_target(color, load), None);
        let state = RasterState {
            fragment: Some("shade_fragment"),
            color: Some(COLOR_FORMAT),
            ..Default::default()
        };
        for (bin, shader, own) in self.opaque_jobs(DRAW_TILES, sky.is_none()) {
            self.bind(&mut render, bin, (shader, state), &own);
            render.pass.draw_indirect(&tiles.arguments, arguments_offset(bin));
        }
        render
    }

    fn blend(&self, render: &mut Render) {
        let state = RasterState {
            fragment: Some("blend"),
            color: Some(COLOR_FORMAT),
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            cull: Some(wgpu::Face::Back),
            ..Default::default()
        };
        let classes = self.frame.scene.materials.blend_classes.iter();
        let jobs = Vec::from_iter(classes.map(|(number, class)| self.job(number, BLEND, class)));
        for slice in self.lists.bins(PHASE_BLENDED).step_by(self.lists.blend_classes as usize) {
            for (number, shader, own) in &jobs {
                self.bind(render, slice + number, (*shader, state), own);
                render.pass.draw_indirect(&self.lists.buffers.bins, bin_offset(slice + number));
            }
        }
    }

    fn bind(
        &self,
        render: &mut Render,
        bin: u32,
        (shader, state): (Shader, RasterState),
        own: &Bindings,
    ) {
        let index = render.gpu.number("bin_index", bin);
        render.bind(shader, state, &[&index, own, &self.inputs.bindings, self.frame.bindings]);
    }

    fn opaque_jobs(&self, shader: Shader, sky: bool) -> impl Iterator<Item = Job> {
        let classes = self.frame.scene.materials.shade_classes.iter();
        let classes = classes.filter(|(_, class)| !class.blended || self.shows_blended_as_opaque());
        let sky = sky.then(|| (0, shader.with("sky", true), Bindings::new()));
        let mut jobs =
            Vec::from_iter(classes.map(|(number, class)| self.job(number + 1, shader, class)));
        jobs.sort_by_key(|job| job.1);
        sky.into_iter().chain(jobs)
    }

    fn job(&self, bin: u32, shader: Shader, class: &ShadeClass) -> Job {
        let scene = self.frame.scene;
        let hook = class.hook.map(|hook| hook.0).filter(|&hook| (hook as usize) < self.hooks.len());
        let shader = self.inputs.flags.iter().fold(shader, |shader, flag| shader.with(flag, true));
        let mut shader = shader.with("deformed", scene.uploaded.has_deformed).with_hook(hook);
        let mut own = hook.map(|hook| self.hooks[hook as usize].clone()).unwrap_or_default();
        for (&map, names) in class.maps.iter().zip(MAP_NAMES).filter(|(map, _)| map.is_some()) {
            shader = shader.with(names[0], true);
            own = own.and(&map_bindings(scene, map, names));
        }
        (bin, shader, own)
    }
}
