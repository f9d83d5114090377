//! Assembles the GLB of an export.

use std::collections::BTreeMap;
use std::io;

use glam::{Affine3A, Mat4, Vec3};
use nanomesh_format::page::Cluster;
use nanomesh_format::{Aabb, MeshId, Pack, PackError, Table};
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

/// glTF's name of each stream that is exported, and its floats per vertex.
const STREAMS: [(&str, usize); 6] = [
    ("POSITION", 3),
    ("NORMAL", 3),
    ("TANGENT", 4),
    ("TEXCOORD_0", 2),
    ("TEXCOORD_1", 2),
    ("COLOR_0", 4),
];
const MAX_FLOATS: usize = 18;

fn streams(cluster: &Cluster) -> [&[f32]; 6] {
    use bytemuck::cast_slice as floats;
    let Cluster { positions, normals, tangents, uvs, colors, .. } = cluster;
    [
        floats(positions),
        floats(normals),
        floats(tangents),
        floats(&uvs[0]),
        floats(&uvs[1]),
        floats(colors),
    ]
}

fn text(value: &impl serde::Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("every key is a string")
}

pub(super) struct Glb<'a> {
    table: &'a Table,
    /// As text, which takes a tenth of the memory of values.
    arrays: BTreeMap<&'static str, Vec<Box<RawValue>>>,
    buffer: Vec<u8>,
}

impl<'a> Glb<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, arrays: BTreeMap::new(), buffer: Vec::new() }
    }

    pub fn push(&mut self, array: &'static str, value: Value) -> usize {
        let array = self.arrays.entry(array).or_default();
        array.push(text(&value));
        array.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8], mut view: Value) -> usize {
        (view["buffer"], view["byteOffset"], view["byteLength"]) =
            (0.into(), self.buffer.len().into(), bytes.len().into());
        self.buffer.extend_from_slice(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn node(&mut self, name: &str, mesh: usize, world_from_mesh: Affine3A) {
        self.push("nodes", json!({"name": name, "mesh": mesh, "matrix": Mat4::from(world_from_mesh).to_cols_array()}));
    }

    pub fn mesh(&mut self, id: MeshId, clusters: &[Cluster]) -> usize {
        let mesh = &self.table.meshes[id.index()];
        let mut kinds = BTreeMap::<_, Vec<&Cluster>>::new();
        for cluster in clusters {
            let present = streams(cluster).map(|stream| !stream.is_empty());
            kinds
                .entry((mesh.materials[cluster.slot as usize].0, present))
                .or_default()
                .push(cluster);
        }
        let primitives: Vec<Value> = kinds
            .iter()
            .map(|(&(material, _), clusters)| self.primitive(material, clusters))
            .collect();
        self.push("meshes", json!({"name": mesh.name.as_str(), "primitives": primitives}))
    }

    /// Joins clusters of one material and one set of streams, and welds the vertices they share.
    fn primitive(&mut self, material: u32, clusters: &[&Cluster]) -> Value {
        let present = |cluster| {
            streams(cluster).into_iter().zip(STREAMS).filter(|(stream, _)| !stream.is_empty())
        };
        let stride: usize = present(clusters[0]).map(|(_, (_, width))| width).sum();
        let (mut vertices, mut indices) = (Vec::<u32>::new(), Vec::<u32>::new());
        let mut known = FxHashMap::default();
        for &cluster in clusters {
            let weld = |vertex: usize| {
                let floats = present(cluster)
                    .flat_map(|(stream, (_, width))| &stream[vertex * width..][..width]);
                let mut bits = [0; MAX_FLOATS];
                bits.iter_mut().zip(floats).for_each(|(bits, float)| *bits = float.to_bits());
                *known
                    .entry(xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&bits[..stride])))
                    .or_insert_with(|| {
                        vertices.extend(&bits[..stride]);
                        (vertices.len() / stride - 1) as u32
                    })
            };
            let welded: Vec<u32> = (0..cluster.positions.len()).map(weld).collect();
            indices.extend(
                cluster.triangles.as_flattened().iter().map(|&vertex| welded[usize::from(vertex)]),
            );
        }
        let bounds = Aabb::around(
            vertices.chunks(stride).map(|vertex| Vec3::from_slice(bytemuck::cast_slice(vertex))),
        );
        let view = self.view(
            bytemuck::cast_slice(&vertices),
            json!({"byteStride": 4 * stride, "target": 34962}),
        );
        let (mut attributes, mut offset) = (json!({}), 0);
        for (_, (name, width)) in present(clusters[0]) {
            let mut accessor = json!({"bufferView": view, "byteOffset": offset, "componentType": FLOAT,
                "count": vertices.len() / stride, "type": format!("VEC{width}")});
            if offset == 0 {
                (accessor["min"], accessor["max"]) = (json!(bounds.min), json!(bounds.max));
            }
            attributes[name] = self.push("accessors", accessor).into();
            offset += 4 * width;
        }
        let view = self.view(bytemuck::cast_slice(&indices), json!({"target": 34963}));
        let accessor = json!({"bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR"});
        json!({"attributes": attributes, "indices": self.push("accessors", accessor), "material": material})
    }

    /// The inner error is that of a file too large for the format.
    pub fn finish(mut self, pack: &Pack) -> Result<io::Result<Vec<u8>>, PackError> {
        let extensions = super::materials::add(&mut self, pack)?;
        let nodes: Vec<usize> = (0..self.arrays.get("nodes").map_or(0, Vec::len)).collect();
        self.push("scenes", if nodes.is_empty() { json!({}) } else { json!({"nodes": nodes}) });
        if !self.buffer.is_empty() {
            self.push("buffers", json!({"byteLength": self.buffer.len()}));
        }
        extensions.into_iter().for_each(|name| _ = self.push("extensionsUsed", name.into()));
        let mut asset = json!({"version": "2.0", "generator": "nanomesh"});
        if !self.table.copyright.is_empty() {
            asset["copyright"] = self.table.copyright.as_str().into();
        }
        let arrays = self.arrays.iter().map(|(&name, array)| (name, text(array)));
        let root: BTreeMap<_, _> =
            arrays.chain([("asset", text(&asset)), ("scene", text(&0))]).collect();
        let json = text(&root).get().as_bytes().to_vec();
        let Ok(length) = u32::try_from(json.len() + self.buffer.len() + 32) else {
            return Ok(Err(io::Error::other(
                "the cut is over a GLB's limit of 4 GiB; allow a larger error",
            )));
        };
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length };
        let glb = gltf::Glb {
            header,
            json: json.into(),
            bin: (!self.buffer.is_empty()).then_some(self.buffer.into()),
        };
        Ok(glb.to_vec().map_err(io::Error::other))
    }
}
