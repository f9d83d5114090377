//! Voxel bricks of a mesh.
