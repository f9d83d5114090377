//! The ways to declare uniforms, two of them for drivers that mishandle the usual one.

use wesl::syntax::{
    AddressSpace, Declaration, DeclarationKind, GlobalDeclaration, Ident, TranslationUnit,
    TypeExpression,
};

use crate::{HOOK_GROUP, declarations, rows};

/// Two of these fit the least binding size that a device may have. Larger uniforms are tables, which
/// no branch depends on alone, and are left as they are.
const LARGEST_INDEXED: usize = 8192;

/// How uniforms are given to the driver.
///
/// Mesa 22's software Vulkan compiles a shader anew at every draw if it branches on a uniform at a
/// constant offset, frees none of the results, and may crash.
/// Mesa 26's crashes on one that the cone tracer reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Uniforms {
    /// As uniforms, which are read in whole rows.
    #[default]
    Plain,
    /// As storage buffers, which avoids both faults.
    Storage,
    /// As the first of an array of two, which only the size of another resource reveals. This avoids
    /// the first fault with no further storage buffer.
    Indexed,
}

impl Uniforms {
    /// How many copies of a uniform of this size its buffer must have room for.
    pub fn copies(self, bytes: usize) -> usize {
        1 + usize::from(self == Self::Indexed && bytes <= LARGEST_INDEXED)
    }
}

/// Prints `unit` with our uniforms in the given form.
pub(crate) fn print(mut unit: TranslationUnit, uniforms: Uniforms) -> String {
    let globals = unit.global_declarations.iter_mut();
    let variables = Vec::from_iter(globals.filter_map(|global| match &mut **global {
        GlobalDeclaration::Declaration(variable) => Some(variable).filter(|it| is_ours(it)),
        _ => None,
    }));
    match uniforms {
        Uniforms::Plain => {
            let uniforms = variables.into_iter().filter(|it| is_uniform(it));
            let regrouped = Vec::from_iter(uniforms.filter_map(rows::regroup));
            regrouped.iter().fold(unit.to_string(), |wgsl, uniform| uniform.finish(wgsl))
        }
        Uniforms::Storage => {
            let storage = DeclarationKind::Var(Some((AddressSpace::Storage, None)));
            variables.into_iter().filter(|it| is_uniform(it)).for_each(|it| it.kind = storage);
            unit.to_string()
        }
        Uniforms::Indexed => {
            let added = index(variables);
            unit.to_string() + &added
        }
    }
}

fn index(variables: Vec<&mut Declaration>) -> String {
    // The pool first: every stage that has no room for a further storage buffer has it already.
    let size_of = |it: &Declaration| {
        let (name, ty) = (&it.ident, it.ty.as_ref()?.to_string());
        match ty.split('<').next()? {
            "array" => {
                Some((u8::from(!name.name().ends_with("pool")), format!("arrayLength(&{name})")))
            }
            "texture_2d" => Some((2, format!("textureDimensions({name}).x"))),
            _ => None,
        }
    };
    let Some((_, size)) = variables.iter().filter_map(|it| size_of(it)).min() else {
        return String::new();
    };
    let mut added = format!("\nfn opaque_zero() -> u32 {{ return u32({size} == 0u); }}\n");
    for variable in variables {
        if let (true, Some(ty)) = (is_uniform(variable) && !is_large(variable), &mut variable.ty) {
            let name = variable.ident.to_string();
            added += &format!("struct {name}_box {{ @align(16) value: {ty} }}\n");
            *ty = TypeExpression::new(Ident::new(format!("array<{name}_box, 2>")));
            // Every use shares the old identifier.
            let mut used = std::mem::replace(&mut variable.ident, Ident::new(name.clone()));
            used.rename(format!("{name}[opaque_zero()].value"));
        }
    }
    added
}

fn is_large(variable: &Declaration) -> bool {
    let ty = variable.ty.as_ref().map(ToString::to_string).unwrap_or_default();
    let mut structs = declarations().flat_map(|block| block.structs);
    structs.any(|it| it.size > LARGEST_INDEXED && ty.ends_with(it.name))
}

fn is_uniform(variable: &Declaration) -> bool {
    matches!(variable.kind, DeclarationKind::Var(Some((AddressSpace::Uniform, _))))
}

/// Whether it is a resource, and no hook's, whose buffers the host has made.
fn is_ours(variable: &Declaration) -> bool {
    let group = variable.attributes.first().map(|attribute| attribute.to_string());
    group.is_some_and(|group| {
        group.starts_with("@group") && group != format!("@group({HOOK_GROUP})")
    })
}
