//! The rules of the `walk` example, which use ray casts, poses, fades and a vertex hook together.

#[path = "../../examples/walk/game.rs"]
mod game;
#[path = "../../examples/walk/level.rs"]
mod level;

use game::{Game, Input};
use nanomesh_runtime::Renderer;

use crate::rig::GPU;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[test]
fn a_shut_door_and_the_walls_stop_the_hero_and_an_open_door_does_not() -> Result<()> {
    let mut renderer = Renderer::new(&GPU.adapter, &GPU.device, &GPU.queue)?;
    let mut game = Game::new(&mut renderer)?;
    let mut play = |input: Input, steps| -> Result<_> {
        for _ in 0..steps {
            game.step(&mut renderer.scene, input, 1.0 / 30.0)?;
        }
        Ok(((game.position.z * 10.0).round(), game.door))
    };
    let (walk, work) = (
        Input { forward: 1.0, ..Default::default() },
        Input { works_the_door: true, ..Default::default() },
    );
    assert_eq!(play(work, 1)?, (160.0, 0.0), "the door is out of reach");
    assert_eq!(play(walk, 250)?, (31.0, 0.0));
    play(work, 1)?;
    assert_eq!(play(Input::default(), 30)?, (31.0, 1.0));
    assert_eq!(play(walk, 150)?, (-24.0, 1.0));
    Ok(())
}
