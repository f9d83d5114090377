// Screen-space ambient occlusion (SSAO), for creases that are too small for the probes, whose
// light is filtered.

import package::gbuffer::depth;
import package::lighting::guide::{guide, pixel_width};
import package::lighting::sampling::pixel_noise;
import package::lighting::probes::probe_grid;
import package::math::PI;
import package::view::{view, world_from_pixel};

// The share of the hemisphere that nothing close by hides; never 0.
fn ssao(texel: vec2u, pixel: vec2u, position: vec3f, normal: vec3f) -> f32 {
    let width = pixel_width(position);
    let pixels = max(f32(probe_grid.spacing) * 1.5, f32(view.size.y) / 50.0);
    let shift = pixel_noise(texel);
    var hidden = 0.0;
    for (var i = 0u; i < guide.ssao_taps; i++) {
        let angle = 2.0 * PI * (f32(i) * 0.618034 + shift.x);
        let reach = 1.0 + (f32(i) + shift.y) / f32(guide.ssao_taps) * pixels;
        let spot = vec2f(pixel) + 0.5 + vec2f(cos(angle), sin(angle)) * reach;
        let tap = clamp(floor(spot), vec2f(0.0), vec2f(view.size - 1u));
        let z = textureLoad(depth, vec2u(tap), 0).x;
        // In units of the radius. A pixel's worth of height is the error of the cut, not a crease.
        let offset = (world_from_pixel(tap + 0.5, max(z, 1e-9)) - position) / (width * pixels);
        let away = max(length(offset), 1e-3);
        let rise = (dot(offset, normal) - 0.5 / pixels) / away;
        hidden += select(0.0, saturate(rise - 0.1) * saturate(2.0 - away), z > 0.0);
    }
    return max(1.0 - 1.8 * hidden / f32(guide.ssao_taps), 0.1);
}
