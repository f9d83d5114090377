//! Which maps a frame redraws whole.
//!
//! A cascade that lags behind the sun or the camera is still right in itself, since it is looked up
//! as it was drawn. So cascades take turns: each waits twice as long as the one before, and has
//! texels three times as wide, so none steps by more of them than the finest. Lamps have turns of
//! their own, and a sun never waits for one.

use glam::Vec3;

use super::cache::Cached;
use super::plan::Role;

/// A cascade whose sun has turned by more than this, in radians, would shadow the wrong side of
/// things, and is redrawn at once.
const MOST_LAG: f32 = 0.07;
/// A turn that moves no shadow by more than about this many texels is not worth a redraw yet.
const LEAST_STEP: f32 = 0.1;
/// The most frames that a cascade waits for new pages or a new centre.
const PATIENCE: u32 = 4;

/// Renews the maps that are due, of which `turns` may be cascades that could have waited. Returns
/// whether pages had changed for any.
pub fn renew<'a>(lights: impl Iterator<Item = &'a mut [Cached]>, turns: Option<usize>) -> bool {
    let (mut cascades, mut lamps, mut due) = (Vec::new(), Vec::new(), Vec::new());
    for (rank, cached) in lights.flat_map(|maps| (0..).zip(maps)) {
        cached.age = cached.age.saturating_add(1);
        match urgency(cached, rank).filter(|_| cached.lags()) {
            Some(f32::INFINITY) => due.push(cached),
            _ if turns.is_none() && cached.lags() => due.push(cached),
            Some(urgency) if cached.map.role == Role::Lamp => lamps.push((urgency, cached)),
            Some(urgency) => cascades.push((urgency, cached)),
            None => {}
        }
    }
    for (mut waiting, count) in [(cascades, turns.unwrap_or(0)), (lamps, 1)] {
        waiting.sort_by(|a, b| b.0.total_cmp(&a.0));
        due.extend(waiting.into_iter().take(count).map(|(_, cached)| cached));
    }
    let refined = due.iter().any(|cached| cached.stale);
    due.into_iter().for_each(Cached::renew);
    refined
}

/// Has maps redrawn in which vertex hooks have moved things, in the same turns, and only where the
/// camera looks. With nothing `seen`, all of them catch up at once.
pub fn follow_sway<'a>(
    lights: impl Iterator<Item = &'a mut [Cached]>,
    seen: Option<&[Vec3]>,
    turns: usize,
) {
    let (mut cascades, mut lamps) = (Vec::new(), Vec::new());
    for (rank, cached) in
        lights.flat_map(|maps| (0..).zip(maps)).filter(|(_, it)| it.swayed.is_some())
    {
        cached.sway_age += 1;
        let is_lamp = cached.map.role == Role::Lamp;
        let urgency = cached.sway_age as f32 / if is_lamp { 1.0 } else { (1 << rank) as f32 };
        if seen.is_none() {
            cached.follow_sway(None);
        } else if urgency >= 1.0 {
            if is_lamp { &mut lamps } else { &mut cascades }.push((urgency, cached));
        }
    }
    for (mut waiting, count) in [(cascades, turns), (lamps, 1)] {
        waiting.sort_by(|a, b| b.0.total_cmp(&a.0));
        waiting.into_iter().take(count).for_each(|(_, cached)| cached.follow_sway(seen));
    }
}

/// None while its turn has not come, and infinite if it cannot wait.
fn urgency(cached: &Cached, rank: u32) -> Option<f32> {
    let Role::Cascade { direction, focus, scene } = cached.map.role else {
        return Some(if cached.map == cached.wanted { cached.age as f32 } else { f32::INFINITY });
    };
    let Role::Cascade { direction: now, focus: wanted, scene: grown } = cached.wanted.role else {
        return Some(f32::INFINITY);
    };
    let lag = direction.distance(now);
    let has_strayed = match (focus, wanted) {
        (Some(old), Some(new)) => old.centre.distance(new.centre) > old.half.min(new.half) * 0.5,
        (old, new) => old != new,
    };
    if lag > MOST_LAG || has_strayed || scene != grown {
        return Some(f32::INFINITY);
    }
    let wait = match lag * cached.place.side as f32 * 0.5 {
        _ if cached.stale || focus != wanted => PATIENCE.min(1 << rank),
        step if step < LEAST_STEP => 16 << rank,
        _ => 1 << rank,
    };
    (cached.age >= wait).then(|| cached.age as f32 / wait as f32 + f32::from(rank == 0))
}
