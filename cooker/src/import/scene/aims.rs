//! What an animation channel sets, by its node and path or by `KHR_animation_pointer`.

use nanomesh_format::Property;
use serde::Deserialize;

use crate::import::Warnings;
use crate::import::error::{Result, get};
use crate::import::file::json::{Document, Target, extension};

#[derive(Clone, Copy)]
pub(super) struct Aim {
    /// Of the glTF.
    pub node: usize,
    pub property: Property,
    /// The one morph target whose weight it sets, unless it sets them all.
    pub only: Option<usize>,
}

/// Nothing, with a warning, where a pack cannot animate it.
pub(super) fn of(target: &Target, json: &Document, warnings: &mut Warnings) -> Result<Vec<Aim>> {
    #[derive(Deserialize)]
    struct Pointer {
        pointer: String,
    }
    let pointer =
        match (extension(target.extensions.as_ref(), "KHR_animation_pointer")?, target.node) {
            (Some(Pointer { pointer }), _) => pointer,
            (None, Some(node)) => format!("/nodes/{node}/{}", target.path),
            (None, None) => format!("{:?} without a node", target.path),
        };
    let Some((owner, aim)) = parse(&pointer) else {
        let general = |part| if str::parse::<usize>(part).is_ok() { "*" } else { part };
        let kind = Vec::from_iter(pointer.split('/').map(general)).join("/");
        warnings.insert(format!("animation of {kind} is left out"));
        return Ok(Vec::new());
    };
    if owner == Owner::Node {
        return Ok(vec![aim]);
    }
    get(&json.meshes, "mesh", aim.node)?;
    // A node's own weights overrule its mesh's.
    let follows = |&node: &usize| {
        let node = &json.nodes[node];
        node.mesh.is_some_and(|mesh| mesh.value() == aim.node) && node.weights.is_none()
    };
    Ok((0..json.nodes.len()).filter(follows).map(|node| Aim { node, ..aim }).collect())
}

/// What the index in a pointer counts.
#[derive(PartialEq)]
enum Owner {
    Node,
    Mesh,
}

fn parse(pointer: &str) -> Option<(Owner, Aim)> {
    let parts = Vec::from_iter(pointer.split('/'));
    let (owner, index, path) = match parts[..] {
        ["", "nodes", index, ref path @ ..] => (Owner::Node, index, path),
        ["", "meshes", index, ref path @ ..] if path.first() == Some(&"weights") => {
            (Owner::Mesh, index, path)
        }
        _ => return None,
    };
    let (property, only) = match path {
        ["translation"] => (Property::Translation, None),
        ["rotation"] => (Property::Rotation, None),
        ["scale"] => (Property::Scale, None),
        ["weights"] => (Property::Weights, None),
        ["weights", target] => (Property::Weights, Some(target.parse().ok()?)),
        ["extensions", "KHR_node_visibility", "visible"] => (Property::Visible, None),
        _ => return None,
    };
    Some((owner, Aim { node: index.parse().ok()?, property, only }))
}
