//! Streams, culls, rasterizes and lights nanomesh packs on the host's wgpu device.
//!
//! The host owns the device, the queue, the targets and submission. The library records into the
//! host's encoder, and waits for neither the GPU nor the disk, except in [`Asset::open`].
//!
//! ```no_run
//! use nanomesh_runtime::glam::{Affine3A, Vec3};
//! use nanomesh_runtime::{Asset, Camera, Headless, Light, Renderer, View};
//!
//! let gpu = Headless::open(Renderer::device_descriptor)?;
//! let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
//! let pack = renderer.scene.add_pack(Asset::open("dragon.nmpack")?)?;
//! renderer.scene.spawn(pack, Affine3A::IDENTITY)?;
//! renderer.scene.add_light(Light::sun(Vec3::new(-1.0, -2.0, -1.0), Vec3::splat(3.0)));
//!
//! let mut view = View::new(1920, 1080);
//! let camera = Camera::look_at(Vec3::new(0.0, 1.0, 3.0), Vec3::ZERO, 0.8);
//! while !renderer.is_settled(&view) {
//!     let mut encoder = gpu.device.create_command_encoder(&Default::default());
//!     renderer.update(&mut encoder);
//!     renderer.render(&mut encoder, &mut view, &camera)?;
//!     gpu.queue.submit([encoder.finish()]);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs, missing_debug_implementations)]

#[cfg(feature = "wgpu-30")]
pub extern crate wgpu_30 as wgpu;

// Each module imports only from those above it, which `tests/modules.rs` checks.
#[macro_use]
mod named;

mod camera;
mod compat;
mod error;
mod ranges;
mod stats;
mod tasks;

mod asset;
mod device;
mod host_texture;

mod settings;

mod scaler;
mod scene;

mod stream;

mod gpu;

mod gpu_scene;
mod hooks;
mod lights;
mod warm_up;

mod context;

mod visibility;

pub mod lighting;

mod frame;
mod stages;

mod renderer;

mod headless;
pub mod showcase;

pub use asset::{Asset, Fetch, Reply};
#[cfg(target_family = "wasm")]
pub use asset::{Download, Progress};
pub use camera::{Camera, Projection};
pub use error::{Capability, Error, HookError, InvalidArgument, Item};
pub use frame::{DrawnCluster, Frame, Hit, HostPasses, Pending, View};
pub use gpu::{Bindings, Resource};
pub use headless::{Headless, HeadlessError};
pub use hooks::AnyHook;
pub use host_texture::HostTexture;
pub use lighting::{Caster, LightModule};
pub use named::UnknownName;
pub use nanomesh_format::collision::{CollisionMesh, Ray};
pub use renderer::Renderer;
pub use scene::{
    Displacement, Effects, HookId, Instance, InstanceId, Light, LightId, Material, MaterialKey,
    ModelId, PackId, Placed, Player, Scene, Sky, TextureKey, VertexHookId,
};
pub use scene::{Obstacle, RayHit};
pub use settings::{DebugView, Exposure, LightingSettings, LodCurve, Profile, Settings, ViewMode};
pub use stats::{LightingStats, Pass, PassTime, Stats};
pub use tasks::{Task, Threads};
pub use warm_up::WarmUp;
#[cfg(not(feature = "wgpu-30"))]
pub use wgpu;
pub use {glam, nanomesh_format as format};
