//! The activity's viewer on X11 windows, which are taken from it as Android takes its own.

#[path = "../src/viewer.rs"]
mod viewer;

use std::process::Command;
use std::sync::Arc;

use image::RgbImage;
use nanomesh_runtime::glam::{UVec2, Vec2};
use nanomesh_runtime::{Asset, DebugView, ViewMode};
use viewer::Viewer;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

const PACK: &[u8] = include_bytes!("../../../format/tests/frozen/v1/textured.nmpack");
const UPRIGHT: UVec2 = UVec2::new(64, 96);

/// Settles on a new window, and suspends.
fn visit(viewer: &mut Viewer, events: &ActiveEventLoop, size: UVec2) -> RgbImage {
    let attributes =
        Window::default_attributes().with_inner_size(PhysicalSize::new(size.x, size.y));
    let window = Arc::new(events.create_window(attributes).unwrap());
    let draw = |viewer: &mut Viewer| viewer.draw(|| window.clone().into(), size).unwrap();
    draw(viewer);
    // It has no noise, so equal cameras give equal pictures.
    viewer.shown().unwrap().view.mode = ViewMode::Debug(DebugView::Albedo);
    let settled = (0..2000).filter(|_| draw(viewer)).nth(4);
    assert!(settled.is_some(), "the picture never settles");
    let id = u64::from(window.id()).to_string();
    let png = Command::new("import").args(["-silent", "-window", &id, "png24:-"]).output().unwrap();
    viewer.suspend();
    assert_eq!(Arc::strong_count(&window), 1, "a suspended viewer holds its window");
    image::load_from_memory(&png.stdout).unwrap().into_rgb8()
}

struct Test;

impl ApplicationHandler for Test {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let open = || {
            Viewer::new(Asset::from_source("pack", PACK).unwrap(), events.owned_display_handle())
        };
        let mut viewer = open();
        viewer.restore(&[]);
        let first = visit(&mut viewer, events, UPRIGHT);
        let shown = viewer.shown().unwrap();
        shown.gestures.press(0, Vec2::ZERO);
        shown.drag(0, Vec2::new(60.0, 20.0), 96.0);
        let turned = visit(&mut viewer, events, UPRIGHT);
        assert!(turned != first, "a drag changes nothing");

        assert_eq!(visit(&mut viewer, events, UVec2::new(96, 64)).dimensions(), (96, 64));
        assert!(visit(&mut viewer, events, UPRIGHT) == turned, "after turning the phone and back");
        viewer.release();
        assert!(visit(&mut viewer, events, UPRIGHT) == turned, "on a new device");
        let mut next = open();
        next.restore(&viewer.save());
        drop(viewer);
        assert!(visit(&mut next, events, UPRIGHT) == turned, "in a new activity");
        println!("the viewer survives suspend and resume");
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

fn main() {
    EventLoop::new().expect("an X server is running").run_app(&mut Test).unwrap();
}
