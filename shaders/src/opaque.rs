//! Keeps a driver from specializing shaders on the values of their uniforms.
//!
//! Mesa 22's software Vulkan compiles a shader anew at every draw if it branches on a uniform at a
//! constant offset, and frees none of the results. So each uniform becomes an array of one, indexed
//! by a zero that only the size of another resource reveals.

use wesl::syntax::{
    AddressSpace, Declaration, DeclarationKind, GlobalDeclaration, Ident, TranslationUnit,
    TypeExpression,
};

use crate::HOOK_GROUP;

/// Rewrites our uniforms, and returns the declarations to add.
pub(crate) fn hide(unit: &mut TranslationUnit) -> String {
    let globals = unit.global_declarations.iter_mut();
    let variables = Vec::from_iter(globals.filter_map(|global| match &mut **global {
        GlobalDeclaration::Declaration(variable) => Some(variable).filter(|it| is_ours(it)),
        _ => None,
    }));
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
    let mut added = format!("\nfn opaque_zero() -> u32 {{ return {size} >> 31u; }}\n");
    for variable in variables {
        if let (DeclarationKind::Var(Some((AddressSpace::Uniform, _))), Some(ty)) =
            (variable.kind, &mut variable.ty)
        {
            let name = variable.ident.to_string();
            added += &format!("struct {name}_box {{ @align(16) value: {ty} }}\n");
            *ty = TypeExpression::new(Ident::new(format!("array<{name}_box, 1>")));
            // Every use shares the old identifier.
            let mut used = std::mem::replace(&mut variable.ident, Ident::new(name.clone()));
            used.rename(format!("{name}[opaque_zero()].value"));
        }
    }
    added
}

/// Whether it is a resource, and no hook's, whose buffers may be too short for the padding.
fn is_ours(variable: &Declaration) -> bool {
    let group = variable.attributes.first().map(|attribute| attribute.to_string());
    group.is_some_and(|group| {
        group.starts_with("@group") && group != format!("@group({HOOK_GROUP})")
    })
}
