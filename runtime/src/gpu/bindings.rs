//! Resources by their WGSL names, and the bind groups made of them.

use rustc_hash::FxHashMap;

use super::pipelines::Layout;

/// Bind groups keep their resources alive, so those unused for this many frames are dropped.
const KEEP_FRAMES: u32 = 16;

/// Something that a shader can bind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// A buffer from an offset on, to its end or for a size.
    Buffer(wgpu::Buffer, u64, Option<wgpu::BufferSize>),
    /// A texture, sampled or for storage.
    Texture(wgpu::TextureView),
    /// A sampler.
    Sampler(wgpu::Sampler),
}

impl From<&wgpu::Buffer> for Resource {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self::Buffer(buffer.clone(), 0, None)
    }
}

impl From<wgpu::BufferSlice<'_>> for Resource {
    fn from(slice: wgpu::BufferSlice) -> Self {
        let binding = wgpu::BufferBinding::try_from(slice).expect("bound slices are not empty");
        Self::Buffer(binding.buffer.clone(), binding.offset, binding.size)
    }
}

impl From<&wgpu::TextureView> for Resource {
    fn from(view: &wgpu::TextureView) -> Self {
        Self::Texture(view.clone())
    }
}

impl From<&wgpu::Sampler> for Resource {
    fn from(sampler: &wgpu::Sampler) -> Self {
        Self::Sampler(sampler.clone())
    }
}

impl Resource {
    fn as_binding(&self) -> wgpu::BindingResource<'_> {
        match *self {
            Self::Buffer(ref buffer, offset, size) => {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
            }
            Self::Texture(ref view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(ref sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

/// Buffers, texture views and samplers, each under the name of its WGSL variable. A shader takes
/// those that it uses.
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

    /// Adds all of `other`.
    #[must_use]
    pub(crate) fn and(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    /// The resource that was last added under `name`.
    pub(crate) fn get(&self, name: &str) -> Option<&Resource> {
        self.0.iter().rev().find(|(key, _)| *key == name).map(|(_, resource)| resource)
    }
}

#[derive(Default)]
pub(super) struct GroupCache {
    /// With the frame of the last use.
    groups: FxHashMap<(wgpu::BindGroupLayout, Vec<Resource>), (wgpu::BindGroup, u32)>,
    frame: u32,
}

impl GroupCache {
    pub fn next_frame(&mut self) {
        self.frame = self.frame.wrapping_add(1);
        self.groups.retain(|_, (_, used)| self.frame.wrapping_sub(*used) < KEEP_FRAMES);
    }

    /// Takes each resource of `layout` from the first set that has it.
    pub fn get(
        &mut self,
        device: &wgpu::Device,
        layout: &Layout,
        sets: &[&Bindings],
    ) -> &wgpu::BindGroup {
        let find = |name: &String| match sets.iter().find_map(|set| set.get(name)) {
            Some(resource) => resource.clone(),
            None => panic!("{} uses `{name}`, which is not bound", layout.label),
        };
        let key = (layout.group.clone(), layout.names.iter().map(find).collect());
        let entry = self.groups.entry(key).or_insert_with_key(|(group, resources)| {
            let entries = (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry {
                binding,
                resource: resource.as_binding(),
            });
            let entries = &entries.collect::<Vec<_>>();
            let label = Some(layout.label);
            (
                device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label,
                    layout: group,
                    entries,
                }),
                0,
            )
        });
        entry.1 = self.frame;
        &entry.0
    }
}
