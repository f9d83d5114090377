// Puts vertices on the subpixel grid. Both rasterizers snap here, so that they meet with no gap.

import package::cluster::{Cluster, triangle_indices};
import package::deform::world_position;
import package::scene::has_flag;
import package::types::INSTANCE_MIRRORED;
import package::view::{ndc_from_pixel, pixel_from_ndc, view};

const SUBPIXELS = 256.0;

fn clip_position(cluster: Cluster, vertex: u32) -> vec4f {
    let point = world_position(cluster, vertex);
    let m = view.clip_from_world;
    return fma(m[0], point.xxxx, fma(m[1], point.yyyy, fma(m[2], point.zzzz, m[3])));
}

// In subpixels from the top left corner.
fn snap(clip: vec4f) -> vec2f {
    return floor(pixel_from_ndc(clip.xy / clip.w) * SUBPIXELS + 0.5);
}

// The clip position that the hardware's own snapping leaves on that grid point.
fn snapped_clip_position(cluster: Cluster, vertex: u32) -> vec4f {
    let clip = clip_position(cluster, vertex);
    if !all(abs(clip.xy) < 4.0 * clip.ww) {
        return clip;
    }
    return vec4f(ndc_from_pixel(snap(clip) / SUBPIXELS) * clip.w, clip.zw);
}

// Counter-clockwise on the screen where its front shows.
fn front_indices(cluster: Cluster, triangle: u32) -> vec3u {
    let indices = triangle_indices(cluster, triangle);
    return select(indices, indices.xzy, has_flag(cluster.instance, INSTANCE_MIRRORED) != (view.mirrored != 0u));
}
