//! How many triangles each level and each group aims at, and `match_lods`.

use nanomesh_format::Group;
use nanomesh_format::page::MAX_TRIANGLES;

use crate::geometry::GeometrySettings;
use crate::geometry::simplify::Goal;

/// A merge must remove this share of the triangles that it set out to.
const MIN_PROGRESS: f64 = 0.3;
/// Selection errors keep this factor away from the threshold of a matched LOD, where they can, so
/// that the cut has its share although the groups are at different distances.
const LOD_MARGIN: f32 = 1.5;

pub(super) struct Schedule<'a> {
    settings: &'a GeometrySettings,
    source: f64,
    /// The share of the source that the current level aimed at.
    share: f64,
    merges: usize,
    /// For each matched LOD reached so far, the level that has its share.
    lod_levels: Vec<usize>,
}

impl<'a> Schedule<'a> {
    pub fn new(settings: &'a GeometrySettings, source_triangles: usize) -> Self {
        Self {
            settings,
            source: source_triangles as f64,
            share: 1.0,
            merges: 0,
            lod_levels: Vec::new(),
        }
    }

    /// What the next merge is to divide the triangles by.
    pub fn factor(&self) -> f64 {
        let coefficient = &self.settings.merge_coefficient;
        // It is `NaN` once both divisors are infinite, and `max` then takes the other.
        (coefficient.divisor(self.merges + 1) / coefficient.divisor(self.merges)).max(1.5)
    }

    /// Moves on to the next level, and returns the share of `triangles` that its merge keeps.
    pub fn advance(&mut self, triangles: usize) -> f64 {
        let (previous, factor) = (self.share, self.factor());
        (self.share, self.merges) = (previous / factor, self.merges + 1);
        let lod =
            self.settings.match_lods.get(self.lod_levels.len()).map(|lod| f64::from(lod.share));
        if let Some(share) = lod.filter(|&share| self.share < share * 1.4) {
            self.share = share;
            self.lod_levels.push(self.merges);
        }
        // A level that fell behind is caught up with gently, and a root keeps half a cluster.
        let planned = self.share / previous;
        let kept =
            (self.source * self.share / triangles as f64).clamp(planned * 0.8, planned.sqrt());
        kept.max(0.5 * MAX_TRIANGLES as f64 / triangles as f64)
    }

    /// The goal of each group. Targets are whole clusters where that is close, and what one group
    /// keeps in excess the next gives up.
    pub fn goals(&self, sizes: impl ExactSizeIterator<Item = usize>, kept: f64) -> Vec<Goal> {
        let exact_at =
            if self.lod_levels.last() == Some(&self.merges) { sizes.len() - 1 } else { usize::MAX };
        let (cluster, mut owed) = (MAX_TRIANGLES as f64, 0.0);
        let goal = |(index, size): (usize, usize)| {
            let (size, ideal) = (size as f64, size as f64 * kept);
            let whole = ((ideal - owed) / cluster).round() * cluster;
            let wanted = if index == exact_at { ideal - owed } else { whole };
            let close = (wanted - ideal).abs() <= 0.5 * ideal.min(size - ideal);
            let target = if close { wanted } else { ideal.max(1.0) };
            owed += target - ideal;
            Goal {
                target: target as usize,
                at_most: (size - (size - target) * MIN_PROGRESS).min(size - 1.0) as usize,
            }
        };
        sizes.enumerate().map(goal).collect()
    }

    /// Rescales selection errors level by level, so that each matched LOD's level is the cut at
    /// its size on screen. Levels get ranges that do not overlap, so errors still never fall.
    pub fn match_lods(&self, groups: &mut [Group], diagonal: f32) {
        if self.settings.match_lods.is_empty() {
            return;
        }
        let thresholds: Vec<f32> =
            self.settings.match_lods.iter().map(|lod| diagonal / lod.screen_size).collect();
        let stretch = |group: &Group| {
            self.lod_levels.partition_point(|&level| level <= usize::from(group.level))
        };
        let merged = groups.partition_point(|group| !group.is_root());
        for groups in groups[..merged].chunk_by_mut(|a, b| stretch(a) == stretch(b)) {
            let index = stretch(&groups[0]);
            let (below, above) =
                (index.checked_sub(1).map(|i| thresholds[i]), thresholds.get(index).copied());
            let margin = below
                .zip(above)
                .map_or(LOD_MARGIN, |(low, high)| (high / low).sqrt().min(LOD_MARGIN));
            let errors = groups.iter().map(|group| group.selection_error);
            let (least, most) =
                errors.fold((f32::MAX, 0.0f32), |(a, b), error| (a.min(error), b.max(error)));
            // Errors are projected from the near side of a sphere, which makes them look larger:
            // more room is needed under a threshold than over it.
            let low = below.map_or(0.0, |threshold| threshold * margin.sqrt());
            let high =
                above.map_or(f32::MAX, |threshold| (threshold / margin / margin.sqrt()).max(low));
            let scale = if above.is_some() { high / most } else { (low / least).max(1.0) };
            for group in groups {
                group.selection_error = (group.selection_error * scale)
                    .clamp(low.max(f32::MIN_POSITIVE), high.max(f32::MIN_POSITIVE));
            }
        }
    }
}
