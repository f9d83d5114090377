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

#![warn(missing_docs)]

#[macro_use]
mod named;

mod camera;
mod device;
mod error;
mod frame;
mod gpu;
mod hooks;
pub mod lighting;
mod renderer;
mod scene;
mod settings;
mod stats;
mod stream;

pub use camera::{Camera, Projection};
pub use error::Error;
pub use frame::{DebugView, DrawnCluster, Hit, Pending, View, ViewMode};
pub use gpu::{Bindings, Headless, HeadlessError, PassTime, Resource};
pub use hooks::HookId;
pub use lighting::LightingSettings;
pub use named::UnknownName;
pub use renderer::Renderer;
pub use scene::{
    Instance, InstanceId, Light, LightId, Material, MaterialKey, ModelId, PackId, Player, Scene,
    Sky,
};
pub use settings::{Exposure, LodCurve, Profile, Settings};
pub use stats::Stats;
pub use stream::Asset;
pub use {glam, nanomesh_format as format, wgpu};
