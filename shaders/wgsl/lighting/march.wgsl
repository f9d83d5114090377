// Marches a ray through the masks of the voxel scene.
//
// Each step leaves the largest empty cube that the masks vouch for, from a chunk down to a voxel,
// through one of its sides. In an occupied voxel the ray is tested against the shape that holds the
// surfaces there, so it passes what it would pass in the scene, and never slips through a wall.
// It starts in the finest level that holds its origin and only ever moves to coarser ones.

import package::lighting::voxels::{
    ABSENT, OCCUPIED, cell_at, entry_of, face_on, find_cell, grid, holds, in_cells, shape_at, voxels
};
import package::math::max_component;
import package::types::{NONE, VOXEL_ERROR};

const FAR = 1e30;
// More than a ray can take across a window that is full of voxels.
const MAX_STEPS = 900u;

struct Ray {
    origin: vec3f,
    level: u32,
    direction: vec3f,
    reach: f32,
}

struct Hit {
    // `FAR` if nothing is hit.
    distance: f32,
    // `NONE` for the inside of a solid, and if nothing is hit.
    face: u32,
    level: u32,
    position: vec3f,
}

// What a ray does in one voxel.
struct Passage {
    // Negative if it passes.
    hit: f32,
    // A bit for each side that it has a clear way to, and would be seen from.
    sides: u32,
}

// A bit for each side that `direction` points at, of those on the chosen `axes`.
fn sides_along(direction: vec3f, axes: vec3<bool>) -> u32 {
    return dot(select(vec3u(2u, 8u, 32u), vec3u(1u, 4u, 16u), direction > vec3f(0.0)), vec3u(axes));
}

// `point` is where the ray enters, from the voxel's centre.
fn pass_voxel(entry: u32, point: vec3f, direction: vec3f, inverse: vec3f) -> Passage {
    let shape = shape_at(entry);
    let rising = direction > vec3f(0.0);
    let entries = (select(shape.max, shape.min, rising) - point) * inverse;
    let into_box = max_component(entries);
    let out_of_box = -max_component((point - select(shape.min, shape.max, rising)) * inverse);
    let heights = shape.planes - dot(shape.normal, point);
    let climb = dot(shape.normal, direction);
    let slab = heights / select(climb, 1e-12, abs(climb) < 1e-12);
    let into = max(max(into_box, min(slab.x, slab.y)), 0.0);
    let hits = into <= min(out_of_box, max(slab.x, slab.y));
    let faces = voxels[entry];
    // A shape that reaches the wall of its cell is entered a hair before that.
    let by_box = sides_along(-direction, entries >= vec3f(max(into_box, into - 0.05))) & faces;
    let up = shape.normal * (f32(heights.y < 0.0) - f32(heights.x > 0.0));
    let by_slab = sides_along(up, abs(up) > vec3f(0.1)) & faces;
    let steepest = sides_along(up, abs(up) >= vec3f(max_component(abs(up)))) & by_slab;
    let sides = select(select(by_slab, steepest, steepest != 0u), by_box, hits && by_box != 0u);
    return Passage(select(-1.0, into, hits), sides);
}

fn march(ray: Ray) -> Hit {
    let direction = select(ray.direction, vec3f(1e-12), abs(ray.direction) < vec3f(1e-12));
    let inverse = 1.0 / direction;
    let rising = direction > vec3f(0.0);
    // In the cells of each level in turn.
    var origin = in_cells(ray.level, ray.origin);
    var t = 0.0;
    var reach = ray.reach / grid.levels[ray.level].voxel_size;
    // The voxels of a corner show no face, and take that of the last voxel that was passed.
    var face = NONE;
    for (var index = ray.level; index < grid.level_count; index++) {
        let level = &grid.levels[index];
        let last = index + 1u == grid.level_count;
        if last {
            t = max(t, max_component((vec3f(select(level.max, level.min, rising)) - origin) * inverse) + 1e-3);
        }
        var cell = vec3i(floor(origin + direction * t));
        for (var steps = 0u; steps < MAX_STEPS && t < reach && holds(index, cell); steps++) {
            let here = find_cell(level.first_chunk, cell);
            if here.clearance == OCCUPIED {
                let entry = entry_of(here);
                let passage = pass_voxel(entry, origin + direction * t - vec3f(cell) - 0.5, direction, inverse);
                face = select(face_on(voxels[entry], firstTrailingBit(passage.sides)), face, passage.sides == 0u);
                if passage.hit >= 0.0 && t + passage.hit < reach {
                    t += passage.hit;
                    return Hit(t * level.voxel_size, face, index, level.corner + (origin + direction * t) * level.voxel_size);
                }
            } else if here.clearance == ABSENT && !last {
                break;
            } else {
                face = NONE;
            }
            let side = select(max(here.clearance, 1), 32, here.clearance == ABSENT);
            let low = cell & vec3i(-side);
            let farthest = select(low, low + (side - 1), rising);
            let exits = (vec3f(farthest + vec3i(rising)) - origin) * inverse;
            t = -max_component(-exits);
            let reached = vec3i(floor(origin + direction * t));
            let within = clamp(reached, min(cell, farthest), max(cell, farthest));
            cell = select(within, farthest + select(vec3i(-1), vec3i(1), rising), first_of(exits <= vec3f(t)));
        }
        let coarser = min(index + 1u, grid.level_count - 1u);
        origin = (origin + vec3f(level.first_cell - 2 * grid.levels[coarser].first_cell)) * 0.5;
        // The surfaces of two levels differ a little, and a step back lets no ray between them.
        t = max(t * 0.5 - 0.5, 0.0);
        reach *= 0.5;
    }
    return Hit(FAR, NONE, 0u, vec3f(0.0));
}

// Only the first true component stays true; Z if none is.
fn first_of(v: vec3<bool>) -> vec3<bool> {
    return vec3(v.x, v.y && !v.x, !v.x && !v.y);
}

// Where rays from a visible surface start. `level` is `NONE` if there is no room for them.
struct Start {
    position: vec3f,
    level: u32,
}

// Rays start above the surface by as much as the voxels and the drawn cut may stray from each other;
// a `pixel` is this wide there. In a corner that spot lies within a shape. It then moves towards
// the eye: the one way that is known to cross no wall.
fn lift(position: vec3f, normal: vec3f, to_eye: vec3f, eye_distance: f32, pixel: f32) -> Start {
    var level = 0u;
    var back = 0.125;
    while back <= 32.0 {
        let size = grid.levels[level].voxel_size;
        let spot = position + normal * min(size * VOXEL_ERROR + pixel * 0.3, size) + to_eye * min(back * size, eye_distance);
        let at = in_cells(level, spot);
        let cell = vec3i(floor(at));
        let found = cell_at(level, cell);
        // From the rim of a window, rays would at once meet their own surface in the coarser level.
        let is_inside = holds(level, cell - 2) && holds(level, cell + 2);
        if (found.clearance == ABSENT || !is_inside) && level + 1u < grid.level_count {
            level++;
        } else if found.clearance == OCCUPIED && is_within(entry_of(found), fract(at) - 0.5) {
            back *= 2.0;
        } else {
            return Start(spot, level);
        }
    }
    return Start(position, NONE);
}

fn is_within(entry: u32, point: vec3f) -> bool {
    let shape = shape_at(entry);
    let height = dot(shape.normal, point);
    return all(point >= shape.min) && all(point <= shape.max) && height >= shape.planes.x && height <= shape.planes.y;
}
