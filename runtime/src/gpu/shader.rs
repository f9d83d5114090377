//! Describes a pipeline: its entry points, which are types, its flags and its fixed state.

use std::marker::PhantomData;

use nanomesh_shaders::{EntryId, EntryPoint, Flags, stage};

/// A pipeline whose entry points are `P`: one of the compute stage, or a vertex and a fragment one.
#[derive(Clone, Copy)]
pub(crate) struct Shader<P> {
    pub key: PipelineKey,
    entry_points: PhantomData<P>,
}

/// All that tells one pipeline from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    pub(super) entry: EntryId,
    pub(super) raster: Option<(EntryId, RasterState)>,
    pub(super) flags: Flags,
    pub(super) hook: Option<u32>,
    pub(super) bank_layers: usize,
    pub(super) zeroed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RasterState {
    /// Leaves the fragment stage out.
    pub vertex_only: bool,
    pub color: Option<wgpu::TextureFormat>,
    pub second_color: Option<wgpu::TextureFormat>,
    pub blend: Option<wgpu::BlendState>,
    /// Depth is written wherever the test passes.
    pub depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    /// Tests depth and leaves it as it is.
    pub keeps_depth: bool,
    pub cull: Option<wgpu::Face>,
    pub topology: wgpu::PrimitiveTopology,
}

impl<C: EntryPoint<Stage = stage::Compute>> Shader<C> {
    pub const fn compute(_: C) -> Self {
        Self::new(C::ID, None)
    }

    /// Skips the zeroing of workgroup memory, for a shader that writes before it reads.
    pub const fn unzeroed(mut self) -> Self {
        self.key.zeroed = false;
        self
    }
}

impl<V, F> Shader<(V, F)>
where
    V: EntryPoint<Stage = stage::Vertex>,
    F: EntryPoint<Stage = stage::Fragment>,
{
    /// Both must be of one module.
    pub const fn raster(_: V, _: F, state: RasterState) -> Self {
        Self::new(V::ID, Some((F::ID, state)))
    }
}

impl<P> Shader<P> {
    const fn new(entry: EntryId, raster: Option<(EntryId, RasterState)>) -> Self {
        let (flags, hook) = (Flags::NONE, None);
        let key = PipelineKey { entry, raster, flags, hook, bank_layers: 1, zeroed: true };
        Self { key, entry_points: PhantomData }
    }

    /// Turns `flags` on. Those that it does not read make no further pipeline.
    pub fn with(mut self, flags: Flags) -> Self {
        let fragment = self.key.raster.map_or(Flags::NONE, |(entry, _)| entry.entry().flags);
        self.key.flags = self.key.flags | flags & (self.key.entry.entry().flags | fragment);
        self
    }

    /// Gives each map a bank of `layers` textures, and uses a hook of [`Pipelines`](super::Pipelines).
    pub fn with_material(mut self, layers: usize, hook: Option<u32>) -> Self {
        (self.key.bank_layers, self.key.hook) = (layers, hook);
        self
    }
}
