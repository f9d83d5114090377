//! One renderer, which the tests take in turn, since software drivers are slow to compile.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use glam::{Affine3A, Vec3, Vec4};
use nanomesh_fixtures::{Gltf, shapes};
use nanomesh_runtime::format::Pack;
use nanomesh_runtime::{
    Asset, Camera, DebugView, DrawnCluster, Headless, InstanceId, LightingSettings, ModelId,
    PackId, Profile, Renderer, Settings, Stats, View, ViewMode,
};

pub const PROFILES: [Profile; 2] = [Profile::Mobile, Profile::Desktop];
pub const FOV: f32 = 0.8;
pub const ROCK_TRIANGLES: usize = 40_000;

pub static GPU: LazyLock<Headless> = LazyLock::new(|| Headless::baseline().unwrap());
/// The pack of a closed rock of radius about one.
pub static ROCK: LazyLock<Bytes> =
    LazyLock::new(|| cook(&Gltf::of(&shapes::rock(1, ROCK_TRIANGLES))));
static RENDERER: LazyLock<Mutex<Renderer>> =
    LazyLock::new(|| Mutex::new(Renderer::new(&GPU.adapter, &GPU.device, &GPU.queue).unwrap()));

pub type Bytes = Arc<[u8]>;

pub fn cook(gltf: &Gltf) -> Bytes {
    cook_as(gltf, nanomesh_cooker::TextureFamily::Rgba)
}

pub fn cook_as(gltf: &Gltf, textures: nanomesh_cooker::TextureFamily) -> Bytes {
    let folder = tempfile::tempdir().unwrap();
    gltf.write(folder.path().join("scene.glb"));
    cook_file(&folder.path().join("scene.glb"), textures)
}

/// With the voxels that global illumination takes its colours from.
pub fn cook_fully(gltf: &Gltf) -> Bytes {
    let file = tempfile::NamedTempFile::with_suffix(".glb").unwrap();
    gltf.write(&file);
    nanomesh_cooker::cook(file.path(), &Default::default()).unwrap().pack.into()
}

pub fn cook_file(path: &Path, textures: nanomesh_cooker::TextureFamily) -> Bytes {
    let settings = nanomesh_cooker::Settings { textures, voxels: false, ..Default::default() };
    nanomesh_cooker::cook(path, &settings).unwrap().pack.into()
}

pub fn open(bytes: &Bytes) -> Pack {
    Pack::from_source("test", bytes.clone()).unwrap()
}

pub struct Rig {
    pub renderer: MutexGuard<'static, Renderer>,
    pub view: View,
    pub camera: Camera,
}

impl Drop for Rig {
    /// The shared renderer is never dropped, and a driver may crash if it is compiling at the exit.
    fn drop(&mut self) {
        while self.stats().pipelines_compiling > 0 {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
}

impl Rig {
    /// An empty scene, seen from +Z, with direct light only.
    pub fn new(width: u32, height: u32) -> Self {
        let mut renderer = RENDERER.lock().unwrap_or_else(PoisonError::into_inner);
        renderer.scene.clear();
        renderer.scene.take_errors();
        let (profile, lighting) = (Profile::Mobile, LightingSettings::off());
        renderer.settings =
            Settings { profile, lighting, upload_bytes: 64 << 20, ..Default::default() };
        GPU.submit(|encoder| renderer.update(encoder));
        let mut view = View::new(width, height);
        view.mode = ViewMode::Debug(DebugView::Depth);
        Self { renderer, view, camera: Camera::look_at(Vec3::Z * 3.0, Vec3::ZERO, FOV) }
    }

    /// Shadows, global illumination and anti-aliasing, as a screenshot has them.
    pub fn light_fully(&mut self) {
        self.renderer.settings.lighting = LightingSettings { offline: true, ..Default::default() };
    }

    pub fn load(&mut self, bytes: &Bytes) -> PackId {
        self.renderer.scene.add_pack(Asset::from_source("test", bytes.clone()).unwrap()).unwrap()
    }

    pub fn spawn(&mut self, bytes: &Bytes) -> ModelId {
        let pack = self.load(bytes);
        self.renderer.scene.spawn(pack, Affine3A::IDENTITY).unwrap()
    }

    /// Places the pack's first mesh.
    pub fn place(&mut self, pack: PackId, transform: Affine3A) -> InstanceId {
        self.renderer
            .scene
            .add_instance(pack, nanomesh_runtime::format::MeshId(0), transform)
            .unwrap()
    }

    pub fn look(&mut self, eye: Vec3, target: Vec3) {
        self.camera = Camera::look_at(eye, target, FOV);
    }

    pub fn frame(&mut self) {
        GPU.submit(|encoder| {
            self.renderer.update(encoder);
            self.renderer.render(encoder, &mut self.view, &self.camera).unwrap();
        });
    }

    pub fn settle(&mut self) {
        let mut frames = 0;
        loop {
            self.frame();
            if self.renderer.is_settled(&self.view) {
                return;
            }
            frames += u32::from(self.stats().pipelines_compiling == 0);
            assert!(frames < 1000, "not settled: {:?}", self.stats());
        }
    }

    pub fn stats(&self) -> Stats {
        self.renderer.stats(&self.view)
    }

    /// The last frame.
    pub fn pixels(&self) -> Vec<Vec4> {
        GPU.read_linear(self.view.color().unwrap().texture()).into_iter().map(Vec4::from).collect()
    }

    /// The distances in the last frame, which must be of the depth view.
    pub fn distances(&self) -> Vec<f32> {
        self.pixels().iter().map(|pixel| pixel.x).collect()
    }

    /// The settled picture of a mode, by its name.
    pub fn picture(&mut self, mode: &str) -> Vec<Vec4> {
        self.view.mode = mode.parse().unwrap();
        self.settle();
        self.pixels()
    }

    pub fn settled_distances(&mut self) -> Vec<f32> {
        self.picture("depth");
        self.distances()
    }

    /// The settled middle pixel of a mode.
    pub fn middle(&mut self, mode: &str) -> Vec4 {
        let size = self.view.size();
        self.picture(mode)[(size.y / 2 * size.x + size.x / 2) as usize]
    }

    /// The clusters of the last frame.
    pub fn drawn(&mut self) -> Vec<DrawnCluster> {
        let pending = GPU.submit(|encoder| self.renderer.drawn_clusters(encoder, &self.view));
        let mut clusters = pending.get(&self.renderer.scene).unwrap();
        clusters.sort();
        clusters
    }

    /// Draws the same scene and camera into a second view with culling off, and compares.
    pub fn assert_culling_is_invisible(&mut self, what: &str) {
        self.frame();
        let (culled, size) = (self.distances(), self.view.size());
        let resident = self.stats().pages_loaded;
        let mut plain = View::new(size.x, size.y);
        plain.mode = self.view.mode;
        let first = std::mem::replace(&mut self.view, plain);
        self.renderer.settings.culling = false;
        self.frame();
        self.renderer.settings.culling = true;
        assert_eq!(self.stats().pages_loaded, resident, "{what}: load everything first");
        assert_eq!(differing(&culled, &self.distances(), 1e-4), 0, "{what}");
        self.view = first;
    }

    /// Makes every page of what is placed resident.
    pub fn load_everything(&mut self) {
        let settings = self.renderer.settings.clone();
        (self.renderer.settings.pixel_error, self.renderer.settings.culling) = (0.0, false);
        self.settle();
        self.renderer.settings = settings;
    }
}

/// How many distances differ by more than a share of their size.
pub fn differing(a: &[f32], b: &[f32], share: f32) -> usize {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|&(a, b)| (a - b).abs() > share * a.abs().max(b.abs())).count()
}

pub fn covered(distances: &[f32]) -> usize {
    distances.iter().filter(|&&distance| distance > 0.0).count()
}

#[track_caller]
pub fn assert_near(actual: Vec4, expected: Vec3, tolerance: f32) {
    assert!(actual.truncate().abs_diff_eq(expected, tolerance), "{actual} is not {expected}");
}
