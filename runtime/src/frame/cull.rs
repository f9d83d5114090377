//! Records the culling dispatches: instances, the BVH depth by depth, clusters, then binning.
//!
//! Each strides over its queue from a grid of fixed size. That needs no indirect arguments, and no
//! count can exceed the limit on workgroups.

use glam::{Mat4, UVec2, Vec2, Vec3};
use nanomesh_shaders::{self as shaders, COUNT_BINS, Cull, PHASE_BLENDED, PHASE_EARLY};

use super::lists::Lists;
use crate::gpu::{Bindings, Compute, Recorder, Shader};
use crate::{Camera, Scene};

const INSTANCES: Shader = Shader::new("cull::traverse", "visit_instances");
const NODES: Shader = Shader::new("cull::traverse", "visit_nodes");
const CLUSTERS: Shader = Shader::new("cull::clusters", "visit_candidates");
const FALL_BACK: Shader = Shader::new("cull::clusters", "fall_back");
const SIEVE: Shader = Shader::new("raster::sieve", "main").unzeroed();
const FINISH_SIEVE: Shader = Shader::new("raster::sieve", "finish");
const SLICE: Shader = Shader::new("cull::bin", "slice_blended");
const LAY_OUT: Shader = Shader::new("cull::bin", "lay_out").unzeroed();
const SCATTER: Shader = Shader::new("cull::bin", "scatter");
const SORT: Shader = Shader::new("cull::bin", "sort_blended");

/// A camera as culling sees it.
#[derive(Clone, Copy, Default)]
pub(super) struct Viewpoint {
    pub clip_from_world: Mat4,
    pub orthographic: bool,
    eye: Vec3,
    forward: Vec3,
    pixels_per_unit: f32,
    near: f32,
    size: UVec2,
}

impl Viewpoint {
    /// Also returns the uniform for drawing from it, with no history.
    pub fn new(
        view_from_world: Mat4,
        clip_from_view: Mat4,
        size: UVec2,
        jitter: Vec2,
    ) -> (Self, shaders::View) {
        let shift =
            Mat4::from_translation((jitter * Vec2::new(2.0, -2.0) / size.as_vec2()).extend(0.0));
        let (world_from_view, view_from_clip) =
            (view_from_world.inverse(), (shift * clip_from_view).inverse());
        let unjittered_clip_from_world = clip_from_view * view_from_world;
        let orthographic = clip_from_view.z_axis.w == 0.0;
        let viewpoint = Self {
            clip_from_world: shift * unjittered_clip_from_world,
            orthographic,
            eye: world_from_view.w_axis.truncate(),
            forward: -world_from_view.z_axis.truncate().normalize_or_zero(),
            pixels_per_unit: clip_from_view.y_axis.y.abs() * size.y as f32 * 0.5,
            near: (-view_from_clip.project_point3(Vec3::Z).z).max(1e-7),
            size,
        };
        let uniform = shaders::View {
            clip_from_world: viewpoint.clip_from_world,
            world_from_clip: world_from_view * view_from_clip,
            unjittered_clip_from_world,
            previous_clip_from_world: unjittered_clip_from_world,
            eye: viewpoint.eye,
            orthographic: orthographic.into(),
            forward: viewpoint.forward,
            pixels_per_unit: viewpoint.pixels_per_unit,
            size,
            jitter,
            ..Default::default()
        };
        (viewpoint, uniform)
    }

    pub fn of_camera(camera: &Camera, size: UVec2, jitter: Vec2) -> (Self, shaders::View) {
        let clip_from_view = camera.clip_from_view(size.x as f32 / size.y as f32);
        Self::new(camera.world_from_view.inverse().into(), clip_from_view, size, jitter)
    }
}

/// One run of culling, which may have several phases.
pub(super) struct Culling<'a> {
    pub scene: &'a Scene,
    pub lists: &'a Lists,
    pub bindings: &'a Bindings,
    pub label: &'static str,
    /// Whether to cull single triangles for the hardware too.
    pub sieves: bool,
    /// Each phase fills in its own number and bins.
    pub uniform: Cull,
}

impl<'a> Culling<'a> {
    /// With no tests, no scouts and a flat LOD curve.
    pub fn new(
        scene: &'a Scene,
        lists: &'a Lists,
        bindings: &'a Bindings,
        viewpoint: &Viewpoint,
        threshold: f32,
    ) -> Self {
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
            instance_count: scene.uploaded.instance_slots,
            node_capacity: lists.capacity.nodes,
            candidate_capacity: lists.capacity.candidates,
            visible_capacity: lists.capacity.visible,
            fallback_capacity: lists.capacity.fallbacks,
            sieve_capacity: lists.capacity.triangles,
            blend_classes: lists.blend_classes,
            material_feedback: scene.streaming.material_feedback,
            curve_start: 1.0,
            ..Default::default()
        };
        Self { scene, lists, bindings, label: "cull", sieves: false, uniform }
    }

    /// Fills the bins of a phase. The early one starts the run.
    pub fn run(&self, recorder: &mut Recorder, phase: u32) {
        let mut pass = self.begin(recorder, phase);
        let (sets, listed) = (&[self.bindings], self.grid(self.lists.capacity.visible));
        if phase == PHASE_BLENDED {
            pass.dispatch(SLICE, sets, listed);
        } else {
            let deformed = self.scene.uploaded.has_deformed;
            self.traverse(&mut pass, phase);
            pass.dispatch(CLUSTERS.with("deformed", deformed), sets, listed);
            if self.can_overflow() {
                pass.dispatch(
                    FALL_BACK.with("deformed", deformed),
                    sets,
                    self.grid(self.uniform.instance_count),
                );
            }
        }
        pass.dispatch(LAY_OUT, sets, [1; 3]);
        pass.dispatch(SCATTER, sets, listed);
        if phase == PHASE_BLENDED {
            pass.dispatch(SORT, sets, listed);
        } else if self.sieves && self.lists.raster_bins > 1 {
            let clusters = self.lists.capacity.visible.clamp(1, 2 * self.lists.most_groups);
            pass.dispatch(
                SIEVE.with("deformed", self.scene.uploaded.has_deformed),
                sets,
                [clusters, 1, 1],
            );
            pass.dispatch(FINISH_SIEVE, sets, [self.lists.raster_bins.div_ceil(64), 1, 1]);
        }
    }

    /// Only reports the pages that it wants.
    pub fn request_pages(&self, recorder: &mut Recorder) {
        self.traverse(&mut self.begin(recorder, PHASE_EARLY), PHASE_EARLY);
    }

    fn can_overflow(&self) -> bool {
        self.scene.uploaded.totals.clusters > self.lists.capacity.visible.into()
    }

    fn begin<'r>(&self, recorder: &'r mut Recorder, phase: u32) -> Compute<'r> {
        if phase == PHASE_EARLY {
            let counters = COUNT_BINS + self.lists.bins(PHASE_BLENDED).end;
            recorder.encoder.clear_buffer(
                &self.lists.buffers.work,
                0,
                Some(4 * u64::from(counters)),
            );
        }
        let bins = self.lists.bins(phase);
        let uniform =
            Cull { phase, first_bin: bins.start, bin_count: bins.len() as u32, ..self.uniform };
        recorder.write(&self.lists.uniform, 0, &[uniform]);
        recorder.compute(self.label)
    }

    /// The late phase starts one step higher, from deferred nodes rather than their children.
    fn traverse(&self, pass: &mut Compute, phase: u32) {
        if phase == PHASE_EARLY {
            pass.dispatch(INSTANCES, &[self.bindings], self.grid(self.uniform.instance_count));
        }
        for depth in 0..self.scene.uploaded.bvh_depth + u32::from(phase != PHASE_EARLY) {
            let number = pass.gpu.number("tree_depth", depth);
            pass.bind(NODES, &[&number, self.bindings], depth > 0);
            pass.pass.dispatch_workgroups(self.grid(self.lists.capacity.nodes)[0], 1, 1);
        }
    }

    fn grid(&self, items: u32) -> [u32; 3] {
        [items.div_ceil(64).clamp(1, self.lists.most_groups), 1, 1]
    }
}
