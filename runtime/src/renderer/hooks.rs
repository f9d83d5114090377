//! Registers the host's WGSL.

use super::Renderer;
use crate::error::{Error, InvalidArgument};
use crate::gpu::Bindings;
use crate::hooks::{self, AnyHook, Kind};
use crate::scene::{Change, Displacement, HookId, VertexHookId};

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
        let hook = hooks::compile(Kind::Material, wgsl, resources)?;
        hooks::add(&mut self.gpu, Kind::Material, hook).map(HookId)
    }

    /// Registers a WGSL module whose `displace` moves vertices, for [`set_vertex_hook`](crate::Scene::set_vertex_hook). It
    /// finds its resources as a material hook does. Every pipeline that reads vertices is compiled
    /// anew, so call it before [`warm_up`](Self::warm_up).
    pub fn add_vertex_hook(
        &mut self,
        wgsl: &str,
        resources: Bindings,
        displacement: Displacement,
    ) -> Result<VertexHookId, Error> {
        let Displacement { largest, wavelength } = displacement;
        if ![largest, wavelength].iter().all(|length| length.is_finite() && *length > 0.0) {
            return Err(InvalidArgument::Displacement.into());
        }
        let hook = hooks::compile(Kind::Vertex, wgsl, resources)?;
        let number = hooks::add(&mut self.gpu, Kind::Vertex, hook)?;
        Ok(VertexHookId { number, displacement })
    }

    /// Gives a hook other resources. Nothing is compiled, so it may be called in every frame.
    pub fn rebind_hook(
        &mut self,
        hook: impl Into<AnyHook>,
        resources: Bindings,
    ) -> Result<(), Error> {
        hooks::rebind(&mut self.gpu, hook.into(), resources)?;
        self.stages.noted.push(Change::Hooks);
        Ok(())
    }

    /// Frees a hook with its pipelines and resources. What still names it is drawn without it.
    pub fn remove_hook(&mut self, hook: impl Into<AnyHook>) -> Result<(), Error> {
        hooks::remove(&mut self.gpu, hook.into())?;
        self.stages.noted.push(Change::Hooks);
        Ok(())
    }
}
