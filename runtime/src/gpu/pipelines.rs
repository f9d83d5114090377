//! Compiles pipelines, beside the frame where the device allows. Layouts follow from the shaders.

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

use nanomesh_shaders::{Binding, Composed, Flags, HOOK_MODULE, Request, Source, Uniforms, compose};
use rustc_hash::FxHashMap;

use super::{Hook, Hooks, PipelineKey, RasterState};
use crate::device::Capabilities;
use crate::tasks::{Job, Tasks};

/// One bind group of a pipeline.
pub(super) struct Layout {
    pub label: &'static str,
    pub group: wgpu::BindGroupLayout,
    /// In the order of their bindings.
    pub sources: Vec<Source>,
}

pub(super) enum Pipeline {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

pub(crate) struct Compiled {
    pub(super) pipeline: Pipeline,
    pub(super) layouts: Vec<Layout>,
}

/// Each by its number.
#[derive(Default)]
struct HookSources {
    material: BTreeMap<u32, Arc<str>>,
    vertex: BTreeMap<u32, Arc<str>>,
}

pub(crate) struct Pipelines {
    sources: Arc<HookSources>,
    /// How many a frame has had to wait for.
    pub stalls: u32,
    device: wgpu::Device,
    uniforms: Uniforms,
    /// None where compiling would hold a frame up wherever it ran.
    tasks: Option<Tasks>,
    jobs: FxHashMap<PipelineKey, Job<Compiled>>,
    compiling: Vec<Job<Compiled>>,
    /// Each compilation holds this for reading.
    running: Arc<RwLock<()>>,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device, capabilities: &Capabilities, tasks: &Tasks) -> Self {
        let threaded = capabilities.compiles_on_threads && !tasks.share_the_frame();
        Self {
            sources: Arc::default(),
            stalls: 0,
            device: device.clone(),
            uniforms: capabilities.uniforms,
            tasks: threaded.then(|| tasks.clone()),
            jobs: FxHashMap::default(),
            compiling: Vec::new(),
            running: Arc::default(),
        }
    }

    /// Whether a pipeline that is requested gets ready by itself.
    pub fn compile_in_background(&self) -> bool {
        self.tasks.is_some()
    }

    /// Takes the sources of `hooks`, and forgets the pipelines that were made from others.
    pub fn follow(&mut self, hooks: &Hooks) {
        let [material, vertex] =
            [&hooks.material, &hooks.vertex].map(|hooks: &BTreeMap<_, Hook>| {
                BTreeMap::from_iter(
                    hooks.iter().map(|(&number, hook)| (number, hook.source.clone())),
                )
            });
        let same_vertex_hooks = vertex.keys().eq(self.sources.vertex.keys());
        self.jobs.retain(|key, _| {
            key.hook.is_none_or(|number| material.contains_key(&number))
                && (same_vertex_hooks || !key.flags.contains(Flags::DISPLACED))
        });
        self.sources = Arc::new(HookSources { material, vertex });
    }

    pub fn request(&mut self, key: PipelineKey) -> &Job<Compiled> {
        self.jobs.entry(key).or_insert_with(|| {
            let hooks = self.sources.clone();
            let (device, uniforms, running) =
                (self.device.clone(), self.uniforms, self.running.clone());
            let work = move || {
                let _running = running.read();
                compile(&device, &key, &hooks, uniforms)
            };
            let Some(tasks) = &self.tasks else { return Job::deferred(work) };
            self.compiling.retain(|job| !job.is_done());
            let job = tasks.spawn(work);
            self.compiling.push(job.clone());
            job
        })
    }

    pub fn is_ready(&self, key: &PipelineKey) -> bool {
        self.jobs.get(key).is_some_and(Job::is_done)
    }

    /// How many are being compiled in the background.
    pub fn compiling(&self) -> u32 {
        self.compiling.iter().filter(|job| !job.is_done()).count() as u32
    }

    /// Waits for the pipeline if it is not ready.
    pub fn get(&mut self, key: PipelineKey) -> &Compiled {
        self.stalls += u32::from(!self.is_ready(&key));
        self.request(key).wait()
    }
}

impl Drop for Pipelines {
    /// A driver may crash if the process ends while it is compiling.
    fn drop(&mut self) {
        self.jobs.clear();
        self.compiling.clear();
        drop(self.running.write());
    }
}

fn compile(
    device: &wgpu::Device,
    key: &PipelineKey,
    hooks: &HookSources,
    uniforms: Uniforms,
) -> Compiled {
    let (entry, (module, bindings)) =
        (key.entry.entry(), create_module(device, key, hooks, uniforms));
    let pipeline = match &key.raster {
        Some((fragment, state)) => {
            let names = [entry.module, entry.name, fragment.entry().name];
            Pipeline::Render(create_render_pipeline(device, &module, names, state))
        }
        None => {
            Pipeline::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry.module),
                layout: None,
                module: &module,
                entry_point: Some(entry.name),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: key.zeroed,
                    ..Default::default()
                },
                cache: None,
            }))
        }
    };
    let layout = |index| Layout {
        label: entry.module,
        group: match &pipeline {
            Pipeline::Compute(pipeline) => pipeline.get_bind_group_layout(index),
            Pipeline::Render(pipeline) => pipeline.get_bind_group_layout(index),
        },
        sources: bindings.iter().filter(|b| b.group == index).map(|b| b.source.clone()).collect(),
    };
    let count = bindings.iter().map(|binding| binding.group + 1).max().unwrap_or(0);
    Compiled { layouts: (0..count).map(layout).collect(), pipeline }
}

fn create_module(
    device: &wgpu::Device,
    key: &PipelineKey,
    hooks: &HookSources,
    uniforms: Uniforms,
) -> (wgpu::ShaderModule, Vec<Binding>) {
    let entry = key.entry.entry();
    let fragment =
        key.raster.filter(|(_, state)| !state.vertex_only).map(|(id, _)| id.entry().name);
    let hook = key.hook.map(|number| &*hooks.material[&number]);
    let vertex_hooks = hooks.vertex.iter().filter(|_| key.flags.contains(Flags::DISPLACED));
    let request = Request {
        module: entry.module,
        entry_points: &Vec::from_iter([entry.name].into_iter().chain(fragment)),
        flags: key.flags,
        bank_layers: key.bank_layers,
        uniforms,
        host_modules: &Vec::from_iter(hook.map(|source| (HOOK_MODULE, source))),
        vertex_hooks: &Vec::from_iter(vertex_hooks.map(|(&number, source)| (number, &**source))),
    };
    let Composed { wgsl, bindings } = compose(&request)
        .unwrap_or_else(|error| panic!("{} does not compose: {error}", entry.module));
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(entry.module), source };
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: hook.is_some() || !request.vertex_hooks.is_empty(),
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: bounds stay checked. Only the guard against endless loops is off, and only for our
    // own shaders, whose loops all count up to a bound.
    (unsafe { device.create_shader_module_trusted(descriptor, checks) }, bindings)
}

fn create_render_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    [label, vertex, fragment]: [&str; 3],
    state: &RasterState,
) -> wgpu::RenderPipeline {
    let (blend, write_mask) = (state.blend, wgpu::ColorWrites::ALL);
    let target = |format| Some(wgpu::ColorTargetState { format, blend, write_mask });
    let targets =
        Vec::from_iter([state.color, state.second_color].into_iter().flatten().map(target));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(label),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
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
            depth_write_enabled: Some(!state.keeps_depth),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: (!state.vertex_only).then(|| wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets: &targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}
