//! Shades each bin's tiles, then blends over the result.

use nanomesh_shaders::passes::shade::{blended, gbuffer, tiles};
use nanomesh_shaders::{DEBUG_NONE, DEBUG_NORMALS, Flags, PHASE_BLENDED};

use super::batches::{self, Batch, Specialization};
use super::targets::COLOR_FORMAT;
use super::tiles::arguments_offset;
use super::view::State;
use crate::context::Context;
use crate::gpu::{
    PipelineKey, Pipelines, RasterState, Recorder, Render, Resources, Shader, bind, color_target,
    keep_color, workgroups_8x8,
};
use crate::gpu_scene::InView;
use crate::hooks::Bindings;
use crate::lighting::ShadingInputs;
use crate::scene::MaterialKind;
use crate::settings::Profile;
use crate::stats::Pass;
use crate::visibility::bin_offset;

pub(super) const GBUFFER: Shader<gbuffer::Main> = Shader::compute(gbuffer::Main);
const DISPATCH_TILES: Shader<tiles::ShadeBlock> = Shader::compute(tiles::ShadeBlock);

fn draw_tiles() -> Shader<(tiles::TileCorner, tiles::ShadeFragment)> {
    let state = RasterState { color: Some(COLOR_FORMAT), ..Default::default() };
    Shader::raster(tiles::TileCorner, tiles::ShadeFragment, state)
}

fn blend() -> Shader<(blended::Corner, blended::Blend)> {
    let (color, cull) = (Some(COLOR_FORMAT), Some(wgpu::Face::Back));
    let state = RasterState { color, blend: true, cull, ..Default::default() };
    Shader::raster(blended::Corner, blended::Blend, state)
}

fn opaque_key(profile: Profile, flags: Flags, specialization: Specialization) -> PipelineKey {
    match profile {
        Profile::Desktop => specialization.apply(DISPATCH_TILES.with(flags)).key,
        _ => specialization.apply(draw_tiles().with(flags)).key,
    }
}

/// Those of the sky, of each kind of material, and of the plain one that stands in for new kinds.
pub(super) fn pipelines(
    profile: Profile,
    flags: Flags,
    kinds: &[MaterialKind],
    bank_textures: u32,
) -> impl Iterator<Item = PipelineKey> {
    let of_kind = move |&kind: &MaterialKind| match kind.blended {
        true => Specialization::new(kind, 0).apply(blend().with(flags)).key,
        false => opaque_key(profile, flags, Specialization::new(kind, bank_textures)),
    };
    let plain =
        [Flags::SKY, flags].map(|flags| opaque_key(profile, flags, Specialization::plain()));
    plain.into_iter().chain(kinds.iter().map(of_kind))
}

pub(super) fn write_gbuffer(recorder: &mut Recorder, context: &Context, state: &State) {
    let (shader, workgroups) =
        (GBUFFER.with(context.deformation()), workgroups_8x8(state.uniform.size));
    recorder.compute(Pass::NormalsAndMotion).dispatch(shader, state.resources(context), workgroups);
}

pub(super) struct Shading<'a> {
    pub context: &'a Context<'a>,
    pub state: &'a State,
    pub in_view: &'a InView<'a>,
    pub light: &'a ShadingInputs<'a>,
    pub hooks: &'a [Bindings],
}

impl Shading<'_> {
    /// Returns how many sets of textures it drew.
    pub fn draw(&self, recorder: &mut Recorder) -> u32 {
        let pipelines = &recorder.gpu.pipelines;
        let (opaque, blended) = (self.opaque_batches(pipelines), self.blended_batches(pipelines));
        let (profile, color) = (self.context.settings.profile, &self.state.targets.color);
        self.state.tiles.classify(recorder, &opaque, self.state.resources(self.context));
        let render = if profile == Profile::Desktop {
            self.dispatch_tiles(recorder, &opaque);
            (!blended.is_empty()).then(|| recorder.render(Pass::Blend, keep_color(color), None))
        } else {
            Some(self.draw_tiles(recorder, &opaque))
        };
        if let Some(mut render) = render.filter(|_| !blended.is_empty()) {
            self.blend(&mut render, &blended);
        }
        self.in_view.shade.len() as u32
    }

    fn flags(&self) -> Flags {
        self.light.flags | self.context.deformation()
    }

    fn shows_blended_as_opaque(&self) -> bool {
        self.state.uniform.debug_view == DEBUG_NORMALS
    }

    /// While pipelines are being compiled, each kind takes the best one that is ready.
    fn opaque_batches(&self, pipelines: &Pipelines) -> Vec<Batch<'_>> {
        let (profile, banks) = (self.context.settings.profile, self.state.bank_textures);
        let classes = self.in_view.shade.iter().map(|&(number, class)| (number + 1, class));
        let classes = classes.filter(|(_, class)| !class.blended || self.shows_blended_as_opaque());
        batches::gather(classes, |kind| {
            let kind = kind.with_hooks(self.hooks.len());
            let best = Specialization::new(kind, banks);
            let ready =
                |it: &Specialization| pipelines.is_ready(&opaque_key(profile, self.flags(), *it));
            let choices = [best, Specialization::new(kind, 0), Specialization::plain()];
            Some(
                self.state
                    .is_compiling
                    .then(|| choices.into_iter().find(ready))
                    .flatten()
                    .unwrap_or(best),
            )
        })
    }

    fn blended_batches(&self, pipelines: &Pipelines) -> Vec<Batch<'_>> {
        let classes =
            self.in_view.blend.iter().copied().filter(|_| !self.shows_blended_as_opaque());
        batches::gather(classes, |kind| {
            Some(Specialization::new(kind.with_hooks(self.hooks.len()), 0)).filter(|it| {
                !self.state.is_compiling
                    || pipelines.is_ready(&it.apply(blend().with(self.flags())).key)
            })
        })
    }

    fn resources<'r>(&'r self, bin: u32, batch: Option<&'r Batch>) -> impl Resources {
        let material = batch.map(|batch| batch.resources(self.context.gpu_scene, self.hooks));
        (
            bind!(bin_index: bin),
            material,
            self.light.resources(),
            self.state.resources(self.context),
        )
    }

    /// The sky's bin and shader if it is `drawn`, then each batch's.
    fn jobs<'r, P: Copy>(
        &self,
        shader: Shader<P>,
        batches: &'r [Batch],
        sky: bool,
    ) -> impl Iterator<Item = (u32, Shader<P>, Option<&'r Batch<'r>>)> {
        let lit = shader.with(self.flags());
        let job =
            move |batch: &'r Batch| (batch.bin(), batch.specialization.apply(lit), Some(batch));
        sky.then(|| (0, shader.with(Flags::SKY), None)).into_iter().chain(batches.iter().map(job))
    }

    fn dispatch_tiles(&self, recorder: &mut Recorder, batches: &[Batch]) {
        let (mut pass, arguments) = (recorder.compute(Pass::Shade), &self.state.tiles.arguments);
        for (bin, shader, batch) in self.jobs(DISPATCH_TILES, batches, true) {
            pass.dispatch_indirect(
                shader,
                self.resources(bin, batch),
                arguments,
                arguments_offset(bin),
            );
        }
    }

    /// A sky of one colour is the clear colour, which a tile-based GPU gets for nothing.
    fn draw_tiles<'r>(&self, recorder: &'r mut Recorder, batches: &[Batch]) -> Render<'r> {
        let lit = self.state.uniform.debug_view == DEBUG_NONE;
        let sky = if lit { self.context.gpu_scene.sky.color() } else { Some(glam::Vec3::ZERO) };
        let [r, g, b] =
            sky.unwrap_or_default().to_array().map(|channel| channel.min(65000.0).into());
        let load = wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 0.0 });
        let mut render =
            recorder.render(Pass::Shade, color_target(&self.state.targets.color, load), None);
        for (bin, shader, batch) in self.jobs(draw_tiles(), batches, sky.is_none()) {
            render.bind(shader, self.resources(bin, batch));
            render.pass.draw_indirect(&self.state.tiles.arguments, arguments_offset(bin));
        }
        render
    }

    fn blend(&self, render: &mut Render, batches: &[Batch]) {
        let lists = &self.state.visibility.culler.lists;
        for slice in lists.bins(PHASE_BLENDED).step_by(lists.blend_classes as usize) {
            for (number, shader, batch) in self.jobs(blend(), batches, false) {
                render.bind(shader, self.resources(slice + number, batch));
                render.pass.draw_indirect(&lists.buffers.bins, bin_offset(slice + number));
            }
        }
    }
}
