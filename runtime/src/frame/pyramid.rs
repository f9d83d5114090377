//! The depth pyramid that occlusion culling tests against.

use glam::{Mat4, UVec2, UVec4};
use nanomesh_shaders::{self as shaders, PYRAMID_STEP};

use crate::gpu::{Bindings, Gpu, Recorder, Shader, groups_8x8};

const BUILD: Shader = Shader::new("cull::pyramid", "main").unzeroed();

/// It starts as zeros, which hide nothing.
pub(super) struct Pyramid {
    /// The camera that drew it.
    pub clip_from_world: Mat4,
    layout: shaders::Pyramid,
    uniform: wgpu::Buffer,
    depths: wgpu::Buffer,
}

impl Pyramid {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let mut words = 0;
        let levels = std::array::from_fn(|level| {
            let size = size.map(|side| side.div_ceil(2 << level));
            words += size.element_product();
            UVec4::new(size.x, size.y, words - size.element_product(), 0)
        });
        let (layout, uniform) =
            (shaders::Pyramid { levels }, gpu.uniform_buffer::<shaders::Pyramid>("pyramid"));
        gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&layout));
        let depths = gpu.storage_buffer("pyramid depths", 4 * u64::from(words));
        Self { clip_from_world: Mat4::IDENTITY, layout, uniform, depths }
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new().with("pyramid", &self.uniform).with("pyramid_depths", &self.depths)
    }

    /// Stops at a level of four texels a side, since no test reads a coarser one.
    pub fn build(&self, recorder: &mut Recorder, bindings: &Bindings, software: bool) {
        let mut pass = recorder.compute("depth pyramid");
        let levels = &self.layout.levels;
        for first in (0..levels.len()).step_by(PYRAMID_STEP as usize) {
            if first == 0 || levels[first - 1].x.max(levels[first - 1].y) > 4 {
                let number = pass.gpu.number("first_level", first as u32);
                let [x, y, z] = groups_8x8(levels[first].truncate().truncate());
                pass.bind(BUILD.with("software", software), &[&number, bindings], first > 0);
                pass.pass.dispatch_workgroups(x, y, z);
            }
        }
    }
}
