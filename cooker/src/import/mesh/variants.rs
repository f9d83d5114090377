//! The materials of a mesh's slots, by default and under `KHR_materials_variants`.

use std::collections::BTreeMap;

use nanomesh_format::{MaterialId, VariantId, VariantMaterial};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::import::Warnings;
use crate::import::error::{Result, invalid};
use crate::import::file::json::{Document, Primitive, extension};
use crate::import::materials::Needs;

const EXTENSION: &str = "KHR_materials_variants";

pub(super) fn names(document: &Document) -> Result<Vec<String>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Root {
        variants: Vec<Variant>,
    }
    #[derive(Deserialize)]
    struct Variant {
        name: Option<String>,
    }
    let others = document.extensions.as_ref().map(|extensions| &extensions.others);
    let Root { variants } = extension(others, EXTENSION)?.unwrap_or_default();
    Ok(variants.into_iter().map(|variant| variant.name.unwrap_or_default()).collect())
}

/// The materials that one primitive may have.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Choices {
    default: MaterialId,
    /// Where it is another.
    by_variant: BTreeMap<VariantId, MaterialId>,
}

impl Choices {
    /// The file has so many `materials` and `variants`. glTF's default material follows its own.
    pub fn of(primitive: &Primitive, materials: usize, variants: usize) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Mappings {
            mappings: Vec<Mapping>,
        }
        #[derive(Deserialize)]
        struct Mapping {
            material: usize,
            variants: Vec<usize>,
        }
        let id = |what: &str, index: usize, count: usize| match index < count {
            true => Ok(index as u32),
            false => Err(invalid!("{what} {index} does not exist")),
        };
        let own = primitive.material.map(|index| id("material", index, materials));
        let default = MaterialId(own.transpose()?.unwrap_or(materials as u32));
        let Mappings { mappings } =
            extension(primitive.extensions.as_ref(), EXTENSION)?.unwrap_or_default();
        let mut by_variant = BTreeMap::new();
        for mapping in mappings {
            let material = MaterialId(id("material", mapping.material, materials)?);
            for variant in mapping.variants {
                by_variant.insert(VariantId(id("variant", variant, variants)?), material);
            }
        }
        by_variant.retain(|_, material| *material != default);
        Ok(Self { default, by_variant })
    }

    /// `needs` is indexed by material.
    pub fn needs(&self, needs: &[Needs], warnings: &mut Warnings) -> Needs {
        let others = self.by_variant.values().map(|material| needs[material.index()]);
        others.fold(needs[self.default.index()], |all, other| all.and(other, warnings))
    }
}

/// Primitives share a slot where they have the same material in every variant.
#[derive(Default)]
pub(super) struct Slots {
    pub materials: Vec<MaterialId>,
    pub variants: Vec<VariantMaterial>,
    numbers: FxHashMap<Choices, u32>,
}

impl Slots {
    pub fn of(&mut self, choices: Choices) -> u32 {
        *self.numbers.entry(choices).or_insert_with_key(|Choices { default, by_variant }| {
            let slot = self.materials.len() as u32;
            self.materials.push(*default);
            let entry = |(&variant, &material)| VariantMaterial { variant, slot, material };
            self.variants.extend(by_variant.iter().map(entry));
            slot
        })
    }
}
