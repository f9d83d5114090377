//! Pre-exposure: what radiance is multiplied by so that half floats can hold it.
//!
//! It follows from the scene's lights and not from a metered picture, so it is right in a view's
//! first frame. Half floats span thirty stops, which leaves room for a cellar under any sun.

use std::f32::consts::PI;

use nanomesh_shaders::{BRIGHTEST, LIGHT_DIRECTIONAL, Light};

use crate::gpu_scene::GpuScene;

/// Radiance is stored as it is while a white surface has between these. The upper one leaves five
/// stops for highlights, and the lower one eight for shade before precision starts to fall.
const UNSCALED: [f32; 2] = [1.0 / 64.0, BRIGHTEST / 32.0];

/// A power of two, which changes no digit of a value that fits either way.
pub(super) fn pre_exposure<'a>(scene: &GpuScene, lights: impl Iterator<Item = &'a Light>) -> f32 {
    // Suns add up. A lamp counts as it lights a surface one unit away.
    let (suns, lamp) = lights.fold((0.0, 0f32), |(suns, lamp), light| {
        let strength = light.intensity.max_element() / PI;
        if light.kind == LIGHT_DIRECTIONAL {
            (suns + strength, lamp)
        } else {
            (suns, lamp.max(strength))
        }
    });
    // An emitter has no highlight.
    let white = (suns + scene.sky.brightness()).max(lamp).max(scene.materials.brightest / 16.0);
    let stops = match white {
        _ if !white.is_normal() => 0.0,
        _ if white > UNSCALED[1] => (UNSCALED[1] / white).log2().floor(),
        _ if white < UNSCALED[0] => (UNSCALED[0] / white).log2().ceil(),
        _ => 0.0,
    };
    // An unlit material shows a radiance of up to 1 in the dimmest light.
    stops.clamp(-100.0, 15.0).exp2()
}
