// Whether a box can be seen: the frustum, the pixel grid, the HZB and the normal cone.

import package::cull::boxes::{Bounds, Box};
import package::cull::work::{cull, culls};
import package::math::linear_part;
import package::types::{Hzb, CULL_FRUSTUM, CULL_OCCLUDED};

var<uniform> hzb: Hzb;
var<storage> hzb_depths: array<f32>;

const SEEN = 0u;
const OCCLUDED = 1u;
const OUTSIDE = 2u;

// Covers the snapping of vertices and the rounding of transforms, in pixels.
const MARGIN = 0.0625;

// A box on the screen. Where it crosses the near plane, the rest means nothing.
struct Footprint {
    outside: bool,
    crosses_near: bool,
    // In pixels.
    min: vec2f,
    max: vec2f,
    nearest: f32,
    farthest: f32,
}

// How far inside the four sides of the frustum a point in clip space is.
fn sides(clip: vec4f) -> vec4f {
    return clip.wwww + vec4f(clip.xy, -clip.xy);
}

// The same for the near and the far plane.
fn ends(clip: vec4f) -> vec2f {
    return vec2f(clip.w - clip.z, clip.z);
}

fn project(clip_from_world: mat4x4f, shape: Box) -> Footprint {
    let center = clip_from_world * vec4f(shape.center, 1.0);
    let x = clip_from_world * vec4f(shape.axes[0], 0.0);
    let y = clip_from_world * vec4f(shape.axes[1], 0.0);
    let z = clip_from_world * vec4f(shape.axes[2], 0.0);
    let depth_reach = abs(ends(x)) + abs(ends(y)) + abs(ends(z));
    let outside = any(sides(center) + abs(sides(x)) + abs(sides(y)) + abs(sides(z)) < vec4f(0.0))
        || any(ends(center) + depth_reach < vec2f(0.0));
    let crosses_near = ends(center).x <= depth_reach.x;
    if outside || crosses_near {
        return Footprint(outside, crosses_near, vec2f(0.0), vec2f(0.0), 1.0, 0.0);
    }
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let signs = vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) * 2.0 - 1.0;
        let clip = center + x * signs.x + y * signs.y + z * signs.z;
        let point = vec3f(clip.x, -clip.y, clip.z) / clip.w;
        low = min(low, point);
        high = max(high, point);
    }
    let scale = vec2f(cull.size) * 0.5;
    return Footprint(false, false, (low.xy + 1.0) * scale - MARGIN, (high.xy + 1.0) * scale + MARGIN, high.z, low.z);
}

// The first and the last pixel whose centres it holds.
fn pixel_range(footprint: Footprint) -> vec4i {
    let size = vec2f(cull.size);
    let first = clamp(ceil(footprint.min - 0.5), vec2f(0.0), size);
    return vec4i(vec4f(first, clamp(floor(footprint.max - 0.5), vec2f(-1.0), size - 1.0)));
}

fn is_occluded(shape: Box) -> bool {
    var footprint = project(cull.occluder_clip_from_world, shape);
    footprint.min -= cull.occlusion_margin;
    footprint.max += cull.occlusion_margin;
    let range = pixel_range(footprint);
    if footprint.outside || footprint.crosses_near || any(range.zw < range.xy) {
        return false;
    }
    // The finest level at which four texels a side cover the footprint.
    let pixels = vec4u(range);
    let span = pixels.zw - pixels.xy;
    var shift = max(firstLeadingBit(span.x | span.y | 1u), 2u) - 1u;
    shift += u32(any((pixels.zw >> vec2u(shift)) - (pixels.xy >> vec2u(shift)) > vec2u(3u)));
    let texels = pixels >> vec4u(shift);
    let level = hzb.levels[shift - 1u];
    var farthest = 1.0;
    for (var y = texels.y; y <= texels.w; y++) {
        let row = level.z + y * level.x;
        let at = min(texels.xxxx + vec4u(0u, 1u, 2u, 3u), texels.zzzz) + row;
        let left = min(hzb_depths[at.x], hzb_depths[at.y]);
        farthest = min(farthest, min(left, min(hzb_depths[at.z], hzb_depths[at.w])));
    }
    // A surface that lies in the face of its own box must not hide itself by rounding.
    return select(footprint.nearest * 1.0005, footprint.nearest + 2e-6, cull.orthographic != 0u) < farthest;
}

// `footprint` is the box's under `cull.clip_from_world`.
fn sight(shape: Box, footprint: Footprint) -> u32 {
    let range = pixel_range(footprint);
    let between_pixels = !footprint.crosses_near && any(range.zw < range.xy);
    if culls(CULL_FRUSTUM) && (footprint.outside || between_pixels) {
        return OUTSIDE;
    }
    if culls(CULL_OCCLUDED) && is_occluded(shape) {
        return OCCLUDED;
    }
    return SEEN;
}

fn sight_of_box(shape: Box) -> u32 {
    return sight(shape, project(cull.clip_from_world, shape));
}

// Which side of a triangle a point is on survives any affine map, so the eye goes to the cone's
// own space and shear or uneven scale need no care.
fn faces_away(bounds: Bounds, world_from_bounds: mat3x4f, center: vec3f) -> bool {
    let cone = unpack4x8snorm(bounds.cone);
    let linear = linear_part(world_from_bounds);
    let adjugate = transpose(mat3x3f(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1])));
    let volume = determinant(linear);
    // A mirroring bone turns the winding around, and nothing turns it back.
    if cone.w >= 1.0 || abs(volume) < 1e-30 || determinant(linear_part(bounds.mesh_from_bounds)) <= 0.0 {
        return false;
    }
    let parallel = cull.orthographic != 0u;
    let offset = adjugate * select(center - cull.eye, cull.forward, parallel) / volume;
    let extent = select(0.5 * (bounds.max - bounds.min), vec3f(0.0), parallel);
    let axis = normalize(cone.xyz);
    return dot(offset, axis) - dot(extent, abs(axis)) > cone.w * (length(offset) + length(extent));
}
