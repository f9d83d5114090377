//! Draws the bins of a phase, in hardware and in compute.

use nanomesh_shaders::passes::raster::{hardware, merge, software};
use nanomesh_shaders::{
    BIN_DEFORMED, BIN_FADING, BIN_MASKED_SOFTWARE, BINS_PER_CLASS, EntryPoint, FIRST_CLASS_BIN,
    Flags, PHASE_EARLY, PHASE_LATE,
};

use super::cull::Culler;
use super::lists::bin_offset;
use super::targets::{DEPTH_FORMAT, ID_FORMAT, Targets};
use crate::context::Context;
use crate::device::Capabilities;
use crate::gpu::{
    Compute, PipelineKey, RasterState, Recorder, Render, Resources, Shader, bind, workgroups_8x8,
};
use crate::gpu_scene::InView;
use crate::scene::{MapKey, RasterClass};
use crate::stats::Pass;

const SOFTWARE: Shader<software::Main> = Shader::compute(software::Main).unzeroed();
const MERGE: Shader<merge::Main> = Shader::compute(merge::Main);

/// The bins of a run of culling.
pub(crate) struct Bins<'a> {
    pub context: &'a Context<'a>,
    pub culler: &'a Culler,
    pub in_view: &'a InView<'a>,
}

impl Bins<'_> {
    /// Makes one indirect draw per bin of a phase that can hold anything. `shader` gives the stages
    /// and the state for a class; its flags are added here.
    pub fn draw<V: EntryPoint, F: EntryPoint>(
        &self,
        render: &mut Render,
        phase: u32,
        further: impl Resources,
        shader: impl Fn(&RasterClass) -> Shader<(V, F)>,
    ) {
        let (scene, lists) = (self.context.gpu_scene, &self.culler.lists);
        let shared = (self.culler.resources(self.context), further);
        let deforms = self.context.deforms && scene.has_deformed;
        let kinds = (0..BIN_MASKED_SOFTWARE).filter(|kind| kind & BIN_DEFORMED == 0 || deforms);
        for &(number, class) in &self.in_view.raster {
            let mask = self.mask(class.mask.flatten());
            for kind in kinds.clone() {
                let bin = self.first_of_class(phase, number) + kind;
                let deformation = Flags::DEFORMED.when(kind & BIN_DEFORMED != 0);
                let shader =
                    shader(class).with(flags(class) | deformation | self.context.displacement());
                render.bind(shader, (bind!(bin_index: bin), &mask, &shared));
                render.pass.draw_indirect(&lists.buffers.bins, bin_offset(bin));
            }
        }
    }

    /// The same for a camera's fading clusters that would otherwise discard no pixel.
    pub fn draw_fading<V: EntryPoint, F: EntryPoint>(
        &self,
        render: &mut Render,
        phase: u32,
        further: impl Resources,
        shader: impl Fn(&RasterClass) -> Shader<(V, F)>,
    ) {
        let lists = &self.culler.lists;
        let shared = (self.culler.resources(self.context), self.mask(None), further);
        let classes = self.in_view.raster.iter().map(|&(_, class)| class);
        let fades = self.context.gpu_scene.has_faded() || classes.clone().any(|class| class.voxels);
        for class in classes.filter(|class| fades && class.mask.is_none() && !class.voxels) {
            let bin = lists.bins(phase).start + BIN_FADING + u32::from(class.double_sided);
            let shader = shader(class).with(Flags::FADING | self.context.deformation());
            render.bind(shader, (bind!(bin_index: bin), &shared));
            render.pass.draw_indirect(&lists.buffers.bins, bin_offset(bin));
        }
    }

    fn first_of_class(&self, phase: u32, class: u32) -> u32 {
        self.culler.lists.bins(phase).start + FIRST_CLASS_BIN + class * BINS_PER_CLASS
    }

    pub(super) fn mask(&self, map: MapKey) -> impl Resources {
        let (scene, (texture, sampler)) = (self.context.gpu_scene, map.unzip());
        bind!(
            mask_texture: scene.textures.view(texture),
            mask_sampler: scene.materials.samplers.get(sampler.unwrap_or_default()),
        )
    }
}

fn flags(class: &RasterClass) -> Flags {
    Flags::MASKED.when(class.mask.is_some()) | Flags::VOXELS.when(class.voxels)
}

/// The pipelines that [`Bins::draw`] may take for any material. They are few and small, so all are
/// compiled at the start, and no new material waits for one.
pub(super) fn variants<P>(
    shader: impl Fn(&RasterClass) -> Shader<P>,
    deformation: Flags,
) -> impl Iterator<Item = PipelineKey> {
    (0..10).map(move |bits| {
        let mask = (bits & 2 != 0).then_some(None);
        let class = RasterClass { mask, double_sided: bits & 4 != 0, voxels: bits & 8 != 0 };
        let kept = Flags::DISPLACED | Flags::DEFORMED.when(bits & 1 != 0);
        shader(&class).with(flags(&class) | (deformation & kept)).key
    })
}

/// Those of [`Bins::draw_fading`].
pub(super) fn fading_variants(deformation: Flags) -> [PipelineKey; 2] {
    let class = |double_sided| RasterClass { mask: None, double_sided, voxels: false };
    [false, true].map(|sides| id_shader(&class(sides)).with(Flags::FADING | deformation).key)
}

/// Back faces are culled unless the class is double-sided. Voxels have none.
pub(crate) fn face_culling(class: &RasterClass) -> RasterState {
    RasterState {
        cull: (!class.double_sided && !class.voxels).then_some(wgpu::Face::Back),
        ..Default::default()
    }
}

/// Writes the visibility buffer.
pub(super) fn id_shader(class: &RasterClass) -> Shader<(hardware::Corner, hardware::StoreId)> {
    let (color, depth) = (Some(ID_FORMAT), Some((DEPTH_FORMAT, wgpu::CompareFunction::Greater)));
    let state = RasterState { color, depth, ..face_culling(class) };
    Shader::raster(hardware::Corner, hardware::StoreId, state)
}

/// The one that finds depths, and with 64-bit atomics ids too; else a second one finds those.
fn software_shaders(
    device: &Capabilities,
    deformation: Flags,
) -> (Shader<software::Main>, Option<Shader<software::Main>>) {
    let shader = SOFTWARE.with(deformation);
    let ids = (!device.wide_atomics).then(|| shader.with(Flags::IDS));
    (shader.with(Flags::WIDE_ATOMICS.when(device.wide_atomics)), ids)
}

pub(super) fn depth_only_shader(deformation: Flags) -> Shader<software::Main> {
    SOFTWARE.with(Flags::BOTH_SIDES | deformation)
}

pub(super) fn compute_pipelines(
    device: &Capabilities,
    deformation: Flags,
) -> impl Iterator<Item = PipelineKey> + use<> {
    let (depths, ids) = software_shaders(device, deformation);
    let either = |shader: Shader<_>| [shader.key, shader.with(Flags::MASKED).key];
    [depths].into_iter().chain(ids).flat_map(either).chain([MERGE.key])
}

impl Bins<'_> {
    /// Draws a phase's small clusters.
    pub(super) fn draw_software(&self, recorder: &mut Recorder, targets: &Targets, phase: u32) {
        let (depths, _) = software_shaders(&recorder.gpu.capabilities, self.context.deformation());
        self.dispatch_software(
            recorder.compute(Pass::ComputeRaster),
            targets.resources(),
            depths,
            &[phase],
        );
    }

    /// The same for a shadow map.
    pub(super) fn draw_depth_only(
        &self,
        recorder: &mut Recorder,
        targets: impl Resources,
        phase: u32,
    ) {
        let shader = depth_only_shader(self.context.deformation());
        self.dispatch_software(recorder.compute(Pass::ShadowRaster), targets, shader, &[phase]);
    }

    /// Finds the ids of the small clusters if that is still to do, then joins both rasterizers' work.
    pub(super) fn merge(&self, recorder: &mut Recorder, targets: &Targets, late: bool) {
        if let (_, Some(ids)) =
            software_shaders(&recorder.gpu.capabilities, self.context.deformation())
        {
            let phases = &[PHASE_EARLY, PHASE_LATE][..1 + usize::from(late)];
            self.dispatch_software(
                recorder.compute(Pass::ComputeRaster),
                targets.resources(),
                ids,
                phases,
            );
        }
        let resources = (self.culler.resources(self.context), targets.resources());
        recorder.compute(Pass::ComputeRaster).dispatch(
            MERGE,
            resources,
            workgroups_8x8(targets.size),
        );
    }

    /// One dispatch for all that is opaque, and one for each mask.
    fn dispatch_software(
        &self,
        mut pass: Compute,
        targets: impl Resources,
        shader: Shader<software::Main>,
        phases: &[u32],
    ) {
        let lists = &self.culler.lists;
        let shared = (self.culler.resources(self.context), targets);
        for &phase in phases {
            let masked = self.in_view.raster.iter().filter_map(|&(number, class)| {
                let bin = self.first_of_class(phase, number) + BIN_MASKED_SOFTWARE;
                Some((bin, shader.with(Flags::MASKED), class.mask?))
            });
            for (bin, shader, mask) in
                [(lists.bins(phase).start, shader, None)].into_iter().chain(masked)
            {
                let resources = (bind!(bin_index: bin), self.mask(mask), &shared);
                pass.dispatch_indirect(shader, resources, &lists.buffers.bins, bin_offset(bin));
            }
        }
    }
}
