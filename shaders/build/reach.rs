//! What an entry point can reach, under any flags.

use std::collections::{BTreeMap, BTreeSet};

use crate::module::Module;

#[derive(Default)]
pub struct Reach<'a> {
    pub resources: BTreeSet<&'a str>,
    pub flags: BTreeSet<&'a str>,
}

impl<'a> Reach<'a> {
    /// Generated modules are not among `modules`, and end the walk.
    pub fn of(modules: &'a BTreeMap<String, Module>, module: &'a str, entry: &'a str) -> Self {
        let (mut reach, mut seen, mut open) =
            (Self::default(), BTreeSet::new(), vec![(module, entry)]);
        while let Some((path, name)) = open.pop() {
            let Some(module) = modules.get(path).filter(|_| seen.insert((path, name))) else {
                continue;
            };
            if let Some(item) = module.items.get(name) {
                reach.resources.extend(item.kind.map(|_| name));
                reach.flags.extend(item.flags.iter().map(String::as_str));
                open.extend(item.mentions.iter().map(|mention| (path, mention.as_str())));
            } else if let Some(source) = module.imports.get(name) {
                open.push((source, name));
            }
        }
        reach
    }
}
