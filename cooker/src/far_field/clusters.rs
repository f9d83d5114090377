//! Cuts a level into clusters that are compact and face one way, so that their cones cull.

use glam::Vec3A;
use nanomesh_format::Cone;
use nanomesh_format::page::{MAX_TRIANGLES, Voxel};

/// A voxel whose cone has a greater sine would keep its cluster from being culled.
const WIDEST_SINE: f32 = 0.5;
/// A turn by one radian counts as this share of the subject's diagonal. More narrows the cones,
/// and less makes clusters smaller on the screen.
const TURN_WEIGHT: f32 = 1.0;
/// With fewer voxels than this, full clusters would each face too many ways, so they are half full.
const FEW_VOXELS: usize = 4096;

/// Each cluster's voxels and cone.
pub(super) fn split(voxels: Vec<Voxel>) -> Vec<(Vec<Voxel>, Cone)> {
    let (mut facing, mut open): (Vec<_>, Vec<_>) =
        voxels.into_iter().partition(|voxel| voxel.facing_sine() <= WIDEST_SINE);
    if facing.len() + open.len() <= MAX_TRIANGLES {
        open.append(&mut facing);
    }
    let mut clusters = Vec::new();
    let size = if facing.len() < FEW_VOXELS { MAX_TRIANGLES / 2 } else { MAX_TRIANGLES };
    bisect(&mut facing, TURN_WEIGHT, size, &mut clusters);
    bisect(&mut open, 0.0, MAX_TRIANGLES, &mut clusters);
    clusters
}

fn bisect(
    voxels: &mut [Voxel],
    turn_weight: f32,
    size: usize,
    clusters: &mut Vec<(Vec<Voxel>, Cone)>,
) {
    let count = voxels.len().div_ceil(size);
    if count <= 1 {
        clusters.extend((count == 1).then(|| (path(voxels), cone(voxels))));
        return;
    }
    let features =
        |voxel: &Voxel| [Vec3A::from(voxel.position), Vec3A::from(voxel.axis) * turn_weight];
    let spread = |half: usize| {
        let values = || voxels.iter().map(|voxel| features(voxel)[half]);
        let mean = values().sum::<Vec3A>() / voxels.len() as f32;
        values().map(|value| (value - mean) * (value - mean)).sum::<Vec3A>()
    };
    let spreads = [spread(0), spread(1)];
    let half = usize::from(spreads[1].max_element() > spreads[0].max_element());
    let (axis, middle) = (spreads[half].max_position(), voxels.len() * (count / 2) / count);
    voxels.select_nth_unstable_by(middle, |a, b| {
        features(a)[half][axis].total_cmp(&features(b)[half][axis])
    });
    let (near, far) = voxels.split_at_mut(middle);
    bisect(near, turn_weight, size, clusters);
    bisect(far, turn_weight, size, clusters);
}

/// The voxels from one to the nearest that is left, which is the order that codes best.
fn path(voxels: &[Voxel]) -> Vec<Voxel> {
    let mut left = Vec::from_iter(voxels.iter().map(|voxel| Vec3A::from(voxel.position)).zip(0..));
    let mut here = Vec3A::ZERO;
    let next = || {
        let nearest =
            (0..left.len()).min_by_key(|&at| left[at].0.distance_squared(here).to_bits())?;
        let (position, index): (_, usize) = left.swap_remove(nearest);
        here = position;
        Some(voxels[index])
    };
    std::iter::from_fn(next).collect()
}

/// The cone that holds those of all the voxels.
fn cone(voxels: &[Voxel]) -> Cone {
    let axis =
        voxels.iter().map(|voxel| Vec3A::from(voxel.axis)).sum::<Vec3A>().normalize_or(Vec3A::Z);
    let cone = Cone { axis: (axis * 127.0).round().to_array().map(|c| c as i8), sine: 127 };
    let axis = Vec3A::from(cone.direction());
    let widen = |voxel: &Voxel| {
        let (own, sine) = (Vec3A::from(voxel.axis), voxel.facing_sine());
        let (cosine, own_cosine) = (own.dot(axis), (1.0 - sine * sine).max(0.0).sqrt());
        let apart = own.cross(axis).length();
        if cosine * own_cosine <= apart * sine { 1.0 } else { apart * own_cosine + cosine * sine }
    };
    let sine = voxels.iter().map(widen).fold(0.0, f32::max);
    Cone { sine: (sine * 127.0 + 1.0).min(127.0) as i8, ..cone }
}
