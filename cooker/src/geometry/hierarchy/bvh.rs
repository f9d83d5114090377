//! The tree that culling walks: one subtree per level, since a cut uses few levels in one place.

use nanomesh_format::{Aabb, BVH_FAN_OUT, BvhNode, Group, Sphere};

struct Subtree {
    node: BvhNode,
    /// Empty where the node's children are groups.
    children: Vec<Subtree>,
}

/// Groups must be ordered by level, and within a level compactly in space.
pub(crate) fn build(groups: &[Group]) -> Vec<BvhNode> {
    let mut first = 0;
    let mut leaf = |groups: &[Group]| {
        let children = BvhNode::pack_children(first..first + groups.len(), true);
        first += groups.len();
        let node =
            enclose(groups.iter().map(|g| (g.sphere, g.bounds, g.selection_error)), children);
        Subtree { node, children: Vec::new() }
    };
    // The coarsest levels share a leaf, which a distant instance then reaches in few steps.
    let last_leaf = groups.len().saturating_sub(BVH_FAN_OUT);
    let (fine, coarse) = groups.split_at(last_leaf);
    let levels: Vec<Subtree> = (fine.chunk_by(|a, b| a.level == b.level))
        .filter_map(|level| join(level.chunks(BVH_FAN_OUT).map(&mut leaf).collect()))
        .collect();
    let coarse = (!coarse.is_empty()).then(|| leaf(coarse));
    let root = join(join(levels).into_iter().chain(coarse).collect());

    let mut queue: std::collections::VecDeque<Subtree> = root.into_iter().collect();
    let mut nodes = Vec::new();
    while let Some(Subtree { mut node, children }) = queue.pop_front() {
        if !children.is_empty() {
            let first = nodes.len() + 1 + queue.len();
            node.children = BvhNode::pack_children(first..first + children.len(), false);
        }
        nodes.push(node);
        queue.extend(children);
    }
    nodes
}

fn join(mut trees: Vec<Subtree>) -> Option<Subtree> {
    while trees.len() > 1 {
        let mut rest = trees.into_iter();
        let parents = std::iter::from_fn(|| {
            let mut children: Vec<Subtree> = rest.by_ref().take(BVH_FAN_OUT).collect();
            if children.len() <= 1 {
                return children.pop();
            }
            let parts = children
                .iter()
                .map(|Subtree { node, .. }| (node.sphere, node.bounds, node.selection_error));
            Some(Subtree { node: enclose(parts, 0), children })
        });
        trees = parents.collect();
    }
    trees.pop()
}

fn enclose(parts: impl Iterator<Item = (Sphere, Aabb, f32)> + Clone, children: u32) -> BvhNode {
    BvhNode {
        sphere: Sphere::enclosing(parts.clone().map(|part| part.0)),
        bounds: parts.clone().map(|part| part.1).fold(Aabb::EMPTY, Aabb::union),
        selection_error: parts.map(|part| part.2).fold(0.0, f32::max),
        children,
    }
}
