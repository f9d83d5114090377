//! Decides which pages and mips are resident, within budgets, and has them read.
//!
//! There is no GPU here. The streamer reads the scene's log and what culling has asked for, hands
//! reads to [`Tasks`], and lists what the renderer must upload. No step visits all pages or all
//! textures: each works on those that were reported, or are on their way.

mod needs;
mod pages;
mod schedule;
mod textures;

pub(crate) use pages::{PageMove, Pages};
pub(crate) use textures::{TextureMove, Textures};

use crate::device::Capabilities;
use crate::error::Error;
use crate::scene::{Change, Scene};
use crate::settings::Settings;
use crate::stats::Stats;
use crate::tasks::Tasks;

pub(crate) struct Streamer {
    pub pages: Pages,
    pub textures: Textures,
    pub errors: Vec<Error>,
    tasks: Tasks,
}

/// What a step of streaming has at hand.
struct Step<'a> {
    tasks: &'a Tasks,
    errors: &'a mut Vec<Error>,
    settings: &'a Settings,
}

impl Streamer {
    pub fn new(capabilities: &Capabilities, tasks: &Tasks) -> Self {
        Self {
            pages: Pages::new((capabilities.storage_bytes / 4) as u32),
            textures: Textures::new(capabilities),
            errors: Vec::new(),
            tasks: tasks.clone(),
        }
    }

    /// Follows the packs and textures that have come and gone.
    pub fn apply(&mut self, scene: &Scene, changes: &[Change]) {
        for change in changes {
            match *change {
                Change::Pack(id) => match scene.loaded(id) {
                    Ok(loaded) => self.errors.extend(self.pages.add(id, &loaded.asset).err()),
                    Err(_) => self.pages.remove(id),
                },
                Change::Texture(key) => self.textures.follow(key, scene),
                _ => {}
            }
        }
    }

    /// Takes what has been read and starts further reads. Returns whether anything is under way.
    pub fn advance(&mut self, scene: &Scene, settings: &Settings) -> bool {
        let mut step = Step { tasks: &self.tasks, errors: &mut self.errors, settings };
        self.pages.advance(&mut step) | self.textures.advance(scene, &mut step)
    }

    pub fn write_stats(&self, stats: &mut Stats) {
        self.pages.write_stats(stats);
        self.textures.write_stats(stats);
    }
}
