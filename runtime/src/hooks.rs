//! Checks the host's own WGSL, and keeps the list of it.

use nanomesh_shaders::passes::shade::check_hook;
use nanomesh_shaders::{
    Binding, EntryPoint, HOOK_GROUP, HOOK_MODULE, Request, SLOT_NAMES, Source, compose, slots,
};
use wgpu::{BufferUsages, TextureSampleType, TextureUsages};

use crate::error::{Error, HookError, Item};
use crate::gpu::naga::{self, AddressSpace, ImageClass, ImageDimension, ScalarKind, TypeInner};
use crate::gpu::{Bindings, Gpu, Hook, Hooks, Resource};
use crate::scene::{HookId, VertexHookId};

/// The uniforms, textures and samplers that the default limits leave over beside a material with
/// every map: for its own hook, and for all vertex hooks together, which every shader has.
const FOR_A_MATERIAL: [u32; 3] = [2, 2, 2];
const FOR_VERTICES: [u32; 3] = [3, 1, 1];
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

/// A hook of either kind, which both kinds of id turn into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnyHook {
    /// By its id.
    Material(HookId),
    /// By its id.
    Vertex(VertexHookId),
}

impl From<HookId> for AnyHook {
    fn from(id: HookId) -> Self {
        Self::Material(id)
    }
}

impl From<VertexHookId> for AnyHook {
    fn from(id: VertexHookId) -> Self {
        Self::Vertex(id)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Material,
    Vertex,
}

impl AnyHook {
    fn place(self) -> (Kind, u32) {
        match self {
            Self::Material(id) => (Kind::Material, id.0),
            Self::Vertex(id) => (Kind::Vertex, id.number),
        }
    }
}

/// Returns its number.
pub(crate) fn add(gpu: &mut Gpu, kind: Kind, hook: Hook) -> Result<u32, Error> {
    let number = gpu.hooks.added;
    insert(gpu, (kind, number), hook)?;
    gpu.hooks.added += 1;
    Ok(number)
}

pub(crate) fn rebind(gpu: &mut Gpu, id: AnyHook, resources: Bindings) -> Result<(), Error> {
    let (kind, number) = id.place();
    let old = of_kind(&mut gpu.hooks, kind).get(&number).ok_or(Error::NotFound(Item::Hook))?;
    let hook = Hook { source: old.source.clone(), module: old.module.clone(), resources };
    insert(gpu, (kind, number), hook)
}

pub(crate) fn remove(gpu: &mut Gpu, id: AnyHook) -> Result<(), Error> {
    let (kind, number) = id.place();
    of_kind(&mut gpu.hooks, kind).remove(&number).ok_or(Error::NotFound(Item::Hook))?;
    gpu.pipelines.follow(&gpu.hooks);
    Ok(())
}

fn of_kind(hooks: &mut Hooks, kind: Kind) -> &mut std::collections::BTreeMap<u32, Hook> {
    match kind {
        Kind::Material => &mut hooks.material,
        Kind::Vertex => &mut hooks.vertex,
    }
}

/// Refuses a hook that would fail when it is drawn with.
fn insert(gpu: &mut Gpu, (kind, number): (Kind, u32), hook: Hook) -> Result<(), Error> {
    let (mut counts, mut most) = (count_resources(&hook, kind)?, FOR_A_MATERIAL);
    if kind == Kind::Vertex {
        most = FOR_VERTICES;
        for (_, other) in gpu.hooks.vertex.iter().filter(|(other, _)| **other != number) {
            counts = (glam::UVec3::from(counts) + glam::UVec3::from(count_resources(other, kind)?))
                .into();
        }
    }
    if counts.iter().zip(most).any(|(&count, most)| count > most) {
        return Err(HookError::TooManyResources.into());
    }
    of_kind(&mut gpu.hooks, kind).insert(number, hook);
    gpu.pipelines.follow(&gpu.hooks);
    Ok(())
}

/// The hook's uniforms, textures and samplers, if it has what it declares and uses nothing else.
fn count_resources(hook: &Hook, kind: Kind) -> Result<[u32; 3], HookError> {
    let ((module, bindings), mut counts) = (&*hook.module, [0; 3]);
    for binding in bindings {
        match &binding.source {
            Source::Slot(slot) if kind == Kind::Material && SHARED.contains(slot) => {}
            Source::Slot(slot) => return Err(HookError::Private(SLOT_NAMES[usize::from(*slot)])),
            Source::Map(..) | Source::MapSampler(_) => return Err(HookError::Private("maps")),
            Source::Host(name) | Source::VertexHook(_, name) => {
                let found = hook.resources.get(name).and_then(|it| compare(module, binding, it));
                let (class, fits) = found.ok_or_else(|| HookError::Unbound(name.clone()))?;
                fits.then_some(()).ok_or_else(|| HookError::Unfit(name.clone()))?;
                counts[class] += 1;
            }
        }
    }
    Ok(counts)
}

pub(crate) fn compile(kind: Kind, source: &str, resources: Bindings) -> Result<Hook, HookError> {
    let module = parse(kind, source).map_err(HookError::Compile)?;
    Ok(Hook { source: source.into(), module: module.into(), resources })
}

fn parse(kind: Kind, source: &str) -> Result<(naga::Module, Vec<Binding>), String> {
    let (host_modules, vertex_hooks) = (&[(HOOK_MODULE, source)], &[(0, source)]);
    let (entry, request) = match kind {
        Kind::Material => {
            (check_hook::Material::ID, Request { host_modules, ..Default::default() })
        }
        Kind::Vertex => (check_hook::Vertex::ID, Request { vertex_hooks, ..Default::default() }),
    };
    let entry_points = &[entry.entry().name];
    let request = Request { module: entry.entry().module, entry_points, ..request };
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
