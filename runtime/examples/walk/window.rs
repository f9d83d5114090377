//! The window and its keys.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use nanomesh_runtime::{Renderer, View, wgpu};
use winit::application::ApplicationHandler;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use crate::Result;
use crate::game::{Game, Input};

/// In seconds. A longer step could carry the hero through a wall.
const LONGEST_STEP: f32 = 0.1;

struct Playing {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    view: View,
    game: Game,
    held: HashSet<KeyCode>,
    works_the_door: bool,
    last_frame: Instant,
}

impl Playing {
    async fn open(events: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(
            events.create_window(Window::default_attributes().with_title("nanomesh walk"))?,
        );
        let display = Box::new(events.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle(display).with_env(),
        );
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await?;
        let (device, queue) =
            adapter.request_device(&Renderer::device_descriptor(&adapter)).await?;
        let config =
            surface.get_default_config(&adapter, 0, 0).ok_or("cannot draw to the window")?;
        let mut renderer = Renderer::new(&adapter, &device, &queue)?;
        let (game, view) = (Game::new(&mut renderer)?, View::new(1, 1));
        let (held, works_the_door, last_frame) = (HashSet::new(), false, Instant::now());
        Ok(Self {
            window,
            surface,
            config,
            device,
            queue,
            renderer,
            view,
            game,
            held,
            works_the_door,
            last_frame,
        })
    }

    fn handle(&mut self, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                ..
            } => {
                self.works_the_door |= key == KeyCode::KeyE && state.is_pressed();
                _ = if state.is_pressed() { self.held.insert(key) } else { self.held.remove(&key) };
            }
            WindowEvent::RedrawRequested => self.draw()?,
            _ => {}
        }
        Ok(())
    }

    fn input(&mut self) -> Input {
        let axis = |more, less| {
            f32::from(self.held.contains(&more)) - f32::from(self.held.contains(&less))
        };
        Input {
            forward: axis(KeyCode::KeyW, KeyCode::KeyS),
            left: axis(KeyCode::KeyA, KeyCode::KeyD),
            works_the_door: std::mem::take(&mut self.works_the_door),
        }
    }

    fn draw(&mut self) -> Result<()> {
        self.window.request_redraw();
        let size = self.window.inner_size();
        let (width, height) = (size.width.max(1), size.height.max(1));
        if (self.config.width, self.config.height) != (width, height) {
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.device, &self.config);
            self.view.resize(width, height);
        }
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let (Success(picture) | Suboptimal(picture)) = self.surface.get_current_texture() else {
            self.config.width = 0;
            return Ok(());
        };
        let seconds =
            std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f32();
        let input = self.input();
        let camera = self.game.step(&mut self.renderer.scene, input, seconds.min(LONGEST_STEP))?;

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let target = picture.texture.create_view(&Default::default());
        self.renderer.update(&mut encoder);
        self.renderer.render_and_present(&mut encoder, &mut self.view, &camera, &target)?;
        self.queue.submit([encoder.finish()]);
        self.queue.present(picture);
        Ok(())
    }
}

/// Until the window is open, it holds nothing.
struct App(Result<Option<Playing>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = pollster::block_on(Playing::open(events)).map(Some);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match &mut self.0 {
            _ if event == WindowEvent::CloseRequested => events.exit(),
            Ok(Some(playing)) => playing.handle(event).unwrap_or_else(|error| self.0 = Err(error)),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.0.is_err() {
            events.exit();
        }
    }
}

pub fn run() -> Result<()> {
    let mut app = App(Ok(None));
    EventLoop::new()?.run_app(&mut app)?;
    app.0.map(drop)
}
