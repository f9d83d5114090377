//! The macros that declare the table's types. All have native fields, so that the table is used in
//! place and its arrays can go to the GPU as they are.

/// Declares structs that hold lists or texts. Each gets a twin of the same name in a module
/// `owned`, with `Vec`, `String` and `Option` for `List`, `Text` and `Optional`. rkyv writes the
/// twin, and checks the bytes against the struct itself, which has the same C layout.
macro_rules! tables {
    ($(
        $(#[doc = $doc:literal])* $(#[derive($($derive:ident),*)])?
        pub struct $name:ident { $($(#[$meta:meta])* pub $field:ident: $type:ty,)* }
    )*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Debug, rkyv::bytecheck::CheckBytes)]
            #[bytecheck(crate = rkyv::bytecheck)]
            #[non_exhaustive]
            #[repr(C)]
            pub struct $name { $($(#[$meta])* pub $field: $type,)* }

            // SAFETY: the struct has C layout, and its fields are `InPlace`: without interior
            // mutability, and laid out alike on all the little-endian targets that we build for.
            unsafe impl rkyv::Portable for $name {}

            impl $crate::InPlace for $name {
                type Owned = twins::$name;

                fn copied_out(&self) -> Self::Owned {
                    twins::$name { $($field: $crate::InPlace::copied_out(&self.$field),)* }
                }
            }

            const _: () = assert!(size_of::<$name>() == size_of::<rkyv::Archived<twins::$name>>());
        )*

        /// Names the type of each field, where the structs above are not hidden by their twins.
        #[allow(non_snake_case, non_camel_case_types)]
        mod fields {$(
            pub mod $name {
                use super::super::*;
                $(pub type $field = <$type as $crate::InPlace>::Owned;)*
            }
        )*}

        #[allow(missing_debug_implementations, reason = "what rkyv derives here is not exported")]
        pub(crate) mod twins {$(
            #[doc = concat!("A [`", stringify!($name), "`](crate::", stringify!($name), ") to write.")]
            #[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, $($($derive),*)?)]
            #[allow(missing_docs, reason = "the fields are those of the struct that is read")]
            pub struct $name { $(pub $field: super::fields::$name::$field,)* }
        )*}
    };
}

/// Implements `InPlace` for types that are the same when read and when written.
macro_rules! own_twin {
    ($($name:ty),*) => {$(
        impl $crate::InPlace for $name {
            type Owned = Self;

            fn copied_out(&self) -> Self {
                *self
            }
        }
    )*};
}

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

        own_twin!($name);
    };
}

pub(crate) fn write<T: bytemuck::NoUninit>(value: &T, out: rkyv::Place<T>) {
    // SAFETY: `NoUninit` rules out padding, so every byte written is initialized.
    unsafe { out.write_unchecked(*value) }
}
