//! Turns a module and its imports into plain WGSL for one pipeline.

use std::{borrow::Cow, sync::LazyLock};

use wesl::syntax::{
    AddressSpace, Attribute, DeclarationKind, Expression, ExpressionNode, GlobalDeclaration,
    LiteralExpression, ModulePath, PathOrigin, TranslationUnit,
};
use wesl::{CompileOptions, Mangler, ResolveError, Resolver};

/// Every module's import path, without `package::`, and its source.
pub const MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// Marks the resources of a material hook, so that they are told from ours.
pub const HOOK_GROUP: u32 = 2;

static TYPES: LazyLock<String> = LazyLock::new(crate::declare::types_module);

/// What to compose.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The import path of the module that holds the entry points, such as `cull::clusters`.
    pub module: &'a str,
    /// Whatever these do not reach is left out.
    pub entry_points: &'a [&'a str],
    /// The `@if` flags that are on.
    pub flags: &'a [&'a str],
    /// The textures in each bank of `package::maps`; 0 counts as 1.
    pub lanes: usize,
    /// Declares our uniforms as read-only storage, whose layout is the same.
    pub without_uniforms: bool,
    /// Import paths and sources of modules that replace or join ours.
    pub extra_modules: &'a [(&'a str, &'a str)],
}

/// A resource that a composed shader uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The module that declares it, with `_` for `::`; empty for the composed one.
    pub module: String,
    /// The variable's name in its own module.
    pub name: String,
    /// The declared `@group`, or 0.
    pub group: u32,
    pub binding: u32,
}

/// Plain WGSL and the resources that it uses.
#[derive(Clone, Debug)]
pub struct Composed {
    pub wgsl: String,
    pub bindings: Vec<Binding>,
}

/// A module does not parse, or names something that does not exist.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ComposeError(String);

/// Resolves imports and flags, strips what the entry points do not reach, and numbers the bindings.
pub fn compose(request: &Request) -> Result<Composed, ComposeError> {
    let mut options = CompileOptions {
        // naga checks the result, and knows types such as `u64` that WESL does not.
        validate: false,
        keep: Some(request.entry_points.iter().map(|&name| name.into()).collect()),
        ..Default::default()
    };
    options.features.flags.extend(request.flags.iter().map(|&flag| (flag.into(), true.into())));
    let components = request.module.split("::").map(String::from).collect();
    let root = ModulePath { origin: PathOrigin::Absolute, components };
    let mut unit = wesl::compile(&root, request, &PathPrefix, &options)
        .map_err(|error| ComposeError(error.to_string()))?
        .syntax;
    let bindings = number_bindings(&mut unit, request.without_uniforms);
    Ok(Composed { wgsl: unit.to_string(), bindings })
}

impl Resolver for Request<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let wanted = path.components.join("::");
        if wanted == "maps" {
            return Ok(crate::maps::module(self.flags, self.lanes).into());
        }
        let types = [("types", TYPES.as_str())];
        let mut modules = self.extra_modules.iter().chain(&types).chain(MODULES);
        let found = modules.find(|(name, _)| *name == wanted).map(|&(_, source)| source.into());
        found.ok_or_else(|| ResolveError::ModuleNotFound(path.clone(), "no such file".into()))
    }
}

/// Names an imported item `path_of_module__item`, which reads well in errors and captures.
struct PathPrefix;

impl Mangler for PathPrefix {
    fn mangle(&self, path: &ModulePath, item: &str) -> String {
        format!("{}__{item}", path.components.join("_"))
    }
}

fn number_bindings(unit: &mut TranslationUnit, without_uniforms: bool) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for global in &mut unit.global_declarations {
        let GlobalDeclaration::Declaration(variable) = &mut **global else { continue };
        let (DeclarationKind::Var(None)
        | DeclarationKind::Var(Some((AddressSpace::Uniform | AddressSpace::Storage, _)))) =
            variable.kind
        else {
            continue;
        };
        let group = variable.attributes.iter().find_map(|attribute| match &**attribute {
            Attribute::Group(group) => group.to_string().parse().ok(),
            _ => None,
        });
        let group = group.unwrap_or(0);
        let is_uniform =
            matches!(variable.kind, DeclarationKind::Var(Some((AddressSpace::Uniform, _))));
        if is_uniform && without_uniforms && group != HOOK_GROUP {
            variable.kind = DeclarationKind::Var(Some((AddressSpace::Storage, None)));
        }
        let binding = bindings.iter().filter(|b: &&Binding| b.group == group).count() as u32;
        variable.attributes = vec![
            Attribute::Group(number(group)).into(),
            Attribute::Binding(number(binding)).into(),
        ];
        let mangled = variable.ident.to_string();
        let (module, name) = mangled.split_once("__").unwrap_or(("", &mangled));
        bindings.push(Binding { module: module.into(), name: name.into(), group, binding });
    }
    bindings
}

fn number(value: u32) -> ExpressionNode {
    Expression::Literal(LiteralExpression::AbstractInt(value.into())).into()
}
