//! Plays with no window, and saves the last frame of each move.

use std::path::Path;

use nanomesh_runtime::{Headless, Renderer, View};

use crate::Result;
use crate::game::{Game, Input};

const STEP: f32 = 1.0 / 30.0;
/// A picture is this many frames into its motion. The steps before those are not drawn, since a
/// software driver would take minutes.
const DRAWN: u32 = 8;

const WALK: Input = Input { forward: 1.0, left: 0.0, works_the_door: false };
const STAND: Input = Input { forward: 0.0, ..WALK };
/// Each with its steps.
const MOVES: [(&str, Input, u32); 6] = [
    ("forest", WALK, 30),
    ("shut-door", WALK, 170),
    ("opening", Input { works_the_door: true, ..STAND }, 12),
    ("room", WALK, 36),
    ("back-wall", WALK, 90),
    ("turned", Input { left: -1.0, ..STAND }, 34),
];

pub fn run(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let gpu = Headless::open(Renderer::device_descriptor)?;
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
    let (mut game, mut view) = (Game::new(&mut renderer)?, View::new(480, 270));
    for (number, (name, mut input, steps)) in MOVES.into_iter().enumerate() {
        for left in (0..steps).rev() {
            let camera = game.step(&mut renderer.scene, input, STEP)?;
            input.works_the_door = false;
            // What the skipped frames would have loaded and lit is caught up with in one still.
            renderer.settings.lighting.offline = left == DRAWN;
            let mut is_due = left <= DRAWN;
            while is_due {
                gpu.submit(|encoder| {
                    renderer.update(encoder);
                    renderer.render(encoder, &mut view, &camera)
                })?;
                is_due = left == DRAWN && !renderer.is_settled(&view);
            }
        }
        let (pixels, size) = (gpu.screenshot(&mut renderer, &mut view), view.size());
        let path = folder.join(format!("{number}-{name}.png"));
        image::save_buffer(path, pixels.as_flattened(), size.x, size.y, image::ColorType::Rgb8)?;
        println!(
            "{name}: x {:.1}, z {:.1}, door {:.1}",
            game.position.x.abs(),
            game.position.z,
            game.door
        );
    }
    Ok(())
}
