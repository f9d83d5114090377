// Meters a picture in one workgroup. The brighter half of it, highlights left out, is brought to a
// middle tone, whether it is lit by a candle or by a hundred thousand lux.

import package::math::max_component;
import package::post::tone::display;

var picture: texture_2d<f32>;
// What the picture is multiplied by; and log2 of the exposure, for radiance as it was before it was stored.
var<storage, read_write> metered: vec2f;
var<workgroup> histogram: array<atomic<u32>, 256>;

const SAMPLES = 64u;
const DARKEST_STOP = -16.0;
const BINS_PER_STOP = 8.0;
const TONE = 0.46;

@compute @workgroup_size(16, 8)
fn main(@builtin(local_invocation_id) local_id: vec3u) {
    let size = textureDimensions(picture);
    for (var y = local_id.y; y < SAMPLES; y += 8u) {
        for (var x = local_id.x; x < SAMPLES; x += 16u) {
            let color = textureLoad(picture, (2u * vec2u(x, y) + 1u) * size / (2u * SAMPLES), 0);
            let bin = (log2(max(max_component(color.rgb), 1e-30)) - DARKEST_STOP) * BINS_PER_STOP;
            // Black says nothing of the light, and the sky counts less than what stands before it.
            if bin >= 0.0 {
                atomicAdd(&histogram[min(u32(bin), 255u)], 1u + u32(23.0 * saturate(color.a)));
            }
        }
    }
    workgroupBarrier();
    if all(local_id.xy == vec2u(0u)) {
        adapt();
        metered.x = display.exposure * exp2(metered.y);
    }
}

fn adapt() {
    var total = 0.0;
    for (var bin = 0u; bin < 256u; bin++) {
        total += f32(atomicLoad(&histogram[bin]));
    }
    if total == 0.0 {
        return;
    }
    let window = vec2f(0.5, 0.95);
    var below = 0.0;
    var mean = 0.0;
    for (var bin = 0u; bin < 256u; bin++) {
        let above = below + f32(atomicLoad(&histogram[bin])) / total;
        let share = max(min(above, window.y) - max(below, window.x), 0.0) / (window.y - window.x);
        mean += share * exp2((f32(bin) + 0.5) / BINS_PER_STOP + DARKEST_STOP);
        below = above;
    }
    metered.y = mix(metered.y, log2(TONE / mean) + display.stored_stops, display.adaptation);
}
