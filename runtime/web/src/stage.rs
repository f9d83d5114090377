//! A renderer on a canvas, and the pack that it shows.

use js_sys::{Object, Promise};
use nanomesh_runtime::format::Pose;
use nanomesh_runtime::glam::{DVec3, UVec2, Vec2};
use nanomesh_runtime::showcase::{self, Showcase};
use nanomesh_runtime::{Camera, Player, Renderer, Threads, WarmUp};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

use crate::canvas::Canvas;
use crate::options::Attributes;
use crate::remote::Pack;

/// Draws to one canvas. What needs a pack does nothing before the first `show`.
#[wasm_bindgen]
pub struct Stage {
    renderer: Renderer,
    shown: Option<Showcase>,
    clips: Vec<String>,
    /// Of the pack, for when no clip plays.
    rest: Option<Pose>,
    player: Option<Player>,
    warm_up: Option<WarmUp>,
    canvas: Canvas,
}

#[wasm_bindgen]
impl Stage {
    /// Gives nothing where there is no adapter.
    pub async fn create(canvas: HtmlCanvasElement) -> Result<Option<Stage>, JsError> {
        let Some(canvas) = Canvas::open(canvas).await? else { return Ok(None) };
        let Canvas { adapter, device, queue, .. } = &canvas;
        let renderer = Renderer::with_threads(adapter, device, queue, Threads::None)?;
        let (shown, clips, rest, player, warm_up) = Default::default();
        Ok(Some(Self { renderer, shown, clips, rest, player, warm_up, canvas }))
    }

    /// Replaces the pack, unless that fails. `configure` comes next.
    pub fn show(
        &mut self,
        pack: &Pack,
        attributes: &Attributes,
        size: &[u32],
        keep_camera: bool,
    ) -> Result<(), JsError> {
        let (sky, size) = (attributes.sky()?, UVec2::from_slice(size).max(UVec2::ONE));
        let mut shown = Showcase::new(&mut self.renderer, pack.0.clone(), sky, size)?;
        if let Some(old) = self.shown.take().filter(|_| keep_camera) {
            (shown.camera, shown.orbit, shown.gestures) = (old.camera, old.orbit, old.gestures);
        }
        (self.shown, self.clips, self.player) = (Some(shown), pack.clips(), None);
        self.rest = Some(Pose::rest(&pack.0.pack().table().graph));
        Ok(())
    }

    /// Applies the attributes, and lists the pipelines that they call for.
    pub fn configure(&mut self, attributes: &Attributes, on_phone: bool) -> Result<(), JsError> {
        let Some(shown) = &mut self.shown else { return Ok(()) };
        self.renderer.settings = attributes.settings(on_phone)?;
        shown.view.mode = attributes.mode()?;
        let clip = attributes.clip(&self.clips)?;
        if clip != self.player.as_ref().map(|player| player.clip) {
            self.player = clip.map(Player::looping);
            self.rest
                .iter()
                .try_for_each(|rest| self.renderer.scene.set_pose(shown.model, rest))?;
        }
        self.warm_up = Some(self.renderer.warm_up(&shown.view, self.canvas.format()));
        Ok(())
    }

    /// Composes one of those pipelines, and says how many are left.
    pub fn compile(&mut self) -> usize {
        self.warm_up.take_if(|warm_up| !warm_up.step());
        self.warm_up.as_ref().map_or(0, WarmUp::remaining)
    }

    /// Submits a frame, `seconds` after the last. The promise resolves once the GPU has drawn it.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn draw(&mut self, size: &[u32], seconds: f32) -> Result<Promise, JsError> {
        if let Some(shown) = &mut self.shown {
            if let Some(player) = &mut self.player {
                player.advance(seconds);
                self.renderer.scene.animate(shown.model, player)?;
            }
            let picture = self.canvas.acquire(UVec2::from_slice(size))?;
            let mut encoder = self.canvas.device.create_command_encoder(&Default::default());
            let drawn = shown.draw(&mut self.renderer, &mut encoder, &picture.texture);
            self.canvas.queue.submit([encoder.finish()]);
            drawn?;
        }
        Ok(self.canvas.finished())
    }

    /// Whether more frames would change nothing.
    #[wasm_bindgen(js_name = isSettled)]
    pub fn is_settled(&self) -> bool {
        self.player.is_none()
            && self.shown.as_ref().is_none_or(|shown| self.renderer.is_settled(&shown.view))
    }

    /// The first thing that streaming could not load since the last call.
    #[wasm_bindgen(js_name = takeError)]
    pub fn take_error(&mut self) -> Option<String> {
        self.renderer.scene.take_errors().first().map(ToString::to_string)
    }

    #[wasm_bindgen(unchecked_return_type = "import('./index.js').Counts | undefined")]
    pub fn counts(&self) -> Option<Object> {
        let stats = self.renderer.stats(&self.shown.as_ref()?.view);
        Some(crate::numbers(&[
            ("instances", stats.instances.into()),
            ("sourceTriangles", stats.source_triangles as f64),
            ("clusters", stats.clusters_drawn.into()),
            ("triangles", stats.triangles_rasterized.into()),
            ("voxels", stats.voxels_rasterized.into()),
            ("residentBytes", stats.resident_bytes as f64),
            ("textureBytes", stats.texture_bytes as f64),
            ("pagesLoaded", stats.pages_loaded as f64),
            ("loading", stats.loading.into()),
        ]))
    }
}

/// The camera. Pointers are in CSS pixels, and positions in the pack's own coordinates.
#[wasm_bindgen]
impl Stage {
    pub fn press(&mut self, id: u32, x: f32, y: f32, pans: bool) {
        if let Some(shown) = &mut self.shown {
            shown.gestures.pans = pans;
            shown.gestures.press(id.into(), Vec2::new(x, y));
        }
    }

    pub fn drag(&mut self, id: u32, x: f32, y: f32, height: f32) {
        self.shown.iter_mut().for_each(|shown| shown.drag(id.into(), Vec2::new(x, y), height));
    }

    pub fn release(&mut self, id: u32) {
        self.shown.iter_mut().for_each(|shown| shown.gestures.release(id.into()));
    }

    pub fn scroll(&mut self, points: f32) {
        self.shown.iter_mut().for_each(|shown| shown.orbit.scroll(&mut shown.camera, points));
    }

    pub fn eye(&self) -> Option<Vec<f64>> {
        let eye = self.shown.as_ref()?.camera.eye().as_dvec3() + self.renderer.scene.origin();
        Some(eye.to_array().into())
    }

    #[wasm_bindgen(js_name = lookAt)]
    pub fn look_at(
        &mut self,
        eye: &[f64],
        target: &[f64],
        degrees: Option<f32>,
    ) -> Result<(), JsError> {
        let shown = self.shown.as_mut().ok_or_else(|| JsError::new("no pack is shown yet"))?;
        let point = |point: &[f64]| {
            let point = DVec3::from_array(point.try_into().ok()?) - self.renderer.scene.origin();
            Some(point.as_vec3()).filter(|point| point.is_finite())
        };
        let points = point(eye).zip(point(target)).filter(|(eye, target)| eye != target);
        let (eye, target) = points.ok_or_else(|| JsError::new("expected two different points"))?;
        if degrees.is_some_and(|degrees| !(0.001..=179.0).contains(&degrees)) {
            return Err(JsError::new("expected a field of view from 0.001 to 179 degrees"));
        }
        let fov_y = degrees.map_or(showcase::fov_y(Some(&shown.camera)), f32::to_radians);
        shown.camera = Camera::look_at(eye, target, fov_y);
        shown.orbit.focus(&mut shown.camera, target);
        shown.view.cut();
        Ok(())
    }
}
