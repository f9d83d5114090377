//! Records whose archived form is themselves, so that a mapped table has native fields and its
//! arrays can go to the GPU as they are.

/// Declares padding-free `repr(C)` structs or `repr(u32)` enums that rkyv stores as they are.
macro_rules! records {
    ($($(#[$meta:meta])* pub $kind:ident $name:ident { $($body:tt)* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, rkyv::bytecheck::CheckBytes)]
        #[bytecheck(crate = rkyv::bytecheck)]
        $(#[$meta])*
        pub $kind $name { $($body)* }
        archive_in_place!($name);
    )*};
}

/// Declares typed indices into the table's arrays.
macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(bytemuck::Pod, bytemuck::Zeroable, rkyv::bytecheck::CheckBytes)]
        #[bytecheck(crate = rkyv::bytecheck)]
        #[repr(transparent)]
        pub struct $name(pub u32);
        archive_in_place!($name);

        impl $name {
            /// The position in the array that this indexes.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

macro_rules! archive_in_place {
    ($name:ident) => {
        // SAFETY: the type has a fixed `repr`, holds only 32- and 64-bit scalars or smaller, has
        // no interior mutability, and the crate builds for little-endian targets alone.
        unsafe impl rkyv::Portable for $name {}

        impl rkyv::Archive for $name {
            type Archived = Self;
            type Resolver = ();

            fn resolve(&self, (): (), out: rkyv::Place<Self>) {
                $crate::record::write(self, out);
            }
        }

        impl<S: rkyv::rancor::Fallible + ?Sized> rkyv::Serialize<S> for $name {
            fn serialize(&self, _: &mut S) -> Result<(), S::Error> {
                Ok(())
            }
        }

        impl<D: rkyv::rancor::Fallible + ?Sized> rkyv::Deserialize<$name, D> for $name {
            fn deserialize(&self, _: &mut D) -> Result<Self, D::Error> {
                Ok(*self)
            }
        }
    };
}

pub(crate) fn write<T: bytemuck::NoUninit>(value: &T, out: rkyv::Place<T>) {
    // SAFETY: `NoUninit` rules out padding, so every byte written is initialized.
    unsafe { out.write_unchecked(*value) }
}

/// Views an archived array of floats as native ones.
pub fn floats(archived: &[rkyv::Archived<f32>]) -> &[f32] {
    // SAFETY: `f32_le` has the size and alignment of `f32`, and the target is little-endian.
    unsafe { std::slice::from_raw_parts(archived.as_ptr().cast(), archived.len()) }
}
