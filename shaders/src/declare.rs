//! Declares structs and constants in Rust and generates their WGSL.

use glam::{IVec2, IVec3, IVec4, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

/// A Rust type with a WGSL twin.
pub(crate) trait Wgsl {
    fn name() -> String;
}

macro_rules! twins {
    ($($rust:ty = $wgsl:literal),*) => {
        $(impl Wgsl for $rust {
            fn name() -> String {
                $wgsl.into()
            }
        })*
    };
}

twins!(u32 = "u32", UVec2 = "vec2u", UVec3 = "vec3u", UVec4 = "vec4u");
twins!(i32 = "i32", IVec2 = "vec2i", IVec3 = "vec3i", IVec4 = "vec4i");
twins!(f32 = "f32", Vec2 = "vec2f", Vec3 = "vec3f", Vec4 = "vec4f", Mat4 = "mat4x4f");

impl<T: Wgsl, const N: usize> Wgsl for [T; N] {
    fn name() -> String {
        format!("array<{}, {N}>", T::name())
    }
}

/// One field of a shared struct, as Rust lays it out.
pub struct Field {
    pub name: &'static str,
    pub wgsl_type: String,
    pub offset: usize,
    pub size: usize,
}

/// A shared struct, as Rust lays it out.
pub struct Struct {
    pub name: &'static str,
    pub size: usize,
    pub fields: Vec<Field>,
}

/// What one `shared!` block declares.
pub struct Declarations {
    /// Name, WGSL type and value.
    pub constants: Vec<(&'static str, String, String)>,
    pub structs: Vec<Struct>,
}

/// Every `shared!` block of the crate.
pub fn declarations() -> impl Iterator<Item = Declarations> {
    crate::types::BLOCKS.iter().chain(crate::lighting::BLOCKS).map(|block| block())
}

/// The source of the module `package::types`.
pub(crate) fn types_module() -> String {
    let mut lines = Vec::new();
    for Declarations { constants, structs } in declarations() {
        for (name, wgsl_type, value) in constants {
            lines.push(format!("const {name}: {wgsl_type} = {value};"));
        }
        for Struct { name, fields, .. } in structs {
            let fields = fields.iter().map(|field| format!("{}: {}", field.name, field.wgsl_type));
            lines.push(format!("struct {name} {{ {} }}", fields.collect::<Vec<_>>().join(", ")));
        }
    }
    lines.join("\n")
}

/// Declares scalar constants, then structs, for both languages, and a function `block` that lists
/// them. Padding must be spelt out as fields; a test holds each offset against naga's.
macro_rules! shared {
    (
        constants { $($(#[$constant_meta:meta])* $constant:ident: $scalar:ty = $value:expr;)* }
        $($(#[$meta:meta])* struct $name:ident {
            $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
        })*
    ) => {
        $($(#[$constant_meta])* pub const $constant: $scalar = $value;)*
        $(
            $(#[$meta])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

            impl Default for $name {
                fn default() -> Self {
                    bytemuck::Zeroable::zeroed()
                }
            }

            impl $crate::declare::Wgsl for $name {
                fn name() -> String {
                    stringify!($name).into()
                }
            }
        )*

        pub(super) fn block() -> $crate::Declarations {
            $crate::Declarations {
                constants: vec![$((
                    stringify!($constant),
                    <$scalar as $crate::declare::Wgsl>::name(),
                    format!("{:?}", $constant),
                ),)*],
                structs: vec![$($crate::Struct {
                    name: stringify!($name),
                    size: size_of::<$name>(),
                    fields: vec![$($crate::Field {
                        name: stringify!($field),
                        wgsl_type: <$type as $crate::declare::Wgsl>::name(),
                        offset: std::mem::offset_of!($name, $field),
                        size: size_of::<$type>(),
                    },)*],
                },)*],
            }
        }
    };
}
