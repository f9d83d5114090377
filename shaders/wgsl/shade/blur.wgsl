// Makes the next mip of the picture behind glass.

import package::math::full_screen_corner;

var finer_mip: texture_2d<f32>;
var behind_glass_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> Corner {
    let position = full_screen_corner(number);
    return Corner(position, position.xy * vec2f(0.5, -0.5) + 0.5);
}

// Four bilinear taps weigh 4×4 texels by 1, 3, 3, 1 each way. A box would flicker as things move.
@fragment
fn halve(in: Corner) -> @location(0) vec4f {
    let reach = 0.75 / vec2f(textureDimensions(finer_mip));
    var sum = vec4f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let side = vec2f(vec2u(tap & 1u, tap >> 1u)) * 2.0 - 1.0;
        sum += textureSampleLevel(finer_mip, behind_glass_sampler, in.uv + side * reach, 0.0);
    }
    return sum * 0.25;
}
