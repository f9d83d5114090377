//! Builds the levels of one geometry: group the clusters, simplify each group with its border
//! locked, split the result into new clusters, and repeat.

mod bvh;
mod cover;
mod encode;
mod outliers;
mod partition;
mod schedule;

use glam::Vec3;
use nanomesh_format::owned::Geometry;
use nanomesh_format::page::{EncodedClusters, MAX_TRIANGLES, MAX_VERTICES};
use nanomesh_format::{Aabb, Group, Level, Outcome, PageId, Sphere};
use rayon::prelude::*;

pub(crate) use self::bvh::build as build_bvh;
use self::partition::{Adjacency, Partition};
use self::schedule::Schedule;
use super::cluster::{self, Patch, Piece, triangle_count};
use super::simplify::{Context, Errors, Goal, Simplified, simplify};
use super::skin::Poses;

/// Clusters that a group should simplify to. Fewer lock more of the surface, and more make the
/// cut coarse-grained.
const CLUSTERS_AFTER_MERGE: f64 = 16.0;
/// The most clusters that a group aims at, however steep the merge.
const MAX_GROUP_SIZE: f64 = 160.0;
/// The hierarchy ends with a level that removes less than this share of what it set out to.
const MIN_LEVEL_PROGRESS: f64 = 0.1;

/// A geometry whose groups have yet to be put in pages.
pub(crate) struct Hierarchy {
    pub geometry: Geometry,
    /// Per group.
    pub contents: Vec<Contents>,
}

pub(crate) struct Contents {
    pub clusters: EncodedClusters,
    /// The groups that these clusters were made from.
    pub finer: Vec<u32>,
}

/// A finished group.
struct Finished {
    group: Group,
    contents: Contents,
    level: Level,
}

/// What became of a group's clusters.
enum Merge {
    Done(Box<Finished>, Vec<Piece>),
    /// They are grouped anew with the next level, and become a root only if that is the last.
    Stuck(Vec<Piece>, Outcome),
}

struct Builder<'a> {
    context: Context<'a>,
    poses: &'a Poses,
    built: Hierarchy,
    adjacency: Adjacency,
    /// Per point: it may not move in this level.
    locked: Vec<bool>,
}

/// `progress` is told of finished work in triangles, about twice the source's in all.
pub(super) fn build(
    context: Context,
    poses: &Poses,
    mut pieces: Vec<Piece>,
    progress: &(dyn Fn(usize) + Sync),
) -> Hierarchy {
    let pinned = &context.prepared.points.pinned;
    let built = Hierarchy { geometry: Geometry::default(), contents: Vec::new() };
    let mut builder = Builder {
        context,
        poses,
        built,
        adjacency: Adjacency::new(pinned.len()),
        locked: pinned.clone(),
    };
    let mut schedule = Schedule::new(context.settings, triangle_count(&pieces));
    let (mut outcome, mut may_hold) = (Outcome::Root, true);
    while outcome == Outcome::Root && !is_root(&pieces) {
        let mut held = if may_hold { cluster::hold_back(&mut pieces) } else { Vec::new() };
        // Matched LODs are whole levels.
        if may_hold && context.settings.match_lods.is_empty() {
            let groups = &builder.built.geometry.groups;
            held.append(&mut outliers::hold_back(&mut pieces, groups, schedule.factor() as f32));
        }
        if triangle_count(&pieces) <= MAX_TRIANGLES {
            pieces.append(&mut held);
        }
        (pieces, outcome) = builder.merge_level(pieces, &held, &mut schedule, progress);
        // A level that stalls is tried again with all that was held back from it.
        may_hold = outcome == Outcome::Root;
        if !held.is_empty() {
            outcome = Outcome::Root;
        }
        pieces.append(&mut held);
    }
    builder.add_roots(pieces, outcome);

    let Geometry { info, groups, bvh, .. } = &mut builder.built.geometry;
    info.bounds = groups.iter().fold(Aabb::EMPTY, |all, group| all.union(group.bounds));
    let finest = groups.iter().take_while(|group| group.level == 0);
    let diagonal = finest.fold(Aabb::EMPTY, |all, group| all.union(group.bounds)).size().length();
    schedule.match_lods(groups, diagonal);
    *bvh = bvh::build(groups);
    builder.built
}

/// Whether the triangles would fit one cluster, and are in no more than their materials need. Where
/// they have too many vertices for that, they are merged once more, unless they are the source.
fn is_root(pieces: &[Piece]) -> bool {
    let kind = |piece: &Piece| piece.patch.wedges[0].kind;
    let repeats = |at: usize| pieces[..at].iter().any(|other| kind(other) == kind(&pieces[at]));
    let is_crowded = || (0..pieces.len()).any(|at| pieces[at].finer_group.is_some() && repeats(at));
    let triangles = triangle_count(pieces);
    triangles <= MAX_VERTICES / 3 || (triangles <= MAX_TRIANGLES && !is_crowded())
}

impl Builder<'_> {
    /// Returns the clusters of the next level, and why it is the last if it must be.
    fn merge_level(
        &mut self,
        pieces: Vec<Piece>,
        held: &[Piece],
        schedule: &mut Schedule,
        progress: &(dyn Fn(usize) + Sync),
    ) -> (Vec<Piece>, Outcome) {
        let before = triangle_count(&pieces);
        let kept = schedule.advance(before + triangle_count(held));
        // Clusters of many materials are far from full, and a group then needs more of them.
        let fill = before as f64 / (pieces.len() * MAX_TRIANGLES) as f64;
        let size = (CLUSTERS_AFTER_MERGE / kept.min(0.5) / fill).min(MAX_GROUP_SIZE) as usize;
        let Partition { groups, mut shared } =
            self.adjacency.partition(pieces, size, self.context.settings.partitioner);
        let goals = schedule.goals(groups.iter().map(|group| triangle_count(group)), kept);

        shared.extend(held.iter().flat_map(|piece| &piece.patch.points).map(|point| point.id));
        shared.iter().for_each(|&point| self.locked[point as usize] = true);
        let merge = |(pieces, goal): (Vec<Piece>, Goal)| {
            progress(triangle_count(&pieces));
            self.merge(pieces, goal)
        };
        let merges: Vec<Merge> =
            groups.into_par_iter().zip(goals).with_max_len(1).map(merge).collect();
        shared.iter().for_each(|&point| {
            self.locked[point as usize] = self.context.prepared.points.pinned[point as usize]
        });

        let (mut next, mut finished, mut cause) = (Vec::new(), Vec::new(), Outcome::StuckOnShape);
        for merge in merges {
            match merge {
                Merge::Done(group, pieces) => {
                    let finer_group = Some((self.built.contents.len() + finished.len()) as u32);
                    next.extend(pieces.into_iter().map(|piece| Piece { finer_group, ..piece }));
                    finished.push(*group);
                }
                Merge::Stuck(pieces, why) => {
                    next.extend(pieces);
                    cause = cause.min(why);
                }
            }
        }
        self.add_level(finished);
        let removed = 1.0 - triangle_count(&next) as f64 / before as f64;
        (next, if removed < MIN_LEVEL_PROGRESS * (1.0 - kept) { cause } else { Outcome::Root })
    }

    fn merge(&self, pieces: Vec<Piece>, goal: Goal) -> Merge {
        let prepared = self.context.prepared;
        let patch = Patch::of_pieces(prepared, &pieces);
        let locked: Vec<bool> =
            patch.points.iter().map(|point| self.locked[point.id as usize]).collect();
        let poses = self.poses.of(&prepared.source, &patch.points, &self.context.settings.weights);
        match simplify(self.context, &patch, &locked, &poses, goal) {
            Some(Simplified { patch, mut errors, .. }) => {
                let coarser = cluster::split(prepared, &patch);
                if self.context.settings.keep_coverage {
                    errors.visual = errors.visual.max(cover::error(&pieces, &coarser));
                }
                Merge::Done(
                    Box::new(self.finish(&pieces, &coarser, errors, Outcome::Merged)),
                    coarser,
                )
            }
            None => {
                let mostly_locked =
                    2 * locked.iter().filter(|&&locked| locked).count() > locked.len();
                Merge::Stuck(
                    pieces,
                    if mostly_locked { Outcome::StuckOnLocks } else { Outcome::StuckOnShape },
                )
            }
        }
    }

    fn add_roots(&mut self, pieces: Vec<Piece>, outcome: Outcome) {
        if pieces.is_empty() {
            return;
        }
        let groups = self.adjacency.partition(pieces, 24, self.context.settings.partitioner).groups;
        let never = || Errors { geometric: f32::INFINITY, visual: f32::INFINITY };
        let finished =
            groups.par_iter().map(|pieces| self.finish(pieces, &[], never(), outcome)).collect();
        self.add_level(finished);
    }

    /// Encodes a group's `pieces`, which simplified to `coarser`.
    fn finish(
        &self,
        pieces: &[Piece],
        coarser: &[Piece],
        errors: Errors,
        outcome: Outcome,
    ) -> Finished {
        let mut finer: Vec<u32> = pieces.iter().filter_map(|piece| piece.finer_group).collect();
        finer.sort_unstable();
        finer.dedup();
        let finer_groups =
            || finer.iter().map(|&index| &self.built.geometry.groups[index as usize]);
        let finer_error = finer_groups().map(|group| group.geometric_error).fold(0.0, f32::max);
        let geometric_error = errors.geometric.max(finer_error).max(f32::MIN_POSITIVE);
        let own = errors.visual.max(geometric_error * self.context.settings.weights.position);

        let bounds = pieces.iter().fold(Aabb::EMPTY, |all, piece| all.union(piece.bounds));
        let places = pieces.iter().chain(coarser).flat_map(|piece| &piece.patch.points);
        let reach = places
            .map(|point| point.position.distance_squared(bounds.center()))
            .fold(0.0, f32::max);
        let surface = Sphere { center: Vec3::into(bounds.center()), radius: reach.sqrt() };
        let (clusters, level) =
            encode::encode(self.context.prepared, pieces, &self.built.geometry.groups);
        let group = Group {
            sphere: Sphere::enclosing(finer_groups().map(|group| group.sphere).chain([surface])),
            bounds,
            geometric_error,
            selection_error: finer_groups().map(|group| group.selection_error).fold(own, f32::max),
            page: PageId(0),
            first_cluster: 0,
            first_in_page: 0,
            cluster_count: pieces.len() as u16,
            level: self.built.geometry.levels.len() as u16,
            outcome,
        };
        Finished {
            group,
            contents: Contents { clusters, finer },
            level: Level { geometric_error: finer_error, ..level },
        }
    }

    fn add_level(&mut self, finished: Vec<Finished>) {
        let Geometry { info, groups, levels, .. } = &mut self.built.geometry;
        let sum = |a: Level, b: Level| Level {
            triangles: a.triangles + b.triangles,
            vertices: a.vertices + b.vertices,
            clusters: a.clusters + b.clusters,
            groups: a.groups + b.groups,
            useful_cones: a.useful_cones + b.useful_cones,
            geometric_error: a.geometric_error.max(b.geometric_error),
            gpu_words: a.gpu_words.saturating_add(b.gpu_words),
        };
        levels.extend(finished.iter().map(|finished| finished.level).reduce(sum));
        for Finished { group, contents, .. } in finished {
            groups.push(Group { first_cluster: info.clusters, ..group });
            info.clusters += u32::from(group.cluster_count);
            self.built.contents.push(contents);
        }
    }
}
