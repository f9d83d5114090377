// `pipelines.rs` puts `BevyDepth`, `SAMPLES`, `IMPORTED`, `NORMALS` and `MOTION` before this.
// Both depths are reversed.

struct Merge {
    offset_from_clip: mat4x4f,
    // The camera's viewport, in pixels of Bevy's targets.
    corner: vec2f,
    size: vec2f,
    jitter_motion: vec2f,
    // From our colour to Bevy's.
    scale: f32,
}

@group(0) @binding(0) var<uniform> merge: Merge;

@group(0) @binding(1) var bevy_color: texture_2d<f32>;
@group(0) @binding(2) var bevy_depth: BevyDepth;

@group(0) @binding(1) var our_color: texture_2d<f32>;
@group(0) @binding(2) var our_depth: texture_2d<f32>;
@group(0) @binding(3) var our_motion: texture_2d<f32>;
// The nearest of Bevy's samples in each pixel that was imported, else 0.
@group(0) @binding(4) var imported_depth: texture_2d<f32>;

const LARGEST_HALF = 65504.0;

@vertex
fn corner(@builtin(vertex_index) number: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(number & 1u, number >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

struct Imported {
    @location(0) color: vec4f,
    @location(1) nearest: f32,
    @builtin(frag_depth) depth: f32,
}

// A pixel becomes Bevy's only if all its samples are nearer than ours, which the depth test decides
// from the farthest. Otherwise the export settles it sample by sample.
@fragment
fn import_pixel(@builtin(position) position: vec4f) -> Imported {
    let pixel = vec2u(position.xy + merge.corner);
    var farthest = 1.0;
    var nearest = 0.0;
    for (var sample = 0; sample < SAMPLES; sample++) {
        let depth = textureLoad(bevy_depth, pixel, sample).x;
        farthest = min(farthest, depth);
        nearest = max(nearest, depth);
    }
    let color = textureLoad(bevy_color, pixel, 0).rgb / merge.scale;
    return Imported(vec4f(min(color, vec3f(LARGEST_HALF)), 0.0), nearest, farthest);
}

struct Exported {
    @location(0) color: vec4f,
    @location(1) normal: vec4f,
    @location(2) motion: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn export_pixel(@builtin(position) position: vec4f) -> Exported {
    let pixel = vec2i(position.xy - merge.corner);
    let color = textureLoad(our_color, pixel, 0);
    if color.a == 0.0 {
        discard;
    }
    let depth = textureLoad(our_depth, pixel, 0).x;
    var behind = 0.0;
    if IMPORTED {
        behind = textureLoad(imported_depth, pixel, 0).x;
    }
    // Otherwise it is our glass, which lies before all of Bevy's samples.
    let is_ours = f32(behind == 0.0 && depth > 0.0);
    let exposed = vec4f(min(color.rgb * merge.scale, vec3f(LARGEST_HALF)), 1.0);
    var out = Exported(exposed, vec4f(0.0), vec4f(0.0), max(depth, behind));
    if NORMALS && depth > 0.0 {
        out.normal = vec4f(face_normal(pixel) * 0.5 + 0.5, is_ours);
    }
    if MOTION {
        out.motion = vec4f(merge.jitter_motion - textureLoad(our_motion, pixel, 0).xy, 0.0, is_ours);
    }
    return out;
}

fn depth_at(pixel: vec2i) -> f32 {
    return textureLoad(our_depth, clamp(pixel, vec2i(0), vec2i(merge.size) - 1), 0).x;
}

fn offset_at(pixel: vec2i, depth: f32) -> vec3f {
    let ndc = (vec2f(pixel) + 0.5) / merge.size * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0);
    let offset = merge.offset_from_clip * vec4f(ndc, depth, 1.0);
    return offset.xyz / offset.w;
}

// To whichever neighbour is closer in depth, which is the one on the same surface at an outline.
fn slope(pixel: vec2i, step: vec2i) -> vec3f {
    let depth = depth_at(pixel);
    let side = select(-1, 1, abs(depth_at(pixel + step) - depth) < abs(depth_at(pixel - step) - depth));
    let other = pixel + step * side;
    return normalize(offset_at(other, max(depth_at(other), depth * 0.5)) - offset_at(pixel, depth)) * f32(side);
}

fn face_normal(pixel: vec2i) -> vec3f {
    return normalize(cross(slope(pixel, vec2i(0, 1)), slope(pixel, vec2i(1, 0))));
}
