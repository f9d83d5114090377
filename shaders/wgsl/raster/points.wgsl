// A cluster's vertices on the subpixel grid, shared by the workgroup that has the cluster.

import package::cluster::Cluster;
import package::raster::snap::{clip_position, snap};
import package::view::view;
import package::voxel::triangle_vertices;

const THREADS = 64u;
// The widest triangle, in subpixels, whose edge functions fit in 32 bits.
const WIDEST = 181 * 256;

var<workgroup> points: array<vec2i, 256>;
// Negative behind the eye.
var<workgroup> depths: array<f32, 256>;

struct Outline {
    x: vec3i,
    y: vec3i,
    // The size of its box.
    extent: vec2i,
    // Twice its area, positive for a front face. It holds only up to `WIDEST`.
    area: i32,
    // The pixels whose centres its box holds; none where `last` is less than `first`.
    first: vec2i,
    last: vec2i,
}

// A barrier must follow.
fn project_vertices(cluster: Cluster, local_index: u32) {
    for (var vertex = local_index; vertex < triangle_vertices(cluster); vertex += THREADS) {
        project_vertex(cluster, vertex);
    }
}

// Returns its `w` in clip space.
fn project_vertex(cluster: Cluster, vertex: u32) -> f32 {
    let clip = clip_position(cluster, vertex);
    points[vertex] = vec2i(clamp(snap(clip), vec2f(-1e8), vec2f(1e8)));
    depths[vertex] = select(-1.0, clip.z / clip.w, clip.w > 0.0);
    return clip.w;
}

// `margin` grows the box by that many subpixels.
fn outline(indices: vec3u, margin: i32) -> Outline {
    let a = points[indices.x];
    let b = points[indices.y];
    let c = points[indices.z];
    let low = min(a, min(b, c));
    let high = max(a, max(b, c));
    let first = max((low + 127 - margin) >> vec2u(8u), vec2i(0));
    let last = min((high - 128 + margin) >> vec2u(8u), vec2i(view.size) - 1);
    // Y points down.
    let area = (c.x - a.x) * (b.y - a.y) - (b.x - a.x) * (c.y - a.y);
    return Outline(vec3i(a.x, b.x, c.x), vec3i(a.y, b.y, c.y), high - low, area, first, last);
}

fn corner_depths(indices: vec3u) -> vec3f {
    return vec3f(depths[indices.x], depths[indices.y], depths[indices.z]);
}

// How far hardware with only four bits of subpixel precision may move a vertex, in subpixels.
const SLACK = 9;
// A triangle whose box holds more pixel centres nearly always covers one.
const MOST_CENTRES = 8;

fn may_cover(indices: vec3u, one_sided: bool) -> bool {
    let shape = outline(indices, SLACK);
    if any(corner_depths(indices) < vec3f(0.0)) || any(shape.extent > vec2i(WIDEST)) {
        return true;
    }
    let faces_away = shape.area < -2 * SLACK * (shape.extent.x + shape.extent.y + 4 * SLACK);
    let size = max(shape.last - shape.first + 1, vec2i(0));
    let centres = select(size.x * size.y, 0, one_sided && faces_away);
    // Each edge moves out by the slack.
    let a = (shape.y.zxy - shape.y.yzx) * select(1, -1, shape.area < 0);
    let b = (shape.x.yzx - shape.x.zxy) * select(1, -1, shape.area < 0);
    let first = shape.first * 256 + 128;
    let edges = a * (first.x - shape.x.yzx) + b * (first.y - shape.y.yzx) + (abs(a) + abs(b)) * SLACK;
    var covers = centres > MOST_CENTRES;
    for (var nth = 0; nth < centres && !covers; nth++) {
        covers = all(edges + (a * (nth % size.x) + b * (nth / size.x)) * 256 >= vec3i(0));
    }
    return covers;
}
