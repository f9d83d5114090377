//! The activity's life, as calls of the viewer.

use std::time::Duration;

use android_activity::{AndroidApp, InputStatus, MainEvent, PollEvent};
use anyhow::Result;
use nanomesh_runtime::glam::UVec2;
use nanomesh_runtime::wgpu;
use ndk::native_window::NativeWindow;
use raw_window_handle::{DisplayHandle, HandleError, HasDisplayHandle};

use crate::viewer::Viewer;
use crate::{apk, touch};

/// Dots per inch at which a pixel is a point.
const BASE_DENSITY: u32 = 160;

struct Activity<'a> {
    app: &'a AndroidApp,
    viewer: Viewer,
    /// None while the activity is hidden or the screen is off.
    window: Option<NativeWindow>,
    is_visible: bool,
    needs_frame: bool,
    is_destroyed: bool,
}

/// Android has one display, with nothing to tell about it.
#[derive(Debug)]
struct Display;

impl HasDisplayHandle for Display {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Ok(DisplayHandle::android())
    }
}

pub fn run(app: &AndroidApp) -> Result<()> {
    let asset = apk::open(&app.asset_manager(), c"scene.nmpack")?;
    let viewer = Viewer::new(asset, Display);
    let (is_visible, needs_frame, is_destroyed) = Default::default();
    let mut activity =
        Activity { app, viewer, window: None, is_visible, needs_frame, is_destroyed };
    while !activity.is_destroyed {
        // With nothing to draw, it sleeps until the next event.
        app.poll_events(activity.should_draw().then_some(Duration::ZERO), |event| {
            if let PollEvent::Main(event) = event {
                activity.handle(event);
            }
        });
        activity.take_input()?;
        activity.draw()?;
    }
    Ok(())
}

impl Activity<'_> {
    fn handle(&mut self, event: MainEvent) {
        self.needs_frame = true;
        match event {
            MainEvent::InitWindow { .. } => self.window = self.app.native_window(),
            // The surface has to go before this returns, since the window then does.
            MainEvent::TerminateWindow { .. } => {
                self.viewer.suspend();
                self.window = None;
            }
            MainEvent::Start => self.is_visible = true,
            MainEvent::Stop => self.is_visible = false,
            MainEvent::SaveState { saver, .. } => saver.store(&self.viewer.save()),
            MainEvent::Resume { loader, .. } => {
                self.viewer.restore(&loader.load().unwrap_or_default());
            }
            MainEvent::LowMemory if !self.is_visible => self.viewer.release(),
            MainEvent::Destroy => self.is_destroyed = true,
            _ => {}
        }
    }

    /// Events are taken even with nothing on show, or Android would report that the app hangs.
    fn take_input(&mut self) -> Result<()> {
        let density = self.app.config().density().unwrap_or(BASE_DENSITY) as f32;
        let mut events = self.app.input_events_iter()?;
        while events.next(|event| match self.viewer.shown() {
            Some(shown) => touch::handle(event, shown, density / BASE_DENSITY as f32),
            None => InputStatus::Unhandled,
        }) {
            self.needs_frame = true;
        }
        Ok(())
    }

    fn should_draw(&self) -> bool {
        self.needs_frame && self.is_visible && self.window.is_some()
    }

    fn draw(&mut self) -> Result<()> {
        if let Some(window) = self.window.as_ref().filter(|_| self.should_draw()) {
            let size = UVec2::new(window.width() as u32, window.height() as u32);
            let target = || wgpu::SurfaceTarget::from_window_without_display(window.clone());
            self.needs_frame = !self.viewer.draw(target, size)?;
        }
        Ok(())
    }
}
