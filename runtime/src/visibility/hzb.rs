//! The hierarchical Z-buffer that occlusion culling tests against.

use glam::{Mat4, UVec2, UVec4};
use nanomesh_shaders::{self as shaders, Flags, HZB_STEP, passes::cull::hzb};

use crate::gpu::{Gpu, Recorder, Resources, Shader, bind, workgroups_8x8};
use crate::stats::Pass;

pub(super) const BUILD: Shader<hzb::Main> = Shader::compute(hzb::Main).unzeroed();

/// It starts as zeros, which hide nothing.
pub(super) struct Hzb {
    /// The camera that drew it.
    pub clip_from_world: Mat4,
    layout: shaders::Hzb,
    uniform: wgpu::Buffer,
    depths: wgpu::Buffer,
}

impl Hzb {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let mut words = 0;
        let levels = std::array::from_fn(|level| {
            let size = size.map(|side| side.div_ceil(2 << level));
            words += size.element_product();
            UVec4::new(size.x, size.y, words - size.element_product(), 0)
        });
        let (layout, uniform) =
            (shaders::Hzb { levels }, gpu.uniform_buffer::<shaders::Hzb>("hzb"));
        gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&layout));
        let depths = gpu.storage_buffer("hzb depths", 4 * u64::from(words));
        Self { clip_from_world: Mat4::IDENTITY, layout, uniform, depths }
    }

    pub fn resources(&self) -> impl Resources {
        bind!(hzb: &self.uniform, hzb_depths: &self.depths)
    }

    /// Stops at a level of four texels a side, since no test reads a coarser one.
    pub fn build(&self, recorder: &mut Recorder, resources: impl Resources, flags: Flags) {
        let mut pass = recorder.compute(Pass::Hzb);
        let levels = &self.layout.levels;
        for first in (0..levels.len()).step_by(HZB_STEP as usize) {
            if first == 0 || levels[first - 1].x.max(levels[first - 1].y) > 4 {
                let workgroups = workgroups_8x8(levels[first].truncate().truncate());
                let resources = (bind!(first_level: first as u32), &resources);
                pass.dispatch(BUILD.with(flags), resources, workgroups);
            }
        }
    }
}
