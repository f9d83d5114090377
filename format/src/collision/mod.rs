//! Ray casts and collision meshes from a geometry's hierarchy, at a chosen error.
//!
//! Both use the coarsest cut whose geometric error is at most that, so they agree with each other.
//!
//! ```no_run
//! use glam::Vec3;
//! use nanomesh_format::Pack;
//! use nanomesh_format::collision::{Collider, Ray};
//!
//! let pack = Pack::open("dragon.nmpack")?;
//! let geometry = pack.table().meshes[0].geometry;
//! let for_physics = pack.collision_mesh(geometry, 0.01)?;
//! let collider = Collider::new(&pack, geometry, 0.001);
//! let ground = collider.cast(Ray::new(Vec3::Y * 10.0, Vec3::NEG_Y), |_slot| true)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod collider;
mod mesh;
mod patch;
mod ray;
mod tree;

pub use collider::Collider;
pub use mesh::CollisionMesh;
pub use ray::{MeshHit, Ray};
pub use tree::BoxTree;
