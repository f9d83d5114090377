//! The report's two SVG plots.

use std::cmp::Reverse;
use std::ops::Range;

use super::{escape, largest_mesh};
use crate::stats::{MeshStats, PackStats};
use crate::text::{bytes, count};

const MOST_CURVES: usize = 40;
const MOST_BARS: usize = 16;
const LABEL_CHARACTERS: usize = 25;

/// A logarithmic axis over whole decades.
struct Axis {
    decades: Range<f64>,
    pixels: Range<f64>,
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone, pixels: Range<f64>) -> Self {
        let low = values.clone().fold(f64::MAX, f64::min).log10().floor();
        let high = values.fold(0.0, f64::max).log10().ceil();
        Self { decades: low..high.max(low + 1.0), pixels }
    }

    fn place(&self, value: f64) -> f64 {
        let share = (value.log10() - self.decades.start) / (self.decades.end - self.decades.start);
        self.pixels.start + share * (self.pixels.end - self.pixels.start)
    }

    /// Each decade's value and place.
    fn ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        let values =
            (self.decades.start as i32..=self.decades.end as i32).map(|power| 10f64.powi(power));
        values.map(|value| (value, self.place(value)))
    }
}

/// Triangles and relative error of each simplified level.
fn points(mesh: &MeshStats) -> Vec<[f64; 2]> {
    let levels = mesh
        .levels
        .iter()
        .map(|level| [level.triangles as f64, f64::from(level.hierarchy.error / mesh.diagonal)]);
    levels.filter(|point| point.iter().all(|value| value.is_normal() && *value > 0.0)).collect()
}

pub(super) fn error_against_triangles(packs: &[PackStats]) -> String {
    let meshes = packs.iter().filter_map(|pack| Some((pack, largest_mesh(pack)?)));
    let mut curves: Vec<_> = meshes.map(|(pack, mesh)| (pack, mesh, points(mesh))).collect();
    curves.retain(|(.., points)| !points.is_empty());
    curves.sort_by_key(|(_, mesh, _)| Reverse(mesh.source_triangles));
    curves.truncate(MOST_CURVES);
    if curves.is_empty() {
        return "<p>No mesh is large enough to have a second level.</p>".into();
    }
    let all = curves.iter().flat_map(|(.., points)| points);
    let across = Axis::around(all.clone().map(|point| point[0]), 50.0..600.0);
    let down = Axis::around(all.map(|point| point[1]), 335.0..10.0);
    let mut svg = String::from(
        "<svg id=\"errors\" viewBox=\"0 0 640 360\" role=\"img\" aria-label=\"Error against triangles\">\n",
    );
    for (value, x) in across.ticks() {
        let label = count(value as u64);
        svg += &format!(
            "<path class=\"grid\" d=\"M{x:.1} 10V335\"/><text x=\"{x:.1}\" y=\"352\" text-anchor=\"middle\">{label}</text>\n"
        );
    }
    for (value, y) in down.ticks() {
        svg += &format!(
            "<path class=\"grid\" d=\"M50 {y:.1}H600\"/><text x=\"44\" y=\"{y:.1}\" dy=\"4\" text-anchor=\"end\">{value:.0e}</text>\n"
        );
    }
    for (index, (pack, mesh, points)) in curves.iter().enumerate() {
        let places: Vec<_> = points
            .iter()
            .map(|&[x, y]| format!("{:.1} {:.1}", across.place(x), down.place(y)))
            .collect();
        let (line, dots) = (places.join("L"), places.join("h0M"));
        let (hue, title) = (index * 137 % 360, escape(&format!("{}: {}", pack.name, mesh.name)));
        svg += &format!("<g class=\"curve\" stroke=\"hsl({hue} 60% 50%)\"><title>{title}</title>");
        svg += &format!("<path d=\"M{line}\"/><path class=\"dots\" d=\"M{dots}h0\"/></g>\n");
    }
    svg + "</svg>"
}

pub(super) fn bytes_by_kind(packs: &[PackStats]) -> String {
    let mut largest: Vec<_> = packs.iter().collect();
    largest.sort_by_key(|pack| Reverse(pack.bytes.total));
    let scale = 350.0 / largest.first().map_or(1, |pack| pack.bytes.total.max(1)) as f64;
    let mut svg = String::from(
        "<svg id=\"sizes\" viewBox=\"0 0 640 360\" role=\"img\" aria-label=\"Bytes by kind\">\n",
    );
    for (pack, y) in largest.iter().take(MOST_BARS).zip((6..).step_by(22)) {
        let hidden = pack.name.chars().count().saturating_sub(LABEL_CHARACTERS);
        let label = String::from_iter(
            (hidden > 0).then_some('…').into_iter().chain(pack.name.chars().skip(hidden)),
        );
        svg += &format!(
            "<text x=\"209\" y=\"{y}\" dy=\"12\" text-anchor=\"end\">{}</text>",
            escape(&label)
        );
        let mut x = 215.0;
        for (kind, size) in [
            ("geometry", pack.bytes.geometry),
            ("textures", pack.bytes.textures),
            ("clips", pack.bytes.clips),
            ("voxels", pack.bytes.voxels),
        ] {
            let (width, title) =
                (size as f64 * scale, format!("{}: {} of {kind}", escape(&pack.name), bytes(size)));
            svg += &format!(
                "<rect class=\"{kind}\" x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"16\"><title>{title}</title></rect>"
            );
            x += width;
        }
        svg += &format!(
            "<text x=\"{x:.1}\" y=\"{y}\" dx=\"5\" dy=\"12\">{}</text>\n",
            bytes(pack.bytes.total)
        );
    }
    svg + "</svg>"
}
