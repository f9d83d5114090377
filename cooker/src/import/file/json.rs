//! The JSON model: the `gltf` crate's, except where that refuses valid files or hides extensions.

use std::collections::BTreeMap;

use glam::DVec3;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Extras, Index};
use nanomesh_format::FAR_FROM_ORIGIN;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};

use super::lenient;
use crate::import::error::{ImportError, Result, invalid};
use crate::import::materials::json::Material;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Document {
    asset: Option<Asset>,
    pub accessors: Vec<json::Accessor>,
    pub animations: Vec<Animation>,
    pub buffers: Vec<json::Buffer>,
    pub buffer_views: Vec<json::buffer::View>,
    pub cameras: Vec<json::Camera>,
    pub images: Vec<json::Image>,
    pub materials: Vec<Material>,
    pub meshes: Vec<Mesh>,
    pub nodes: Vec<json::Node>,
    pub samplers: Vec<json::texture::Sampler>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<json::Skin>,
    pub textures: Vec<Texture>,
    pub extensions: Option<json::extensions::Root>,
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    pub extras: Extras,
    /// The nodes once more, in 64 bits, where any is far from its parent.
    #[serde(skip)]
    pub far_nodes: Vec<FarNode>,
}

#[derive(Deserialize)]
pub(crate) struct FarNode {
    translation: Option<[f64; 3]>,
    matrix: Option<[f64; 16]>,
}

impl FarNode {
    pub fn translation(&self) -> DVec3 {
        let of_matrix = self.matrix.map(|columns| DVec3::from_slice(&columns[12..]));
        of_matrix
            .filter(|&it| it != DVec3::ZERO)
            .or(self.translation.map(DVec3::from))
            .unwrap_or_default()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    /// A string, or in early glTF 1.0 a number.
    version: Value,
    min_version: Option<String>,
    copyright: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Scene {
    pub name: Option<String>,
    pub extras: Extras,
    #[serde(default)]
    pub nodes: Vec<usize>,
}

#[derive(Deserialize)]
pub(crate) struct Mesh {
    pub name: Option<String>,
    pub extras: Extras,
    pub primitives: Vec<Primitive>,
    pub weights: Option<Vec<f32>>,
}

/// The accessor of each attribute of a primitive or a morph target.
pub(crate) type Accessors = BTreeMap<Checked<Semantic>, Index<json::Accessor>>;

#[derive(Deserialize)]
pub(crate) struct Primitive {
    pub attributes: Accessors,
    pub indices: Option<Index<json::Accessor>>,
    pub material: Option<usize>,
    #[serde(default)]
    pub mode: Checked<Mode>,
    pub targets: Option<Vec<Accessors>>,
    pub extensions: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
pub(crate) struct Texture {
    pub sampler: Option<usize>,
    pub source: Option<usize>,
    #[serde(default)]
    pub extensions: BTreeMap<String, OtherSource>,
}

#[derive(Deserialize)]
pub(crate) struct OtherSource {
    pub source: Option<usize>,
}

#[derive(Deserialize)]
pub(crate) struct Animation {
    pub name: Option<String>,
    pub extras: Extras,
    #[serde(default)]
    pub channels: Vec<Channel>,
    #[serde(default)]
    pub samplers: Vec<json::animation::Sampler>,
}

#[derive(Deserialize)]
pub(crate) struct Channel {
    pub sampler: usize,
    pub target: Target,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub node: Option<usize>,
    pub path: String,
    pub extensions: Option<Map<String, Value>>,
}

/// Names of extensions whose contents are not read.
pub(crate) type Unread = BTreeMap<String, IgnoredAny>;

impl Document {
    pub(super) fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            asset: Asset,
        }
        #[derive(Deserialize)]
        struct FarNodes {
            nodes: Vec<FarNode>,
        }
        let (mut document, text): (Self, _) = lenient::parse(text).or_else(|error| {
            // Other versions have another layout, and their version is the better message.
            if let Ok(Header { asset }) = serde_json::from_str(text) {
                asset.check()?;
            }
            Err(ImportError::Json(error))
        })?;
        document.asset.as_ref().ok_or(ImportError::NotGltf("its JSON has no `asset`"))?.check()?;
        let mut numbers = document
            .nodes
            .iter()
            .flat_map(|node| node.translation.iter().flatten().chain(node.matrix.iter().flatten()));
        if numbers.any(|number| number.abs() > FAR_FROM_ORIGIN) {
            document.far_nodes =
                serde_json::from_str::<FarNodes>(&text).map_err(ImportError::Json)?.nodes;
        }
        Ok(document)
    }

    pub fn copyright(&self) -> String {
        self.asset.as_ref().and_then(|asset| asset.copyright.clone()).unwrap_or_default()
    }
}

impl Asset {
    fn check(&self) -> Result<()> {
        let version = self.version.as_str().map_or_else(|| self.version.to_string(), str::to_owned);
        match &self.min_version {
            _ if version.split('.').next() != Some("2") => Err(ImportError::Version(version)),
            Some(needed) if needed != "2.0" => Err(ImportError::Version(needed.clone())),
            _ => Ok(()),
        }
    }
}

/// Parses one of the extensions that the `gltf` crate leaves as JSON.
pub(crate) fn extension<T: DeserializeOwned>(
    others: Option<&Map<String, Value>>,
    name: &str,
) -> Result<Option<T>> {
    let value = others.and_then(|others| others.get(name));
    value.map(lenient::convert).transpose().map_err(|error| invalid!("{name}: {error}"))
}

/// The name and the extras of an object, as a pack stores them.
pub(crate) fn labels(name: &Option<String>, extras: &Extras) -> (String, String) {
    // Parsed and printed again, so that a file's indentation and line ends do not reach the pack.
    let compact =
        |raw: &str| serde_json::from_str(raw).map_or(raw.into(), |json: Value| json.to_string());
    let extras = extras.as_ref().map(|raw| compact(raw.get()));
    (name.clone().unwrap_or_default(), extras.unwrap_or_default())
}
