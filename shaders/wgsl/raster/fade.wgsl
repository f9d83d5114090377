// The dither by which an instance fades, and by which a far field and its parts share their pixels
// during the hand-over. Each pixel goes to one of the two, so their cover neither adds up nor thins out.

import package::view::view;

// The pattern shifts from frame to frame where anti-aliasing is there to average it.
fn is_faded_out(fade: u32, pixel: vec2u) -> bool {
    let turn = select(0u, view.frame & 7u, any(view.jitter != vec2f(0.0)));
    // The R2 lattice, and three eighths more each frame, in 16 bits.
    let dither = min((pixel.x * 49472u + pixel.y * 37345u + turn * 24576u) & 0xffffu, 0xfffeu);
    return dither < (fade & 0xffffu) || dither >= (fade >> 16u);
}
