// Rebuilds the surface under a pixel from its id, with analytic barycentrics and gradients.

import package::cluster::{Cluster, has_stream, triangle_indices, uv_stream};
import package::deform::{Frame, posed_color, posed_frame, posed_uv, world_triangle};
import package::displace::{displaced_normal, is_displaced};
import package::lists::{id_index, id_triangle, visible, visible_cluster};
import package::math::{linear_part, max_component, normal_matrix, unit};
import package::scene::{materials, world_from_mesh};
import package::types::{MATERIAL_DOUBLE_SIDED, STREAM_COLOR, STREAM_NORMAL};
import package::view::{ndc_from_pixel, view};
import package::voxel::{ellipse_of, holds_voxels, point_under, splat_normal, splat_of, splat_side};

var visibility: texture_2d<u32>;

// The weights of a triangle's vertices at a pixel, and their change to the next pixel of the resolved
// picture, right and down.
struct Weights {
    at: vec3f,
    dx: vec3f,
    dy: vec3f,
    // Whether the vertices run counter-clockwise as seen from the eye.
    counter_clockwise: bool,
}

// A value with its change to the next pixel right and down.
struct Uv {
    at: vec2f,
    dx: vec2f,
    dy: vec2f,
}

// In world space. Directions are turned to the visible side.
struct Surface {
    cluster: Cluster,
    material: u32,
    // Of a voxel, its own index three times.
    indices: vec3u,
    weights: Weights,
    // From the triangle's first corner to the other two.
    edges: mat2x3f,
    position: vec3f,
    normal: vec3f,
    face_normal: vec3f,
    // W is the bitangent's sign, or 0 where the mesh has no tangents.
    tangent: vec4f,
    // -1 on a back face, else 1.
    side: f32,
}

// Works in homogeneous coordinates, so a corner behind the eye needs no care. They are taken
// relative to the pixel, which keeps the precision that a tiny triangle needs.
fn weigh(origin: vec3f, edges: mat2x3f, pixel: vec2u) -> Weights {
    let m = mat3x4f(view.clip_from_world[0], view.clip_from_world[1], view.clip_from_world[2]);
    let a = m * origin + view.clip_from_world[3];
    let b = m * edges[0];
    let c = m * edges[1];
    let ndc = ndc_from_pixel(vec2f(pixel) + 0.5);
    let scale = 1.0 / max_component(abs(vec3f(a.w, b.w, c.w)));
    let w = (a.w + vec3f(0.0, b.w, c.w)) * scale;
    let x = (a.x - ndc.x * a.w + vec3f(0.0, b.x - ndc.x * b.w, c.x - ndc.x * c.w)) * scale;
    let y = (a.y - ndc.y * a.w + vec3f(0.0, b.y - ndc.y * b.w, c.y - ndc.y * c.w)) * scale;
    let areas = cross(x, y);
    let total = areas.x + areas.y + areas.z;
    if abs(total) < 1e-30 {
        return Weights(vec3f(1.0 / 3.0), vec3f(0.0), vec3f(0.0), true);
    }
    let dx = cross(y, w) * (2.0 * view.render_scale / f32(view.size.x) / total);
    let dy = cross(x, w) * (2.0 * view.render_scale / f32(view.size.y) / total);
    // Snapping can cover a pixel just outside a sliver, far outside in its own terms.
    let inside = max(areas / total, vec3f(0.0));
    let at = inside / (inside.x + inside.y + inside.z);
    return Weights(at, dx - at * (dx.x + dx.y + dx.z), dy - at * (dy.x + dy.y + dy.z), (total > 0.0) == (view.mirrored == 0u));
}

// Normalizes a vector of any size, whose square may underflow.
fn direction(vector: vec3f) -> vec3f {
    return unit(vector / max(max_component(abs(vector)), 1e-37));
}

// A voxel has no weights, and its edges are the axes of its outline.
fn voxel_surface(id: u32, pixel: vec2u) -> Surface {
    let cluster = visible_cluster(id_index(id));
    let material = visible[id_index(id)].material;
    let voxel = id_triangle(id);
    let splat = splat_of(cluster, voxel);
    let under = point_under(ellipse_of(splat, 0.0), vec2i(pixel));
    // Rounding can cover a pixel far outside an ellipse that is seen edge-on.
    let point = select(vec2f(0.0), under, dot(under, under) < 2.0);
    let normal = splat_normal(splat, point) * splat_side(splat, point);
    let face_normal = splat_normal(splat, vec2f(0.0));
    return Surface(cluster, material, vec3u(voxel), Weights(), splat.axes, splat.center + splat.axes * point, normal, face_normal, vec4f(0.0), 1.0);
}

fn surface_at(id: u32, pixel: vec2u) -> Surface {
    if holds_voxels(visible_cluster(id_index(id))) {
        return voxel_surface(id, pixel);
    }
    return triangle_surface(id, pixel);
}

// The order keeps few values alive at once: a vertex's directions are read only once its weight is
// known, and added up at once.
fn triangle_surface(id: u32, pixel: vec2u) -> Surface {
    let cluster = visible_cluster(id_index(id));
    let indices = triangle_indices(cluster, id_triangle(id));
    let triangle = world_triangle(cluster, indices);
    let edges = triangle.edges;
    let weights = weigh(triangle.origin, edges, pixel);
    let position = triangle.origin + edges * weights.at.yz;

    var frame = Frame();
    for (var corner = 0u; corner < 3u; corner++) {
        let own = posed_frame(cluster, indices[corner]);
        frame = Frame(frame.normal + own.normal * weights.at[corner], frame.tangent + own.tangent * weights.at[corner]);
    }
    let material = visible[id_index(id)].material;
    let linear = linear_part(world_from_mesh(cluster.instance));
    let normals = normal_matrix(linear);
    let mirrored = dot(normals[0], cross(normals[1], normals[2])) < 0.0;
    let double_sided = (materials[material].flags & MATERIAL_DOUBLE_SIDED) != 0u;
    let side = select(1.0, -1.0, double_sided && weights.counter_clockwise == mirrored);
    let handedness = sign(frame.tangent.w) * select(side, -side, mirrored);
    let tangent = vec4f(direction(linear * frame.tangent.xyz) * side, handedness);
    var smooth_normal = direction(normals * frame.normal) * side;
    @if(displaced)
    if is_displaced(cluster.instance) {
        smooth_normal = displaced_normal(cluster.instance, position - triangle.offsets * weights.at, smooth_normal);
    }
    // Scaled, since the area of a tiny triangle may underflow.
    let scale = 1.0 / max(max_component(abs(edges[0])), 1e-30);
    let face_normal = direction(cross(edges[0] * scale, edges[1])) * select(side, -side, mirrored);
    let normal = select(face_normal, smooth_normal, has_stream(cluster, STREAM_NORMAL));
    return Surface(cluster, material, indices, weights, edges, position, normal, face_normal, tangent, side);
}

fn surface_uv(surface: Surface, uv_set: u32) -> Uv {
    let stream = uv_stream(surface.cluster, uv_set);
    let origin = posed_uv(surface.cluster, stream, uv_set, surface.indices.x);
    let second = posed_uv(surface.cluster, stream, uv_set, surface.indices.y);
    let edges = mat2x2f(second - origin, posed_uv(surface.cluster, stream, uv_set, surface.indices.z) - origin);
    return Uv(origin + edges * surface.weights.at.yz, edges * surface.weights.dx.yz, edges * surface.weights.dy.yz);
}

fn surface_color(surface: Surface) -> vec4f {
    if !has_stream(surface.cluster, STREAM_COLOR) {
        return vec4f(1.0);
    }
    let a = posed_color(surface.cluster, surface.indices.x);
    let b = posed_color(surface.cluster, surface.indices.y);
    return mat3x4f(a, b, posed_color(surface.cluster, surface.indices.z)) * surface.weights.at;
}
