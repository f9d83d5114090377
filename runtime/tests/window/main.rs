//! The viewer in a real window, driven by real pointer and key events.

#![cfg(all(target_os = "linux", feature = "viewer"))]

mod desktop;

use std::path::Path;

use desktop::{Desktop, Picture};
use glam::Vec3;
use nanomesh_fixtures::{Gltf, Material, Node, solids};

/// To the right of the panel, on the ball.
const ON_BALL: [u32; 2] = [420, 240];
/// Where the panel is, and the scene is not.
const ON_PANEL: [u32; 2] = [200, 22];

/// Cooks a ball named `name`, of one colour, to `ball.nmpack` in `folder`.
fn cook_ball(folder: &Path, name: &str, color: [f32; 3]) {
    let mut gltf = Gltf::new();
    let material = gltf.material(&Material::matte(color));
    let mesh = gltf.mesh(name, &[(&solids::sphere(1.0, 64, 32), Some(material))]);
    gltf.node(Node::mesh(mesh));
    gltf.node(Node::camera(Vec3::Z * 6.0, Vec3::ZERO, 45.0));
    gltf.write(folder.join("ball.glb"));
    let report = nanomesh_cooker::Batch::new([folder.join("ball.glb")], folder).run().unwrap();
    assert_eq!(report.failures().count(), 0);
}

/// Whether the pixel is of the pure colour `channel`.
fn is(picture: &Picture, [x, y]: [u32; 2], channel: usize) -> bool {
    let pixel = picture[(x, y)];
    (0..3).all(|other| (pixel[other] > 128) == (other == channel))
}

/// The number of pixels of that colour.
fn area(picture: &Picture, channel: usize) -> usize {
    picture.enumerate_pixels().filter(|&(x, y, _)| is(picture, [x, y], channel)).count()
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn draws_picks_navigates_and_reloads() {
    let folder = tempfile::tempdir().unwrap();
    let pack = folder.path().join("ball.nmpack");
    cook_ball(folder.path(), "red ball", [1.0, 0.0, 0.0]);
    let desktop = Desktop::showing(&pack, &["--size", "800x480", "--view", "albedo"]);
    desktop.await_line("opened");
    let start = desktop.await_picture("the ball", |picture| is(picture, ON_BALL, 0));

    let picked = desktop.click(ON_BALL);
    assert!(
        ["instance 0", "\"red ball\"", "cluster", "level"].iter().all(|part| picked.contains(part)),
        "{picked}"
    );
    assert_eq!(desktop.click([400, 20]), "picked nothing");

    desktop.act("key h");
    desktop.await_picture("no panel", |picture| picture[ON_PANEL.into()] != start[ON_PANEL.into()]);
    desktop.act("click --repeat 3 4");
    desktop.await_picture("a nearer ball", |picture| area(picture, 0) > area(&start, 0) * 5 / 4);

    // What was drawn from the front is an open shell from behind, and back faces are not drawn.
    desktop.act("key f");
    desktop.click(ON_BALL);
    desktop.act("key c");
    desktop.click(ON_BALL);
    let front = area(&desktop.await_picture("the ball", |picture| is(picture, ON_BALL, 0)), 0);
    desktop.drag([60, 240], 620, "frozen culling", |picture| area(picture, 0) < front * 4 / 5);
    desktop.act("key c");
    desktop.await_picture("the ball's back", |picture| area(picture, 0) > front * 9 / 10);

    desktop.act("key v");
    desktop.drag([100, 240], 300, "the ball out of view", |picture| area(picture, 0) == 0);
    desktop.act("key f");
    desktop.await_picture("the ball again", |picture| is(picture, ON_BALL, 0));

    std::fs::write(&pack, "").unwrap();
    desktop.await_line("ball.nmpack: not a nanomesh pack");
    cook_ball(folder.path(), "green ball", [0.0, 1.0, 0.0]);
    desktop.await_line("reloaded");
    desktop.await_picture("the new pack", |picture| is(picture, ON_BALL, 1));

    cook_ball(folder.path(), "blue ball", [0.0, 0.0, 1.0]);
    desktop.await_picture("the third pack", |picture| is(picture, ON_BALL, 2));

    desktop.act("search --name nanomesh windowsize 333 217");
    desktop.await_picture("a small window", |picture| {
        is(picture, [166, 108], 2) && !is(picture, ON_BALL, 2)
    });
}
