//! Rasterizes what surrounds a point into a small cube of depths, on the CPU.
//!
//! Side `2a` looks along axis `a` and side `2a + 1` against it; a texel's column and row run along
//! the next two axes. Edge functions are homogeneous, so no triangle is clipped.

use glam::{Vec2, Vec3, Vec3Swizzles};
use nanomesh_format::{Aabb, Group};

use super::caster::Look;
use super::{Caster, Casters, Library};

/// Past this many triangles, the instances that look smallest are left out.
const MOST_TRIANGLES: usize = 300_000;
/// The error of a cut, in texels.
const CUT_ERROR: f32 = 0.4;
/// An instance no wider than this many bulb radii, if it reaches into the bulb, is the lamp's own.
const FIXTURE: f32 = 5.0;
/// How far a lamp may be sunk behind a one-sided and a double-sided wall and still shine out of it,
/// in bulb radii.
const SUNK: [f32; 2] = [0.2, 0.02];

/// A point that looks all round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    pub position: Vec3,
    /// Nothing farther is drawn.
    pub reach: f32,
    /// Within this distance, what may be the model of a lamp is not drawn.
    pub bulb: f32,
}

impl Eye {
    pub fn distance_to(&self, bounds: &Aabb) -> f32 {
        let [min, max] = bounds.corners();
        self.position.distance(self.position.max(min).min(max))
    }

    /// Whether a triangle within the bulb casts a shadow. A lamp sees the front of the wall that it
    /// hangs on, and the back of its bulb or of the glowing pane before it. The corners count from
    /// the lamp, and `normal` is twice as long as their area.
    fn takes_for_wall(&self, [a, b, c]: [Vec3; 3], normal: Vec3, look: &Look) -> bool {
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let is_large = normal.length() > longest * self.bulb * 2.0;
        let sunk = SUNK[usize::from(look.double_sided)] * self.bulb * normal.length();
        match normal.dot(a) {
            ..0.0 => is_large || !look.glows(),
            behind => is_large && !look.glows() && behind > sunk,
        }
    }
}

pub struct Cube {
    eye: Eye,
    side: usize,
    /// Side by side, row by row: the distance along the side's axis, or infinity.
    pub depths: Vec<f32>,
}

impl Cube {
    /// What has yet to be read is left out, and counted in the library's misses.
    pub fn draw(casters: &mut Casters, eye: Eye, side: usize) -> Self {
        let mut cube = Self { eye, side, depths: vec![f32::INFINITY; 6 * side * side] };
        let Casters { by_id, library } = casters;
        let mut seen = Vec::from_iter(by_id.iter().filter_map(|(id, caster)| {
            let (size, away) = (caster.bounds.size().length(), eye.distance_to(&caster.bounds));
            (away < eye.reach && size > away * cube.texel()).then_some((away / size, id, caster))
        }));
        seen.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
        let mut triangles = 0;
        for (_, _, caster) in seen {
            triangles += cube.add(caster, library);
            if triangles > MOST_TRIANGLES {
                break;
            }
        }
        cube
    }

    /// The width of a texel at depth 1. The outermost ones lie on the cube's edges, so a filter
    /// never needs two sides.
    fn texel(&self) -> f32 {
        2.0 / (self.side - 1) as f32
    }

    /// Returns how many triangles that took.
    fn add(&mut self, caster: &Caster, library: &mut Library) -> usize {
        let (eye, place, scale) = (self.eye, &caster.world_from_mesh, caster.scale());
        let (away, rigid) = (eye.distance_to(&caster.bounds), caster.pose.is_none());
        let error = self.texel() * CUT_ERROR / scale;
        let too_coarse = |group: &Group| {
            let centre = place.transform_point3(group.sphere.center.into());
            let own = centre.distance(eye.position) - group.sphere.radius * scale;
            group.geometric_error > error * if rigid { own } else { away }.max(eye.bulb)
        };
        let reached = |bounds: &Aabb| eye.distance_to(&bounds.transformed(place)) < eye.reach;
        let is_fixture = away < eye.bulb && caster.bounds.size().max_element() < FIXTURE * eye.bulb;
        let (facing, mesh_from_world) = (place.matrix3.determinant().signum(), place.inverse());
        let mut count = 0;
        for piece in library.cut(caster, too_coarse, reached) {
            let Some(look) = caster.look(piece.cluster.slot) else { continue };
            let paint = (look.masked && look.textured && rigid).then(|| library.paint(caster));
            let opacity = |offset: Vec3| {
                let point = mesh_from_world.transform_point3(eye.position + offset);
                let cooked = paint.as_ref().and_then(|it| it.at(piece.cluster.slot, point, 0.0));
                cooked.map_or(1.0, |cooked| cooked.opacity)
            };
            count += piece.cluster.triangles.len();
            for corners in caster.posed(&piece.cluster).corners() {
                let [a, b, c] = corners.map(|it| place.transform_point3(it) - eye.position);
                let normal = (b - a).cross(c - a) * facing;
                let is_wall = !is_fixture && eye.takes_for_wall([a, b, c], normal, &look);
                self.fill([a, b, c], if is_wall { 0.0 } else { eye.bulb }, opacity);
            }
        }
        count
    }

    /// Leaves out what is under `nearest`. A cut-out covers as many texels as its `opacity` says.
    fn fill(&mut self, corners: [Vec3; 3], nearest: f32, opacity: impl Fn(Vec3) -> f32) {
        let (texel, last) = (self.texel(), (self.side - 1) as f32);
        for side in 0..6 {
            let sign = Vec3::new(1.0, 1.0, if side % 2 == 0 { 1.0 } else { -1.0 });
            let turned = corners.map(|it| [it.yzx(), it.zxy(), it][side / 2] * sign);
            let beyond = |axis: Vec2| turned.iter().all(|it| it.xy().dot(axis) > it.z);
            if [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y].into_iter().any(beyond) {
                continue;
            }
            let [a, b, c] = turned;
            let [p, q, r] = turned.map(|it| (it.xy() / it.z + 1.0) / texel);
            let (low, high) = match a.z.min(b.z).min(c.z) > 0.0 {
                true => (p.min(q).min(r).ceil(), p.max(q).max(r).min(Vec2::splat(last)) + 1.0),
                false => (Vec2::ZERO, Vec2::splat(last + 1.0)),
            };
            let volume = a.dot((b - a).cross(c - a));
            let edges = [b.cross(c), c.cross(a), a.cross(b)].map(|it| it * volume.signum());
            for row in low.y as usize..high.y as usize {
                for column in low.x as usize..high.x as usize {
                    let ray = (Vec2::new(column as f32, row as f32) * texel - 1.0).extend(1.0);
                    let weights = Vec3::from(edges.map(|edge| edge.dot(ray)));
                    let depth = volume.abs() / weights.element_sum();
                    let held = &mut self.depths[(side * self.side + row) * self.side + column];
                    if weights.min_element() >= 0.0 && depth > nearest && depth < *held {
                        let at = ray * sign * depth;
                        // The R2 sequence, which spreads any share evenly.
                        let threshold = (column as f32 * 0.754_88 + row as f32 * 0.569_84).fract();
                        if opacity([at.zxy(), at.yzx(), at][side / 2]) >= threshold {
                            *held = depth;
                        }
                    }
                }
            }
        }
    }
}
