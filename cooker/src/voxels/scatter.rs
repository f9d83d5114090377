//! Spreads samples evenly over a triangle.

use glam::{Vec3, Vec3A};

/// Calls `visit` with the barycentrics of each sample and the area that it stands for. Samples lie
/// in rows along the longest edge, at least `density` of them to a unit of length.
#[inline]
pub fn scatter([a, b, c]: [Vec3A; 3], density: f32, mut visit: impl FnMut(Vec3, f32)) {
    let edges = Vec3::new(a.distance_squared(b), b.distance_squared(c), c.distance_squared(a));
    let area = (b - a).cross(c - a).length() * 0.5;
    // Nearly all triangles of a dense mesh take one sample.
    if edges.max_element() * density * density < 1.0 {
        return visit(Vec3::splat(1.0 / 3.0), area);
    }
    let longest = edges.max_position();
    let [start, end, apex] = [0, 1, 2].map(|corner| Vec3::AXES[(longest + corner) % 3]);
    let base = edges[longest].sqrt();
    let count = |length: f32| (length * density) as u32 + 1;
    let rows = count(2.0 * area / base);
    for row in 0..rows {
        let width = 1.0 - (row as f32 + 0.5) / rows as f32;
        let columns = count(base * width);
        let share = area * 2.0 * width / (rows * columns) as f32;
        for column in 0..columns {
            let along = (column as f32 + 0.5) / columns as f32;
            visit(start.lerp(end, along) * width + apex * (1.0 - width), share);
        }
    }
}
