// Marches a ray through the masks of the voxel scene.
//
// Each step leaves the largest empty cube that the masks vouch for, from a chunk down to a voxel,
// through one of its sides. A ray thus never slips between two voxels that share only an edge.
// It starts in the finest level that holds its origin and only ever moves to coarser ones.

import package::lighting::voxels::{
    ABSENT, OCCUPIED, Cell, cell_at, face_on, find_cell, grid, in_cells, mapping
};
import package::types::NONE;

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
    cell: vec3i,
}

fn march(ray: Ray) -> Hit {
    let direction = select(ray.direction, vec3f(1e-12), abs(ray.direction) < vec3f(1e-12));
    let inverse = 1.0 / direction;
    let rising = direction > vec3f(0.0);
    var travelled = 0.0;
    for (var index = ray.level; index < grid.level_count; index++) {
        let level = grid.levels[index];
        let last = index + 1u == grid.level_count;
        let origin = in_cells(index, ray.origin);
        // Along the ray, in cells.
        var t = travelled / level.voxel_size;
        var axis = abs(direction) >= vec3f(max_of(abs(direction)));
        if last {
            let entry = (vec3f(select(level.max, level.min, rising)) - origin) * inverse;
            axis = select(axis, entry >= vec3f(max_of(entry)), max_of(entry) > t);
            t = max(t, max_of(entry) + 1e-3);
        }
        var cell = vec3i(floor(origin + direction * t));
        // A coarser voxel is thicker, and may swallow a ray that the finer level let pass.
        var swallowed = select(0, 3, index > ray.level);
        var found = Cell(ABSENT, 0u, 0u);
        let reach = ray.reach / level.voxel_size;
        for (var steps = 0u; steps < MAX_STEPS; steps++) {
            if t >= reach || any(cell < level.min) || any(cell >= level.max) {
                break;
            }
            let here = find_cell(level.first_chunk, cell);
            if here.clearance == OCCUPIED && (swallowed <= 0 || !rising.y) {
                found = here;
                break;
            }
            if here.clearance == ABSENT && !last {
                break;
            }
            swallowed = select(0, swallowed - 1, here.clearance == OCCUPIED);
            let side = select(max(here.clearance, 1), 32, here.clearance == ABSENT);
            let low = cell & vec3i(-side);
            let farthest = select(low, low + (side - 1), rising);
            let exits = (vec3f(farthest + vec3i(rising)) - origin) * inverse;
            t = -max_of(-exits);
            axis = first_of(exits <= vec3f(t));
            let reached = vec3i(floor(origin + direction * t));
            let within = clamp(reached, min(cell, farthest), max(cell, farthest));
            cell = select(within, farthest + select(vec3i(-1), vec3i(1), rising), axis);
        }
        travelled = t * level.voxel_size;
        if found.clearance == OCCUPIED {
            let entry = mapping(found);
            let sides = vec3u(0u, 2u, 4u) + vec3u(rising);
            var face = face_on(entry, dot(sides, vec3u(first_of(axis))));
            if swallowed > 0 {
                face = min(face, face_on(entry, sides.y));
            }
            return Hit(travelled, face, index, cell);
        }
    }
    return Hit(FAR, NONE, 0u, vec3i(0));
}

fn max_of(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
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

// The voxels of a plane rise up to |normal|₁ cells above it, so rays start there. In a corner that
// spot lies in the other wall's voxels. It then moves towards the eye: the one way that is known
// to cross no wall. An empty cell touches no surface, so it is wholly on the visible side.
fn lift(position: vec3f, normal: vec3f, to_eye: vec3f, eye_distance: f32) -> Start {
    var level = 0u;
    var back = 0.0;
    while back <= 32.0 {
        let size = grid.levels[level].voxel_size;
        let height = dot(abs(normal), vec3f(1.02));
        let spot = position + normal * (height * size) + to_eye * min(back * size, eye_distance);
        let clearance = cell_at(level, vec3i(floor(in_cells(level, spot)))).clearance;
        if clearance == OCCUPIED {
            back = max(back * 2.0, 0.5);
        } else if clearance == ABSENT && level + 1u < grid.level_count {
            level++;
        } else {
            return Start(spot, level);
        }
    }
    return Start(position, NONE);
}
