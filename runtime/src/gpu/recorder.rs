//! Records uploads and passes into the host's encoder.

use bytemuck::Pod;
use nanomesh_shaders::{EntryPoint, Source, stage};

use super::pipelines::Pipeline;
use super::resources::require_slots;
use super::{Gpu, Handle, PipelineKey, Resources, Shader};
use crate::stats::Pass;

/// The host's encoder, for the length of one call into the library.
pub(crate) struct Recorder<'a> {
    pub gpu: &'a mut Gpu,
    pub encoder: &'a mut wgpu::CommandEncoder,
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.resolve_timers();
        self.gpu.belt.finish_and_recall_on_submit(self.encoder);
    }
}

impl Recorder<'_> {
    /// Uploads in order with the passes, so one buffer can hold several values in a frame.
    pub fn write<T: Pod>(&mut self, buffer: &wgpu::Buffer, byte_offset: u64, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
            self.gpu
                .belt
                .write_buffer(self.encoder, buffer, byte_offset, size)
                .copy_from_slice(bytes);
        }
    }

    /// Begins a compute pass. Passes of a kind are timed as one.
    pub fn compute(&mut self, kind: Pass) -> Compute<'_> {
        self.gpu.traffic.begin_compute();
        let timer = self.gpu.timers.start(&self.gpu.device, kind);
        let timestamp_writes = timer.map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        });
        let descriptor = wgpu::ComputePassDescriptor { label: Some(kind.name()), timestamp_writes };
        Compute { pass: self.encoder.begin_compute_pass(&descriptor), gpu: self.gpu, bound: None }
    }

    /// Begins a render pass. Passes of a kind are timed as one.
    pub fn render(
        &mut self,
        kind: Pass,
        color: Option<wgpu::RenderPassColorAttachment>,
        depth: Option<wgpu::RenderPassDepthStencilAttachment>,
    ) -> Render<'_> {
        self.render_to_all(kind, color.map(Some).as_slice(), depth)
    }

    /// The same with several colour attachments.
    pub fn render_to_all(
        &mut self,
        kind: Pass,
        colors: &[Option<wgpu::RenderPassColorAttachment>],
        depth: Option<wgpu::RenderPassDepthStencilAttachment>,
    ) -> Render<'_> {
        self.gpu.traffic.begin_render(colors, depth.as_ref());
        let timer = self.gpu.timers.start(&self.gpu.device, kind);
        let pass = self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(kind.name()),
            color_attachments: colors,
            depth_stencil_attachment: depth,
            timestamp_writes: timer.map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
            ..Default::default()
        });
        Render { pass, gpu: self.gpu, bound: None }
    }
}

/// A compute pass. While its pipeline stays the same so does bind group 0: what changes from one
/// dispatch to the next belongs in group 1.
pub(crate) struct Compute<'a> {
    pass: wgpu::ComputePass<'a>,
    gpu: &'a mut Gpu,
    bound: Option<PipelineKey>,
}

impl Compute<'_> {
    pub fn dispatch<C: EntryPoint<Stage = stage::Compute>, R: Resources>(
        &mut self,
        shader: Shader<C>,
        resources: R,
        [x, y, z]: [u32; 3],
    ) {
        const { require_slots(C::ID.entry().slots, R::SLOTS) };
        // Browsers warn of an empty one.
        if x.min(y).min(z) > 0 {
            self.bind(shader.key, &|source| resources.get(source));
            self.pass.dispatch_workgroups(x, y, z);
        }
    }

    /// The shader must not bind `arguments` as writable.
    pub fn dispatch_indirect<C: EntryPoint<Stage = stage::Compute>, R: Resources>(
        &mut self,
        shader: Shader<C>,
        resources: R,
        arguments: &wgpu::Buffer,
        byte_offset: u64,
    ) {
        const {
            require_slots(C::ID.entry().slots, R::SLOTS);
            assert!(
                !C::ID.entry().reads_workgroup_count,
                "on D3D12, `num_workgroups` is 0 in an indirect dispatch that wgpu does not validate"
            );
        }
        self.bind(shader.key, &|source| resources.get(source));
        self.pass.dispatch_workgroups_indirect(arguments, byte_offset);
    }

    fn bind<'r>(&mut self, key: PipelineKey, find: &dyn Fn(&Source) -> Option<Handle<'r>>) {
        let Gpu { device, pipelines, hooks, bind_groups, traffic, .. } = self.gpu;
        let find = &|source: &Source| find(source).or_else(|| hooks.get(key.hook, source));
        let (compiled, same) = (pipelines.get(key), self.bound.replace(key) == Some(key));
        if let (Pipeline::Compute(pipeline), false) = (&compiled.pipeline, same) {
            self.pass.set_pipeline(pipeline);
        }
        for (index, layout) in (0..).zip(&compiled.layouts).skip(same.into()) {
            self.pass.set_bind_group(index, bind_groups.get(device, layout, find, traffic), &[]);
        }
    }
}

/// A render pass: call [`bind`](Self::bind), then draw on [`pass`](Self::pass). Bind group 0 stays
/// as in a [`Compute`] pass.
pub(crate) struct Render<'a> {
    pub pass: wgpu::RenderPass<'a>,
    gpu: &'a mut Gpu,
    bound: Option<PipelineKey>,
}

impl Render<'_> {
    pub fn bind<V: EntryPoint, F: EntryPoint, R: Resources>(
        &mut self,
        shader: Shader<(V, F)>,
        resources: R,
    ) {
        const { require_slots(V::ID.entry().slots | F::ID.entry().slots, R::SLOTS) };
        self.bind_key(shader.key, &|source| resources.get(source));
    }

    fn bind_key<'r>(&mut self, key: PipelineKey, find: &dyn Fn(&Source) -> Option<Handle<'r>>) {
        let Gpu { device, pipelines, hooks, bind_groups, traffic, .. } = self.gpu;
        let find = &|source: &Source| find(source).or_else(|| hooks.get(key.hook, source));
        let (compiled, same) = (pipelines.get(key), self.bound.replace(key) == Some(key));
        if let (Pipeline::Render(pipeline), false) = (&compiled.pipeline, same) {
            self.pass.set_pipeline(pipeline);
        }
        for (index, layout) in (0..).zip(&compiled.layouts).skip(same.into()) {
            self.pass.set_bind_group(index, bind_groups.get(device, layout, find, traffic), &[]);
        }
    }
}

/// A colour attachment that starts as zero.
pub(crate) fn clear_color(view: &wgpu::TextureView) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    color_target(view, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT))
}

/// A colour attachment that starts with what it holds.
pub(crate) fn keep_color(view: &wgpu::TextureView) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    color_target(view, wgpu::LoadOp::Load)
}

fn color_target(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// A depth attachment that starts at the far plane if `clear`, else with what it holds.
pub(crate) fn depth_target(
    view: &wgpu::TextureView,
    clear: bool,
) -> Option<wgpu::RenderPassDepthStencilAttachment<'_>> {
    let load = if clear { wgpu::LoadOp::Clear(0.0) } else { wgpu::LoadOp::Load };
    let depth_ops = Some(wgpu::Operations { load, store: wgpu::StoreOp::Store });
    Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None })
}
