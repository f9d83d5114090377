//! The lists, texts and optional values of a table, which are read where they lie.

use std::fmt::{self, Debug, Display, Formatter};
use std::ops::Deref;

use rkyv::Portable;
use rkyv::bytecheck::CheckBytes;
use rkyv::option::ArchivedOption;
use rkyv::string::ArchivedString;
use rkyv::vec::ArchivedVec;

// The workspace pins these through rkyv's features, so that no other crate can change them.
const _: () = assert!(size_of::<List<u8>>() == 8 && align_of::<List<u8>>() == 4);
const _: () = {
    // SAFETY: both types are four plain bytes.
    let one: [u8; 4] = unsafe { std::mem::transmute(rkyv::Archived::<u32>::from_native(1)) };
    assert!(one[0] == 1);
};

/// A part of a table, and its twin that a writer fills.
pub trait InPlace {
    /// The twin: a `Vec`, a `String`, an `Option`, a struct of [`owned`](crate::owned), or the
    /// type itself.
    type Owned;

    /// A deep copy, which can be changed and written again.
    fn copied_out(&self) -> Self::Owned;
}

/// An array in a table. It dereferences to a slice.
#[derive(CheckBytes)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(transparent)]
pub struct List<T>(ArchivedVec<T>);

/// A string in a table. It dereferences to `str`.
#[derive(CheckBytes, Portable, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(transparent)]
pub struct Text(ArchivedString);

/// A value that a table may leave out.
#[derive(CheckBytes, Clone, Copy, PartialEq, Eq)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(transparent)]
pub struct Optional<T>(ArchivedOption<T>);

impl<T> List<T> {
    /// The elements.
    pub fn as_slice(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T> AsRef<[T]> for List<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<'a, T> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Debug> Debug for List<T> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.as_slice().fmt(formatter)
    }
}

impl<T: InPlace> InPlace for List<T> {
    type Owned = Vec<T::Owned>;

    fn copied_out(&self) -> Self::Owned {
        self.iter().map(T::copied_out).collect()
    }
}

impl Text {
    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

macro_rules! equals_text {
    ($($other:ty),*) => {$(
        impl PartialEq<$other> for Text {
            fn eq(&self, other: &$other) -> bool {
                self.as_str() == &other[..]
            }
        }

        impl PartialEq<Text> for $other {
            fn eq(&self, other: &Text) -> bool {
                other == self
            }
        }
    )*};
}
equals_text!(str, &str, String);

impl Debug for Text {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        Debug::fmt(self.as_str(), formatter)
    }
}

impl Display for Text {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        Display::fmt(self.as_str(), formatter)
    }
}

impl InPlace for Text {
    type Owned = String;

    fn copied_out(&self) -> String {
        self.as_str().to_owned()
    }
}

impl<T> Optional<T> {
    /// The value, if there is one.
    pub fn as_ref(&self) -> Option<&T> {
        self.0.as_ref()
    }

    /// A copy of the value, if there is one.
    pub fn get(&self) -> Option<T>
    where
        T: Copy,
    {
        self.as_ref().copied()
    }

    /// Whether there is a value.
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    /// Whether there is none.
    pub fn is_none(&self) -> bool {
        self.0.is_none()
    }
}

impl<T: Debug> Debug for Optional<T> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.as_ref().fmt(formatter)
    }
}

impl<T: InPlace> InPlace for Optional<T> {
    type Owned = Option<T::Owned>;

    fn copied_out(&self) -> Self::Owned {
        self.as_ref().map(T::copied_out)
    }
}

impl<T: InPlace, const N: usize> InPlace for [T; N] {
    type Owned = [T::Owned; N];

    fn copied_out(&self) -> Self::Owned {
        self.each_ref().map(T::copied_out)
    }
}

own_twin!(bool, u8, u16, u32, f32);
