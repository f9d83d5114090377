//! What a view can show.

use nanomesh_shaders as shaders;

use super::LightingView;
use crate::named::UnknownName;

/// What a [`View`](crate::View) shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViewMode {
    /// The picture.
    #[default]
    Lit,
    /// Geometry or materials, with no lighting and no jitter.
    Debug(DebugView),
    /// The inner state of shadows and global illumination.
    Lighting(LightingView),
}

named_enum! {
    /// A picture of geometry or materials. All but `Albedo` show blended surfaces as opaque.
    pub enum DebugView {
        /// The base colour.
        Albedo = "albedo",
        /// The shading normal in world space, from -1 to 1.
        Normals = "normals",
        /// The distance from the eye, or from an orthographic camera's plane, in 32-bit floats.
        Depth = "depth",
        /// A colour per cluster.
        Clusters = "clusters",
        /// A colour per triangle.
        Triangles = "triangles",
        /// A colour per level: red for the source, then through green to blue.
        Lod = "lod",
        /// A colour per instance.
        Instances = "instances",
        /// A colour per material.
        Materials = "materials",
        /// The shading tiles, and a colour per shading bin.
        Tiles = "tiles",
        /// A colour per page.
        Pages = "pages",
        /// The box that each drawn cluster was culled by.
        Bounds = "bounds",
        /// The layers of triangles that survive culling: from red through yellow to white.
        Overdraw = "overdraw",
    }
}

impl DebugView {
    /// Whether it comes from the materials' own shaders.
    pub(crate) fn is_shaded(self) -> bool {
        matches!(self, Self::Albedo | Self::Normals)
    }
}

impl ViewMode {
    /// Every mode.
    pub fn all() -> impl Iterator<Item = Self> {
        let debug = DebugView::ALL.iter().copied().map(Self::Debug);
        [Self::Lit]
            .into_iter()
            .chain(debug)
            .chain(LightingView::ALL.iter().copied().map(Self::Lighting))
    }

    /// The name in flags and scene files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lit => "lit",
            Self::Debug(view) => view.name(),
            Self::Lighting(view) => view.name(),
        }
    }

    pub(crate) fn is_lit(self) -> bool {
        !matches!(self, Self::Debug(_))
    }

    pub(crate) fn blends(self) -> bool {
        self.is_lit() || self == Self::Debug(DebugView::Albedo)
    }

    /// Whether it draws the hardware bins again, which must then hold every cluster.
    pub(crate) fn redraws_bins(self) -> bool {
        matches!(self, Self::Debug(DebugView::Bounds | DebugView::Overdraw))
    }

    pub(crate) fn code(self) -> u32 {
        let Self::Debug(view) = self else { return shaders::DEBUG_NONE };
        match view {
            DebugView::Albedo => shaders::DEBUG_ALBEDO,
            DebugView::Normals => shaders::DEBUG_NORMALS,
            DebugView::Depth => shaders::DEBUG_DEPTH,
            DebugView::Clusters => shaders::DEBUG_CLUSTERS,
            DebugView::Triangles => shaders::DEBUG_TRIANGLES,
            DebugView::Lod => shaders::DEBUG_LOD,
            DebugView::Instances => shaders::DEBUG_INSTANCES,
            DebugView::Materials => shaders::DEBUG_MATERIALS,
            DebugView::Tiles => shaders::DEBUG_TILES,
            DebugView::Pages => shaders::DEBUG_PAGES,
            DebugView::Bounds => shaders::DEBUG_BOUNDS,
            DebugView::Overdraw => shaders::DEBUG_OVERDRAW,
        }
    }
}

impl std::str::FromStr for ViewMode {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let unknown = || UnknownName { expected: Self::all().map(Self::name).collect() };
        Self::all().find(|mode| mode.name() == name).ok_or_else(unknown)
    }
}
