//! Checks that the nodes form trees, and numbers them so that parents come first.

use nanomesh_format::NodeId;

use crate::import::error::{Result, Within, check_limit, get, invalid};
use crate::import::file::json::Document;
use crate::limits;

pub(crate) struct Order {
    /// The glTF index of each of the pack's nodes.
    pub sources: Vec<usize>,
    /// By glTF index.
    pub parents: Vec<Option<usize>>,
    ids: Vec<Option<NodeId>>,
}

impl Order {
    /// A file that lists parents first keeps its numbering.
    pub fn of(json: &Document) -> Result<Self> {
        let count = json.nodes.len();
        check_limit("nodes", count as u64, limits::NODES)?;
        let mut order =
            Self { sources: Vec::new(), parents: parents(json)?, ids: vec![None; count] };
        let mut depths = vec![0; count];
        for node in 0..count {
            let ancestors = std::iter::successors(Some(node), |&node| order.parents[node]);
            let pending: Vec<_> =
                ancestors.take_while(|&node| order.ids[node].is_none()).take(count + 1).collect();
            if let Some(node) = pending.get(count) {
                return Err(invalid!("the node tree has a cycle: node {node} is its own ancestor"));
            }
            for &node in pending.iter().rev() {
                depths[node] = 1 + order.parents[node].map_or(0, |parent| depths[parent]);
                check_limit("levels of nested nodes", depths[node], limits::NESTING)?;
                order.ids[node] = Some(NodeId(order.sources.len() as u32));
                order.sources.push(node);
            }
        }
        Ok(order)
    }

    /// The pack's id for the glTF's node `index`.
    pub fn id(&self, index: usize) -> Result<NodeId> {
        self.ids
            .get(index)
            .copied()
            .flatten()
            .ok_or_else(|| invalid!("node {index} does not exist"))
    }
}

fn parents(json: &Document) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; json.nodes.len()];
    for (parent, node) in json.nodes.iter().enumerate() {
        for child in node.children.iter().flatten().map(|child| child.value()) {
            get(&json.nodes, "node", child).within("node", parent, node.name.as_deref())?;
            if let Some(other) = parents[child].replace(parent).filter(|&other| other != parent) {
                return Err(invalid!(
                    "the node tree has a cycle or a shared node: node {child} is a child of both {other} and {parent}"
                ));
            }
        }
    }
    Ok(parents)
}
