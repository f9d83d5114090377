//! Small values that all the records use.

use std::ffi::c_char;

use glam::Affine3A;
use nanomesh_format::{Aabb, Sphere, Text, Transform};

/// Rises whenever a struct or a function changes. Compare it with `nm_abi_version()`.
pub const NM_ABI_VERSION: u32 = 1;
/// An index that names nothing.
pub const NM_NONE: u32 = 0xFFFF_FFFF;

/// The `NM_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn nm_abi_version() -> u32 {
    NM_ABI_VERSION
}

/// UTF-8 within an open pack, with no terminating zero: print it with `"%.*s"`.
#[repr(C)]
pub struct NmString {
    /// Never null.
    pub data: *const c_char,
    /// In bytes.
    pub length: u32,
}

/// Indices within an open pack.
#[repr(C)]
pub struct NmIndices {
    /// Null where there are none.
    pub data: *const u32,
    /// How many.
    pub count: u32,
}

/// Floats within an open pack.
#[repr(C)]
pub struct NmFloats {
    /// Null where there are none.
    pub data: *const f32,
    /// How many.
    pub count: u32,
}

/// An axis-aligned box. It is empty where `min` exceeds `max`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NmBox {
    /// The lowest corner.
    pub min: [f32; 3],
    /// The highest corner.
    pub max: [f32; 3],
}

/// A sphere.
#[repr(C)]
pub struct NmSphere {
    /// The centre.
    pub center: [f32; 3],
    /// The radius.
    pub radius: f32,
}

/// Scale, then rotation, then translation.
#[repr(C)]
pub struct NmTransform {
    /// The translation.
    pub translation: [f32; 3],
    /// A unit quaternion, XYZW.
    pub rotation: [f32; 4],
    /// Along each axis.
    pub scale: [f32; 3],
}

/// An affine map.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NmMatrix {
    /// The images of the three axes, then the translation.
    pub columns: [[f32; 3]; 4],
}

/// Null for no items, so that C can ask whether a stream is there.
pub(crate) fn pointer<T, U>(items: &[T]) -> *const U {
    if items.is_empty() { std::ptr::null() } else { items.as_ptr().cast() }
}

impl NmIndices {
    /// From the table's ids, each of which wraps a `u32`.
    pub(crate) fn of<T>(ids: &[T]) -> Self {
        const { assert!(size_of::<T>() == 4 && align_of::<T>() == 4) };
        Self { data: pointer(ids), count: ids.len() as u32 }
    }
}

impl NmFloats {
    pub(crate) fn of(floats: &[f32]) -> Self {
        Self { data: pointer(floats), count: floats.len() as u32 }
    }
}

impl From<&Text> for NmString {
    fn from(text: &Text) -> Self {
        Self { data: text.as_str().as_ptr().cast(), length: text.as_str().len() as u32 }
    }
}

impl From<Aabb> for NmBox {
    fn from(Aabb { min, max }: Aabb) -> Self {
        Self { min, max }
    }
}

impl From<Sphere> for NmSphere {
    fn from(Sphere { center, radius }: Sphere) -> Self {
        Self { center, radius }
    }
}

impl From<Transform> for NmTransform {
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation, rotation, scale }
    }
}

impl From<Affine3A> for NmMatrix {
    fn from(affine: Affine3A) -> Self {
        Self { columns: affine.to_cols_array_2d() }
    }
}

/// Holds an enum of the header to the numbers of the format's.
macro_rules! same_numbers {
    ($ours:ident, $theirs:ty: $($name:ident)*) => {
        const _: () = { $(assert!($ours::$name as u32 == <$theirs>::$name as u32);)* };
    };
}
pub(crate) use same_numbers;
