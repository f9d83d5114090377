//! How large the place around the camera is, which is what voxels are sized to.

use glam::Vec3;

use crate::lighting::casters::{Casters, Cube, Eye};

/// Texels along a side of the cube that looks round.
const SIDE: usize = 10;
/// The share of what it sees that lies within the place. It is over a half, so that a wall right
/// beside the camera does not count as the whole place.
const SHARE: f32 = 0.65;
/// The camera looks round again once it has crossed this share of the place, or once this share of
/// the instances has changed.
const RENEWAL: f32 = 0.125;

#[derive(Default)]
pub struct Surroundings {
    /// Where the camera was, and the radius that it found.
    measured: Option<(Vec3, f32)>,
    /// Instances that have come or gone since.
    pub changes: usize,
}

impl Surroundings {
    /// `otherwise` stands in where the camera sees nothing large.
    pub fn radius(&mut self, casters: &mut Casters, position: Vec3, otherwise: f32) -> f32 {
        let is_current = |&(from, radius): &(Vec3, f32)| {
            from.distance(position) <= radius * RENEWAL
                && self.changes as f32 <= casters.by_id.len() as f32 * RENEWAL
        };
        if let Some((_, radius)) = self.measured.filter(is_current) {
            return radius;
        }
        let misses = casters.library.misses;
        let eye = Eye { position, reach: f32::INFINITY, bulb: 0.0 };
        let mut depths = Cube::draw(casters, eye, SIDE).depths;
        depths.retain(|depth| depth.is_finite());
        depths.sort_unstable_by(f32::total_cmp);
        let radius = depths.get((depths.len() as f32 * SHARE) as usize).map_or(otherwise, |it| *it);
        self.measured = (casters.library.misses == misses).then_some((position, radius));
        self.changes = 0;
        radius
    }
}
