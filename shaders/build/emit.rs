//! Writes the Rust that `src/interface.rs` includes.

use std::collections::{BTreeMap, BTreeSet};

use crate::module::Module;
use crate::reach::Reach;

type Modules = BTreeMap<String, Module>;

pub fn all(modules: &Modules) -> String {
    let (kinds, items) = (kinds(modules), modules.values().flat_map(|it| it.items.values()));
    let flags = BTreeSet::from_iter(items.flat_map(|item| &item.flags).map(String::as_str));
    let (slots, flags) = (Vec::from_iter(kinds.keys().copied()), Vec::from_iter(flags));
    let sources =
        modules.iter().map(|(path, it)| format!("({path:?}, include_str!({:?})),", it.file));
    let slot = |(index, (name, kind))| {
        format!("pub const {name}: Slot<kind::{kind}, {index}> = Slot(std::marker::PhantomData);\n")
    };
    let flag = |(bit, name): (usize, &&str)| {
        format!("pub const {}: Self = Self(1 << {bit});\n", name.to_uppercase())
    };
    let mut passes = Passes { modules, slots: &slots, flags: &flags, entries: Vec::new() };
    let tree = passes.under("");
    format!(
        "/// Every module's import path, without `package::`, and its source.
        pub const MODULES: &[(&str, &str)] = &[{}];
        /// The variable of each slot.
        pub const SLOT_NAMES: &[&str] = &{slots:?};
        /// Every entry point.
        pub const ENTRIES: &[Entry] = &[{}];
        /// A [`Slot`] for each resource, named as in WGSL.
        #[allow(non_upper_case_globals)]
        pub mod slots {{ use super::*; {} }}
        impl Flags {{ const NAMES: &[&str] = &{flags:?}; {} }}
        /// An [`EntryPoint`] for each one in WGSL, under its module's path.
        pub mod passes {{ {tree} }}",
        String::from_iter(sources),
        passes.entries.concat(),
        String::from_iter(kinds.iter().enumerate().map(slot)),
        String::from_iter(flags.iter().enumerate().map(flag)),
    )
}

/// Modules may declare one resource, such as once to read and once to write, but of one kind.
fn kinds(modules: &Modules) -> BTreeMap<&str, &str> {
    let mut kinds = BTreeMap::new();
    for (name, item) in modules.values().flat_map(|module| &module.items) {
        if let Some(kind) = item.kind {
            let earlier = kinds.insert(name.as_str(), kind);
            assert!(earlier.is_none_or(|earlier| earlier == kind), "`{name}` is of two kinds");
        }
    }
    assert!(kinds.len() <= 128, "`Slots` has a bit for each resource, and needs widening");
    kinds
}

struct Passes<'a> {
    modules: &'a Modules,
    slots: &'a [&'a str],
    flags: &'a [&'a str],
    entries: Vec<String>,
}

impl Passes<'_> {
    /// The Rust modules for the folders and files whose paths start with `prefix`.
    fn under(&mut self, prefix: &str) -> String {
        let inside = self.modules.keys().filter_map(|path| path.strip_prefix(prefix));
        let names = BTreeSet::from_iter(inside.filter_map(|rest| rest.split("::").next()));
        let module = |name| {
            let body =
                self.of(&format!("{prefix}{name}")) + &self.under(&format!("{prefix}{name}::"));
            (!body.is_empty()).then(|| format!("pub mod {name} {{ {body} }}\n"))
        };
        names.into_iter().filter_map(module).collect()
    }

    fn of(&mut self, path: &str) -> String {
        let mut types = String::new();
        for (name, item) in self.modules.get(path).into_iter().flat_map(|module| &module.items) {
            let Some(stage) = item.stage else { continue };
            let (reach, id) = (Reach::of(self.modules, path, name), self.entries.len());
            let (slots, flags) =
                (bits(self.slots, &reach.resources), bits(self.flags, &reach.flags));
            let counts = item.mentions.contains("num_workgroups");
            self.entries.push(format!(
                "Entry {{ module: {path:?}, name: {name:?}, slots: {slots}, flags: Flags({flags}), \
                 reads_workgroup_count: {counts} }},\n"
            ));
            let ty = String::from_iter(name.split('_').map(|it| it[..1].to_uppercase() + &it[1..]));
            types += &format!(
                "#[derive(Clone, Copy, Debug)] pub struct {ty};
                impl crate::EntryPoint for {ty} {{
                    type Stage = crate::stage::{stage};
                    const ID: crate::EntryId = crate::EntryId({id});
                }}\n"
            );
        }
        types
    }
}

fn bits(all: &[&str], some: &BTreeSet<&str>) -> u128 {
    (0..).zip(all).map(|(bit, name)| u128::from(some.contains(name)) << bit).sum()
}
