//! The screen side of both tracers: a grid of probes that is traced, averaged and filtered.

use glam::UVec2;
use nanomesh_shaders::Flags;
use nanomesh_shaders::lighting::{Placement, ProbeGrid};
use nanomesh_shaders::passes::lighting::{gather, survey};

use super::inputs::LitView;
use super::stillness::Stillness;
use crate::device::Capabilities;
use crate::gpu::{PipelineKey, Recorder, Resources, Shader, bind, workgroups_8x8};
use crate::settings::{Gi, Profile, nearest_power_of_two};
use crate::stats::Pass;

const SURVEY: Shader<survey::ProbeSites> = Shader::compute(survey::ProbeSites);
const MOTION: Shader<survey::ProbeMotion> = Shader::compute(survey::ProbeMotion);
const PLACE: Shader<gather::Place> = Shader::compute(gather::Place);
const TRACE: Shader<gather::Trace> = Shader::compute(gather::Trace);
const INTEGRATE: Shader<gather::Integrate> = Shader::compute(gather::Integrate);
const BLUR: Shader<gather::Blur> = Shader::compute(gather::Blur);
/// A probe's texels, which lie side by side.
const TEXELS: u32 = 2;
/// The square roots of about how many probes the two tracers place. At 1920×1080 that is one for
/// 16×16 pixels and one for 4×4.
const BRICK_PROBES: f32 = 90.0;
const CONE_PROBES: f32 = 360.0;
/// Keeps the rays within one storage binding, whatever the spacing that was asked for.
const MAX_PROBES: f32 = 1200.0;
/// The most frames that a probe averages, by the light's `Unrest`.
const HISTORY: [u32; 4] = [24, 10, 5, 0];

/// The stride, falloff and tolerance of each filter. The first takes the noise down far enough for
/// the second to tell it from a shadow.
const BRICK_FILTERS: &[(u32, f32, f32)] = &[(1, 0.5, 0.0), (2, 0.2, 0.1)];
/// With no history, cones need more. The first two together weigh every texel of the noise tile
/// alike, so that on a flat surface the noise cancels.
const CONE_FILTERS: &[(u32, f32, f32)] = &[(1, 0.447, 0.0), (3, 0.0, 0.0), (3, 0.25, 0.25)];

pub fn tracer(gi: Gi) -> Flags {
    Flags::CONES.when(gi == Gi::Cones)
}

pub fn pipelines(gi: Gi, deformation: Flags) -> [PipelineKey; 6] {
    let flags = tracer(gi);
    [
        SURVEY.with(deformation).key,
        MOTION.with(deformation).key,
        PLACE.with(flags).key,
        TRACE.with(flags).key,
        INTEGRATE.with(flags).key,
        BLUR.with(flags).key,
    ]
}

/// This frame's grid and rays.
pub fn plan(lit: &LitView, stillness: &Stillness, device: &Capabilities) -> ProbeGrid {
    let (settings, size) = (lit.settings(), lit.view.size);
    let side = (size.x as f32 * size.y as f32).sqrt();
    let mut grid = if settings.gi == Gi::Cones {
        let rays = nearest_power_of_two(settings.cones.count, 1, 8);
        let spacing = settings.cones.spacing.unwrap_or((side / CONE_PROBES).round() as u32);
        ProbeGrid {
            spacing: spacing.clamp((side / MAX_PROBES).ceil() as u32, 256),
            rays,
            blue_noise: settings.cones.blue_noise.into(),
            ..Default::default()
        }
    } else {
        // The mobile profile spreads a probe's 64 directions over four frames.
        let rays = if lit.context.settings.profile == Profile::Mobile && !settings.offline {
            16
        } else {
            64
        };
        let (sequence, history) = match settings.offline {
            true => (stillness.frames, stillness.frames),
            false => (lit.view.frame, HISTORY[stillness.unrest as usize]),
        };
        ProbeGrid {
            spacing: ((side / BRICK_PROBES).round() as u32).max(3),
            rays,
            sequence,
            history: (history * lit.view.has_history) as f32,
            blue_noise: 1,
            ..Default::default()
        }
    };
    grid.spacing = grid.spacing.max(size.x.div_ceil(device.texture_side / TEXELS));
    grid.count = size.map(|pixels| pixels.div_ceil(grid.spacing));
    grid
}

/// One view's probes.
pub struct Probes {
    grid: ProbeGrid,
    uniform: wgpu::Buffer,
    placements: wgpu::Buffer,
    rays: wgpu::Buffer,
    /// The latest averages, and the ones before.
    averages: [wgpu::TextureView; 2],
    filtered: wgpu::TextureView,
}

impl Probes {
    pub fn new(recorder: &mut Recorder, grid: ProbeGrid) -> Self {
        let uniform = recorder.gpu.uniform_buffer::<ProbeGrid>("probe grid");
        recorder.write(&uniform, 0, &[grid]);
        let gpu = &*recorder.gpu;
        let count = u64::from(grid.count.element_product());
        let (format, usage) =
            (wgpu::TextureFormat::Rgba32Uint, wgpu::TextureUsages::STORAGE_BINDING);
        let texture = || gpu.texture("probes", grid.count * UVec2::new(TEXELS, 1), format, usage);
        Self {
            grid,
            uniform,
            placements: gpu.storage_buffer("placements", count * size_of::<Placement>() as u64),
            rays: gpu.storage_buffer("rays", count * u64::from(grid.rays) * 4),
            averages: [texture(), texture()],
            filtered: texture(),
        }
    }

    pub fn suits(&self, grid: &ProbeGrid) -> bool {
        (self.grid.count, self.grid.spacing, self.grid.rays)
            == (grid.count, grid.spacing, grid.rays)
    }

    pub fn bytes(&self) -> u64 {
        let texels = u64::from(self.grid.count.element_product() * TEXELS);
        self.placements.size() + self.rays.size() + 3 * 16 * texels
    }

    /// The filtered light.
    pub fn resources(&self) -> impl Resources {
        bind!(probe_grid: &self.uniform, probes: &self.filtered)
    }

    pub fn trace(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        world: impl Resources,
        grid: ProbeGrid,
    ) {
        let gi = lit.settings().gi;
        self.averages.reverse();
        let [latest, before] = &self.averages;
        let own = bind!(probe_grid: &self.uniform, placements: &self.placements, rays: &self.rays);
        let (shared, flags) = ((own, world, lit.resources()), tracer(gi));
        let between = |source, target| (bind!(probes: source, next_probes: target), &shared);
        let per_probe = workgroups_8x8(grid.count);
        let per_ray = [(grid.count.x * grid.rays).div_ceil(64), grid.count.y, 1];
        recorder.write(&self.uniform, 0, &[grid]);
        let mut pass = recorder.compute(Pass::GiGuide);
        pass.dispatch(SURVEY.with(lit.context.deformation()), &shared, per_probe);
        pass.dispatch(MOTION.with(lit.context.deformation()), &shared, per_probe);
        drop(pass);
        let mut pass = recorder.compute(Pass::GiTrace);
        pass.dispatch(PLACE.with(flags), between(before, latest), per_probe);
        pass.dispatch(TRACE.with(flags), between(before, latest), per_ray);
        drop(pass);
        recorder.compute(Pass::GiFilter).dispatch(
            INTEGRATE.with(flags),
            between(before, latest),
            per_probe,
        );
        let (filters, mut source) =
            (if gi == Gi::Cones { CONE_FILTERS } else { BRICK_FILTERS }, latest);
        for (index, &(filter_stride, filter_falloff, filter_tolerance)) in
            filters.iter().enumerate()
        {
            // The older averages are free by now, and the last filter must end in `filtered`.
            let target = [before, &self.filtered][(filters.len() - index) % 2];
            recorder.write(
                &self.uniform,
                0,
                &[ProbeGrid { filter_stride, filter_falloff, filter_tolerance, ..grid }],
            );
            recorder.compute(Pass::GiFilter).dispatch(
                BLUR.with(flags),
                between(source, target),
                per_probe,
            );
            source = target;
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Affine3A, Vec3};

    use super::*;
    use crate::lighting::GiVolume;
    use crate::{Asset, Camera, Headless, Renderer, Sky, View};

    #[test]
    fn cones_give_zero_on_the_sky_and_outside_the_volume() {
        let (gpu, file) =
            (Headless::baseline().unwrap(), tempfile::NamedTempFile::with_suffix(".glb").unwrap());
        nanomesh_fixtures::rooms::ground(20.0, 0.5).write(&file);
        let pack = nanomesh_cooker::cook(file.path(), &Default::default()).unwrap().pack;
        let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue).unwrap();
        let pack = renderer.scene.add_pack(Asset::from_source("ground", pack).unwrap()).unwrap();
        renderer.scene.spawn(pack, Affine3A::IDENTITY).unwrap();
        renderer.scene.set_sky(Sky::color(Vec3::ONE));
        let lighting = &mut renderer.settings.lighting;
        (lighting.gi, lighting.offline) = (Gi::Cones, true);
        lighting.volumes.push(GiVolume {
            resolution: 16,
            ..GiVolume::new([Vec3::splat(-2.0), Vec3::splat(2.0)])
        });
        let (mut view, camera) =
            (View::new(48, 32), Camera::look_at(Vec3::new(0.0, 2.0, 5.0), Vec3::ZERO, 1.0));
        gpu.submit(|encoder| {
            renderer.update(encoder);
            renderer.render(encoder, &mut view, &camera).unwrap();
        });
        let probes: Vec<[u32; 4]> =
            gpu.read_texture(view.lighting.probes.unwrap().filtered.texture());
        let mut seen = [0; 3];
        for &[site, light] in probes.as_chunks().0 {
            let position = Vec3::from_slice(&site.map(f32::from_bits));
            let (sky, outside) = (site[3] == 0, position.abs().max_element() >= 2.0);
            seen[if sky { 0 } else { 1 + usize::from(outside) }] += 1;
            let magnitudes = light.into_iter().map(|halves| halves & 0x7fff_7fff);
            assert_eq!(magnitudes.max() == Some(0), sky || outside, "{position}");
        }
        assert!(seen.iter().all(|&count| count > 50), "{seen:?}");
    }
}
