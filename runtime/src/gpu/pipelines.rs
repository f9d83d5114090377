//! Pipelines, compiled on first use, with layouts derived from their shaders.

use nanomesh_shaders::{Binding, ComposeError, Composed, Request, compose};
use rustc_hash::FxHashMap;
use wgpu::Limits;

/// The module that a material hook replaces.
const HOOK_MODULE: &str = "shade::hook";

/// An entry point, and the `@if` flags that it is compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shader {
    module: &'static str,
    entry_point: &'static str,
    /// Unused slots are empty.
    flags: [&'static str; 16],
    hook: Option<u32>,
    lanes: usize,
    zeroed: bool,
}

impl Shader {
    /// `module` is an import path such as `cull::clusters`. For a draw, name the vertex stage.
    pub const fn new(module: &'static str, entry_point: &'static str) -> Self {
        Self { module, entry_point, flags: [""; 16], hook: None, lanes: 1, zeroed: true }
    }

    /// Skips the zeroing of workgroup memory, for a shader that writes before it reads.
    pub const fn unzeroed(self) -> Self {
        Self { zeroed: false, ..self }
    }

    /// Turns `flag` on if `on`.
    pub fn with(mut self, flag: &'static str, on: bool) -> Self {
        if on {
            let free = self.flags.iter_mut().find(|slot| slot.is_empty());
            *free.expect("a shader has at most sixteen flags") = flag;
        }
        self
    }

    /// Gives each map a bank of this many textures.
    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// Uses an entry of [`Pipelines::hooks`].
    pub fn with_hook(self, hook: Option<u32>) -> Self {
        Self { hook, ..self }
    }
}

/// All of a render pipeline but its vertex stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RasterState {
    /// An entry point in the vertex stage's module.
    pub fragment: Option<&'static str>,
    pub color: Option<wgpu::TextureFormat>,
    pub blend: Option<wgpu::BlendState>,
    /// Depth is written wherever the test passes.
    pub depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    pub cull: Option<wgpu::Face>,
    pub topology: wgpu::PrimitiveTopology,
}

/// One bind group of a pipeline.
pub(super) struct Layout {
    pub label: &'static str,
    pub group: wgpu::BindGroupLayout,
    /// In the order of their bindings.
    pub names: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Pipelines {
    compute: FxHashMap<Shader, (wgpu::ComputePipeline, Vec<Layout>)>,
    render: FxHashMap<(Shader, RasterState), (wgpu::RenderPipeline, Vec<Layout>)>,
    /// The source of each material hook.
    pub hooks: Vec<String>,
}

impl Pipelines {
    pub(super) fn compute(
        &mut self,
        device: &wgpu::Device,
        shader: Shader,
    ) -> &(wgpu::ComputePipeline, Vec<Layout>) {
        self.compute.entry(shader).or_insert_with(|| {
            let (module, bindings) = create_module(device, &shader, None, &self.hooks);
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(shader.module),
                layout: None,
                module: &module,
                entry_point: Some(shader.entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: shader.zeroed,
                    ..Default::default()
                },
                cache: None,
            });
            let layouts = layouts(&shader, &bindings, |i| pipeline.get_bind_group_layout(i));
            (pipeline, layouts)
        })
    }

    pub(super) fn render(
        &mut self,
        device: &wgpu::Device,
        shader: Shader,
        state: RasterState,
    ) -> &(wgpu::RenderPipeline, Vec<Layout>) {
        self.render.entry((shader, state)).or_insert_with(|| {
            let (module, bindings) = create_module(device, &shader, state.fragment, &self.hooks);
            let pipeline = create_render_pipeline(device, &module, &shader, &state);
            let layouts = layouts(&shader, &bindings, |i| pipeline.get_bind_group_layout(i));
            (pipeline, layouts)
        })
    }
}

/// Composes `shader`, with `hook` as the material hook.
pub(crate) fn compose_shader(
    shader: &Shader,
    fragment: Option<&str>,
    hook: Option<&str>,
    without_uniforms: bool,
) -> Result<Composed, ComposeError> {
    let entry_points = Vec::from_iter([shader.entry_point].into_iter().chain(fragment));
    compose(&Request {
        module: shader.module,
        entry_points: &entry_points,
        flags: &shader.flags,
        lanes: shader.lanes,
        without_uniforms,
        extra_modules: hook.map(|source| (HOOK_MODULE, source)).as_slice(),
    })
}

/// Mesa 22's software Vulkan specializes a shader that branches on a uniform at every draw, and frees
/// none of the results, which comes to gigabytes in seconds. It leaves storage buffers alone.
fn shuns_uniforms(device: &wgpu::Device) -> bool {
    let (adapter, limits) = (device.adapter_info(), device.limits());
    let needed = Limits::default().max_storage_buffers_per_shader_stage
        + Limits::default().max_uniform_buffers_per_shader_stage;
    (adapter.device_type, adapter.backend) == (wgpu::DeviceType::Cpu, wgpu::Backend::Vulkan)
        && limits.max_storage_buffers_per_shader_stage >= needed
}

fn create_module(
    device: &wgpu::Device,
    shader: &Shader,
    fragment: Option<&str>,
    hooks: &[String],
) -> (wgpu::ShaderModule, Vec<Binding>) {
    let hook = shader.hook.map(|index| hooks[index as usize].as_str());
    let Composed { wgsl, bindings } =
        compose_shader(shader, fragment, hook, shuns_uniforms(device))
            .unwrap_or_else(|error| panic!("{} does not compose: {error}", shader.module));
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(shader.module), source };
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: hook.is_some(),
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: bounds stay checked. Only the guard against endless loops is off, and only for our
    // own shaders, whose loops all count up to a bound.
    (unsafe { device.create_shader_module_trusted(descriptor, checks) }, bindings)
}

fn create_render_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    shader: &Shader,
    state: &RasterState,
) -> wgpu::RenderPipeline {
    let write_mask = wgpu::ColorWrites::ALL;
    let target = |format| Some(wgpu::ColorTargetState { format, blend: state.blend, write_mask });
    let targets = state.color.map(target);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(shader.module),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(shader.entry_point),
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState {
            topology: state.topology,
            cull_mode: state.cull,
            ..Default::default()
        },
        depth_stencil: state.depth.map(|(format, compare)| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: state.fragment.map(|entry_point| wgpu::FragmentState {
            module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            targets: targets.as_slice(),
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn layouts(
    shader: &Shader,
    bindings: &[Binding],
    derived: impl Fn(u32) -> wgpu::BindGroupLayout,
) -> Vec<Layout> {
    let count = bindings.iter().map(|binding| binding.group + 1).max().unwrap_or(0);
    let names = |group| bindings.iter().filter(move |b| b.group == group).map(|b| b.name.clone());
    let layout = |i| Layout { label: shader.module, group: derived(i), names: names(i).collect() };
    (0..count).map(layout).collect()
}
