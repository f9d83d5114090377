//! Records uploads and passes into the host's encoder.

use bytemuck::Pod;

use super::{Bindings, Gpu, RasterState, Shader};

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

    /// Begins a compute pass. Passes that share a label are timed as one.
    pub fn compute(&mut self, label: &'static str) -> Compute<'_> {
        let timer = self.gpu.timers.start(&self.gpu.device, label);
        let timestamp_writes = timer.map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        });
        let descriptor = wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes };
        Compute { pass: self.encoder.begin_compute_pass(&descriptor), gpu: self.gpu }
    }

    /// Begins a render pass. Passes that share a label are timed as one.
    pub fn render(
        &mut self,
        label: &'static str,
        color: Option<wgpu::RenderPassColorAttachment>,
        depth: Option<wgpu::RenderPassDepthStencilAttachment>,
    ) -> Render<'_> {
        self.gpu.timers.count_render_pass(color.as_ref(), depth.as_ref());
        let timer = self.gpu.timers.start(&self.gpu.device, label);
        let pass = self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(label),
            color_attachments: color.map(Some).as_slice(),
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

/// A compute pass. Each resource comes from the first of the given sets that has its name.
pub(crate) struct Compute<'a> {
    pub pass: wgpu::ComputePass<'a>,
    pub gpu: &'a mut Gpu,
}

impl Compute<'_> {
    pub fn dispatch(&mut self, shader: Shader, sets: &[&Bindings], [x, y, z]: [u32; 3]) {
        self.bind(shader, sets, false);
        self.pass.dispatch_workgroups(x, y, z);
    }

    /// The shader must not bind `arguments` as writable.
    pub fn dispatch_indirect(
        &mut self,
        shader: Shader,
        sets: &[&Bindings],
        arguments: &wgpu::Buffer,
        byte_offset: u64,
    ) {
        self.bind(shader, sets, false);
        self.pass.dispatch_workgroups_indirect(arguments, byte_offset);
    }

    /// Sets the pipeline for a dispatch on [`pass`](Self::pass). If it is the `same` as the last
    /// one, group 0 stays as it is.
    pub fn bind(&mut self, shader: Shader, sets: &[&Bindings], same: bool) {
        let Gpu { device, pipelines, groups, .. } = self.gpu;
        let (pipeline, layouts) = pipelines.compute(device, shader);
        if !same {
            self.pass.set_pipeline(pipeline);
        }
        for (index, layout) in (0..).zip(layouts).skip(same.into()) {
            self.pass.set_bind_group(index, groups.get(device, layout, sets), &[]);
        }
    }
}

/// A render pass: call [`bind`](Self::bind), then draw on [`pass`](Self::pass).
pub(crate) struct Render<'a> {
    pub pass: wgpu::RenderPass<'a>,
    pub gpu: &'a mut Gpu,
    bound: Option<(Shader, RasterState)>,
}

impl Render<'_> {
    /// Sets the pipeline, and takes each resource from the first set that has its name. While the
    /// pipeline stays the same so does group 0: what changes from draw to draw belongs in group 1.
    pub fn bind(&mut self, vertex: Shader, state: RasterState, sets: &[&Bindings]) {
        let Gpu { device, pipelines, groups, .. } = self.gpu;
        let (pipeline, layouts) = pipelines.render(device, vertex, state);
        let same = self.bound.replace((vertex, state)) == Some((vertex, state));
        if !same {
            self.pass.set_pipeline(pipeline);
        }
        for (index, layout) in (0..).zip(layouts).skip(same.into()) {
            self.pass.set_bind_group(index, groups.get(device, layout, sets), &[]);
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

pub(crate) fn color_target(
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
