//! Turns a module and its imports into plain WGSL for one pipeline.

use std::{borrow::Cow, sync::LazyLock};

use nanomesh_format::MapKind;
use wesl::syntax::{
    AddressSpace, Attribute, DeclarationKind, Expression, ExpressionNode, GlobalDeclaration,
    LiteralExpression, ModulePath, PathOrigin, Statement, TranslationUnit,
};
use wesl::{CompileOptions, Mangler, Resolver, error::ResolveError, mangler::EscapeMangler};
use wgsl_parse::SyntaxNode;

use crate::{Flags, MODULES, SLOT_NAMES};

/// The module that a material hook replaces.
pub const HOOK_MODULE: &str = "shade::hook";
/// The module whose functions the host's shaders may call.
pub const HOST_MODULE: &str = "host";
/// Those functions.
pub const HOST_FUNCTIONS: &[&str] = &[
    "nanomesh_clip_position",
    "nanomesh_world_position",
    "nanomesh_eye",
    "nanomesh_exposed",
    "nanomesh_motion",
    "nanomesh_lights",
    "nanomesh_next_light",
    "nanomesh_indirect",
    "nanomesh_shade",
];
/// What the module of a vertex hook is called, before its number.
const VERTEX_HOOK: &str = "vertex_hook_";
/// The bind group of a hook's resources.
pub const HOOK_GROUP: u32 = 2;

/// What the name of the function that tells a composed entry point starts with.
pub const SIGNATURE: &str = "signed_";

static TYPES: LazyLock<String> = LazyLock::new(crate::declare::types_module);

/// What to compose.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The import path of the module that holds the entry points, such as `cull::clusters`.
    pub module: &'a str,
    /// Whatever these do not reach is left out.
    pub entry_points: &'a [&'a str],
    pub flags: Flags,
    /// The textures in each bank of `package::maps`; 0 counts as 1.
    pub bank_layers: usize,
    pub uniforms: crate::Uniforms,
    /// Import paths and sources of the host's modules, which replace or join ours.
    pub host_modules: &'a [(&'a str, &'a str)],
    /// The numbers and sources of the host's vertex hooks.
    pub vertex_hooks: &'a [(u32, &'a str)],
}

/// A resource that a composed shader uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub source: Source,
    /// The declared `@group`, or 0.
    pub group: u32,
    pub binding: u32,
}

/// Who supplies a resource. The host's names and ours never meet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A pass, in the [`Slot`](crate::Slot) of this index.
    Slot(u8),
    /// The material in a layer of a bank.
    Map(MapKind, usize),
    MapSampler(MapKind),
    /// The host, for the variable of this name in one of its modules.
    Host(String),
    /// The same in the vertex hook of this number.
    VertexHook(u32, String),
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
    options.features.flags.extend(request.flags.iter().map(|(_, name)| (name.into(), true.into())));
    let components = request.module.split("::").map(String::from).collect();
    let root = ModulePath { origin: PathOrigin::Absolute, components };
    let mut unit = wesl::compile(&root, &options, request)
        .map_err(|error| ComposeError(error.to_string()))?
        .syntax;
    prefix_paths(&mut unit);
    let bindings = number_bindings(&mut unit, request);
    let signatures = sign(&mut unit, request);
    Ok(Composed { wgsl: crate::uniforms::print(unit, request.uniforms) + &signatures, bindings })
}

impl Resolver for Request<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let wanted = path.components.join("::");
        if wanted == "maps" {
            return Ok(crate::maps::module(self.flags, self.bank_layers).into());
        }
        if wanted == "vertex_hooks" && !self.vertex_hooks.is_empty() {
            return Ok(self.choice_of_vertex_hooks().into());
        }
        let number = vertex_hook_number(&wanted);
        if let Some((_, source)) = self.vertex_hooks.iter().find(|it| Some(it.0) == number) {
            return Ok((*source).into());
        }
        let types = [("types", TYPES.as_str())];
        let mut modules = self.host_modules.iter().chain(&types).chain(MODULES);
        let found = modules.find(|(name, _)| *name == wanted).map(|&(_, source)| source.into());
        found.ok_or_else(|| ResolveError::ModuleNotFound(path.clone(), "no such file".into()))
    }
}

fn vertex_hook_number(module: &str) -> Option<u32> {
    module.strip_prefix(VERTEX_HOOK)?.parse().ok()
}

impl Request<'_> {
    fn choice_of_vertex_hooks(&self) -> String {
        let case = |&(number, _): &(u32, &str)| {
            format!(
                "if hook == {number}u {{ return package::{VERTEX_HOOK}{number}::displace(vertex); }}"
            )
        };
        let cases = String::from_iter(self.vertex_hooks.iter().map(case));
        let signature = "fn run_hook(hook: u32, vertex: package::hook_inputs::Vertex) -> vec3f";
        format!("{signature} {{ {cases} return vec3f(0.0); }}")
    }

    /// Variables of the composed module itself are not mangled.
    fn source(&self, mangled: &str) -> Source {
        let root = self.module.replace("::", "_");
        let (module, name) = mangled.split_once("__").unwrap_or((&root, mangled));
        if let Some(number) = vertex_hook_number(module) {
            return Source::VertexHook(number, name.into());
        }
        let is_hosts = self.host_modules.iter().any(|(path, _)| path.replace("::", "_") == module);
        let ours = || match module {
            "maps" => crate::maps::source(name),
            _ => SLOT_NAMES.iter().position(|slot| *slot == name).map(|at| Source::Slot(at as u8)),
        };
        (!is_hosts).then(ours).flatten().unwrap_or_else(|| Source::Host(name.into()))
    }
}

/// Names an imported item `path_of_module__item`, which reads well in errors and captures.
fn prefix_paths(unit: &mut TranslationUnit) {
    for mut ident in unit.global_declarations.iter().filter_map(|global| global.ident()) {
        let found = EscapeMangler.unmangle(&ident.name());
        if let Some((path, item)) = found.filter(|(path, _)| path.origin == PathOrigin::Absolute) {
            ident.rename(format!("{}__{item}", path.components.join("_")));
        }
    }
}

fn number_bindings(unit: &mut TranslationUnit, request: &Request) -> Vec<Binding> {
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
        let binding = bindings.iter().filter(|b: &&Binding| b.group == group).count() as u32;
        variable.attributes = vec![
            Attribute::Group(number(group)).into(),
            Attribute::Binding(number(binding)).into(),
        ];
        let source = request.source(&variable.ident.to_string());
        bindings.push(Binding { source, group, binding });
    }
    bindings
}

/// Makes each entry point call an empty function that is named after it and its flags, and returns
/// those functions. Drivers' dumps and captures have no labels, and GLSL calls every entry `main`.
fn sign(unit: &mut TranslationUnit, request: &Request) -> String {
    let flags = String::from_iter(request.flags.iter().map(|(_, flag)| format!("_with_{flag}")));
    let mut added = String::new();
    for global in &mut unit.global_declarations {
        let GlobalDeclaration::Function(function) = &mut **global else { continue };
        if request.entry_points.contains(&function.ident.name().as_str()) {
            let module = request.module.replace("::", "_");
            let name = format!("{SIGNATURE}{module}_{}{flags}", function.ident);
            let call: Statement = format!("{name}();").parse().expect("the name is an identifier");
            function.body.statements.insert(0, call.into());
            added += &format!("fn {name}() {{}}\n");
        }
    }
    added
}

fn number(value: u32) -> ExpressionNode {
    Expression::Literal(LiteralExpression::AbstractInt(value.into())).into()
}
