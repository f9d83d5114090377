//! The element's attributes, as settings.

use std::fmt::Display;
use std::str::FromStr;

use nanomesh_runtime::glam::Vec3;
use nanomesh_runtime::{Exposure, Settings, Sky, ViewMode};
use wasm_bindgen::prelude::*;

/// The names that `view` takes.
#[wasm_bindgen]
pub fn views() -> Vec<String> {
    ViewMode::all().map(|mode| mode.name().into()).collect()
}

#[wasm_bindgen]
extern "C" {
    /// Whatever has attributes.
    #[wasm_bindgen(typescript_type = "Element")]
    pub type Attributes;
    #[wasm_bindgen(method, js_name = getAttribute)]
    fn text(this: &Attributes, name: &str) -> Option<String>;
}

impl Attributes {
    pub(crate) fn mode(&self) -> Result<ViewMode, JsError> {
        Ok(self.named("view")?.unwrap_or_default())
    }

    pub(crate) fn settings(&self, on_phone: bool) -> Result<Settings, JsError> {
        let phone = self.parse("preset", |text| match text {
            "phone" | "default" => Ok(text == "phone"),
            _ => Err("expected one of default, phone"),
        })?;
        let mut settings =
            if phone.unwrap_or(on_phone) { Settings::phone() } else { Settings::default() };
        let error = self.parse("pixel-error", |text| number(text, 0.0, 1e6))?;
        settings.pixel_error = error.unwrap_or(settings.pixel_error);
        settings.profile = self.named("profile")?.unwrap_or(settings.profile);
        settings.lighting.gi = self.named("gi")?.unwrap_or(settings.lighting.gi);
        settings.lighting.offline = self.text("offline").is_some();
        if let Some(stops) = self.parse("exposure", |text| number(text, -60.0, 60.0))? {
            settings.exposure = Exposure { automatic: false, stops };
        }
        Ok(settings)
    }

    pub(crate) fn sky(&self) -> Result<Option<Sky>, JsError> {
        self.parse("sky", |text| {
            let parts = text.split(',').map(|part| number(part, 0.0, 1e18));
            let parts = <[f32; 3]>::try_from(parts.collect::<Result<Vec<_>, _>>()?);
            Ok::<_, String>(Sky::color(Vec3::from(parts.map_err(|_| "expected R,G,B")?)))
        })
    }

    /// The index of the `clip` among `names`, which it may give in place of a name.
    pub(crate) fn clip(&self, names: &[String]) -> Result<Option<usize>, JsError> {
        self.parse("clip", |text| {
            let index = names.iter().position(|name| name == text).or(text.parse().ok());
            index.filter(|&index| index < names.len()).ok_or(format!("the pack has {names:?}"))
        })
    }

    fn named<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, JsError> {
        self.parse(name, str::parse)
    }

    fn parse<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>, JsError> {
        let Some(text) = self.text(name) else { return Ok(None) };
        parse(&text).map(Some).map_err(|why| JsError::new(&format!("{name}={text:?}: {why}")))
    }
}

fn number(text: &str, least: f32, most: f32) -> Result<f32, String> {
    let value = text.trim().parse().ok().filter(|value| (least..=most).contains(value));
    value.ok_or_else(|| format!("expected a number from {least} to {most}"))
}
