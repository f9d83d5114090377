// Where a surface was a frame ago.

import package::deform::previous_world_position;
import package::shade::surface::Surface;
import package::voxel::{holds_voxels, voxel_motion};

fn previous_position(surface: Surface) -> vec3f {
    if holds_voxels(surface.cluster) {
        return surface.position - voxel_motion(surface.cluster, surface.indices.x);
    }
    return mat3x3f(
        previous_world_position(surface.cluster, surface.indices.x),
        previous_world_position(surface.cluster, surface.indices.y),
        previous_world_position(surface.cluster, surface.indices.z),
    ) * surface.weights.at;
}
