//! The inputs and outputs of passes, as types.
//!
//! [`bind!`] pairs resources with the slots that the WGSL declares, and a tuple of such sets is a
//! set too. A name that no shader has, a resource of the wrong kind, and a dispatch or draw that
//! lacks one of its slots each fail the build.

use nanomesh_shaders::{SLOT_NAMES, Slot, Slots, Source, kind};

/// What is bound to one variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Handle<'a> {
    /// From an offset on, to its end or for a size.
    Buffer(&'a wgpu::Buffer, u64, Option<wgpu::BufferSize>),
    Texture(&'a wgpu::TextureView),
    Sampler(&'a wgpu::Sampler),
    Number(u32),
}

/// Resources that a pass takes its own from.
pub(crate) trait Resources {
    const SLOTS: Slots;

    fn get(&self, source: &Source) -> Option<Handle<'_>>;
}

/// What a slot of kind `K` takes.
pub(crate) trait Fits<'a, K> {
    fn handle(self) -> Handle<'a>;
}

impl<'a> Fits<'a, kind::Buffer> for &'a wgpu::Buffer {
    fn handle(self) -> Handle<'a> {
        Handle::Buffer(self, 0, None)
    }
}

impl<'a> Fits<'a, kind::Texture> for &'a wgpu::TextureView {
    fn handle(self) -> Handle<'a> {
        Handle::Texture(self)
    }
}

impl<'a> Fits<'a, kind::Sampler> for &'a wgpu::Sampler {
    fn handle(self) -> Handle<'a> {
        Handle::Sampler(self)
    }
}

impl Fits<'static, kind::Number> for u32 {
    fn handle(self) -> Handle<'static> {
        Handle::Number(self)
    }
}

/// One slot with its resource.
pub(crate) struct Bound<'a, const INDEX: u8>(Handle<'a>);

impl<'a, const INDEX: u8> Bound<'a, INDEX> {
    pub fn new<K>(_: Slot<K, INDEX>, resource: impl Fits<'a, K>) -> Self {
        Self(resource.handle())
    }
}

impl<const INDEX: u8> Resources for Bound<'_, INDEX> {
    const SLOTS: Slots = 1 << INDEX;

    fn get(&self, source: &Source) -> Option<Handle<'_>> {
        matches!(*source, Source::Slot(slot) if slot == INDEX).then_some(self.0)
    }
}

/// `bind!(name: resource, ...)`, with the names of the WGSL variables.
macro_rules! bind {
    ($name:ident: $resource:expr $(,)?) => {
        $crate::gpu::Bound::new(nanomesh_shaders::slots::$name, $resource)
    };
    ($name:ident: $resource:expr, $($rest:tt)+) => {
        (bind!($name: $resource), bind!($($rest)+))
    };
}
pub(crate) use bind;

/// For slots that a shader uses only under a flag, which must then be on only where this is there.
impl<R: Resources> Resources for Option<R> {
    const SLOTS: Slots = R::SLOTS;

    fn get(&self, source: &Source) -> Option<Handle<'_>> {
        self.as_ref()?.get(source)
    }
}

impl Resources for () {
    const SLOTS: Slots = 0;

    fn get(&self, _: &Source) -> Option<Handle<'_>> {
        None
    }
}

impl<R: Resources> Resources for &R {
    const SLOTS: Slots = R::SLOTS;

    fn get(&self, source: &Source) -> Option<Handle<'_>> {
        R::get(self, source)
    }
}

/// The first member that has a resource gives it.
macro_rules! tuples {
    ($(($($index:tt $set:ident),*))*) => {$(
        impl<$($set: Resources),*> Resources for ($($set,)*) {
            const SLOTS: Slots = 0 $(| $set::SLOTS)*;

            fn get(&self, source: &Source) -> Option<Handle<'_>> {
                if matches!(source, Source::Slot(slot) if Self::SLOTS >> slot & 1 == 0) {
                    return None;
                }
                None$(.or_else(|| self.$index.get(source)))*
            }
        }
    )*};
}

tuples!((0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D) (0 A, 1 B, 2 C, 3 D, 4 E));

/// Fails the build, with the name of a slot that is `needed` and not `given` as its message.
pub(super) const fn require_slots(needed: Slots, given: Slots) {
    if needed & !given != 0 {
        panic!("{}", SLOT_NAMES[(needed & !given).trailing_zeros() as usize]);
    }
}
