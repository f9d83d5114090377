//! Sets up what the arguments describe, for a window or a screenshot alike.

mod camera;
mod light;
mod place;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use nanomesh_runtime::{Asset, Camera, Error, ModelId, PackId, Player, Renderer, View};

use crate::args::Args;
use crate::description::Description;

type Opener<'a> = &'a dyn Fn(&Path) -> Result<Asset, Error>;

pub struct Stage {
    pub view: View,
    pub camera: Camera,
    pub packs: BTreeMap<PathBuf, PackId>,
    pub actors: Vec<Actor>,
}

/// A placed pack.
pub struct Actor {
    pub pack: PackId,
    pub model: ModelId,
    pub player: Option<Player>,
}

impl Stage {
    /// Fills the renderer's scene, which should be empty, and replaces its settings.
    pub fn load(renderer: &mut Renderer, args: &Args) -> Result<Self> {
        Self::load_with(renderer, args, &|path| Asset::open(path))
    }

    /// The same, with another way to open each pack.
    pub fn load_with(renderer: &mut Renderer, args: &Args, open: Opener) -> Result<Self> {
        let description = Description::from_args(args)?;
        renderer.settings = description.settings.clone();
        let scene = &mut renderer.scene;
        let mut placer = place::Placer::new(scene, open);
        let at_rest = placer.place_all(&description.instances, args.grid)?;
        let place::Placer { packs, actors, .. } = placer;
        light::set_up(scene, &description, packs.values().copied())?;
        let own = actors.first().and_then(|actor| scene.model_camera(actor.model));
        let posed = actors.iter().any(|actor| actor.player.is_some());
        let bounds = if posed { scene.bounds() } else { at_rest };
        let camera = camera::choose(description.camera, own, bounds, args.size);
        let mut view = View::new(args.size.x, args.size.y);
        view.mode = args.view;
        Ok(Self { view, camera, packs, actors })
    }
}
