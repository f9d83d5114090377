//! Statistics as text for a terminal.

use super::metric::{self, Unit};
use super::{Hierarchy, MeshStats, PackStats, Stats, advice};
use crate::text::{bytes, count, counted, printable};

/// Aligns `rows`: the first `left` columns to the left, and the others to the right.
pub(super) fn aligned(rows: &[Vec<String>], left: usize, indent: &str) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column| {
        rows.iter()
            .filter_map(|row| Some(row.get(column)? as &String))
            .map(|cell| cell.chars().count())
            .max()
    };
    let widths: Vec<_> = (0..columns).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let pad = |(column, (cell, &width))| {
            if column < left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        let cells: Vec<_> = row.iter().zip(&widths).enumerate().map(pad).collect();
        format!("{indent}{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

pub(super) fn stats(stats: &Stats, detailed: bool) -> String {
    let row = |first: &str, cell: &dyn Fn((&str, metric::Metric)) -> String| {
        Vec::from_iter([printable(first)].into_iter().chain(metric::columns().map(cell)))
    };
    let total = (stats.packs.len() > 1).then(|| PackStats::sum(&stats.packs));
    let mut rows = vec![row("pack", &|(heading, _)| heading.into())];
    rows.extend(
        stats
            .packs
            .iter()
            .chain(&total)
            .map(|pack| row(&pack.path, &|(_, metric)| metric.show(pack))),
    );
    let mut text = aligned(&rows, 1, "");
    for pack in stats.packs.iter().filter(|_| detailed) {
        for (index, mesh) in pack.meshes.iter().enumerate() {
            text += &format!(
                "\n{}, mesh {index} {:?}: {}",
                printable(&pack.path),
                mesh.name,
                mesh_text(mesh)
            );
        }
        text.extend(
            advice::on(pack).iter().map(|advice| format!("\nadvice: {}\n", printable(advice))),
        );
    }
    text
}

fn mesh_text(mesh: &MeshStats) -> String {
    let headings = [
        "level",
        "triangles",
        "clusters",
        "fill",
        "roots",
        "error",
        "stuck on locks",
        "on shape",
        "cones",
        "disk",
        "GPU",
    ];
    let mut rows = vec![headings.map(String::from).into()];
    rows.extend(mesh.levels.iter().enumerate().map(|(index, level)| {
        let Hierarchy { clusters, fill, roots, error, stuck_groups, useful_cones, .. } =
            level.hierarchy;
        vec![
            index.to_string(),
            count(level.triangles),
            count(clusters),
            Unit::Mean.show(fill),
            count(roots),
            Unit::Length.show(error.into()),
            count(stuck_groups.locks),
            count(stuck_groups.shape),
            Unit::Share.show(useful_cones),
            bytes(level.bytes),
            bytes(level.gpu_bytes),
        ]
    }));
    let skin = mesh.skin_tightness.map(|skin| {
        format!(
            "; clips grow its boxes {:.2} times (median), {:.2} at worst",
            skin.median, skin.worst
        )
    });
    let (triangles, instances) =
        (counted(mesh.source_triangles, "triangle"), counted(mesh.instances, "instance"));
    format!("{triangles}, {instances}{}\n{}", skin.unwrap_or_default(), aligned(&rows, 0, "  "))
}
