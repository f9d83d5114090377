//! One window's events and frames.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::{Key, Sense, Ui, ViewportId};
use nanomesh_runtime::{Hit, Pending, Renderer};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

use super::display::Display;
use super::painter::Painter;
use super::panel::Panel;
use super::session::Session;
use crate::args::{Args, has_extension};

/// Frames that are drawn after the last change, for the exposure to adapt and counts to arrive.
const AFTERGLOW_FRAMES: u32 = 90;
/// A longer frame, or the first after a rest, advances time by only this much.
const LONGEST_STEP: Duration = Duration::from_millis(100);

pub struct Viewer {
    session: Session,
    /// The renderer of the session before, emptied. It has its pipelines compiled already.
    spare: Option<Renderer>,
    panel: Panel,
    painter: Painter,
    input: egui_winit::State,
    display: Display,
    /// A click whose answer is on its way, and whether to turn to what it hit.
    pick: Option<(Pending<Option<Hit>>, bool)>,
    last_frame: Instant,
    last_retry: Instant,
    afterglow: u32,
    /// The frames that `--frames` still allows.
    frames_left: Option<u32>,
}

/// A click on the picture.
struct Click {
    pixel: [u32; 2],
    double: bool,
}

impl Viewer {
    pub fn open(events: &ActiveEventLoop, args: &Args) -> Result<Self> {
        let display = Display::open(events, args)?;
        let window = &display.window;
        let (scale, side) = (
            window.scale_factor() as f32,
            display.device.limits().max_texture_dimension_2d as usize,
        );
        let mut viewer = Self {
            session: Session::load(display.renderer()?, args.clone())?,
            panel: Panel::new(display.adapter.get_info().name),
            painter: Painter::new(&display),
            input: egui_winit::State::new(
                Default::default(),
                ViewportId::ROOT,
                window,
                Some(scale),
                None,
                Some(side),
            ),
            display,
            spare: None,
            pick: None,
            last_frame: Instant::now(),
            last_retry: Instant::now(),
            afterglow: 0,
            frames_left: args.frames,
        };
        viewer.announce("opened");
        Ok(viewer)
    }

    pub fn is_done(&self) -> bool {
        self.frames_left == Some(0)
    }

    pub fn handle(&mut self, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.draw(),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.frames_left = Some(0),
            WindowEvent::DroppedFile(path) => self.open_dropped(path),
            _ => {}
        }
        if self.input.on_window_event(&self.display.window, event).repaint {
            self.stir();
        }
        Ok(())
    }

    /// Reloads what has been cooked again, and retries a frame that had to be skipped.
    pub fn wake(&mut self) {
        if self.session.take_change() {
            match self.load(self.session.args.clone()) {
                Ok(mut session) => {
                    session.resume(&self.session);
                    self.switch_to(session, "reloaded");
                }
                Err(error) => self.complain(&error),
            }
        }
        if self.afterglow > 0 && self.last_retry.elapsed() > LONGEST_STEP {
            self.last_retry = Instant::now();
            self.display.window.request_redraw();
        }
    }

    fn open_dropped(&mut self, path: &Path) {
        let mut args = Args {
            eye: None,
            target: None,
            animation: None,
            time: None,
            ..self.session.args.clone()
        };
        (args.input, args.view) = (path.to_owned(), self.session.stage.view.mode);
        let loaded = match ["gltf", "glb"].iter().any(|ending| has_extension(path, ending)) {
            true => Err(anyhow::anyhow!("{}: cook it first, with `nanomesh cook`", path.display())),
            false => self.load(args),
        };
        match loaded {
            Ok(session) => self.switch_to(session, "opened"),
            Err(error) => self.complain(&error),
        }
    }

    fn load(&mut self, args: Args) -> Result<Session> {
        Session::load(self.spare.take().map_or_else(|| self.display.renderer(), Ok)?, args)
    }

    fn switch_to(&mut self, session: Session, verb: &str) {
        let mut renderer = std::mem::replace(&mut self.session, session).renderer;
        renderer.scene.clear();
        self.spare = Some(renderer);
        self.announce(verb);
    }

    fn announce(&mut self, verb: &str) {
        let path = self.session.args.input.display();
        self.display.window.set_title(&format!("{path} - nanomesh"));
        say(&format!("{verb} {path}"));
        (self.pick, self.panel.picked, self.panel.error) = (None, None, None);
        self.stir();
    }

    fn complain(&mut self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        let _ = writeln!(std::io::stderr(), "error: {message}");
        self.panel.error = Some(message);
        self.stir();
    }

    fn stir(&mut self) {
        self.afterglow = AFTERGLOW_FRAMES;
        self.display.window.request_redraw();
    }

    fn draw(&mut self) -> Result<()> {
        let Some(picture) = self.display.acquire()? else { return Ok(()) };
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let seconds = elapsed.min(LONGEST_STEP).as_secs_f32();
        self.session.stage.view.resize(picture.texture.width(), picture.texture.height());
        let (context, mut click) = (self.input.egui_ctx().clone(), None);
        let output = context.run_ui(self.input.take_egui_input(&self.display.window), |ui| {
            click = self.interact(ui, seconds).or(click.take());
            self.panel.show(ui, &mut self.session, elapsed);
        });
        self.input.handle_platform_output(&self.display.window, output.platform_output);

        let target = picture.texture.create_view(&Default::default());
        let mut encoder = self.display.device.create_command_encoder(&Default::default());
        let rendered = self.render(&mut encoder, &target, seconds, click);
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        self.painter.paint(
            &mut encoder,
            &target,
            &primitives,
            output.textures_delta,
            output.pixels_per_point,
        );
        self.display.queue.submit([encoder.finish()]);
        self.display.window.pre_present_notify();
        self.display.queue.present(picture);
        self.after_frame(context.input(|input| !input.keys_down.is_empty()));
        rendered
    }

    /// Gives the pointer and the keys to the camera, where the panel does not take them.
    fn interact(&mut self, ui: &mut Ui, seconds: f32) -> Option<Click> {
        let picture = ui.allocate_rect(ui.max_rect(), Sense::CLICK | Sense::DRAG);
        let Session { navigation, stage, renderer, playing, .. } = &mut self.session;
        navigation.steer(&mut stage.camera, &picture, seconds);
        let pressed =
            |key| !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key));
        if pressed(Key::F) {
            navigation.orbit.frame(
                &mut stage.camera,
                renderer.scene.bounds(),
                picture.rect.aspect_ratio(),
            );
        }
        for (key, switch) in [
            (Key::C, &mut stage.view.frozen),
            (Key::V, &mut navigation.orbit.flying),
            (Key::H, &mut self.panel.hidden),
            (Key::Space, playing),
        ] {
            *switch ^= pressed(key);
        }
        let pixel = picture.interact_pointer_pos().filter(|_| picture.clicked())?
            * ui.ctx().pixels_per_point();
        Some(Click { pixel: [pixel.x as u32, pixel.y as u32], double: picture.double_clicked() })
    }

    fn render(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        seconds: f32,
        click: Option<Click>,
    ) -> Result<()> {
        self.session.advance(seconds)?;
        let Session { renderer, stage, .. } = &mut self.session;
        renderer.update(encoder);
        renderer.render_and_present(encoder, &mut stage.view, &stage.camera, target)?;
        if let Some(Click { pixel, double }) = click {
            self.pick = Some((renderer.pick(encoder, &stage.view, pixel), double));
        }
        Ok(())
    }

    fn after_frame(&mut self, keys_are_down: bool) {
        if let Some(error) = self.session.renderer.scene.take_errors().pop() {
            self.complain(&error.into());
        }
        let scene = &self.session.renderer.scene;
        if let Some((hit, turn)) =
            self.pick.as_ref().and_then(|(pick, turn)| Some((pick.get(scene)?, *turn)))
        {
            let text = hit.as_ref().and_then(|hit| self.session.describe(hit));
            say(&format!("picked {}", text.as_deref().unwrap_or("nothing")));
            (self.pick, self.panel.picked) = (None, text);
            if let Some(hit) = hit.filter(|_| turn) {
                self.session.navigation.orbit.focus(&mut self.session.stage.camera, hit.position);
            }
        }
        self.frames_left = self.frames_left.map(|frames| frames.saturating_sub(1));
        self.afterglow = self.afterglow.saturating_sub(1);
        if keys_are_down || self.session.is_moving() || self.frames_left.is_some() {
            self.stir();
        } else if self.afterglow > 0 {
            self.display.window.request_redraw();
        }
    }
}

/// Prints a line. The window outlives a closed pipe.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
