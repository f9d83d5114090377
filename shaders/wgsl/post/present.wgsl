// Full-screen passes into the host's targets.

import package::gbuffer::depth;
import package::math::full_screen_corner;
import package::post::exposure::picture;
import package::post::tone::{Edge, display, displayed, is_bright};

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

@fragment
fn show(in: Corner) -> @location(0) vec4f {
    let last = textureDimensions(picture) - 1u;
    let pixel = nearest_texel(in.uv, last + 1u);
    let texel = textureLoad(picture, pixel, 0);
    var edge = Edge(texel.rgb, texel.rgb);
    if display.antialiased != 0u && is_bright(texel.rgb) {
        let before = max(pixel, vec2u(1u)) - 1u;
        let after = min(pixel + 1u, last);
        let left = textureLoad(picture, vec2u(before.x, pixel.y), 0).rgb;
        let right = textureLoad(picture, vec2u(after.x, pixel.y), 0).rgb;
        let above = textureLoad(picture, vec2u(pixel.x, before.y), 0).rgb;
        let below = textureLoad(picture, vec2u(pixel.x, after.y), 0).rgb;
        edge = Edge(min(min(left, right), min(above, below)), max(max(left, right), max(above, below)));
    }
    return displayed(texel, edge);
}

@fragment
fn copy_depth(in: Corner) -> @builtin(frag_depth) f32 {
    return textureLoad(depth, nearest_texel(in.uv, textureDimensions(depth)), 0).x;
}
