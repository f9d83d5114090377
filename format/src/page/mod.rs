//! Pages of clusters: their compact form on disk and their quantized form in GPU memory.
//!
//! [`PageEncoder`] takes [`Cluster`]s. [`Pack::read_page`](crate::Pack::read_page) gives a
//! [`DecodedPage`], whose words shaders read as [`ClusterHeader`] describes.

mod cluster;
mod decode;
mod encode;
mod guides;
mod layout;
mod planes;
mod positions;
mod quantize;
mod residuals;
mod streams;
mod topology;
mod voxel;
mod voxel_codec;

pub use cluster::{Cluster, ClusterMorph, Influence, Influences, MAX_INFLUENCES, Morphed};
pub use decode::decode;
pub use encode::{EncodedClusters, PageEncoder, Precision};
pub use layout::{ClusterHeader, DecodedPage, Streams};
pub(crate) use planes::{unzigzag, zigzag};
pub use voxel::{Voxel, VoxelCluster};

/// The most triangles, or voxels, in a cluster.
pub const MAX_TRIANGLES: usize = 128;
/// The most vertices in a cluster.
pub const MAX_VERTICES: usize = 256;
/// The most 32-bit words that a page decodes to, 64 MiB. Only morph targets come near it.
pub const MAX_PAGE_WORDS: u32 = 1 << 24;
