// Decodes a voxel of the far field, as `nanomesh_format::page::Voxel` lays it out.
//
// A voxel is an ellipsoid. From any one side its outline is a flat ellipse, and that is what is
// drawn, as the circle inside a triangle.

import package::cluster::{Cluster, has_stream, pool};
import package::deform::skin_matrix;
import package::displace::displaced_point;
import package::math::{from_octahedral, linear_part, normal_matrix, transform_point, unit};
import package::scene::{instances, world_from_mesh};
import package::types::{STREAM_VOXELS, VOXEL_FACING_SLACK, VOXEL_LEAST_THICKNESS, VOXEL_WORDS};
import package::view::{to_eye, view};

// The corners of the triangle around the unit circle, counter-clockwise.
const AROUND_CIRCLE = mat3x2f(2.0, 0.0, -1.0, 1.7320508, -1.0, -1.7320508);

// A voxel as this view sees it, in world space.
struct Splat {
    center: vec3f,
    // Maps the unit circle to the outline.
    axes: mat2x3f,
    // With those, maps the unit hemisphere over that circle to the ellipsoid's near half. Where the
    // normal is borrowed, this is that normal.
    bulge: vec3f,
    has_borrowed_normal: bool,
    faces_away: bool,
    // From 0 to 3: none, a quarter, half or all of its normals point away from the eye.
    averted: u32,
}

// What a voxel is made of. Colours are linear.
struct Paint {
    albedo: vec3f,
    emission: vec3f,
    metallic: f32,
    roughness: f32,
    specular: f32,
    occlusion: f32,
    translucency: f32,
    unlit: bool,
}

fn holds_voxels(cluster: Cluster) -> bool {
    return has_stream(cluster, STREAM_VOXELS);
}

// The vertices that the cluster's triangles have.
fn triangle_vertices(cluster: Cluster) -> u32 {
    return select(cluster.vertex_count, 0u, holds_voxels(cluster));
}

fn voxel_word(cluster: Cluster, voxel: u32, word: u32) -> u32 {
    return pool[cluster.triangles + voxel * VOXEL_WORDS + word];
}

fn field(word: u32, first: u32, bits: u32) -> f32 {
    return f32((word >> first) & ((1u << bits) - 1u));
}

fn three_fields(word: u32, bits: u32) -> vec3f {
    return vec3f(field(word, 0u, bits), field(word, bits, bits), field(word, 2u * bits, bits));
}

// Where the voxel's joint has put it in `pose`: its centre, and the map of its directions.
fn posed_voxel(cluster: Cluster, voxel: u32, pose: u32) -> mat4x3f {
    let across = voxel_word(cluster, voxel, 0u);
    let steps = vec3f(field(across, 0u, 12u), field(across, 12u, 12u), field(voxel_word(cluster, voxel, 3u), 20u, 12u));
    let center = cluster.min + steps * cluster.step;
    @if(deformed) {
        let skin = skin_matrix(cluster, voxel, pose);
        let linear = linear_part(skin);
        return mat4x3f(linear[0], linear[1], linear[2], transform_point(skin, center));
    }
    @if(!deformed) {
        return mat4x3f(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, 1.0), center);
    }
}

// How far the voxel has moved since the last frame.
fn voxel_motion(cluster: Cluster, voxel: u32) -> vec3f {
    let instance = &instances[cluster.instance];
    let rows = instance.previous_world_from_mesh;
    let before = transform_point(mat3x4f(rows[0], rows[1], rows[2]), posed_voxel(cluster, voxel, instance.previous_pose)[3]);
    let now = transform_point(world_from_mesh(cluster.instance), posed_voxel(cluster, voxel, instance.pose)[3]);
    return displaced_point(cluster.instance, now, false) - displaced_point(cluster.instance, before, true);
}

fn splat_of(cluster: Cluster, voxel: u32) -> Splat {
    let shape = voxel_word(cluster, voxel, 1u);
    let facing = voxel_word(cluster, voxel, 2u);
    let axis = from_octahedral(three_fields(facing, 6u).xy / 31.0 - 1.0);
    let root = field(shape, 26u, 3u) / 7.0;
    let thickness = max(root * root, VOXEL_LEAST_THICKNESS);
    let posed = posed_voxel(cluster, voxel, instances[cluster.instance].pose);
    let rows = world_from_mesh(cluster.instance);
    let center = displaced_point(cluster.instance, transform_point(rows, posed[3]), false);
    let linear = linear_part(rows) * mat3x3f(posed[0], posed[1], posed[2]);
    let turn = normal_matrix(linear);
    let eye = unit(to_eye(center) * turn);
    let height = dot(axis, eye);
    let borrowed = turn * select(axis, -axis, height < 0.0);

    // The frame of the unit sphere whose Z is where the line of sight goes through it.
    let flatness = 1.0 - thickness;
    let z = unit(eye * thickness + axis * (flatness * height));
    let x = unit(cross(z, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(z.y) > 0.7)));
    let y = cross(z, x);
    let radius = field(shape, 21u, 5u) * 0.25 * cluster.step;
    let axes = linear * mat2x3f(x - axis * (flatness * dot(axis, x)), y - axis * (flatness * dot(axis, y))) * radius;
    let is_borrowed = field(facing, 27u, 4u) != 0.0;
    let bulge = select(linear * (z - axis * (flatness * dot(axis, z))) * radius, borrowed, is_borrowed);
    let faces_away = field(facing, 26u, 1u) != 0.0 && height < -VOXEL_FACING_SLACK - thickness;
    return Splat(center, axes, bulge, is_borrowed, faces_away, (facing >> select(27u, 29u, height < 0.0)) & 3u);
}

// The normal of the ellipsoid over a point of the unit circle.
fn splat_normal(splat: Splat, point: vec2f) -> vec3f {
    if splat.has_borrowed_normal {
        return unit(splat.bulge);
    }
    let normals = normal_matrix(mat3x3f(splat.axes[0], splat.axes[1], splat.bulge));
    return unit(normals * vec3f(point, sqrt(max(1.0 - dot(point, point), 0.01))));
}

// -1 where the normal is turned away from the eye, else 1. Those sectors of the circle lie opposite
// each other, so the mean of the rest stays as it was.
fn splat_side(splat: Splat, point: vec2f) -> f32 {
    let sector = select(2u, u32(abs(point.x) > abs(point.y)), point.x * point.y > 0.0);
    return select(1.0, -1.0, sector < splat.averted);
}

fn paint_of(cluster: Cluster, voxel: u32) -> Paint {
    let first = voxel_word(cluster, voxel, 1u);
    let second = voxel_word(cluster, voxel, 2u);
    let glow = voxel_word(cluster, voxel, 3u);
    let roots = three_fields(first, 7u) / 127.0;
    return Paint(
        roots * roots, three_fields(glow, 5u) / 31.0 * exp2(field(glow, 15u, 5u) - 15.0), field(first, 29u, 3u) / 7.0,
        field(second, 12u, 5u) / 31.0, field(second, 17u, 4u) / 8.0, field(second, 21u, 4u) / 15.0,
        field(voxel_word(cluster, voxel, 0u), 24u, 4u) / 15.0, field(second, 25u, 1u) != 0.0,
    );
}

// A splat on the screen. X and Y are in pixels, and Z is the depth.
struct Ellipse {
    center: vec3f,
    axes: mat2x3f,
    // The pixels whose centres its box holds; none where `last` is less than `first`.
    first: vec2i,
    last: vec2i,
}

// `margin` grows the box by that many pixels.
fn ellipse_of(splat: Splat, margin: f32) -> Ellipse {
    let clip = view.clip_from_world * vec4f(splat.center, 1.0);
    let ndc = clip.xyz / clip.w;
    let scale = vec3f(vec2f(view.size) * vec2f(0.5, -0.5), 1.0);
    let u = view.clip_from_world * vec4f(splat.axes[0], 0.0);
    let v = view.clip_from_world * vec4f(splat.axes[1], 0.0);
    let axes = mat2x3f((u.xyz - ndc * u.w) * scale, (v.xyz - ndc * v.w) * scale) * (1.0 / clip.w);
    let center = ndc * scale + vec3f(vec2f(view.size) * 0.5, 0.0);
    let reach = sqrt(axes[0].xy * axes[0].xy + axes[1].xy * axes[1].xy) + margin;
    let first = clamp(ceil(center.xy - reach - 0.5), vec2f(0.0), vec2f(view.size));
    let last = clamp(floor(center.xy + reach - 0.5), vec2f(-1.0), vec2f(view.size) - 1.0);
    return Ellipse(center, axes, vec2i(first), vec2i(last));
}

// The point of the unit circle that lies under a pixel's centre.
fn point_under(ellipse: Ellipse, pixel: vec2i) -> vec2f {
    let offset = vec2f(pixel) + 0.5 - ellipse.center.xy;
    let u = ellipse.axes[0];
    let v = ellipse.axes[1];
    return vec2f(offset.x * v.y - offset.y * v.x, offset.y * u.x - offset.x * u.y) / (u.x * v.y - u.y * v.x);
}

// Whether a pixel's centre may lie within `margin` pixels of an ellipse, whose box has that margin.
fn may_hold_a_pixel(ellipse: Ellipse, margin: f32) -> bool {
    let size = max(ellipse.last - ellipse.first + 1, vec2i(0));
    let u = ellipse.axes[0].xy;
    let v = ellipse.axes[1].xy;
    // At least the radius of the circle that the grown ellipse maps to.
    let radius = 1.0 + 1.42 * margin * sqrt(dot(u, u) + dot(v, v)) / abs(u.x * v.y - u.y * v.x);
    var holds = size.x * size.y > 4;
    for (var nth = 0; nth < size.x * size.y && !holds; nth++) {
        let point = point_under(ellipse, ellipse.first + vec2i(nth % size.x, nth / size.x));
        holds = !(dot(point, point) > radius * radius);
    }
    return holds;
}
