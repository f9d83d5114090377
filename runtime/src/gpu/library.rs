//! WGSL functions for the host's own pipelines, with one bind group for all of them.

use nanomesh_shaders::{Composed, Request, compose};
use wgpu::{BindingType, BufferBindingType, SamplerBindingType, TextureSampleType};

use super::naga::{self, AddressSpace, ImageClass, TypeInner};
use super::pipelines::Layout;
use super::{Gpu, Resources};

pub(crate) struct Library {
    /// Its resources are in group 0.
    pub wgsl: String,
    layout: Layout,
}

impl Library {
    pub fn new(gpu: &Gpu, request: Request<'static>) -> Self {
        let request = Request { uniforms: gpu.capabilities.uniforms, ..request };
        let Composed { wgsl, bindings } = compose(&request).expect("our modules compose");
        let module = naga::front::wgsl::parse_str(&wgsl).expect("our modules parse");
        let entries = module.global_variables.iter().filter_map(|(_, variable)| {
            Some(wgpu::BindGroupLayoutEntry {
                binding: variable.binding?.binding,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT | wgpu::ShaderStages::COMPUTE,
                ty: binding_type(variable.space, &module.types[variable.ty].inner),
                count: None,
            })
        });
        let group = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(request.module),
            entries: &Vec::from_iter(entries),
        });
        let sources = bindings.into_iter().map(|binding| binding.source).collect();
        Self { wgsl, layout: Layout { label: request.module, group, sources } }
    }

    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout.group
    }

    pub fn bind(&self, gpu: &mut Gpu, resources: impl Resources) -> wgpu::BindGroup {
        let Gpu { device, bind_groups, traffic, .. } = gpu;
        bind_groups.get(device, &self.layout, &|source| resources.get(source), traffic).clone()
    }
}

/// Of what a library has: read-only buffers, and 2D textures that are filtered.
fn binding_type(space: AddressSpace, ty: &TypeInner) -> BindingType {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    match (space, ty) {
        (_, &TypeInner::Image { arrayed, class, .. }) => BindingType::Texture {
            sample_type: match class {
                ImageClass::Depth { .. } => TextureSampleType::Depth,
                _ => TextureSampleType::Float { filterable: true },
            },
            view_dimension: match arrayed {
                true => wgpu::TextureViewDimension::D2Array,
                false => wgpu::TextureViewDimension::D2,
            },
            multisampled: false,
        },
        (_, TypeInner::Sampler { comparison: true }) => {
            BindingType::Sampler(SamplerBindingType::Comparison)
        }
        (_, TypeInner::Sampler { .. }) => BindingType::Sampler(SamplerBindingType::Filtering),
        (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
        _ => buffer(BufferBindingType::Storage { read_only: true }),
    }
}
