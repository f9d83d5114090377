//! The HTML report. All of it is rendered here; its script only sorts and filters the table.

mod plots;

use super::metric::columns;
use super::{PackStats, Stats, advice};
use crate::text::{bytes, counted, printable};

pub(super) fn page(stats: &Stats) -> String {
    let total = PackStats::sum(&stats.packs);
    format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        script = include_str!("table.js"),
        packs = counted(stats.packs.len() as u64, "pack"),
        triangles = counted(total.source_triangles, "source triangle"),
        disk = bytes(total.bytes.total),
        gpu = bytes(total.gpu_bytes.total),
        advice = advice_list(&stats.packs),
        errors = plots::error_against_triangles(&stats.packs),
        sizes = plots::bytes_by_kind(&stats.packs),
        headings = String::from_iter(
            columns().map(|(heading, _)| format!("<th><button>{heading}</button></th>"))
        ),
        rows = String::from_iter(stats.packs.iter().map(row)),
    )
}

/// Users' text, safe in an element and in a quoted attribute.
fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities
        .iter()
        .fold(printable(text), |text, (character, entity)| text.replace(*character, entity))
}

fn largest_mesh(pack: &PackStats) -> Option<&super::MeshStats> {
    pack.meshes.iter().max_by_key(|mesh| mesh.source_triangles)
}

fn row(pack: &PackStats) -> String {
    let cell = |(_, metric): (_, super::metric::Metric)| {
        format!("<td data-value=\"{}\">{}</td>", (metric.read)(pack), metric.show(pack))
    };
    let mesh = largest_mesh(pack).map(|mesh| escape(&mesh.name)).unwrap_or_default();
    format!(
        "<tr><td>{}</td><td>{mesh}</td>{}</tr>\n",
        escape(&pack.name),
        String::from_iter(columns().map(cell))
    )
}

fn advice_list(packs: &[PackStats]) -> String {
    let items = packs.iter().flat_map(|pack| {
        let item = move |advice: String| {
            format!("<li><b>{}</b>: {}</li>\n", escape(&pack.name), escape(&advice))
        };
        advice::on(pack).into_iter().map(item)
    });
    match String::from_iter(items) {
        items if items.is_empty() => "<p>Every asset cooked well.</p>".into(),
        items => format!("<ul id=\"advice\">\n{items}</ul>"),
    }
}
