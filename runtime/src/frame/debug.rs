//! What a view can show besides the lit picture.

use nanomesh_shaders as shaders;

use super::raster::{HARDWARE, draw_bins, face_culling};
use super::shade::Shading;
use super::targets::{COLOR_FORMAT, Targets};
use crate::UnknownName;
use crate::gpu::{Bindings, RasterState, Recorder, Shader, clear_color, groups_8x8, keep_color};
use crate::lighting::LightingView;

const COLORS: Shader = Shader::new("debug::colors", "main");
const BOUNDS: Shader = Shader::new("debug::bounds", "line_end");

/// What a [`View`](crate::View) shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    pub(super) fn is_shaded(self) -> bool {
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

    pub(super) fn blends(self) -> bool {
        self.is_lit() || self == Self::Debug(DebugView::Albedo)
    }

    /// Whether it draws the hardware bins again, which must then hold every cluster.
    pub(super) fn redraws_bins(self) -> bool {
        matches!(self, Self::Debug(DebugView::Bounds | DebugView::Overdraw))
    }

    pub(super) fn code(self) -> u32 {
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

/// Returns the picture if it is not in the colour target.
pub(super) fn draw(
    recorder: &mut Recorder,
    shading: &Shading,
    targets: &Targets,
    view: DebugView,
) -> Option<wgpu::TextureView> {
    let (frame, color) = (shading.frame, Some(COLOR_FORMAT));
    let redraw = |render: &mut _, pipeline: &dyn Fn(&_) -> (Shader, RasterState)| {
        for phase in [shaders::PHASE_EARLY, shaders::PHASE_LATE] {
            draw_bins(render, (frame.scene, shading.lists, frame.bindings), phase, pipeline);
        }
    };
    if view == DebugView::Overdraw {
        // The shader's alpha is 0, so this blend adds.
        let (fragment, blend) =
            (Some("add_layer"), Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING));
        let mut render = recorder.render("debug", clear_color(&targets.color), None);
        redraw(&mut render, &|class| {
            (HARDWARE, RasterState { fragment, color, blend, ..face_culling(class) })
        });
        return None;
    }
    let shader = COLORS
        .with("exact", targets.exact.is_some())
        .with("deformed", frame.scene.uploaded.has_deformed);
    let output = Bindings::new().with("color", targets.exact.as_ref().unwrap_or(&targets.color));
    recorder.compute("debug").dispatch(
        shader,
        &[&output, frame.bindings],
        groups_8x8(frame.view.size),
    );
    if view == DebugView::Bounds {
        let (fragment, topology) = (Some("line_color"), wgpu::PrimitiveTopology::LineList);
        let mut render = recorder.render("debug", keep_color(&targets.color), None);
        redraw(&mut render, &|_| {
            (BOUNDS, RasterState { fragment, color, topology, ..Default::default() })
        });
    }
    targets.exact.clone()
}
