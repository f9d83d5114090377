//! Plays a pack's clips.

use nanomesh_format::{Pose, SceneGraph};

use crate::error::{Error, Item};

/// A place in a clip, and maybe a fade from another. Give it to
/// [`Scene::animate`](crate::Scene::animate) each frame.
///
/// ```
/// let mut player = nanomesh_runtime::Player::looping(0);
/// player.advance(0.5);
/// player.cross_fade(1, 0.2);
/// player.advance(0.1);
/// assert!(player.is_fading());
/// player.advance(0.1);
/// assert!(!player.is_fading());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    /// Indexes the pack's clips.
    pub clip: usize,
    /// Seconds into the clip.
    pub time: f32,
    /// Multiplies the time that passes.
    pub speed: f32,
    /// Starts over at the end of the clip, rather than holding its last pose.
    pub looping: bool,
    fade: Option<Box<Fade>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Fade {
    /// It goes on playing, and may be fading itself.
    from: Player,
    elapsed: f32,
    duration: f32,
}

impl Player {
    /// Plays a clip over and over.
    pub fn looping(clip: usize) -> Self {
        Self { looping: true, ..Self::once(clip) }
    }

    /// Plays a clip, then holds its last pose.
    pub fn once(clip: usize) -> Self {
        Self { clip, time: 0.0, speed: 1.0, looping: false, fade: None }
    }

    /// The same player at another time.
    #[must_use]
    pub fn at(self, time: f32) -> Self {
        Self { time, ..self }
    }

    /// Lets time pass.
    pub fn advance(&mut self, seconds: f32) {
        self.time += seconds * self.speed;
        if let Some(fade) = &mut self.fade {
            fade.from.advance(seconds);
            fade.elapsed += seconds;
        }
        self.fade.take_if(|fade| fade.elapsed >= fade.duration);
    }

    /// Starts `clip`, and blends to it over `seconds` from whatever is playing.
    pub fn cross_fade(&mut self, clip: usize, seconds: f32) {
        let next = Self { clip, time: 0.0, fade: None, ..*self };
        let from = std::mem::replace(self, next);
        self.fade =
            (seconds > 0.0).then(|| Box::new(Fade { from, elapsed: 0.0, duration: seconds }));
    }

    /// Whether two clips are being blended.
    pub fn is_fading(&self) -> bool {
        self.fade.is_some()
    }

    /// The pose of every node, for a host that adjusts it before
    /// [`Scene::set_pose`](crate::Scene::set_pose).
    pub fn pose(&self, graph: &SceneGraph) -> Result<Pose, Error> {
        let mut pose = Pose::rest(graph);
        self.move_pose(graph, &mut pose).map(|()| pose)
    }

    /// `pose` must be the rest pose.
    pub(super) fn move_pose(&self, graph: &SceneGraph, pose: &mut Pose) -> Result<(), Error> {
        let clip = graph.clips.get(self.clip).ok_or(Error::NotFound(Item::Clip))?;
        let period = self.looping.then(|| clip.duration()).filter(|&end| end > 0.0);
        // The very end of a clip shows its last pose; only later times wrap around.
        let period = period.filter(|end| !(0.0..=*end).contains(&self.time));
        pose.sample(clip, period.map_or(self.time, |period| self.time.rem_euclid(period)));
        if let Some(fade) = &self.fade {
            pose.blend(&fade.from.pose(graph)?, 1.0 - (fade.elapsed / fade.duration).max(0.0));
        }
        Ok(())
    }
}
