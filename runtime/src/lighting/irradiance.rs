//! The irradiance volume around a view's camera, from which the host's shaders take indirect light.

use glam::Vec4;
use nanomesh_shaders::lighting::{IRRADIANCE_LEVELS, IRRADIANCE_SIDE, IrradianceGrid};
use nanomesh_shaders::passes::lighting::irradiance_trace;

use super::inputs::LitView;
use super::stillness::Stillness;
use super::world::World;
use crate::gpu::{Gpu, Recorder, Resources, Shader, bind};
use crate::settings::Profile;
use crate::stats::Pass;

pub const TRACE: Shader<irradiance_trace::Main> =
    Shader::compute(irradiance_trace::Main).unzeroed();
/// The finest cells, in voxels. Each further level is three times as wide.
const FINEST_CELL: f32 = 4.0;
/// The frames from one tracing of a probe to the next, on `desktop` and on `mobile`. Either way
/// that is about half as many rays as the screen probes take.
const PERIOD: [u32; 2] = [4, 12];
/// The most tracings that a probe averages, by the light's `Unrest`.
const HISTORY: [u32; 4] = [15, 5, 1, 0];

pub struct Irradiance {
    grid: IrradianceGrid,
    uniform: wgpu::Buffer,
    probes: wgpu::Buffer,
}

impl Irradiance {
    /// One that is not `traced` has no probes, and gives the sky's light.
    pub fn new(gpu: &Gpu, traced: bool) -> Self {
        let probes = IRRADIANCE_SIDE.pow(3) * IRRADIANCE_LEVELS * u32::from(traced);
        Self {
            grid: IrradianceGrid::default(),
            uniform: gpu.uniform_buffer::<IrradianceGrid>("irradiance grid"),
            probes: gpu.storage_buffer("irradiance probes", 64 * u64::from(probes)),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.probes.size()
    }

    pub fn resources(&self) -> impl Resources {
        bind!(irradiance_grid: &self.uniform, irradiance_probes: &self.probes)
    }

    pub fn trace(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        world: &World,
        stillness: &Stillness,
    ) {
        let finest = world.voxels.grid.levels[0].voxel_size * FINEST_CELL;
        let window = |level: usize| -> Vec4 {
            let cell = finest * 3f32.powi(level as i32);
            ((lit.view.eye / cell).round() - IRRADIANCE_SIDE as f32 / 2.0).extend(cell)
        };
        let mobile = lit.context.settings.profile == Profile::Mobile;
        let (period, history) = match lit.settings().offline {
            true => (1, stillness.frames.min(HISTORY[0])),
            false => (PERIOD[usize::from(mobile)], HISTORY[stillness.unrest as usize]),
        };
        self.grid = IrradianceGrid {
            windows: std::array::from_fn(window),
            previous_windows: self.grid.windows,
            levels: IRRADIANCE_LEVELS,
            period,
            frame: self.grid.frame.wrapping_add(1),
            history,
        };
        recorder.write(&self.uniform, 0, &[self.grid]);
        let workgroups = [1, 1, IRRADIANCE_LEVELS].map(|cubes| cubes * IRRADIANCE_SIDE);
        let resources = (self.resources(), world.resources(), lit.resources());
        recorder.compute(Pass::GiTrace).dispatch(TRACE, resources, workgroups);
    }
}
