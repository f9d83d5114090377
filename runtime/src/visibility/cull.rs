//! Records the culling dispatches: instances, the BVH depth by depth, clusters, then binning.
//!
//! Each strides over its queue from a grid of fixed size. That needs no indirect arguments, and no
//! count can exceed the limit on workgroups.

use glam::UVec2;
use nanomesh_shaders::passes::cull::{bin, clusters, traverse};
use nanomesh_shaders::passes::raster::{cull_blended, cull_triangles};
use nanomesh_shaders::{
    COUNT_BINS, CULL_DEFORMED, Cull, FIRST_CLASS_BIN, Flags, PHASE_BLENDED, PHASE_EARLY,
};

use super::{hzb::Hzb, lists::Lists, viewpoint::Viewpoint};
use crate::context::Context;
use crate::gpu::{Compute, Gpu, PipelineKey, Recorder, Resources, Shader, bind};
use crate::stats::Pass;

const INSTANCES: Shader<traverse::VisitInstances> = Shader::compute(traverse::VisitInstances);
const NODES: Shader<traverse::VisitNodes> = Shader::compute(traverse::VisitNodes);
const CLUSTERS: Shader<clusters::VisitCandidates> = Shader::compute(clusters::VisitCandidates);
const FALL_BACK: Shader<clusters::FallBack> = Shader::compute(clusters::FallBack);
const TRIANGLES: Shader<cull_triangles::Main> = Shader::compute(cull_triangles::Main).unzeroed();
const FINISH_TRIANGLES: Shader<cull_triangles::Finish> = Shader::compute(cull_triangles::Finish);
const SLICE: Shader<bin::SliceBlended> = Shader::compute(bin::SliceBlended);
const LAY_OUT: Shader<bin::LayOut> = Shader::compute(bin::LayOut).unzeroed();
const SCATTER: Shader<bin::Scatter> = Shader::compute(bin::Scatter);
const SORT: Shader<bin::SortBlended> = Shader::compute(bin::SortBlended);
const MARK_BLENDED: Shader<cull_blended::Mark> = Shader::compute(cull_blended::Mark).unzeroed();
const PLACE_BLENDED: Shader<cull_blended::Place> = Shader::compute(cull_blended::Place).unzeroed();
const LIST_BLENDED: Shader<cull_blended::List> = Shader::compute(cull_blended::List);

pub(super) fn pipelines(deformation: Flags) -> impl Iterator<Item = PipelineKey> {
    let deformed = [
        INSTANCES.with(deformation).key,
        NODES.with(deformation).key,
        CLUSTERS.with(deformation).key,
        FALL_BACK.with(deformation).key,
        TRIANGLES.with(deformation).key,
        MARK_BLENDED.with(deformation).key,
    ];
    let binning = [FINISH_TRIANGLES.key, SLICE.key, LAY_OUT.key, SCATTER.key, SORT.key];
    [PLACE_BLENDED.key, LIST_BLENDED.key].into_iter().chain(deformed).chain(binning)
}

/// The buffers that one camera is culled with.
pub(crate) struct Culler {
    pub lists: Lists,
    /// The uniform of the camera that draws.
    pub view: wgpu::Buffer,
    pub(super) hzb: Hzb,
}

impl Culler {
    /// One that tests no occlusion needs a `size` of only one pixel.
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let view = gpu.uniform_buffer::<nanomesh_shaders::View>("view");
        Self { lists: Lists::new(gpu), view, hzb: Hzb::new(gpu, size) }
    }

    /// With the scene's.
    pub(super) fn resources<'a>(&'a self, context: &Context<'a>) -> impl Resources + use<'a> {
        let own = (bind!(view: &self.view), self.lists.resources(), self.hzb.resources());
        (own, context.gpu_scene.resources())
    }
}

/// One run of culling, which may have several phases.
pub(super) struct Culling<'a> {
    pub context: &'a Context<'a>,
    pub culler: &'a Culler,
    pub pass: Pass,
    /// Whether to cull single triangles for the hardware too.
    pub culls_triangles: bool,
    /// Each phase fills in its own number and bins.
    pub uniform: Cull,
}

impl<'a> Culling<'a> {
    /// With no tests, no prefetching and a flat LOD curve.
    pub fn new(
        context: &'a Context<'a>,
        culler: &'a Culler,
        viewpoint: &Viewpoint,
        threshold: f32,
    ) -> Self {
        let (scene, lists) = (context.gpu_scene, &culler.lists);
        let uniform = Cull {
            clip_from_world: viewpoint.clip_from_world,
            eye: viewpoint.eye,
            orthographic: viewpoint.orthographic.into(),
            forward: viewpoint.forward,
            pixels_per_unit: viewpoint.pixels_per_unit,
            size: viewpoint.size,
            near: viewpoint.near,
            threshold: threshold.max(1e-20),
            stamp: lists.stamp,
            instance_count: scene.instance_slots(),
            node_capacity: lists.capacity.nodes,
            candidate_capacity: lists.capacity.candidates,
            visible_capacity: lists.capacity.visible,
            fallback_capacity: lists.capacity.fallbacks,
            triangle_capacity: lists.capacity.triangles,
            blend_classes: lists.blend_classes,
            material_feedback: scene.feedback.first_material,
            flags: if context.deforms { 0 } else { CULL_DEFORMED },
            curve_start: 1.0,
            ..Default::default()
        };
        Self { context, culler, pass: Pass::Cull, culls_triangles: false, uniform }
    }

    pub fn resources(&self) -> impl Resources {
        self.culler.resources(self.context)
    }

    /// Fills the bins of a phase. The early one starts the run.
    pub fn run(&self, recorder: &mut Recorder, phase: u32) {
        let (lists, deformation) = (&self.culler.lists, self.context.deformation());
        let (resources, listed) = (&self.resources(), self.grid(lists.capacity.visible));
        let mut pass = self.begin(recorder, phase);
        if phase == PHASE_BLENDED {
            pass.dispatch(SLICE, resources, listed);
        } else {
            self.traverse(&mut pass, phase);
            pass.dispatch(CLUSTERS.with(deformation), resources, listed);
            if self.context.gpu_scene.totals.clusters > lists.capacity.visible.into() {
                let instances = self.grid(self.uniform.instance_count);
                pass.dispatch(FALL_BACK.with(deformation), resources, instances);
            }
        }
        pass.dispatch(LAY_OUT, resources, [1; 3]);
        pass.dispatch(SCATTER, resources, listed);
        let clusters = lists.capacity.visible.clamp(1, 2 * lists.most_workgroups);
        if phase == PHASE_BLENDED {
            pass.dispatch(SORT, resources, listed);
            if self.context.settings.culling {
                pass.dispatch(MARK_BLENDED.with(deformation), resources, [clusters, 1, 1]);
                pass.dispatch(PLACE_BLENDED, resources, [1; 3]);
                pass.dispatch(LIST_BLENDED, resources, listed);
            }
        } else if self.culls_triangles && lists.raster_bins > FIRST_CLASS_BIN {
            pass.dispatch(TRIANGLES.with(deformation), resources, [clusters, 1, 1]);
            pass.dispatch(FINISH_TRIANGLES, resources, [lists.raster_bins.div_ceil(64), 1, 1]);
        }
    }

    /// Only reports the pages that it wants.
    pub fn request_pages(&self, recorder: &mut Recorder) {
        self.traverse(&mut self.begin(recorder, PHASE_EARLY), PHASE_EARLY);
    }

    fn begin<'r>(&self, recorder: &'r mut Recorder, phase: u32) -> Compute<'r> {
        let lists = &self.culler.lists;
        if phase == PHASE_EARLY {
            let counters = COUNT_BINS + lists.bins(PHASE_BLENDED).end;
            recorder.encoder.clear_buffer(&lists.buffers.work, 0, Some(4 * u64::from(counters)));
        }
        let bins = lists.bins(phase);
        let uniform =
            Cull { phase, first_bin: bins.start, bin_count: bins.len() as u32, ..self.uniform };
        recorder.write(&lists.uniform, 0, &[uniform]);
        recorder.compute(self.pass)
    }

    /// The late phase starts one step higher, from deferred nodes rather than their children.
    fn traverse(&self, pass: &mut Compute, phase: u32) {
        let (resources, nodes) = (&self.resources(), self.grid(self.culler.lists.capacity.nodes));
        let displacement = self.context.displacement();
        if phase == PHASE_EARLY {
            pass.dispatch(
                INSTANCES.with(displacement),
                resources,
                self.grid(self.uniform.instance_count),
            );
        }
        for depth in 0..self.context.gpu_scene.bvh_depth() + u32::from(phase != PHASE_EARLY) {
            pass.dispatch(NODES.with(displacement), (bind!(tree_depth: depth), resources), nodes);
        }
    }

    fn grid(&self, items: u32) -> [u32; 3] {
        [items.div_ceil(64).clamp(1, self.culler.lists.most_workgroups), 1, 1]
    }
}
