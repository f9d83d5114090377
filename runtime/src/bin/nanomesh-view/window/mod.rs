//! The interactive viewer.

mod display;
mod navigation;
mod painter;
mod panel;
mod session;
mod viewer;

use std::time::Duration;

use anyhow::{Context, Result};
use viewer::Viewer;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use crate::args::Args;

/// How often an idle window wakes to look at its files.
const WAKE_INTERVAL: Duration = Duration::from_millis(200);

struct App {
    args: Args,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

pub fn run(args: Args) -> Result<()> {
    let events = EventLoop::new().context("cannot open a window; --screenshot FILE needs none")?;
    let mut app = App { args, viewer: None, outcome: Ok(()) };
    events.run_app(&mut app)?;
    app.outcome
}

impl App {
    fn stop(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        (self.viewer, self.outcome) = (None, outcome);
        events.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.viewer.is_none() {
            match Viewer::open(events, &self.args) {
                Ok(viewer) => self.viewer = Some(viewer),
                Err(error) => self.stop(events, Err(error)),
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = &mut self.viewer else { return };
        let outcome = viewer.handle(&event);
        if outcome.is_err() || viewer.is_done() {
            self.stop(events, outcome);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.viewer.iter_mut().for_each(Viewer::wake);
        events.set_control_flow(ControlFlow::wait_duration(WAKE_INTERVAL));
    }
}
