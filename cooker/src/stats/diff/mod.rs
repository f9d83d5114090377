//! What changed between two sets of packs.

mod limit;
mod render;

use std::collections::BTreeMap;

pub use limit::{Limit, LimitError};
use serde::Serialize;

use super::metric::{METRICS, Metric, Unit};
use super::{PackStats, Stats, VERSION};

/// A comparison. Its JSON form is what `nanomesh diff --format json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    version: u32,
    /// Packs that only the new side has, compared with nothing.
    pub added: Vec<PackDiff>,
    /// Packs that only the old side has, compared with nothing.
    pub removed: Vec<PackDiff>,
    /// Packs of both sides whose statistics differ.
    pub changed: Vec<PackDiff>,
    /// The number of the others.
    pub unchanged: usize,
    /// The changes of the sums over all packs.
    pub total: Vec<Change>,
    /// The limits that were passed.
    pub breaches: Vec<Breach>,
}

/// How one pack differs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PackDiff {
    /// The name that paired it.
    pub name: String,
    /// The metrics that differ. There are none if only names, bounds or single levels do.
    pub changes: Vec<Change>,
}

/// One metric on both sides.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    /// Its JSON name, such as `bytes.total`.
    pub metric: &'static str,
    /// The old value.
    pub old: f64,
    /// The new value.
    pub new: f64,
    #[serde(skip)]
    unit: Unit,
}

/// A change that is over a [`Limit`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Breach {
    /// The pack, or `None` for the sum over all packs.
    pub name: Option<String>,
    /// The limit as it was written.
    pub limit: String,
    /// The change.
    #[serde(flatten)]
    pub change: Change,
}

impl Diff {
    /// Pairs packs by name. `limits` apply to each pair, and to the sums over all packs, which is
    /// where added and removed ones count.
    pub fn new(old: &Stats, new: &Stats, limits: &[Limit]) -> Self {
        let [old_total, new_total] = [old, new].map(|side| PackStats::sum(&side.packs));
        let total = changes(&old_total, &new_total);
        let (added, removed, changed, breaches) = Default::default();
        let mut diff =
            Self { version: VERSION, added, removed, changed, unchanged: 0, total, breaches };
        let (mut old, nothing) = (by_name(old), PackStats::default());
        let entry =
            |name: &str, old, new| PackDiff { name: name.into(), changes: changes(old, new) };
        for (name, new) in by_name(new) {
            let Some(old) = old.remove(name) else {
                diff.added.push(entry(name, &nothing, new));
                continue;
            };
            diff.check(Some(name), old, new, limits);
            match entry(name, old, new) {
                same if same.changes.is_empty()
                    && (old.bounds, &old.meshes) == (new.bounds, &new.meshes) =>
                {
                    diff.unchanged += 1
                }
                changed => diff.changed.push(changed),
            }
        }
        diff.removed = old.into_iter().map(|(name, old)| entry(name, old, &nothing)).collect();
        if diff.has_several_packs() {
            diff.check(None, &old_total, &new_total, limits);
        }
        diff
    }

    /// Whether the sums can say anything that a single pair does not.
    fn has_several_packs(&self) -> bool {
        self.changed.len() + self.unchanged != 1
            || !self.added.is_empty()
            || !self.removed.is_empty()
    }

    fn check(&mut self, name: Option<&str>, old: &PackStats, new: &PackStats, limits: &[Limit]) {
        self.breaches.extend(limits.iter().filter(|limit| limit.is_broken(old, new)).map(
            |limit| Breach {
                name: name.map(String::from),
                limit: limit.to_string(),
                change: Change::of(&limit.metric(), old, new),
            },
        ));
    }
}

impl Change {
    fn of(metric: &Metric, old: &PackStats, new: &PackStats) -> Self {
        let [old, new] = [old, new].map(metric.read);
        Self { metric: metric.name, old, new, unit: metric.unit }
    }
}

fn changes(old: &PackStats, new: &PackStats) -> Vec<Change> {
    METRICS
        .iter()
        .map(|metric| Change::of(metric, old, new))
        .filter(|change| change.old != change.new)
        .collect()
}

/// Namesakes, which come from different folders, go by their paths.
fn by_name(stats: &Stats) -> BTreeMap<&str, &PackStats> {
    let mut uses = BTreeMap::new();
    stats.packs.iter().for_each(|pack| *uses.entry(&pack.name).or_insert(0) += 1);
    stats
        .packs
        .iter()
        .map(|pack| (if uses[&pack.name] == 1 { &*pack.name } else { &*pack.path }, pack))
        .collect()
}
