//! Imports a GLB whose views and accessors are laid out anyhow over any bytes. What is accepted
//! must be in range and finite, as the later stages assume.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use nanomesh_cooker::internals::Primitive;
use serde_json::{Value, json};

#[derive(Arbitrary, Debug)]
struct File<'a> {
    views: [View; 2],
    accessors: [Accessor; 3],
    /// The accessor of the indices, of each of `ATTRIBUTES` and of a morph target.
    uses: [Option<u8>; 8],
    mode: u8,
    buffer: &'a [u8],
}

#[derive(Arbitrary, Debug)]
struct View {
    offset: Number,
    length: Option<Number>,
    stride: Option<Number>,
    /// Count, stride, mode and filter.
    meshopt: Option<(Number, u8, u8, u8)>,
}

#[derive(Arbitrary, Debug)]
struct Accessor {
    view: Option<bool>,
    offset: Number,
    count: Number,
    component: u8,
    shape: u8,
    normalized: bool,
    /// Count, the indices' type and offset, and the values' offset.
    sparse: Option<(Number, u8, Number, Number)>,
}

/// Small, or close to where some integer type ends.
#[derive(Arbitrary, Clone, Copy, Debug)]
struct Number(u8);

const ATTRIBUTES: [&str; 6] =
    ["NORMAL", "TEXCOORD_0", "COLOR_0", "JOINTS_0", "WEIGHTS_0", "TANGENT"];
const COMPONENTS: [u32; 6] = [5126, 5121, 5123, 5125, 5120, 5122];

impl Number {
    fn get(self) -> u64 {
        match self.0 {
            small @ ..240 => small.into(),
            large => pick(&[1 << 31, 1 << 32, 1 << 63, u64::MAX], large / 4) - u64::from(large % 4),
        }
    }
}

fn pick<T: Copy>(options: &[T], choice: u8) -> T {
    options[usize::from(choice) % options.len()]
}

fn view(view: &View, buffer_length: usize) -> Value {
    let rest = (buffer_length as u64).saturating_sub(view.offset.get());
    let (offset, length) = (view.offset.get(), view.length.map_or(rest, Number::get));
    let meshopt = view.meshopt.map(|(count, stride, mode, filter)| {
        json!({ "EXT_meshopt_compression": {
            "buffer": 0, "byteOffset": offset, "byteLength": length, "byteStride": stride, "count": count.get(),
            "mode": pick(&["ATTRIBUTES", "TRIANGLES", "INDICES"], mode),
            "filter": pick(&["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"], filter),
        }})
    });
    let stride = view.stride.map(Number::get);
    json!({ "buffer": 0, "byteOffset": offset, "byteLength": length, "byteStride": stride, "extensions": meshopt })
}

fn accessor(accessor: &Accessor) -> Value {
    let sparse = accessor.sparse.map(|(count, component, indices, values)| {
        json!({
            "count": count.get(),
            "indices": { "bufferView": 1, "byteOffset": indices.get(), "componentType": pick(&COMPONENTS, component) },
            "values": { "bufferView": 0, "byteOffset": values.get() },
        })
    });
    json!({
        "bufferView": accessor.view.map(u8::from), "byteOffset": accessor.offset.get(), "count": accessor.count.get(),
        "componentType": pick(&COMPONENTS, accessor.component), "normalized": accessor.normalized, "sparse": sparse,
        "type": pick(&["VEC3", "SCALAR", "VEC2", "VEC4", "MAT2", "MAT3", "MAT4"], accessor.shape),
    })
}

fn glb(file: &File) -> Vec<u8> {
    let [indices, uses @ .., morph] = file.uses.map(|choice| choice.map(|accessor| accessor % 3));
    let mut attributes = json!({ "POSITION": 0 });
    for (name, accessor) in ATTRIBUTES.iter().zip(uses).filter(|(_, accessor)| accessor.is_some()) {
        attributes[name] = json!(accessor);
    }
    let targets = [json!({ "POSITION": morph, "NORMAL": morph })];
    let json = json!({
        "asset": { "version": "2.0" },
        "buffers": [{}],
        "bufferViews": file.views.each_ref().map(|each| view(each, file.buffer.len())),
        "accessors": file.accessors.each_ref().map(accessor),
        "meshes": [{ "primitives": [{ "attributes": attributes, "indices": indices, "mode": 4 + file.mode % 3, "targets": targets }] }],
        "skins": [{ "joints": vec![0; 256] }],
        "nodes": [{ "mesh": 0, "skin": 0 }],
    });
    let chunk =
        |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks =
        [chunk(b"JSON", json.to_string().as_bytes()), chunk(b"BIN\0", file.buffer)].concat();
    [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
}

fn check(primitive: &Primitive) {
    let Primitive { triangles, positions, normals, uvs, colors, influences, morphs, .. } =
        primitive;
    assert!(triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < positions.len()));
    let lengths = [normals.len(), uvs[0].len(), colors.len(), influences.len()];
    assert!(lengths.iter().all(|length| [0, positions.len()].contains(length)));
    let deltas = morphs.iter().flat_map(|morph| morph.positions.iter().chain(&morph.normals));
    assert!(positions.iter().chain(deltas).all(|vector| vector.is_finite()));
    assert!(normals.iter().all(|normal| normal.is_normalized()));
    assert!(uvs[0].iter().all(|uv| uv.is_finite()) && colors.iter().all(|color| color.is_finite()));
    for influences in influences {
        let weights = influences.map(|influence| u32::from(influence.weight));
        assert!(weights.iter().sum::<u32>() == 65535 && weights.is_sorted_by(|a, b| a >= b));
    }
}

fuzz_target!(|file: File| {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join("input.glb");
    // A new file each time: some file systems flush one that is truncated and written again.
    let _ = std::fs::remove_file(&path);
    std::fs::write(&path, glb(&file)).unwrap();
    if let Ok(source) = nanomesh_cooker::internals::import(path, &Default::default()) {
        source.geometries.iter().flat_map(|geometry| &geometry.primitives).for_each(check);
    }
});
