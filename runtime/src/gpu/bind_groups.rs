//! Bind groups, kept for as long as frames use them.

use std::hash::BuildHasher;

use nanomesh_shaders::{SLOT_NAMES, Source};
use rustc_hash::{FxBuildHasher, FxHashMap};
use wgpu::util::DeviceExt;

use super::pipelines::Layout;
use super::traffic::Traffic;
use super::{Handle, UNIFORM_USAGE};

/// Bind groups keep their resources alive, so those unused for this many frames are dropped.
const KEEP_FRAMES: u32 = 16;
/// The alignment of a uniform's offset that every device takes.
const NUMBER_STRIDE: u32 = 256;

/// Something that a shader can bind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// A buffer from an offset on, to its end or for a size.
    Buffer(wgpu::Buffer, u64, Option<wgpu::BufferSize>),
    /// A texture.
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
    pub(crate) fn handle(&self) -> Handle<'_> {
        match *self {
            Self::Buffer(ref buffer, offset, size) => Handle::Buffer(buffer, offset, size),
            Self::Texture(ref view) => Handle::Texture(view),
            Self::Sampler(ref sampler) => Handle::Sampler(sampler),
        }
    }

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

struct Cached {
    layout: wgpu::BindGroupLayout,
    resources: Vec<Resource>,
    group: wgpu::BindGroup,
    last_used: u32,
}

#[derive(Default)]
pub(super) struct BindGroups {
    /// By a hash of the layout and the handles, which needs none of them cloned.
    cached: FxHashMap<u64, Cached>,
    /// Holds `n` at byte `n * NUMBER_STRIDE`.
    numbers: Option<wgpu::Buffer>,
    frame: u32,
}

impl BindGroups {
    pub fn next_frame(&mut self) {
        self.frame = self.frame.wrapping_add(1);
        self.cached.retain(|_, cached| self.frame.wrapping_sub(cached.last_used) < KEEP_FRAMES);
    }

    pub fn get<'r>(
        &mut self,
        device: &wgpu::Device,
        layout: &Layout,
        find: &dyn Fn(&Source) -> Option<Handle<'r>>,
        traffic: &mut Traffic,
    ) -> &wgpu::BindGroup {
        let handles = Vec::from_iter(layout.sources.iter().map(|source| {
            find(source).unwrap_or_else(|| match source {
                Source::Slot(slot) => {
                    panic!("a flag is on without `{}`", SLOT_NAMES[*slot as usize])
                }
                _ => panic!("{} lacks {source:?}", layout.label),
            })
        }));
        for handle in &handles {
            if let Handle::Texture(view) = handle {
                traffic.bind(view);
            }
        }
        let hash = FxBuildHasher.hash_one((&layout.group, &handles));
        let known = self.cached.get(&hash).is_some_and(|cached| {
            cached.layout == layout.group && cached.resources.iter().zip(&handles).all(is_same)
        });
        if !known {
            let cached = self.create(device, layout, &handles);
            self.cached.insert(hash, cached);
        }
        let cached = self.cached.get_mut(&hash).expect("it was just found or made");
        cached.last_used = self.frame;
        &cached.group
    }

    fn create(&mut self, device: &wgpu::Device, layout: &Layout, handles: &[Handle]) -> Cached {
        let resources = Vec::from_iter(handles.iter().map(|handle| match *handle {
            Handle::Buffer(buffer, offset, size) => Resource::Buffer(buffer.clone(), offset, size),
            Handle::Texture(view) => view.into(),
            Handle::Sampler(sampler) => sampler.into(),
            Handle::Number(value) => self.number(device, value),
        }));
        let entry = |(binding, resource)| wgpu::BindGroupEntry {
            binding,
            resource: Resource::as_binding(resource),
        };
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(layout.label),
            layout: &layout.group,
            entries: &Vec::from_iter((0..).zip(&resources).map(entry)),
        });
        Cached { layout: layout.group.clone(), resources, group, last_used: 0 }
    }

    fn number(&mut self, device: &wgpu::Device, value: u32) -> Resource {
        let offset = u64::from(value * NUMBER_STRIDE);
        let enough = self.numbers.take().filter(|buffer| offset < buffer.size());
        let numbers = self.numbers.insert(enough.unwrap_or_else(|| {
            let words = 0..(value + 64).next_power_of_two() * NUMBER_STRIDE / 4;
            let words = Vec::from_iter(words.map(|word| word * 4 / NUMBER_STRIDE));
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("numbers"),
                contents: bytemuck::cast_slice(&words),
                usage: UNIFORM_USAGE,
            })
        }));
        numbers.slice(offset..offset + 32).into()
    }
}

fn is_same((resource, handle): (&Resource, &Handle)) -> bool {
    match (resource, handle) {
        (Resource::Buffer(_, offset, _), Handle::Number(value)) => {
            *offset == u64::from(value * NUMBER_STRIDE)
        }
        _ => resource.handle() == *handle,
    }
}
