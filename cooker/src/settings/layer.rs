//! Partial settings, which are laid over one another.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use toml::de::DeTable;

use super::{Preset, Settings};

/// Some keys of [`Settings`], and perhaps the preset that they start from.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub preset: Option<Preset>,
    values: Map<String, Value>,
}

/// A mistake in a TOML text.
pub(super) struct Mistake {
    /// In bytes from the start.
    pub offset: usize,
    pub message: String,
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self { offset: error.span().map_or(0, |span| span.start), message: error.message().into() }
    }
}

impl Layer {
    /// Reads all keys of `table` but `others`. Paths in it start from `folder`.
    pub fn parse(table: &DeTable, others: &[&str], folder: &Path) -> Result<Self, Mistake> {
        let known = to_map(&Settings::default());
        check_keys(table, &known, &[others, &["preset"]].concat())?;
        let mut layer = Self::default();
        for (key, value) in table.iter().filter(|(key, _)| !others.contains(&&**key.get_ref())) {
            let value = Value::deserialize(toml::de::ValueDeserializer::from(value.clone()))?;
            let mistake = |message| Mistake { offset: key.span().start, message };
            layer.set(key.get_ref(), value, folder).map_err(mistake)?;
        }
        Ok(layer)
    }

    /// Sets one key, after checking its value.
    pub fn set(&mut self, key: &str, mut value: Value, folder: &Path) -> Result<(), String> {
        let wrong = |error: serde_json::Error| format!("wrong value for `{key}`: {error}");
        if key == "preset" {
            self.preset = Some(Preset::deserialize(&value).map_err(wrong)?);
            return Ok(());
        }
        if matches!(key, "animations" | "asset_root") {
            anchor(&mut value, folder);
        }
        let values = Map::from_iter([(key.to_owned(), value)]);
        let alone = Self { preset: None, values };
        flatten(Preset::Desktop, [&alone])
            .map_err(wrong)?
            .validate()
            .map_err(|error| error.to_string())?;
        merge(&mut self.values, &alone.values);
        Ok(())
    }

    pub fn asset_root(&self) -> Option<&Path> {
        self.values.get("asset_root")?.as_str().map(Path::new)
    }

    pub fn extend(&mut self, upper: &Self) {
        self.preset = upper.preset.or(self.preset);
        merge(&mut self.values, &upper.values);
    }
}

/// The settings that result from `layers`, later ones winning, on top of `preset`.
pub(super) fn flatten<'a>(
    preset: Preset,
    layers: impl IntoIterator<Item = &'a Layer>,
) -> serde_json::Result<Settings> {
    let mut values = Map::new();
    layers.into_iter().for_each(|layer| merge(&mut values, &layer.values));
    let mut all = to_map(&Settings::preset(preset));
    merge(&mut all, &values);
    Settings::deserialize(Value::Object(all))
}

fn to_map(settings: &Settings) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(map)) => map,
        _ => unreachable!("built-in settings are a table"),
    }
}

fn merge(lower: &mut Map<String, Value>, upper: &Map<String, Value>) {
    for (key, value) in upper {
        match (lower.get_mut(key), value) {
            (Some(Value::Object(lower)), Value::Object(upper)) => merge(lower, upper),
            _ => drop(lower.insert(key.clone(), value.clone())),
        }
    }
}

fn anchor(value: &mut Value, folder: &Path) {
    match value {
        Value::String(path) => *path = folder.join(&*path).to_string_lossy().into_owned(),
        Value::Array(paths) => paths.iter_mut().for_each(|path| anchor(path, folder)),
        _ => {}
    }
}

/// Refuses any key that is in neither `known` nor `others`, naming the nearest one that is.
pub(super) fn check_keys(
    table: &DeTable,
    known: &Map<String, Value>,
    others: &[&str],
) -> Result<(), Mistake> {
    for (key, value) in table {
        let name = &**key.get_ref();
        match (known.get(name), value.get_ref().as_table()) {
            // A table that is empty by default takes any key.
            (Some(Value::Object(known)), Some(inner)) if !known.is_empty() => {
                check_keys(inner, known, &[])?
            }
            (None, _) if !others.contains(&name) => {
                let names = known.keys().map(String::as_str).chain(others.iter().copied());
                let message =
                    format!("unknown key `{name}`; did you mean `{}`?", nearest(name, names));
                return Err(Mistake { offset: key.span().start, message });
            }
            _ => {}
        }
    }
    Ok(())
}

/// The one of `names` that `misspelt` most resembles.
pub(crate) fn nearest<'a>(misspelt: &str, names: impl Iterator<Item = &'a str>) -> &'a str {
    let likeness = |name: &str| strsim::jaro_winkler(misspelt, name);
    names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
