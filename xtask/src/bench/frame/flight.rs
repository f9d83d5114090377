//! Flies our renderer along a scene's path.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use glam::Vec3;
use nanomesh_runtime::{
    Asset, Light, LightingSettings, ModelId, PackId, Pass, Player, Profile, Renderer, Settings,
    Stats, View,
};

use super::clock::{Clock, FrameTime};
use super::scenes::{FRAMES, Scene};
use crate::bench::report::{mib, quantile};

pub struct Flight<'a> {
    clock: &'a Clock,
    scene: Scene,
    pub renderer: Renderer,
    pub view: View,
    pack: Option<PackId>,
    models: Vec<ModelId>,
}

/// Median milliseconds over a path.
pub struct Medians {
    pub gpu: f64,
    pub cpu: f64,
    pub classify: f64,
    pub shade: f64,
}

/// Where character `index` is in its clips at a frame.
pub fn player(index: usize, frame: usize) -> Player {
    Player::looping(index % 20).at(index as f32 * 0.137 + frame as f32 / 60.0)
}

impl<'a> Flight<'a> {
    pub fn new(
        clock: &'a Clock,
        scene: Scene,
        profile: Profile,
        [width, height]: [u32; 2],
    ) -> Result<Self> {
        let mut renderer = Renderer::new(&clock.gpu.adapter, &clock.gpu.device, &clock.gpu.queue)?;
        renderer.settings =
            Settings { profile, lighting: LightingSettings::off(), ..Settings::default() };
        renderer.scene.add_light(Light::sun(Vec3::new(-1.0, -2.0, 1.0), Vec3::splat(3.0)));
        Ok(Self {
            clock,
            scene,
            renderer,
            view: View::new(width, height),
            pack: None,
            models: Vec::new(),
        })
    }

    /// Opens the pack afresh and draws one frame. Returns the milliseconds until that is finished.
    pub fn open(&mut self, path: &Path) -> Result<f64> {
        if let Some(pack) = self.pack.take() {
            self.models.drain(..).try_for_each(|model| self.renderer.scene.despawn(model))?;
            self.renderer.scene.remove_pack(pack)?;
            self.frame(0)?;
        }
        let start = Instant::now();
        let pack = *self.pack.insert(self.renderer.scene.add_pack(Asset::open(path)?)?);
        for place in (0..).map_while(|index| self.scene.copy(index)) {
            self.models.push(self.renderer.scene.spawn(pack, place)?);
        }
        self.frame(0)?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    pub fn settle(&mut self) -> Result<()> {
        let start = Instant::now();
        self.render(0)?;
        while !self.renderer.is_settled(&self.view) {
            ensure!(start.elapsed().as_secs() < 600, "streaming does not settle");
            self.render(0)?;
        }
        Ok(())
    }

    fn frame(&mut self, frame: usize) -> Result<FrameTime> {
        let start = Instant::now();
        for (index, &model) in self.models.iter().enumerate().filter(|_| self.scene == Scene::Crowd)
        {
            self.renderer.scene.animate(model, &player(index, frame))?;
        }
        let posing = start.elapsed().as_secs_f64() * 1e3;
        self.render(frame).map(|time| FrameTime { cpu: time.cpu + posing, ..time })
    }

    fn render(&mut self, frame: usize) -> Result<FrameTime> {
        self.clock.time(|encoder| {
            self.renderer.update(encoder);
            Ok(self.renderer.render(encoder, &mut self.view, &self.scene.camera(frame))?)
        })
    }

    pub fn fly(&mut self) -> Result<Vec<(FrameTime, Stats)>> {
        (0..FRAMES).map(|frame| Ok((self.frame(frame)?, self.renderer.stats(&self.view)))).collect()
    }

    /// Flies once with a timer on each pass and once without, and prints what it found.
    pub fn measure(&mut self) -> Result<Medians> {
        let mut passes = BTreeMap::<&str, Vec<f64>>::new();
        self.renderer.settings.timings = true;
        for pass in self.fly()?.into_iter().flat_map(|(_, stats)| stats.passes) {
            passes.entry(pass.pass.name()).or_default().push(pass.milliseconds.into());
        }
        self.renderer.settings.timings = false;
        self.settle()?;
        let frames = self.fly()?;
        let median = |of: fn(&(FrameTime, Stats)) -> f64| quantile(frames.iter().map(of), 0.5);
        let (gpu, cpu, stats) = (median(|f| f.0.gpu), median(|f| f.0.cpu), &frames[FRAMES / 2].1);
        println!(
            "  {:?}: {gpu:.2} ms GPU, {cpu:.2} ms CPU; {:.2}M of {}M triangles, {} render passes, {:.0} MiB of attachments, {:.0} MiB resident",
            self.renderer.profile(),
            median(|f| f.1.triangles_rasterized.into()) * 1e-6,
            stats.source_triangles / 1_000_000,
            stats.render_passes,
            mib(stats.attachment_bytes),
            mib(stats.resident_bytes),
        );
        let passes: Vec<(&str, f64)> =
            passes.into_iter().map(|(name, times)| (name, quantile(times, 0.5))).collect();
        let listed: Vec<String> =
            passes.iter().map(|(name, time)| format!("{name} {time:.2}")).collect();
        let tone_mapping = self.tone_mapping()?;
        println!("    {}; tone mapping apart {tone_mapping:.2}", listed.join(", "));
        let time_of =
            |pass: Pass| passes.iter().find(|it| it.0 == pass.name()).map_or(0.0, |it| it.1);
        Ok(Medians { gpu, cpu, classify: time_of(Pass::Classify), shade: time_of(Pass::Shade) })
    }

    fn tone_mapping(&mut self) -> Result<f64> {
        let format = wgpu::TextureFormat::Rgba8Unorm;
        let target =
            super::forward::target(&self.clock.gpu.device, self.view.size().into(), format);
        let mut pass = |encoder: &mut wgpu::CommandEncoder| {
            self.renderer.present(encoder, &mut self.view, &target);
            Ok(())
        };
        let times: Vec<f64> =
            (0..9).map(|_| Ok(self.clock.time(&mut pass)?.gpu)).collect::<Result<_>>()?;
        Ok(quantile(times, 0.5))
    }
}
