//! What deformation asks of the cooker: poses to simplify for, and bounds that hold in motion.

use super::cluster::Point;
use super::prepare::Source;
use glam::Vec3A;

pub(super) struct Posed {
    pub positions: Vec<Vec3A>,
    pub weight: f32,
}
pub(super) struct Poses;
impl Poses {
    pub fn of(&self, _: &Source, _: &[Point]) -> Vec<Posed> {
        Vec::new()
    }
}
