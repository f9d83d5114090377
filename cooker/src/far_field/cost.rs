//! How many primitives a cut has, from the table alone.

use nanomesh_format::{Group, Level};

/// The primitives of the cut at this selection error, before culling. Within a level, every cluster
/// is taken to be as full as the mean.
pub(crate) fn cut_size(groups: &[Group], levels: &[Level], error: f32) -> f64 {
    let mut too_coarse = vec![0; levels.len()];
    for group in groups.iter().filter(|group| group.selection_error > error) {
        too_coarse[usize::from(group.level)] += u64::from(group.cluster_count);
    }
    let mut refined = 0.0;
    let drawn = |(level, clusters): (&Level, u64)| {
        let share = (clusters as f64 / f64::from(level.clusters.max(1))).max(refined);
        (share - std::mem::replace(&mut refined, share)) * f64::from(level.triangles)
    };
    levels.iter().zip(too_coarse).map(drawn).sum()
}
