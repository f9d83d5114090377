//! Shades each bin's tiles.

use nanomesh_shaders::passes::shade::tiles;
use nanomesh_shaders::{DEBUG_NORMALS, Flags};
use wgpu::CompareFunction;

use super::batches::{self, Batch, Specialization};
use super::state::State;
use super::targets::{BIN_DEPTH_FORMAT, Method};
use super::tiles::arguments_offset;
use crate::context::Context;
use crate::gpu::{
    Gpu, PipelineKey, RasterState, Recorder, Render, Resources, Shader, bind, clear_color,
};
use crate::gpu_scene::InView;
use crate::lighting::ShadingInputs;
use crate::scene::{MaterialKind, ShadeSource};
use crate::settings::Profile;
use crate::stats::Pass;

const DISPATCH_TILES: Shader<tiles::ShadeBlock> = Shader::compute(tiles::ShadeBlock);

impl Method {
    /// Every draw of a pass must name the same attachments.
    pub fn state(self, compare: CompareFunction) -> RasterState {
        let depth = (self.profile != Profile::Desktop).then_some((BIN_DEPTH_FORMAT, compare));
        RasterState { color: Some(self.color), depth, keeps_depth: true, ..Default::default() }
    }

    fn background(self) -> Shader<(tiles::ScreenCorner, tiles::Background)> {
        let state = RasterState { keeps_depth: false, ..self.state(CompareFunction::Always) };
        Shader::raster(tiles::ScreenCorner, tiles::Background, state)
    }

    fn draw_tiles(self) -> Shader<(tiles::TileCorner, tiles::ShadeFragment)> {
        Shader::raster(tiles::TileCorner, tiles::ShadeFragment, self.state(CompareFunction::Equal))
    }

    fn opaque_key(self, flags: Flags, specialization: Specialization) -> PipelineKey {
        match self.profile {
            Profile::Desktop => specialization.apply(DISPATCH_TILES.with(flags)).key,
            _ => specialization.apply(self.draw_tiles().with(flags)).key,
        }
    }

    /// Those of the sky, of each opaque kind of material, and of the plain ones that stand in for new kinds.
    pub fn pipelines(
        self,
        flags: Flags,
        kinds: &[MaterialKind],
        bank_textures: u32,
    ) -> impl Iterator<Item = PipelineKey> {
        let opaque = kinds.iter().filter(|kind| !kind.blended);
        let opaque = opaque
            .map(move |&kind| self.opaque_key(flags, Specialization::new(kind, bank_textures)));
        let sky = match self.profile {
            Profile::Desktop => DISPATCH_TILES.with(Flags::SKY).key,
            _ => self.background().key,
        };
        let plain =
            [false, true].map(|voxels| self.opaque_key(flags, Specialization::plain(voxels)));
        [sky].into_iter().chain(plain).chain(opaque)
    }
}

pub(super) struct Shading<'a> {
    pub context: &'a Context<'a>,
    pub state: &'a State,
    pub in_view: &'a InView<'a>,
    pub light: &'a ShadingInputs<'a>,
}

impl Shading<'_> {
    /// Lists the tiles of each batch that it returns.
    pub fn classify(&self, recorder: &mut Recorder) -> Vec<Batch<'_>> {
        let batches = self.opaque_batches(recorder.gpu);
        self.state.tiles.classify(recorder, &batches, self.state.resources(self.context));
        batches
    }

    pub fn flags(&self) -> Flags {
        let unshaded = Flags::UNSHADED.when(!self.state.mode.is_lit());
        self.light.flags | self.context.deformation() | unshaded
    }

    pub fn method(&self) -> Method {
        self.state.targets.needs.method
    }

    pub fn shows_blended_as_opaque(&self) -> bool {
        self.state.uniform.debug_view == DEBUG_NORMALS
    }

    /// While pipelines are being compiled, each kind takes the best one that is ready.
    fn opaque_batches(&self, Gpu { pipelines, hooks, .. }: &Gpu) -> Vec<Batch<'_>> {
        let (method, banks) = (self.method(), self.state.bank_textures);
        let classes = self.in_view.shade.iter().map(|&(number, class)| (number + 1, class));
        let classes = classes.filter(|(_, class)| !class.blended || self.shows_blended_as_opaque());
        batches::gather(classes, |kind| {
            let kind = kind.with_hooks(&hooks.material);
            let best = Specialization::new(kind, banks);
            let ready =
                |it: &Specialization| pipelines.is_ready(&method.opaque_key(self.flags(), *it));
            let plain = Specialization::plain(kind.source == ShadeSource::Voxels);
            let choices = [best, Specialization::new(kind, 0), plain];
            Some(
                self.state
                    .is_compiling
                    .then(|| choices.into_iter().find(ready))
                    .flatten()
                    .unwrap_or(best),
            )
        })
    }

    pub fn resources<'r>(&'r self, bin: u32, batch: Option<&'r Batch>) -> impl Resources {
        let material = batch.map(|batch| batch.resources(self.context.gpu_scene));
        (
            bind!(bin_index: bin),
            material,
            self.light.resources(),
            self.state.resources(self.context),
        )
    }

    /// Each batch's bin and shader.
    fn jobs<'r, P: Copy>(
        &self,
        shader: Shader<P>,
        batches: &'r [Batch],
    ) -> impl Iterator<Item = (u32, Shader<P>, Option<&'r Batch<'r>>)> {
        let lit = shader.with(self.flags());
        batches.iter().map(move |batch| (batch.bin(), batch.specialization.apply(lit), Some(batch)))
    }

    pub fn dispatch_tiles(&self, recorder: &mut Recorder, batches: &[Batch]) {
        let (mut pass, arguments) = (recorder.compute(Pass::Shade), &self.state.tiles.arguments);
        let sky = [(0, DISPATCH_TILES.with(Flags::SKY), None)];
        for (bin, shader, batch) in sky.into_iter().chain(self.jobs(DISPATCH_TILES, batches)) {
            pass.dispatch_indirect(
                shader,
                self.resources(bin, batch),
                arguments,
                arguments_offset(bin),
            );
        }
    }

    pub fn bin_depth(&self) -> Option<wgpu::RenderPassDepthStencilAttachment<'_>> {
        let ops =
            wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard };
        let view = self.state.targets.bin_depth.as_ref()?;
        Some(wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(ops),
            stencil_ops: None,
        })
    }

    pub fn draw_tiles<'r>(&self, recorder: &'r mut Recorder, batches: &[Batch]) -> Render<'r> {
        let color = clear_color(&self.state.targets.color);
        let mut render = recorder.render(Pass::Shade, color, self.bin_depth());
        render.bind(self.method().background(), self.resources(0, None));
        render.pass.draw(0..3, 0..1);
        for (bin, shader, batch) in self.jobs(self.method().draw_tiles(), batches) {
            render.bind(shader, self.resources(bin, batch));
            render.pass.draw_indirect(&self.state.tiles.arguments, arguments_offset(bin));
        }
        render
    }
}
