// From a linear picture to the display's values.

import package::math::max_component;
import package::types::{Display, DISPLAY_DIRECTION, DISPLAY_LIGHT};

var<uniform> display: Display;
// What the picture is multiplied by, and what the meter keeps for itself.
var<storage> metered: vec2f;

const KNEE = 0.6;

// The least and the most light around a pixel.
struct Edge {
    low: vec3f,
    high: vec3f,
}

// Keeps colours as they are up to a knee, then bends the brightest channel towards 1 and fades
// what is far over it to white.
fn tone_map(color: vec3f) -> vec3f {
    let peak = max_component(color);
    if peak <= KNEE {
        return color;
    }
    let bent = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(bent), color * (bent / peak), 1.0 / (1.0 + 0.15 * (peak - bent)));
}

fn srgb_from_linear(color: vec3f) -> vec3f {
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}

// A pixel that a bright emitter covers by a tenth is still far over white, so its edge would be
// jagged. The pixel's share of each side is therefore mixed after the curve.
fn tone_map_edge(color: vec3f, low: vec3f, high: vec3f) -> vec3f {
    if max_component(color) <= KNEE || max_component(high - low) < 0.1 {
        return tone_map(color);
    }
    let share = (color - low) / max(high - low, vec3f(1e-6));
    let mixed = mix(tone_map(low), tone_map(high), share);
    return mix(tone_map(color), mixed, smoothstep(KNEE, 1.5, max_component(color)));
}

// Whether what is around a pixel changes how it is shown.
fn is_bright(color: vec3f) -> bool {
    return max_component(color) * metered.x > KNEE;
}

fn displayed(texel: vec4f, edge: Edge) -> vec4f {
    var color = texel.rgb;
    if display.mode == DISPLAY_LIGHT {
        let gain = metered.x;
        color = tone_map_edge(color * gain, min(edge.low, color) * gain, max(edge.high, color) * gain);
    } else if display.mode == DISPLAY_DIRECTION {
        color = pow(saturate(color * 0.5 + 0.5), vec3f(2.2)) * texel.a;
    }
    color = saturate(color);
    return vec4f(select(color, srgb_from_linear(color), display.encode_srgb != 0u), 1.0);
}
