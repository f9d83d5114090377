//! Reads uniforms in rows of 16 bytes.
//!
//! Mali's load/store unit spends as much on one word as on four, and Mesa's compiler joins no
//! loads. So the small fields of a uniform's struct are declared as whole rows, and each use of one
//! picks it out of its row. Uses of one row are then one load.

use std::sync::LazyLock;

use wesl::syntax::{Declaration, Ident, TypeExpression};

use crate::{Field, Struct, declarations};

/// Is in no WGSL, and so marks the uses of a uniform.
const MARK: char = '\u{1}';

static STRUCTS: LazyLock<Vec<Struct>> =
    LazyLock::new(|| declarations().flat_map(|block| block.structs).collect());

/// A uniform that has been given a struct of rows.
pub(crate) struct Regrouped {
    name: String,
    shared: &'static Struct,
}

/// Gives a uniform its struct of rows, if it has a shared struct, and marks its uses.
pub(crate) fn regroup(variable: &mut Declaration) -> Option<Regrouped> {
    let (name, ty) = (variable.ident.to_string(), variable.ty.as_mut()?);
    let shared = STRUCTS.iter().find(|it| ty.to_string() == format!("types__{}", it.name))?;
    *ty = TypeExpression::new(Ident::new(format!("{name}_rows")));
    // Every use shares the old identifier.
    let mut used = std::mem::replace(&mut variable.ident, Ident::new(name.clone()));
    used.rename(format!("{MARK}{name}"));
    Some(Regrouped { name, shared })
}

impl Regrouped {
    /// Declares the struct in `wgsl`, and rewrites the uses there, which must each name a field.
    pub fn finish(&self, mut wgsl: String) -> String {
        let Self { name, shared } = self;
        let starts = shared.fields.iter().filter(|field| field.offset % 16 == 0);
        let members = starts.map(|field| match lanes(field) {
            Some(_) => format!("row_{}: vec4u,", field.offset / 16),
            None => format!("{}: {},", field.name, mangled(&field.wgsl_type)),
        });
        wgsl += &format!("struct {name}_rows {{ {} }}\n", String::from_iter(members));
        // A name that another starts with must come after it.
        let mut fields = Vec::from_iter(&shared.fields);
        fields.sort_by_key(|field| std::cmp::Reverse(field.name));
        for field in fields {
            let (ty, row) = (&field.wgsl_type, field.offset / 16);
            let read = match lanes(field) {
                Some(lanes) => format!("bitcast<{ty}>({name}.row_{row}.{lanes})"),
                None => format!("{name}.{}", field.name),
            };
            wgsl = wgsl.replace(&format!("{MARK}{name}.{}", field.name), &read);
        }
        wgsl
    }
}

/// A type as it is named outside `package::types`.
fn mangled(ty: &str) -> String {
    let inner = ty.trim_start_matches("array<");
    let prefix = if inner.starts_with(char::is_uppercase) { "types__" } else { "" };
    format!("{}{prefix}{inner}", &ty[..ty.len() - inner.len()])
}

/// The swizzle that picks a field out of its row, unless it fills rows of its own.
fn lanes(field: &Field) -> Option<&'static str> {
    (field.size < 16).then(|| &"xyzw"[field.offset % 16 / 4..][..field.size / 4])
}
