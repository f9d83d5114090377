//! Draws blended surfaces and glass over the shaded picture, from back to front.
//!
//! Plain glass tints the picture and blends over it. On `Desktop`, the nearest glass of each pixel
//! refracts instead. Its depth is drawn first, and cuts the pass in two: what lies behind it is drawn
//! as ever, the picture is copied and blurred, and then come that glass and what lies before it.

use nanomesh_shaders::passes::shade::blended;
use nanomesh_shaders::{Flags, PHASE_BLENDED};
use wgpu::{BlendComponent, BlendFactor, BlendOperation, BlendState, CompareFunction};

use super::batches::{self, Batch, Specialization};
use super::glass::{GLASS_DEPTH_FORMAT, GlassTargets};
use super::shade::Shading;
use super::targets::Method;
use crate::gpu::{
    Gpu, PipelineKey, Pipelines, RasterState, Recorder, Render, Shader, depth_target, keep_color,
};
use crate::scene::MaterialKind;
use crate::settings::Profile;
use crate::stats::Pass;
use crate::visibility::bin_offset;

const MULTIPLY: BlendComponent = BlendComponent {
    src_factor: BlendFactor::Zero,
    dst_factor: BlendFactor::Src,
    operation: BlendOperation::Add,
};

/// Which fragments a pass draws.
#[derive(Clone, Copy, PartialEq)]
enum Range {
    All,
    BehindGlass,
    /// The nearest glass, and what lies before it.
    FromGlassOn,
}

/// The shaders of one kind of material in one range.
#[derive(Clone, Copy)]
struct Shaders {
    tint: Option<Shader<(blended::Corner, blended::Tint)>>,
    blend: Shader<(blended::Corner, blended::Blend)>,
}

impl Shaders {
    fn new(method: Method, flags: Flags, it: Specialization, range: Range) -> Self {
        let plain = method.state(CompareFunction::Always);
        let depth = match range {
            Range::All => plain.depth,
            Range::BehindGlass => Some((GLASS_DEPTH_FORMAT, CompareFunction::Less)),
            // GL's depth is too coarse to keep the glass apart from the depth just behind it.
            Range::FromGlassOn => Some((GLASS_DEPTH_FORMAT, CompareFunction::GreaterEqual)),
        };
        let state = |blend| RasterState {
            blend: Some(blend),
            cull: Some(wgpu::Face::Back),
            depth,
            ..plain
        };
        let tint = state(BlendState { color: MULTIPLY, alpha: MULTIPLY });
        let tint = Shader::raster(blended::Corner, blended::Tint, tint);
        let blend = state(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let blend = Shader::raster(blended::Corner, blended::Blend, blend);
        let refracts = it.kind.is_glass() && range == Range::FromGlassOn;
        Self {
            tint: (it.kind.is_glass() && !refracts).then(|| it.apply(tint.with(flags))),
            blend: it.apply(blend.with(flags | Flags::REFRACTION.when(refracts))),
        }
    }

    fn keys(self) -> impl Iterator<Item = PipelineKey> {
        self.tint.map(|tint| tint.key).into_iter().chain([self.blend.key])
    }
}

fn glass_depth(flags: Flags, it: Specialization) -> Shader<(blended::GlassCorner, blended::Tint)> {
    let (cull, depth) =
        (Some(wgpu::Face::Back), Some((GLASS_DEPTH_FORMAT, CompareFunction::Greater)));
    let state = RasterState { vertex_only: true, cull, depth, ..Default::default() };
    it.apply(Shader::raster(blended::GlassCorner, blended::Tint, state).with(flags))
}

/// Those that a kind of material needs in a frame that refracts.
fn refracting_keys(
    method: Method,
    flags: Flags,
    it: Specialization,
) -> impl Iterator<Item = PipelineKey> {
    let ranges = [Range::BehindGlass, Range::FromGlassOn].into_iter();
    let own = it
        .kind
        .is_glass()
        .then(|| [glass_depth(flags, it).key, GlassTargets::pipeline(method.color)]);
    ranges
        .flat_map(move |range| Shaders::new(method, flags, it, range).keys())
        .chain(own.into_iter().flatten())
}

/// Those of the blended ones among `kinds`.
pub(super) fn pipelines(
    method: Method,
    flags: Flags,
    kinds: &[MaterialKind],
) -> impl Iterator<Item = PipelineKey> {
    let refracts = method.profile == Profile::Desktop && kinds.iter().any(MaterialKind::is_glass);
    kinds.iter().filter(|kind| kind.blended).flat_map(move |&kind| {
        let it = Specialization::new(kind, 0);
        let refracting = refracting_keys(method, flags, it).filter(move |_| refracts);
        Shaders::new(method, flags, it, Range::All).keys().chain(refracting)
    })
}

impl Shading<'_> {
    pub(super) fn blended_batches(&self, Gpu { pipelines, hooks, .. }: &Gpu) -> Vec<Batch<'_>> {
        let classes =
            self.in_view.blend.iter().copied().filter(|_| !self.shows_blended_as_opaque());
        batches::gather(classes, |kind| {
            let it = Specialization::new(kind.with_hooks(&hooks.material), 0);
            let keys = Shaders::new(self.method(), self.flags(), it, Range::All).keys();
            self.are_ready(pipelines, keys).then_some(it)
        })
    }

    /// Within the pass that has shaded the picture.
    pub(super) fn blend_in(&self, render: &mut Render, batches: &[Batch]) {
        self.draw_range(render, batches, Range::All, None);
    }

    /// In passes of its own.
    pub(super) fn blend_after(&self, recorder: &mut Recorder, batches: &[Batch]) {
        let targets = &self.state.targets;
        let color = || keep_color(&targets.color);
        if !self.refracts(&recorder.gpu.pipelines, batches) {
            return self
                .blend_in(&mut recorder.render(Pass::Blend, color(), self.bin_depth()), batches);
        }
        let new = || GlassTargets::new(recorder.gpu, targets.needs.size, self.method().color);
        let glass = targets.glass.get_or_init(new);
        let depth = |clear| depth_target(&glass.depth, clear);
        self.draw_glass_depth(&mut recorder.render(Pass::Blend, None, depth(true)), batches);
        let draw = |recorder: &mut Recorder, range| {
            let mut render = recorder.render(Pass::Blend, color(), depth(false));
            self.draw_range(&mut render, batches, range, Some(glass));
        };
        draw(recorder, Range::BehindGlass);
        glass.capture(recorder, &targets.color);
        draw(recorder, Range::FromGlassOn);
    }

    /// Until all its pipelines are ready, glass is drawn plain.
    fn refracts(&self, pipelines: &Pipelines, batches: &[Batch]) -> bool {
        let keys =
            |batch: &Batch| refracting_keys(self.method(), self.flags(), batch.specialization);
        self.method().profile == Profile::Desktop
            && self.state.mode.is_lit()
            && batches.iter().any(|batch| batch.specialization.kind.is_glass())
            && self.are_ready(pipelines, batches.iter().flat_map(keys))
    }

    fn are_ready(
        &self,
        pipelines: &Pipelines,
        mut keys: impl Iterator<Item = PipelineKey>,
    ) -> bool {
        !self.state.is_compiling || keys.all(|key| pipelines.is_ready(&key))
    }

    /// Each bin of the `batches`, the farthest first.
    fn bins<'b>(&self, batches: &'b [Batch]) -> impl Iterator<Item = (u32, &'b Batch<'b>)> {
        let lists = &self.state.visibility.culler.lists;
        let slices = lists.bins(PHASE_BLENDED).step_by(lists.blend_classes.max(1) as usize);
        slices.flat_map(move |slice| batches.iter().map(move |batch| (slice + batch.bin(), batch)))
    }

    fn draw_bin(&self, render: &mut Render, bin: u32) {
        let lists = &self.state.visibility.culler.lists;
        render.pass.draw_indirect(&lists.buffers.bins, bin_offset(bin));
    }

    fn draw_glass_depth(&self, render: &mut Render, batches: &[Batch]) {
        for (bin, batch) in self.bins(batches).filter(|(_, it)| it.specialization.kind.is_glass()) {
            render.bind(
                glass_depth(self.flags(), batch.specialization),
                self.resources(bin, Some(batch)),
            );
            self.draw_bin(render, bin);
        }
    }

    fn draw_range(
        &self,
        render: &mut Render,
        batches: &[Batch],
        range: Range,
        glass: Option<&GlassTargets>,
    ) {
        let (method, flags) = (self.method(), self.flags());
        for (bin, batch) in self.bins(batches) {
            let Shaders { tint, blend } = Shaders::new(method, flags, batch.specialization, range);
            let resources = (self.resources(bin, Some(batch)), glass.map(GlassTargets::resources));
            if let Some(tint) = tint {
                render.bind(tint, &resources);
                self.draw_bin(render, bin);
            }
            render.bind(blend, &resources);
            self.draw_bin(render, bin);
        }
    }
}
