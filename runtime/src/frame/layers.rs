//! Puts the two layers of a picture into passes: the opaque surfaces, then what is blended over them.

use super::shade::Shading;
use crate::gpu::Recorder;
use crate::settings::Profile;

/// The host's passes may come between the two.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layers {
    All,
    Opaque,
    Blended,
}

pub(super) fn draw(recorder: &mut Recorder, shading: &Shading, layers: Layers) {
    let blended =
        if layers == Layers::Opaque { Vec::new() } else { shading.blended_batches(recorder.gpu) };
    if layers != Layers::Blended {
        let opaque = shading.classify(recorder);
        if shading.method().profile != Profile::Desktop {
            return shading.blend_in(&mut shading.draw_tiles(recorder, &opaque), &blended);
        }
        shading.dispatch_tiles(recorder, &opaque);
    }
    if !blended.is_empty() {
        shading.blend_after(recorder, &blended);
    }
}
