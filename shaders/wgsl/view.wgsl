// The camera of the pass.

import package::types::View;

var<uniform> view: View;

// `position` is in pixels from the top left corner; centres lie at halves.
fn ndc_from_pixel(position: vec2f) -> vec2f {
    return position / vec2f(view.size) * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0);
}

fn pixel_from_ndc(ndc: vec2f) -> vec2f {
    return (ndc * vec2f(0.5, -0.5) + 0.5) * vec2f(view.size);
}

// `depth` must be over 0.
fn world_from_pixel(position: vec2f, depth: f32) -> vec3f {
    let world = view.world_from_clip * vec4f(ndc_from_pixel(position), depth, 1.0);
    return world.xyz / world.w;
}

// The unit vector from a point to the camera.
fn to_eye(position: vec3f) -> vec3f {
    return select(normalize(view.eye - position), -view.forward, view.orthographic != 0u);
}
