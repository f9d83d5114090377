//! The host's own WGSL in a material.

use nanomesh_shaders::{Binding, HOOK_GROUP};
use wgpu::naga::{self, AddressSpace, TypeInner};

use crate::gpu::{Bindings, Resource, Shader, compose_shader};
use crate::{Error, Renderer};

const CHECK: Shader = Shader::new("shade::check_hook", "main");
/// What the default limits leave over beside a material with every map.
const MOST_OF_A_KIND: u32 = 2;

/// Names a hook for [`Material::hook`](crate::Material).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(pub(crate) u32);

impl Renderer {
    /// Registers a WGSL module whose `customize` changes a material before it is lit. Its own
    /// resources are declared in `@group(2)` with no `@binding`, and are found in `resources` by
    /// name. It may have two each of uniform buffers, textures and samplers.
    ///
    /// ```no_run
    /// # fn stripes(renderer: &mut nanomesh_runtime::Renderer, spacing: &wgpu::Buffer) -> Result<(), nanomesh_runtime::Error> {
    /// let source = "
    ///     import package::shade::{material::Sample, surface::Surface};
    ///     @group(2) var<uniform> spacing: f32;
    ///     fn customize(sample: Sample, surface: Surface) -> Sample {
    ///         var striped = sample;
    ///         striped.emissive.r += step(0.5, fract(surface.position.y / spacing));
    ///         return striped;
    ///     }";
    /// let resources = nanomesh_runtime::Bindings::new().with("spacing", spacing);
    /// let hook = renderer.add_material_hook(source, resources)?;
    /// # Ok(()) }
    /// ```
    pub fn add_material_hook(&mut self, wgsl: &str, resources: Bindings) -> Result<HookId, Error> {
        check(wgsl, &resources).map_err(Error::Hook)?;
        self.gpu.pipelines.hooks.push(wgsl.into());
        self.hook_resources.push(resources);
        Ok(HookId(self.hook_resources.len() as u32 - 1))
    }
}

fn check(source: &str, resources: &Bindings) -> Result<(), String> {
    let composed =
        compose_shader(&CHECK, None, Some(source), false).map_err(|error| error.to_string())?;
    let wgsl = &composed.wgsl;
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let capabilities = naga::valid::Capabilities::default();
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), capabilities);
    validator.validate(&module).map_err(|error| error.emit_to_string(wgsl))?;
    let mut counts = [0; 3];
    for binding in composed.bindings.iter().filter(|binding| binding.module == "shade_hook") {
        let kind = match (resources.get(&binding.name), declared_type(&module, binding)) {
            (Some(Resource::Buffer(..)), Some((AddressSpace::Uniform, _))) => 0,
            (Some(Resource::Texture(_)), Some((_, TypeInner::Image { .. }))) => 1,
            (Some(Resource::Sampler(_)), Some((_, TypeInner::Sampler { .. }))) => 2,
            _ => {
                return Err(format!(
                    "`{}` must be a uniform, texture or sampler in @group(2), and among the resources",
                    binding.name
                ));
            }
        };
        counts[kind] += 1;
    }
    let fits = counts.iter().all(|&count| count <= MOST_OF_A_KIND);
    fits.then_some(()).ok_or("it has more than two uniforms, textures or samplers".into())
}

fn declared_type<'a>(
    module: &'a naga::Module,
    binding: &Binding,
) -> Option<(AddressSpace, &'a TypeInner)> {
    let place = naga::ResourceBinding { group: HOOK_GROUP, binding: binding.binding };
    let mut variables = module.global_variables.iter().map(|(_, variable)| variable);
    let variable = variables
        .find(|variable| binding.group == HOOK_GROUP && variable.binding == Some(place))?;
    Some((variable.space, &module.types[variable.ty].inner))
}
