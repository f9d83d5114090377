//! Nodes, their GPU instances, and scenes.

use std::collections::BTreeMap;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::json;
use nanomesh_format::owned::{Node, Scene};
use nanomesh_format::{Aabb, CameraId, LightId, MeshId, SkinId, Transform};
use serde::Deserialize;

use super::Order;
use super::fittings::punctual_lights;
use crate::import::data::{Gltf, Rows};
use crate::import::error::{Result, Within, check_finite, check_limit, get, invalid};
use crate::import::file::json::{Document, FarNode, extension, labels};
use crate::import::mesh::{Meshes, morph_targets};
use crate::limits;
use crate::source::SourceGeometry;

pub(crate) fn nodes(gltf: &Gltf, order: &Order, meshes: &Meshes) -> Result<Vec<Node>> {
    let by_geometry: Vec<_> = meshes.geometries.iter().map(highest_joint).collect();
    let highest_joints: Vec<_> =
        meshes.meshes.iter().map(|mesh| by_geometry[mesh.geometry.index()]).collect();
    let mut count = order.sources.len() as u64;
    let convert = |&index: &usize| {
        let json = &gltf.json.nodes[index];
        let parent = order.parents[index].map(|parent| order.id(parent)).transpose()?;
        let node = node(gltf, json, &highest_joints, &mut count).within(
            "node",
            index,
            json.name.as_deref(),
        )?;
        let rounded = Vec3::from(node.transform.translation).as_dvec3();
        let exact = gltf.json.far_nodes.get(index).map_or(rounded, FarNode::translation);
        Ok(Node { parent, translation_residual: (exact - rounded).as_vec3().into(), ..node })
    };
    order.sources.iter().map(convert).collect()
}

/// `None` if the geometry is not skinned.
fn highest_joint(geometry: &SourceGeometry) -> Option<u16> {
    let influences =
        geometry.primitives.iter().flat_map(|primitive| primitive.influences.as_flattened());
    influences.map(|influence| influence.joint).max()
}

/// `count` is that of nodes and instances so far.
fn node(
    gltf: &Gltf,
    json: &json::Node,
    highest_joints: &[Option<u16>],
    count: &mut u64,
) -> Result<Node> {
    let document = &gltf.json;
    let (name, extras) = labels(&json.name, &json.extras);
    let mut node = Node { name, extras, hidden: is_hidden(json)?, ..placed(json)? };
    if let Some(index) = json.camera.map(|id| id.value()) {
        node.camera =
            Some(get(&document.cameras, "camera", index).map(|_| CameraId(index as u32))?);
    }
    let light =
        json.extensions.as_ref().and_then(|extensions| extensions.khr_lights_punctual.as_ref());
    if let Some(index) = light.map(|light| light.light.value()) {
        node.light =
            Some(get(punctual_lights(document), "light", index).map(|_| LightId(index as u32))?);
    }
    let Some(index) = json.mesh.map(|id| id.value()) else { return Ok(node) };
    let mesh = get(&document.meshes, "mesh", index)?;
    node.weights = json.weights.as_ref().or(mesh.weights.as_ref()).cloned().unwrap_or_default();
    node.weights.resize(morph_targets(mesh), 0.0);
    check_finite("a morph weight", &node.weights)?;
    if let Some((skin, highest)) = json.skin.map(|id| id.value()).zip(highest_joints[index]) {
        let joints = get(&document.skins, "skin", skin)?.joints.len();
        if usize::from(highest) >= joints {
            return Err(invalid!(
                "mesh {index} uses joint {highest}, but skin {skin} has only {joints}"
            ));
        }
        node.skin = Some(SkinId(skin as u32));
    }
    let instances = instances(gltf, json, count)?;
    node.mesh =
        instances.as_ref().is_none_or(|list| !list.is_empty()).then_some(MeshId(index as u32));
    node.instances = instances.unwrap_or_default();
    Ok(node)
}

fn is_hidden(json: &json::Node) -> Result<bool> {
    #[derive(Deserialize)]
    struct Visibility {
        visible: Option<bool>,
    }
    let others = json.extensions.as_ref().map(|extensions| &extensions.others);
    let found: Option<Visibility> = extension(others, "KHR_node_visibility")?;
    Ok(found.is_some_and(|it| it.visible == Some(false)))
}

/// A node with only its transform.
fn placed(json: &json::Node) -> Result<Node> {
    let Some(columns) = json.matrix.filter(|&columns| columns != Mat4::IDENTITY.to_cols_array())
    else {
        let transform =
            transform(json.translation, json.rotation.map(|rotation| rotation.0), json.scale)?;
        return Ok(Node { transform, ..Node::default() });
    };
    check_finite("its matrix", &columns)?;
    let matrix = Affine3A::from_mat4(Mat4::from_cols_array(&columns));
    // For when a host moves it, or a clip, which the specification forbids and exporters do.
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    let rotation = rotation.is_finite().then_some(rotation.into());
    let transform = transform(Some(translation.into()), rotation, Some(scale.into()))?;
    Ok(Node { transform, matrix: Some(matrix.into()), ..Node::default() })
}

fn transform(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Result<Transform> {
    let rotation = rotation.and_then(|xyzw| Vec4::from(xyzw).try_normalize());
    let transform = Transform {
        translation: translation.unwrap_or_default(),
        rotation: rotation.map_or(Quat::IDENTITY.into(), Into::into),
        scale: scale.unwrap_or([1.0; 3]),
    };
    check_finite("a transform", bytemuck::cast_slice(&[transform]))?;
    Ok(transform)
}

fn instances(gltf: &Gltf, json: &json::Node, total: &mut u64) -> Result<Option<Vec<Transform>>> {
    #[derive(Deserialize)]
    struct Instancing {
        attributes: BTreeMap<String, usize>,
    }
    fn read<const N: usize>(
        gltf: &Gltf,
        id: Option<&usize>,
        count: usize,
    ) -> Result<Vec<[f32; N]>> {
        id.map_or(Ok(Vec::new()), |&id| gltf.accessor(id)?.read(&Rows::First(count)))
    }
    let others = json.extensions.as_ref().map(|extensions| &extensions.others);
    let attributes =
        extension(others, "EXT_mesh_gpu_instancing")?.map(|found: Instancing| found.attributes);
    let attributes = attributes.unwrap_or_default();
    let Some(&any) = attributes.values().next() else { return Ok(None) };
    let count = gltf.accessor(any)?.count;
    *total += count as u64;
    check_limit("nodes and instances", *total, limits::NODES)?;
    let translations = read(gltf, attributes.get("TRANSLATION"), count)?;
    let rotations = read(gltf, attributes.get("ROTATION"), count)?;
    let scales = read(gltf, attributes.get("SCALE"), count)?;
    let instance = |at| {
        transform(
            translations.get(at).copied(),
            rotations.get(at).copied(),
            scales.get(at).copied(),
        )
    };
    (0..count).map(instance).collect::<Result<_>>().map(Some)
}

/// The scenes, the default one first, without their bounds. A file with none shows all its nodes.
pub(crate) fn scenes(json: &Document, order: &Order) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    for (index, scene) in json.scenes.iter().enumerate() {
        let roots = scene.nodes.iter().map(|&node| order.id(node)).collect::<Result<_>>();
        let (name, extras) = labels(&scene.name, &scene.extras);
        let roots = roots.within("scene", index, scene.name.as_deref())?;
        scenes.push(Scene { name, extras, roots, bounds: Aabb::EMPTY });
    }
    if scenes.is_empty() {
        let roots = (0..json.nodes.len()).filter(|&node| order.parents[node].is_none());
        let roots = roots.map(|node| order.id(node)).collect::<Result<_>>()?;
        return Ok(vec![Scene { roots, ..Scene::default() }]);
    }
    let default = json.scene.unwrap_or(0);
    get(&scenes, "the default scene", default)?;
    scenes[..=default].rotate_right(1);
    Ok(scenes)
}
