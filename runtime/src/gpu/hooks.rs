//! The host's WGSL, and what it binds.

use std::collections::BTreeMap;
use std::sync::Arc;

use nanomesh_shaders::{Binding, Source};

use super::{Handle, Resource};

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

pub(crate) struct Hook {
    pub source: Arc<str>,
    /// The source compiled by itself, which resources are checked against.
    pub module: Arc<(super::naga::Module, Vec<Binding>)>,
    pub resources: Bindings,
}

/// Each by its number.
#[derive(Default)]
pub(crate) struct Hooks {
    pub material: BTreeMap<u32, Hook>,
    pub vertex: BTreeMap<u32, Hook>,
    /// How many have been added, which keeps any number from being used twice.
    pub added: u32,
}

impl Hooks {
    /// What a hook binds in a pipeline with this `material` hook.
    pub(super) fn get(&self, material: Option<u32>, source: &Source) -> Option<Handle<'_>> {
        let (hook, name) = match source {
            Source::Host(name) => (self.material.get(&material?)?, name),
            Source::VertexHook(number, name) => (self.vertex.get(number)?, name),
            _ => return None,
        };
        Some(hook.resources.get(name)?.handle())
    }
}
