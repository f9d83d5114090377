//! The entry points, resources and flags of the WGSL as Rust items, which the build script writes.
//! A name that the WGSL does not have therefore fails the build.

use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr};

include!(concat!(env!("OUT_DIR"), "/generated.rs"));

/// What a [`Slot`] takes.
pub mod kind {
    pub struct Buffer;
    pub struct Texture;
    pub struct Sampler;
    /// A `u32` uniform, which stands in for the optional immediates.
    pub struct Number;
}

/// The stage of an [`EntryPoint`].
pub mod stage {
    pub struct Compute;
    pub struct Vertex;
    pub struct Fragment;
}

/// A resource variable of kind `K`. Modules that declare the same name share the slot.
pub struct Slot<K, const INDEX: u8>(PhantomData<K>);

impl<K, const INDEX: u8> Slot<K, INDEX> {
    pub const fn index(self) -> u8 {
        INDEX
    }
}

/// A bit for each [`Slot`].
pub type Slots = u128;

/// A function that a pipeline can start in.
pub trait EntryPoint: Copy {
    type Stage;
    const ID: EntryId;
}

/// Indexes [`ENTRIES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(pub(crate) u16);

impl EntryId {
    pub const fn entry(self) -> &'static Entry {
        &ENTRIES[self.0 as usize]
    }
}

/// What is known of an entry point without composing it.
#[derive(Debug)]
pub struct Entry {
    /// The import path, such as `cull::clusters`.
    pub module: &'static str,
    pub name: &'static str,
    /// What it reads and writes under any flags, besides a material's maps and hook.
    pub slots: Slots,
    /// The flags that change it.
    pub flags: Flags,
    /// Whether it takes `num_workgroups`.
    pub reads_workgroup_count: bool,
}

/// The `@if` flags that are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags(u64);

impl Flags {
    pub const NONE: Self = Self(0);

    /// These if `on`, else none.
    #[must_use]
    pub const fn when(self, on: bool) -> Self {
        if on { self } else { Self::NONE }
    }

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Each one that is on, with its name in WGSL.
    pub fn iter(self) -> impl Iterator<Item = (Self, &'static str)> {
        let all = (0..).map(|bit| Self(1 << bit)).zip(Self::NAMES.iter().copied());
        all.take(Self::NAMES.len()).filter(move |&(flag, _)| self.contains(flag))
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
