//! The largest input that the cooker accepts. Each is checked before the memory is allocated.

/// Triangles in the meshes of one file.
pub const TRIANGLES: u64 = 500_000_000;
/// Nodes of one file, GPU instances included.
pub const NODES: u64 = 4_000_000;
/// Nodes on the way from a root to a leaf.
pub const NESTING: u64 = 4096;
/// Texels along one side of a source image.
pub const IMAGE_SIDE: u64 = 16_384;
/// Joints of one skin.
pub const JOINTS: u64 = 65_535;
/// Morph targets of one mesh.
pub const MORPH_TARGETS: u64 = 512;

/// Bytes of geometry and animation that `file_bytes` of input may decode to.
///
/// Compression, shared accessors and accessors without a buffer all let a file claim more than it
/// holds; real files stay far below this ratio.
pub const fn decoded_bytes(file_bytes: u64) -> u64 {
    file_bytes.saturating_mul(256).saturating_add(256 << 20)
}

/// Texels that an image file of `file_bytes` may decode to.
pub const fn image_texels(file_bytes: u64) -> u64 {
    file_bytes.saturating_mul(2048).saturating_add(8192 * 8192)
}
