//! The figures of a pack that can be tabulated and compared, under their JSON names.

use super::PackStats;
use crate::text;

#[derive(Clone, Copy, Debug)]
pub(super) enum Unit {
    Count,
    Bytes,
    Mean,
    Share,
    Length,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Metric {
    pub name: &'static str,
    pub unit: Unit,
    pub read: fn(&PackStats) -> f64,
}

macro_rules! metrics {
    ($($name:literal: $unit:ident = $($field:ident).+,)*) => {
        &[$(Metric { name: $name, unit: Unit::$unit, read: |pack| pack.$($field).+ as f64 }),*]
    };
}

pub(super) const METRICS: &[Metric] = metrics! {
    "source_triangles": Count = source_triangles,
    "drawn_triangles": Count = drawn_triangles,
    "clusters": Count = hierarchy.clusters,
    "groups": Count = hierarchy.groups,
    "fill": Mean = hierarchy.fill,
    "depth": Count = hierarchy.depth,
    "roots": Count = hierarchy.roots,
    "error": Length = hierarchy.error,
    "stuck_groups.total": Count = hierarchy.stuck_groups.total,
    "stuck_groups.locks": Count = hierarchy.stuck_groups.locks,
    "stuck_groups.shape": Count = hierarchy.stuck_groups.shape,
    "useful_cones": Share = hierarchy.useful_cones,
    "primitives.px128": Count = primitives.px128,
    "primitives.px32": Count = primitives.px32,
    "primitives.px8": Count = primitives.px8,
    "bytes.total": Bytes = bytes.total,
    "bytes.geometry": Bytes = bytes.geometry,
    "bytes.clips": Bytes = bytes.clips,
    "bytes.far_field": Bytes = bytes.far_field,
    "bytes.textures": Bytes = bytes.textures,
    "bytes.voxels": Bytes = bytes.voxels,
    "gpu_bytes.total": Bytes = gpu_bytes.total,
    "gpu_bytes.geometry": Bytes = gpu_bytes.geometry,
    "gpu_bytes.far_field": Bytes = gpu_bytes.far_field,
    "gpu_bytes.textures": Bytes = gpu_bytes.textures,
    "gpu_bytes.voxels": Bytes = gpu_bytes.voxels,
    "materials": Count = materials,
    "textures": Count = textures,
    "clips": Count = clips,
};

/// The headings and metrics of a table of packs.
pub(super) fn columns() -> impl Iterator<Item = (&'static str, Metric)> {
    let columns = [
        ("triangles", "source_triangles"),
        ("drawn", "drawn_triangles"),
        ("clusters", "clusters"),
        ("fill", "fill"),
        ("depth", "depth"),
        ("roots", "roots"),
        ("stuck", "stuck_groups.total"),
        ("cones", "useful_cones"),
        ("128 px", "primitives.px128"),
        ("32 px", "primitives.px32"),
        ("8 px", "primitives.px8"),
        ("geometry", "bytes.geometry"),
        ("clips", "bytes.clips"),
        ("textures", "bytes.textures"),
        ("voxels", "bytes.voxels"),
        ("disk", "bytes.total"),
        ("GPU", "gpu_bytes.total"),
    ];
    columns.into_iter().filter_map(|(heading, name)| Some((heading, Metric::named(name)?)))
}

impl Metric {
    pub fn named(name: &str) -> Option<Self> {
        METRICS.iter().find(|metric| metric.name == name).copied()
    }

    pub fn show(&self, pack: &PackStats) -> String {
        self.unit.show((self.read)(pack))
    }
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Count => text::count(value as u64),
            Self::Bytes => text::bytes(value as u64),
            Self::Mean => format!("{value:.1}"),
            Self::Share => format!("{:.0}%", value * 100.0),
            Self::Length if value == 0.0 => "0".into(),
            Self::Length => format!("{value:.2e}"),
        }
    }
}
