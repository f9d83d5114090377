//! What one WGSL file declares and imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use wgsl_parse::syntax::{
    AddressSpace, Attribute, Declaration, DeclarationKind, GlobalDeclaration, ImportContent,
};

pub struct Module {
    pub file: PathBuf,
    /// The module of each imported name.
    pub imports: BTreeMap<String, String>,
    /// Declarations of one name under different flags are one item.
    pub items: BTreeMap<String, Item>,
}

#[derive(Default)]
pub struct Item {
    /// The marker type of an entry point's stage.
    pub stage: Option<&'static str>,
    /// The marker type of a resource's kind.
    pub kind: Option<&'static str>,
    /// The names in it, but for those of members.
    pub mentions: BTreeSet<String>,
    pub flags: BTreeSet<String>,
}

impl Module {
    pub fn parse(source: &str, file: PathBuf) -> Self {
        let unit = wgsl_parse::parse_str(source)
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let mut module = Self { file, imports: BTreeMap::new(), items: BTreeMap::new() };
        for import in &unit.imports {
            let path = import.path.iter().flat_map(|path| path.components.clone()).collect();
            module.import(path, &import.content);
        }
        unit.global_declarations.iter().for_each(|global| module.declare(global));
        module
    }

    fn import(&mut self, path: Vec<String>, content: &ImportContent) {
        match content {
            ImportContent::Item(item) => {
                assert!(item.rename.is_none(), "{}: an import is renamed", self.file.display());
                self.imports.insert(item.ident.to_string(), path.join("::"));
            }
            ImportContent::Collection(all) => all.iter().for_each(|inner| {
                self.import([&path[..], &inner.path].concat(), &inner.content);
            }),
        }
    }

    fn declare(&mut self, global: &GlobalDeclaration) {
        let (name, stage, kind) = match global {
            GlobalDeclaration::Function(function) => {
                (&function.ident, function.attributes.iter().find_map(|it| stage(it)), None)
            }
            GlobalDeclaration::Declaration(variable) => (&variable.ident, None, kind(variable)),
            _ => return,
        };
        let (item, text) = (self.items.entry(name.to_string()).or_default(), global.to_string());
        (item.stage, item.kind) = (stage, kind);
        item.mentions.extend(names(&text));
        let conditions = text.split("@if(").skip(1).filter_map(|tail| tail.split(')').next());
        item.flags.extend(conditions.flat_map(names));
    }
}

fn stage(attribute: &Attribute) -> Option<&'static str> {
    match attribute {
        Attribute::Compute => Some("Compute"),
        Attribute::Vertex => Some("Vertex"),
        Attribute::Fragment => Some("Fragment"),
        _ => None,
    }
}

fn kind(variable: &Declaration) -> Option<&'static str> {
    let ty = variable.ty.as_ref()?.to_string();
    match variable.kind {
        DeclarationKind::Var(None) if ty.starts_with("sampler") => Some("Sampler"),
        DeclarationKind::Var(None) => Some("Texture"),
        DeclarationKind::Var(Some((AddressSpace::Uniform, _))) if ty == "u32" => Some("Number"),
        DeclarationKind::Var(Some((AddressSpace::Uniform | AddressSpace::Storage, _))) => {
            Some("Buffer")
        }
        _ => None,
    }
}

/// The first name of each chain such as `a.b.c`.
fn names(text: &str) -> impl Iterator<Item = String> {
    let chains = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let firsts = chains.filter_map(|chain| chain.split('.').next());
    firsts.filter(|name| !name.is_empty()).map(String::from)
}
