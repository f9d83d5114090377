//! The host's own WGSL in a material.

use wgpu::naga;

use crate::gpu::{Bindings, Shader, compose_shader};
use crate::{Error, Renderer};

const CHECK: Shader = Shader::new("shade::check_hook", "main");
/// Marks a hook's resources, so that they are told from ours.
const HOOK_GROUP: u32 = 2;

/// Names a hook for [`Material::hook`](crate::Material).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(pub(crate) u32);

impl Renderer {
    /// Registers a WGSL module whose `customize` changes a material before it is lit. Its own
    /// resources are declared in `@group(2)` with no `@binding`, and are found in `resources` by
    /// name. It may use uniform buffers and samplers; textures only where the material has none.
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
    let composed = compose_shader(&CHECK, None, Some(source)).map_err(|error| error.to_string())?;
    let wgsl = &composed.wgsl;
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let capabilities = naga::valid::Capabilities::default();
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), capabilities);
    validator.validate(&module).map_err(|error| error.emit_to_string(wgsl))?;
    for binding in composed.bindings.iter().filter(|binding| binding.module == "shade_hook") {
        if binding.group != HOOK_GROUP || resources.get(&binding.name).is_none() {
            return Err(format!("`{}` must be in @group(2) and among the resources", binding.name));
        }
    }
    Ok(())
}
