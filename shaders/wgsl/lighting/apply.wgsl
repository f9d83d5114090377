// What shading asks of shadows and global illumination.

import package::sky::{sky_diffuse, sky_radiance};

// A point being shaded, in world space. Normals face the visible side.
struct Receiver {
    pixel: vec2u,
    position: vec3f,
    // With the normal map applied.
    normal: vec3f,
    // Of the triangle's plane.
    face_normal: vec3f,
    to_eye: vec3f,
    roughness: f32,
    // A blended surface is not the one that `package::gbuffer` holds at its pixel.
    blended: bool,
}

// Mean incoming radiance over the cosine lobe and over the specular lobe.
struct Indirect {
    diffuse: vec3f,
    specular: vec3f,
}

// How much of `lights.items[index]` arrives, from 0 to 1.
fn light_visibility(index: u32, receiver: Receiver) -> f32 {
    return 1.0;
}

fn indirect_light(receiver: Receiver) -> Indirect {
    let reflected = reflect(-receiver.to_eye, receiver.normal);
    return Indirect(sky_diffuse(receiver.normal), sky_radiance(reflected, receiver.roughness));
}
