//! One scene in one view, and its pictures. `cargo xtask bench lighting` uses this too.

use std::path::Path;

use glam::{Affine3A, UVec2, Vec3, Vec3Swizzles, Vec4};
use nanomesh_fixtures::Gltf;
use nanomesh_runtime::lighting::{Gi, LightingSettings};
use nanomesh_runtime::{Asset, Camera, Headless, ModelId, Renderer, Sky, Stats, Threads, View};

/// Far more frames than any picture needs.
const MAX_FRAMES: u32 = 3000;

/// Lighting is offline unless the settings are changed.
pub struct Rig {
    gpu: Headless,
    pub renderer: Renderer,
    pub view: View,
    pub camera: Camera,
}

impl Rig {
    /// An empty scene under a black sky.
    pub fn new(gpu: &Headless, gi: Gi, size: [u32; 2]) -> Self {
        Self::with_threads(gpu, gi, size, Threads::Own)
    }

    pub fn with_threads(
        gpu: &Headless,
        gi: Gi,
        [width, height]: [u32; 2],
        threads: Threads,
    ) -> Self {
        let mut renderer =
            Renderer::with_threads(&gpu.adapter, &gpu.device, &gpu.queue, threads).unwrap();
        renderer.settings.lighting = LightingSettings { gi, offline: true, ..Default::default() };
        renderer.settings.upload_bytes = 64 << 20;
        renderer.scene.set_sky(Sky::color(Vec3::ZERO));
        let camera = Camera::look_at(Vec3::Z, Vec3::ZERO, 1.0);
        Self { gpu: gpu.clone(), renderer, view: View::new(width, height), camera }
    }

    /// Cooks and places a file, and looks through its camera if it has one.
    pub fn load(&mut self, path: &Path, place: Affine3A) -> ModelId {
        let cooked = nanomesh_cooker::cook(path, &Default::default()).unwrap();
        self.spawn(Asset::from_source("test", cooked.pack).unwrap(), place)
    }

    pub fn spawn(&mut self, asset: Asset, place: Affine3A) -> ModelId {
        let scene = &mut self.renderer.scene;
        let pack = scene.add_pack(asset).unwrap();
        let model = scene.spawn(pack, place).unwrap();
        self.camera = scene.model_camera(model).unwrap_or(self.camera);
        model
    }

    pub fn add(&mut self, gltf: &Gltf) -> ModelId {
        let folder = tempfile::tempdir().unwrap();
        gltf.write(folder.path().join("scene.glb"));
        self.load(&folder.path().join("scene.glb"), Affine3A::IDENTITY)
    }

    pub fn lighting(&mut self) -> &mut LightingSettings {
        &mut self.renderer.settings.lighting
    }

    pub fn frame(&mut self) {
        self.gpu.submit(|encoder| {
            self.renderer.update(encoder);
            self.renderer.render(encoder, &mut self.view, &self.camera).unwrap();
        });
        assert!(self.renderer.scene.take_errors().is_empty());
    }

    /// Draws frames until more would change nothing.
    pub fn settled(&mut self) -> Picture {
        let settled = (0..MAX_FRAMES).any(|_| {
            self.frame();
            self.renderer.is_settled(&self.view)
        });
        assert!(settled, "the picture never settles");
        self.picture()
    }

    pub fn picture(&self) -> Picture {
        let pixels = self.gpu.read_linear(self.view.color().unwrap().texture());
        let radiance = |pixel| Vec4::from(pixel).truncate() / self.view.pre_exposure();
        let pixels: Vec<_> = pixels.into_iter().map(radiance).collect();
        assert!(pixels.iter().all(|pixel| pixel.is_finite() && pixel.min_element() >= 0.0));
        Picture { size: self.view.size(), pixels }
    }

    /// The mean of the 3×3 pixels where the last picture shows a point.
    pub fn at(&self, point: Vec3) -> Vec3 {
        let (picture, ndc) = (self.picture(), self.view.clip_from_world().project_point3(point));
        let pixel =
            ((ndc.xy() * glam::Vec2::new(0.5, -0.5) + 0.5) * picture.size.as_vec2()).as_uvec2();
        (0..9).map(|i| picture.get(pixel + UVec2::new(i % 3, i / 3) - 1)).sum::<Vec3>() / 9.0
    }

    pub fn stats(&self) -> Stats {
        self.renderer.stats(&self.view)
    }
}

/// Linear RGB, row by row.
#[derive(Clone)]
pub struct Picture {
    pub size: UVec2,
    pub pixels: Vec<Vec3>,
}

impl Picture {
    pub fn get(&self, pixel: UVec2) -> Vec3 {
        self.pixels[(pixel.x + pixel.y * self.size.x) as usize]
    }

    /// Over pixels and channels.
    pub fn mean(&self) -> f32 {
        self.pixels.iter().map(|pixel| pixel.element_sum()).sum::<f32>()
            / (3 * self.pixels.len()) as f32
    }

    /// The mean absolute difference.
    pub fn distance(&self, other: &Self) -> f32 {
        let pixels = self.pixels.iter().zip(&other.pixels).map(|(a, b)| (a - b).abs()).collect();
        Self { size: self.size, pixels }.mean()
    }

    /// The share of pixels in which a channel differs by over `step`.
    pub fn share_differing(&self, other: &Self, step: f32) -> f32 {
        let pairs = self.pixels.iter().zip(&other.pixels);
        pairs.filter(|(a, b)| !a.abs_diff_eq(**b, step)).count() as f32 / self.pixels.len() as f32
    }
}
