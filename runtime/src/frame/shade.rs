//! Shades each bin's tiles, then blends over the result.

use nanomesh_shaders::{DEBUG_NONE, DEBUG_NORMALS, PHASE_BLENDED};

use super::batches::{self, Batch};
use super::lists::{Lists, bin_offset};
use super::tiles::{Tiles, arguments_offset};
use super::{Frame, targets::COLOR_FORMAT};
use crate::Profile;
use crate::gpu::{
    Bindings, RasterState, Recorder, Render, Shader, color_target, groups_8x8, keep_color,
};
use crate::lighting::ShadingInputs;

const GBUFFER: Shader = Shader::new("shade::gbuffer", "main");
const DRAW_TILES: Shader = Shader::new("shade::tiles", "tile_corner");
const DISPATCH_TILES: Shader = Shader::new("shade::tiles", "shade_block");
const BLEND: Shader = Shader::new("shade::blended", "corner");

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
        let batches = self.opaque_batches(&recorder.gpu.device.limits());
        tiles.classify(recorder, self.frame, &batches);
        let blends = self.lists.blend_classes > 0 && !self.shows_blended_as_opaque();
        let render = if self.frame.profile == Profile::Desktop {
            self.dispatch_tiles(recorder, tiles, &batches);
            blends.then(|| recorder.render("blend", keep_color(color), None))
        } else {
            Some(self.draw_tiles(recorder, tiles, &batches, color))
        };
        if let Some(mut render) = render.filter(|_| blends) {
            self.blend(&mut render);
        }
    }

    fn shows_blended_as_opaque(&self) -> bool {
        self.frame.view.debug_view == DEBUG_NORMALS
    }

    fn dispatch_tiles(&self, recorder: &mut Recorder, tiles: &Tiles, batches: &[Batch]) {
        let (mut pass, mut last) = (recorder.compute("shade"), None);
        for (bin, shader, own) in self.opaque_jobs(DISPATCH_TILES, batches, true) {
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
        batches: &[Batch],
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
        for (bin, shader, own) in self.opaque_jobs(DRAW_TILES, batches, sky.is_none()) {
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
        let batches = batches::gather(self.frame.scene.materials.blend_classes.iter(), 0);
        let jobs = Vec::from_iter(batches.iter().map(|batch| self.job(BLEND, batch)));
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

    /// Draws overlap by themselves, so only dispatches are batched.
    fn opaque_batches(&self, limits: &wgpu::Limits) -> Vec<Batch<'_>> {
        let Frame { scene, profile, .. } = *self.frame;
        let classes = scene.materials.shade_classes.iter();
        let classes = classes.filter(|(_, class)| !class.blended || self.shows_blended_as_opaque());
        let spare =
            if profile == Profile::Desktop { batches::spare_textures(scene, limits) } else { 0 };
        let mut batches =
            batches::gather(classes.map(|(number, class)| (number + 1, class)), spare);
        batches.sort_by_key(Batch::pipeline);
        batches
    }

    fn opaque_jobs(
        &self,
        shader: Shader,
        batches: &[Batch],
        sky: bool,
    ) -> impl Iterator<Item = Job> {
        let sky = sky.then(|| (0, shader.with("sky", true), Bindings::new()));
        sky.into_iter().chain(batches.iter().map(move |batch| self.job(shader, batch)))
    }

    fn job(&self, shader: Shader, batch: &Batch) -> Job {
        let scene = self.frame.scene;
        let shader = self.inputs.flags.iter().fold(shader, |shader, flag| shader.with(flag, true));
        let shader = shader.with("deformed", scene.uploaded.has_deformed);
        let (shader, own) = batch.specialize(shader, scene, self.hooks);
        (batch.bin(), shader, own)
    }
}
