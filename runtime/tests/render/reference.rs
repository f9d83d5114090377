//! What the GPU should draw, computed plainly on the CPU.

use std::collections::HashMap;

use glam::{Affine3A, UVec2, Vec2, Vec3, Vec3Swizzles};
use nanomesh_runtime::format::page::Cluster;
use nanomesh_runtime::format::{GeometryId, Pack, Pose};
use nanomesh_runtime::{Camera, DrawnCluster, Projection};

#[derive(Clone, Copy)]
pub struct Triangle {
    /// Counter-clockwise from the front, in world space.
    pub corners: [Vec3; 3],
    pub double_sided: bool,
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub distance: f32,
    pub triangle: usize,
}

pub struct Caster {
    pub camera: Camera,
    pub size: UVec2,
}

impl Caster {
    /// The origin and direction of the ray through a point given in pixels.
    pub fn ray(&self, pixel: Vec2) -> (Vec3, Vec3) {
        let at = ((pixel - self.size.as_vec2() * 0.5) / self.size.y as f32 * Vec2::new(1.0, -1.0))
            .extend(0.0);
        let (origin, direction) = match self.camera.projection {
            Projection::Perspective { fov_y, .. } => {
                (Vec3::ZERO, (at * 2.0 * (fov_y * 0.5).tan() - Vec3::Z).normalize())
            }
            Projection::Orthographic { height, .. } => (at * height, Vec3::NEG_Z),
            other => unreachable!("{other:?}"),
        };
        let world = self.camera.world_from_view;
        (world.transform_point3(origin), world.transform_vector3(direction))
    }

    /// Where that ray meets a triangle's plane: the distance, and the weights of the corners.
    pub fn meet(&self, pixel: Vec2, [a, b, c]: [Vec3; 3]) -> (f32, Vec3) {
        let (origin, direction) = self.ray(pixel);
        let [a, b, c, direction] =
            [a - origin, b - origin, c - origin, direction].map(|v| v.as_dvec3());
        let volumes = glam::DVec3::new(
            b.cross(c).dot(direction),
            c.cross(a).dot(direction),
            a.cross(b).dot(direction),
        );
        let weights = volumes / volumes.element_sum();
        ((a * weights.x + b * weights.y + c * weights.z).dot(direction) as f32, weights.as_vec3())
    }

    /// The nearest hit through each pixel's centre.
    pub fn cast(&self, triangles: &[Triangle]) -> Vec<Option<Hit>> {
        let mut hits = vec![None::<Hit>; self.size.element_product() as usize];
        let (Projection::Perspective { near, .. } | Projection::Orthographic { near, .. }) =
            self.camera.projection
        else {
            unreachable!()
        };
        for (index, &Triangle { corners, double_sided }) in triangles.iter().enumerate() {
            let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            for pixel in self.pixels_around(corners) {
                let (distance, weights) = self.meet(pixel.as_vec2() + 0.5, corners);
                let direction = self.ray(pixel.as_vec2() + 0.5).1;
                let seen = distance * direction.dot(self.camera.forward()) > near
                    && (double_sided || normal.dot(direction) < 0.0);
                let hit = &mut hits[(pixel.y * self.size.x + pixel.x) as usize];
                if seen
                    && weights.min_element() >= 0.0
                    && hit.is_none_or(|hit| distance < hit.distance)
                {
                    *hit = Some(Hit { distance, triangle: index });
                }
            }
        }
        hits
    }

    pub fn distances(&self, triangles: &[Triangle]) -> Vec<f32> {
        self.cast(triangles).iter().map(|hit| hit.map_or(0.0, |hit| hit.distance)).collect()
    }

    fn pixels_around(&self, corners: [Vec3; 3]) -> impl Iterator<Item = UVec2> {
        let size = self.size.as_vec2();
        let clip_from_world =
            self.camera.clip_from_view(size.x / size.y) * self.camera.world_from_view.inverse();
        let [a, b, c] = corners.map(|corner| {
            (clip_from_world.project_point3(corner).xy() * Vec2::new(0.5, -0.5) + 0.5) * size
        });
        let behind = corners
            .iter()
            .filter(|&&corner| (corner - self.camera.eye()).dot(self.camera.forward()) <= 0.0);
        let (low, high) = match behind.count() {
            0 => (a.min(b).min(c).as_uvec2(), a.max(b).max(c).ceil().as_uvec2().min(self.size)),
            3 => (UVec2::ZERO, UVec2::ZERO),
            _ => (UVec2::ZERO, self.size),
        };
        (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| UVec2::new(x, y)))
    }
}

pub fn placed(
    corners: impl Iterator<Item = [Vec3; 3]>,
    place: Affine3A,
    double_sided: bool,
) -> Vec<Triangle> {
    let order = if place.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    let triangle = |corners: [Vec3; 3]| Triangle {
        corners: order.map(|i| place.transform_point3(corners[i])),
        double_sided,
    };
    corners.map(triangle).collect()
}

/// The source triangles of a pack's default scene, morphed and skinned on the CPU.
pub fn posed(pack: &Pack, pose: &Pose) -> Vec<Triangle> {
    let (table, mut triangles) = (pack.table(), Vec::new());
    let nodes = pose.world_from_nodes(&table.graph);
    for placement in table.graph.placements(0, &nodes) {
        let mesh = &table.meshes[placement.mesh.index()];
        let skin = placement.skin.map(|skin| &table.graph.skins[skin.index()]);
        let joints = Vec::from_iter(skin.iter().flat_map(|skin| skin.world_from_mesh(&nodes)));
        for mut member in pack.cut(mesh.geometry, |_, _| true).unwrap() {
            member.cluster.deform(&pose.weights[placement.node.index()], &joints);
            let double_sided =
                table.materials[mesh.materials[member.cluster.slot as usize].index()].double_sided;
            triangles.extend(placed(
                member.cluster.corners(),
                placement.world_from_mesh,
                double_sided,
            ));
        }
    }
    triangles
}

/// Every cluster of a pack's first geometry, by its number.
pub fn all_clusters(pack: &Pack) -> Vec<Cluster> {
    let mut pages = HashMap::new();
    let mut clusters = Vec::new();
    for group in pack.table().geometries[GeometryId(0).index()].groups.iter() {
        let page = pages.entry(group.page).or_insert_with(|| pack.read_page(group.page).unwrap());
        clusters.extend(group.in_page().map(|index| page.cluster(index)));
    }
    clusters
}

/// Every instance's drawn clusters must be there once, and must run along each edge as often one
/// way as the other.
pub fn assert_closed(clusters: &[Cluster], drawn: &[DrawnCluster]) {
    assert!(!drawn.is_empty() && drawn.is_sorted_by(|a, b| a < b));
    let mut balance = HashMap::<_, i32>::new();
    for entry in drawn {
        for corners in clusters[entry.cluster as usize].corners() {
            let [a, b, c] = corners.map(|corner| corner.to_array().map(f32::to_bits));
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *balance.entry((entry.instance, from.min(to), from.max(to))).or_default() +=
                    from.cmp(&to) as i32;
            }
        }
    }
    assert_eq!(balance.values().filter(|&&sum| sum != 0).count(), 0, "open edges");
}
