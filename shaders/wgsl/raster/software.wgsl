// Rasterizes small clusters in compute, a workgroup each, with the hardware's top-left fill rule.
//
// A pixel is an id and a depth. With 64-bit atomics one pass writes both. Without, a first pass
// finds the nearest depth, and a second (`ids`) stores the id of whichever triangle matches it.
// A thread fills a small triangle by itself and leaves a large one to the whole workgroup.
// Under `masked`, all clusters of the bin share one mask, which is tested at each covered pixel.

import package::lists::{bin_index, bins, draw_list, pack_id, visible, visible_cluster};
import package::raster::fade::is_faded_out;
import package::raster::mask::{is_cut_out, mask_attributes};
import package::raster::points::{THREADS, WIDEST, corner_depths, outline, project_vertex};
import package::raster::snap::front_indices;
import package::scene::materials;
import package::types::{MATERIAL_DOUBLE_SIDED, NONE, UNFADED};
import package::view::view;
import package::voxel::{Splat, ellipse_of, holds_voxels, point_under, splat_of, triangle_vertices};

@if(wide_atomics) var<storage, read_write> software_pixels: array<atomic<u64>>;
@if(!wide_atomics) var<storage, read_write> software_pixels: array<atomic<u32>>;

// A bit per triangle that was left to the workgroup.
var<workgroup> large: array<atomic<u32>, 4>;

// Each vertex's mask attributes and 1, over its `w`, which makes them linear on the screen.
@if(masked) var<workgroup> attributes: array<vec4f, 256>;
@if(masked) var<private> cutoff: f32;
var<private> fade: u32;

const MOST_PIXELS_PER_THREAD = 48;

// A shadow is cast by back faces too.
@if(both_sides) const BOTH_SIDES = true;
@if(!both_sides) const BOTH_SIDES = false;

struct Triangle {
    // Pixels; none where `last` is less than `first`.
    first: vec2i,
    last: vec2i,
    // The edge functions at `first`, biased by the fill rule, and their steps per pixel.
    edges: vec3i,
    step_x: vec3i,
    step_y: vec3i,
    // Depth is `depth + dot(slopes, edges.yz)`.
    depth: f32,
    slopes: vec2f,
    // Its vertices in the order of the edges, and what the edge functions add up to.
    indices: vec3u,
    area: f32,
}

fn set_up(indices: vec3u, double_sided: bool) -> Triangle {
    var triangle: Triangle;
    triangle.last = vec2i(-1);
    let shape = outline(indices, 0);
    let area = shape.area;
    if any(shape.last < shape.first) || area == 0 || (area < 0 && !double_sided && !BOTH_SIDES) || any(shape.extent > vec2i(WIDEST)) {
        return triangle;
    }
    var x = shape.x;
    var y = shape.y;
    let ordered = select(indices, indices.xzy, area < 0);
    let z = corner_depths(ordered);
    if area < 0 {
        x = x.xzy;
        y = y.xzy;
    }
    // Edge `n` lies opposite vertex `n`, and its function grows by (a, b) towards the inside.
    let a = y.zxy - y.yzx;
    let b = x.yzx - x.zxy;
    let owned = select(a > vec3i(0), b > vec3i(0), a == vec3i(0));
    let bias = select(vec3i(1), vec3i(0), owned);
    let center = shape.first * 256 + 128;
    let edges = a * (center.x - x.yzx) + b * (center.y - y.yzx) - bias;
    let slopes = (z.yz - z.x) / f32(abs(area));
    let depth = z.x + dot(slopes, vec2f(bias.yz));
    return Triangle(shape.first, shape.last, edges, a * 256, b * 256, depth, slopes, ordered, f32(abs(area)));
}

@if(!masked)
fn is_solid(triangle: Triangle, edges: vec3i) -> bool {
    return true;
}

@if(masked)
fn is_solid(triangle: Triangle, edges: vec3i) -> bool {
    let first = attributes[triangle.indices.x];
    let sides = mat2x4f(attributes[triangle.indices.y] - first, attributes[triangle.indices.z] - first) * (1.0 / triangle.area);
    let here = first + sides * vec2f(edges.yz);
    let along_x = sides * vec2f(triangle.step_x.yz);
    let along_y = sides * vec2f(triangle.step_y.yz);
    let value = here.xyz / here.w;
    let dx = (along_x.xy - value.xy * along_x.w) / here.w;
    let dy = (along_y.xy - value.xy * along_y.w) / here.w;
    return !is_cut_out(value, dx, dy, cutoff);
}

fn plot(pixel: vec2i, depth: f32, id: u32) {
    if fade != UNFADED && is_faded_out(fade, vec2u(pixel)) {
        return;
    }
    let at = u32(pixel.y) * view.size.x + u32(pixel.x);
    let bits = bitcast<u32>(depth);
    @if(wide_atomics) {
        atomicMax(&software_pixels[at], (u64(bits) << 32u) | u64(id));
    }
    @if(!wide_atomics && !ids) {
        atomicMax(&software_pixels[2u * at + 1u], bits);
    }
    // The two passes are compiled apart, and may differ in the last bit.
    @if(!wide_atomics && ids)
    if bits + 1u >= atomicLoad(&software_pixels[2u * at + 1u]) {
        atomicStore(&software_pixels[2u * at], id);
    }
}

// Fills every `stride`th pixel each way, from `offset` into the triangle's box.
fn fill(triangle: Triangle, id: u32, offset: vec2i, stride: i32) {
    let size = triangle.last - triangle.first;
    for (var y = offset.y; y <= size.y; y += stride) {
        var edges = triangle.edges + triangle.step_y * y + triangle.step_x * offset.x;
        for (var x = offset.x; x <= size.x; x += stride) {
            if (edges.x | edges.y | edges.z) >= 0 && is_solid(triangle, edges) {
                let depth = fma(triangle.slopes.x, f32(edges.y), fma(triangle.slopes.y, f32(edges.z), triangle.depth));
                plot(triangle.first + vec2i(x, y), max(depth, 0.0), id);
            }
            edges += triangle.step_x * stride;
        }
    }
}

fn fill_splat(splat: Splat, id: u32) {
    let ellipse = ellipse_of(splat, 0.0);
    for (var y = ellipse.first.y; y <= ellipse.last.y && (BOTH_SIDES || !splat.faces_away); y++) {
        for (var x = ellipse.first.x; x <= ellipse.last.x; x++) {
            let point = point_under(ellipse, vec2i(x, y));
            if dot(point, point) <= 1.0 {
                plot(vec2i(x, y), max(ellipse.center.z + (ellipse.axes * point).z, 0.0), id);
            }
        }
    }
}

fn draw_cluster(index: u32, local_index: u32) {
    let cluster = visible_cluster(index);
    let material = visible[index].material;
    fade = visible[index].fade;
    let double_sided = (materials[material].flags & MATERIAL_DOUBLE_SIDED) != 0u;
    @if(masked) {
        cutoff = materials[material].alpha_cutoff;
    }
    for (var vertex = local_index; vertex < triangle_vertices(cluster); vertex += THREADS) {
        let w = project_vertex(cluster, vertex);
        @if(masked) {
            attributes[vertex] = vec4f(mask_attributes(cluster, material, vertex), 1.0) / w;
        }
    }
    if local_index < 4u {
        atomicStore(&large[local_index], 0u);
    }
    workgroupBarrier();
    for (var number = local_index; number < cluster.triangle_count; number += THREADS) {
        @if(!masked)
        if holds_voxels(cluster) {
            fill_splat(splat_of(cluster, number), pack_id(index, number));
            continue;
        }
        let triangle = set_up(front_indices(cluster, number), double_sided);
        let size = triangle.last - triangle.first + 1;
        if size.x * size.y > MOST_PIXELS_PER_THREAD {
            atomicOr(&large[number >> 5u], 1u << (number & 31u));
        } else {
            fill(triangle, pack_id(index, number), vec2i(0), 1);
        }
    }
    workgroupBarrier();
    for (var word = 0u; word < 4u; word++) {
        for (var left = atomicLoad(&large[word]); left != 0u; left &= left - 1u) {
            let number = word * 32u + firstTrailingBit(left);
            let triangle = set_up(front_indices(cluster, number), double_sided);
            fill(triangle, pack_id(index, number), vec2i(vec2u(local_index & 7u, local_index >> 3u)), 8);
        }
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(local_invocation_index) local_index: u32,
) {
    let bin = bins[bin_index];
    for (var nth = workgroup.x; nth < bin.count; nth += bin.arguments.x) {
        let index = draw_list[bin.first + nth];
        if index != NONE {
            draw_cluster(index, local_index);
        }
    }
}
