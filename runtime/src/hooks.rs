//! The host's own WGSL in a material.

use naga::{AddressSpace, ImageClass, ImageDimension, ScalarKind, TypeInner};
use nanomesh_shaders::passes::shade::check_hook;
use nanomesh_shaders::{
    Binding, EntryPoint, HOOK_GROUP, HOOK_MODULE, Request, SLOT_NAMES, Source, compose, slots,
};
#[cfg(not(target_family = "wasm"))]
use wgpu::naga;
use wgpu::{BufferUsages, TextureSampleType, TextureUsages};

use crate::error::HookError;
use crate::gpu::Resource;

/// What the default limits leave over beside a material with every map.
const MOST_OF_A_KIND: u32 = 2;
/// Our resources that every pass which shades has.
const SHARED: [u8; 12] = [
    slots::view.index(),
    slots::lights.index(),
    slots::light_rows.index(),
    slots::sky.index(),
    slots::sky_texture.index(),
    slots::sky_sampler.index(),
    slots::instances.index(),
    slots::materials.index(),
    slots::poses.index(),
    slots::pool.index(),
    slots::visible.index(),
    slots::visibility.index(),
];

/// A hook's buffers, texture views and samplers, each under the name of its WGSL variable. The
/// names are the hook's own, and may be any that WGSL allows.
#[derive(Clone, Debug, Default)]
pub struct Bindings(Vec<(&'static str, Resource)>);

impl Bindings {
    /// No resources.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a `&Buffer`, `BufferSlice`, `&TextureView` or `&Sampler`.
    #[must_use]
    pub fn with(mut self, name: &'static str, resource: impl Into<Resource>) -> Self {
        self.0.push((name, resource.into()));
        self
    }

    /// The resource that was last added under `name`.
    pub(crate) fn get(&self, name: &str) -> Option<&Resource> {
        self.0.iter().rev().find(|(key, _)| *key == name).map(|(_, resource)| resource)
    }
}

/// Refuses a hook that would fail when it is drawn with.
pub(crate) fn check(source: &str, resources: &Bindings) -> Result<(), HookError> {
    let (module, bindings) = compile(source).map_err(HookError::Compile)?;
    let mut counts = [0; 3];
    for binding in &bindings {
        match &binding.source {
            Source::Slot(slot) if SHARED.contains(slot) => {}
            Source::Slot(slot) => return Err(HookError::Private(SLOT_NAMES[usize::from(*slot)])),
            Source::Map(..) | Source::MapSampler(_) => return Err(HookError::Private("maps")),
            Source::Host(name) => {
                let found = resources.get(name).and_then(|it| compare(&module, binding, it));
                let (kind, fits) = found.ok_or_else(|| HookError::Unbound(name.clone()))?;
                fits.then_some(()).ok_or_else(|| HookError::Unfit(name.clone()))?;
                counts[kind] += 1;
            }
        }
    }
    let fits = counts.iter().all(|&count| count <= MOST_OF_A_KIND);
    fits.then_some(()).ok_or(HookError::TooManyResources)
}

fn compile(source: &str) -> Result<(naga::Module, Vec<Binding>), String> {
    let entry = check_hook::Main::ID.entry();
    let (entry_points, host_modules) = (&[entry.name], &[(HOOK_MODULE, source)]);
    let request =
        Request { module: entry.module, entry_points, host_modules, ..Default::default() };
    let composed = compose(&request).map_err(|error| error.to_string())?;
    let wgsl = &composed.wgsl;
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let (flags, capabilities) = (naga::valid::ValidationFlags::all(), Default::default());
    let mut validator = naga::valid::Validator::new(flags, capabilities);
    validator.validate(&module).map_err(|error| error.emit_to_string(wgsl))?;
    Ok((module, composed.bindings))
}

/// Whether a variable is a uniform (0), a texture (1) or a sampler (2) as `resource` is, and whether
/// that can be bound to it.
fn compare(module: &naga::Module, binding: &Binding, resource: &Resource) -> Option<(usize, bool)> {
    let place = Some(naga::ResourceBinding { group: HOOK_GROUP, binding: binding.binding });
    let mut variables = module.global_variables.iter().map(|(_, variable)| variable);
    let variable = variables.find(|it| binding.group == HOOK_GROUP && it.binding == place)?;
    match (resource, variable.space, &module.types[variable.ty].inner) {
        (Resource::Buffer(buffer, offset, size), AddressSpace::Uniform, declared) => {
            let bytes = size.map_or(buffer.size().saturating_sub(*offset), u64::from);
            let holds = bytes >= declared.size(module.to_ctx()).into();
            Some((0, holds && buffer.usage().contains(BufferUsages::UNIFORM)))
        }
        (Resource::Texture(view), _, &TypeInner::Image { dim, class, .. }) => {
            Some((1, can_sample(view.texture(), dim, class)))
        }
        (Resource::Sampler(_), _, TypeInner::Sampler { .. }) => Some((2, true)),
        _ => None,
    }
}

fn can_sample(texture: &wgpu::Texture, dimension: ImageDimension, class: ImageClass) -> bool {
    let stored = texture.format().sample_type(Some(wgpu::TextureAspect::DepthOnly), None);
    let agrees = match (class, stored.or(texture.format().sample_type(None, None))) {
        (ImageClass::Sampled { kind, .. }, Some(TextureSampleType::Uint)) => {
            kind == ScalarKind::Uint
        }
        (ImageClass::Sampled { kind, .. }, Some(TextureSampleType::Sint)) => {
            kind == ScalarKind::Sint
        }
        (ImageClass::Sampled { kind, .. }, _) => kind == ScalarKind::Float,
        (ImageClass::Depth { .. }, stored) => stored == Some(TextureSampleType::Depth),
        _ => false,
    };
    let is_volume = texture.dimension() == wgpu::TextureDimension::D3;
    agrees
        && is_volume == (dimension == ImageDimension::D3)
        && texture.usage().contains(TextureUsages::TEXTURE_BINDING)
}
