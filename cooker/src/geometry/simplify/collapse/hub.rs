//! Points with very many triangles: the apex of a fan, or an edge that thousands of faces share.
//!
//! An ordinary collapse walks the fans of both its ends, which at a hub takes time in proportion to
//! the square of its triangles. So a hub stays as it is while the edges around it collapse. Only a
//! *fin*, a point whose triangles all touch the hub, may go into it, which changes no other triangle.

use glam::Vec3A;

use super::super::mesh::HUB;
use super::{Collapser, Plan};

impl Collapser<'_> {
    #[inline]
    pub(super) fn is_hub(&self, point: u32) -> bool {
        self.mesh.fan(point).len() > HUB
    }

    /// The collapse of an edge that has a hub at one end, if the other is a fin.
    pub(super) fn plan_at_hub(&self, [a, b]: [u32; 2]) -> Option<Plan> {
        let (hub, fin) = if self.is_hub(a) { (a, b) } else { (b, a) };
        let is_fin = !self.states[fin as usize].locked
            && (1..=HUB).contains(&self.mesh.fan(fin).len())
            && self.mesh.fan(fin).iter().all(|&corner| self.mesh.points(corner).contains(&hub));
        is_fin.then(|| self.price(hub, fin, Vec3A::ZERO))
    }

    pub(super) fn remove_fin(&mut self, plan: &Plan) {
        while let Some(&corner) = self.mesh.fan(plan.gone).first() {
            self.alive[corner.triangle()] = false;
            self.remaining -= 1;
            for point in self.mesh.points(corner) {
                self.mesh.detach(corner.triangle(), point);
                let state = &mut self.states[point as usize];
                (state.rough, state.changed) = (true, true);
            }
        }
        self.states[plan.gone as usize].into = plan.keep;
    }
}
