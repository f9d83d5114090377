// Full-screen passes into the host's targets.

import package::gbuffer::depth;
import package::math::{full_screen_corner, max_component};
import package::post::exposure::{display, picture};
import package::types::{DISPLAY_DIRECTION, DISPLAY_LIGHT};

var<storage> metered: f32;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> Corner {
    let position = full_screen_corner(number);
    return Corner(position, position.xy * vec2f(0.5, -0.5) + 0.5);
}

fn nearest_texel(uv: vec2f, size: vec2u) -> vec2u {
    return min(vec2u(uv * vec2f(size)), size - 1u);
}

// Keeps colours as they are up to a knee, then bends the brightest channel towards 1 and fades
// what is far over it to white.
fn tone_map(color: vec3f) -> vec3f {
    const KNEE = 0.6;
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

@fragment
fn show(in: Corner) -> @location(0) vec4f {
    let texel = textureLoad(picture, nearest_texel(in.uv, textureDimensions(picture)), 0);
    var color = texel.rgb;
    if display.mode == DISPLAY_LIGHT {
        color = tone_map(color * display.exposure * select(1.0, exp2(metered), display.automatic != 0u));
    } else if display.mode == DISPLAY_DIRECTION {
        color = pow(saturate(color * 0.5 + 0.5), vec3f(2.2)) * texel.a;
    }
    color = saturate(color);
    return vec4f(select(color, srgb_from_linear(color), display.encode_srgb != 0u), 1.0);
}

@fragment
fn copy_depth(in: Corner) -> @builtin(frag_depth) f32 {
    return textureLoad(depth, nearest_texel(in.uv, textureDimensions(depth)), 0).x;
}
