//! What every viewer of a pack needs: a camera that frames it, light to see it by, and an orbit.
//! `nanomesh-view`, the browser's view and the Android example all use this.

mod defaults;
mod gestures;
mod orbit;

pub use defaults::{daylight, fov_y, overview};
pub use gestures::Gestures;
pub use orbit::Orbit;

use glam::{Affine3A, DVec3, UVec2, Vec2};
use nanomesh_format::Aabb;

use crate::asset::Asset;
use crate::camera::Camera;
use crate::error::Error;
use crate::frame::View;
use crate::renderer::Renderer;
use crate::scene::{ModelId, Scene, Sky};

/// One pack on show, as `nanomesh-view` shows it when given no flags.
#[derive(Debug)]
#[non_exhaustive]
pub struct Showcase {
    /// What is drawn into.
    pub view: View,
    /// The pack's own at first, or one that frames it.
    pub camera: Camera,
    /// Steers the camera.
    pub orbit: Orbit,
    /// The pointers that are down.
    pub gestures: Gestures,
    /// The pack's default scene.
    pub model: ModelId,
}

impl Showcase {
    /// Replaces the renderer's scene, unless it fails. With no `sky`, a dark pack gets daylight.
    pub fn new(
        renderer: &mut Renderer,
        asset: Asset,
        sky: Option<Sky>,
        size: UVec2,
    ) -> Result<Self, Error> {
        let (mut scene, pack) = (Scene::new(), asset.pack().clone());
        let id = scene.add_pack(asset)?;
        let model = scene.spawn(id, Affine3A::IDENTITY)?;
        let graph = &pack.table().graph;
        scene.set_origin(graph.anchor(0));
        // The pack's own box is the tighter, but a remote one has been rounded to its coordinates.
        let bounds = match scene.origin() == DVec3::ZERO {
            true => graph.scenes.first().map_or(Aabb::EMPTY, |scene| scene.bounds),
            false => scene.bounds(),
        };
        if let Some(sky) = sky {
            scene.set_sky(sky);
        } else if let Some((sun, sky)) = daylight(&scene, [&pack]) {
            scene.add_light(sun);
            scene.set_sky(sky);
        }
        let camera =
            scene.model_camera(model).unwrap_or_else(|| overview(bounds, fov_y(None), size));
        renderer.scene = scene;
        let (view, orbit) = (View::new(size.x, size.y), Orbit::new(&camera, bounds));
        Ok(Self { view, camera, orbit, gestures: Gestures::default(), model })
    }

    /// Follows a pointer, as in [`Gestures::drag`].
    pub fn drag(&mut self, id: u64, to: Vec2, height: f32) {
        self.gestures.drag(id, to, height, &mut self.orbit, &mut self.camera);
    }

    /// Records a whole frame, at the size of `target`.
    pub fn draw(
        &mut self,
        renderer: &mut Renderer,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::Texture,
    ) -> Result<(), Error> {
        self.view.resize(target.width(), target.height());
        renderer.update(encoder);
        let target = target.create_view(&Default::default());
        renderer.render_and_present(encoder, &mut self.view, &self.camera, &target)
    }
}
