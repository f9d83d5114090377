//! The command line.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use glam::{DVec3, UVec2};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Profile, Settings, UnknownName, ViewMode};

const EXAMPLES: &str = "Examples:
  nanomesh-view dragon.nmpack
  nanomesh-view dragon.nmpack --grid 10 --view lod --screenshot field.png
  nanomesh-view city.toml --profile mobile --frames 100 --json";

/// Shows a pack or a scene file in a window, or renders it to an image.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "nanomesh-view", version, after_help = EXAMPLES)]
pub struct Args {
    /// A .nmpack, or a .toml scene file
    #[arg(value_name = "PACK_OR_SCENE")]
    pub input: PathBuf,
    /// Render with no window, to a .png or to an .exr of linear light before exposure
    #[arg(long, value_name = "FILE", value_parser = image_path)]
    pub screenshot: Option<PathBuf>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: UVec2,
    /// Draw this many frames, instead of waiting until streaming and lighting have settled
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Once settled, move the camera this far over 240 frames or --frames, and report on those
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true, requires = "json")]
    pub fly: Option<DVec3>,
    /// During that flight, turn every sun this far about the vertical
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true, requires = "fly")]
    pub turn_sun: Option<f32>,
    /// During that flight, sway the top of every model but flat ground this far
    #[arg(long, value_name = "DISTANCE", requires = "fly")]
    pub wind: Option<f32>,
    /// Render with no window, and print counts and GPU times per pass
    #[arg(long)]
    pub json: bool,

    /// Where the camera is
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    pub target: Option<DVec3>,
    /// Its vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = |text: &str| number::<f32>(text, 0.001, 179.0))]
    pub fov: Option<f32>,
    /// Place N×N copies
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=2000))]
    pub grid: u32,
    /// The variant of the materials
    #[arg(long, value_name = "NAME_OR_INDEX")]
    pub variant: Option<String>,
    /// The clip to play
    #[arg(long, value_name = "NAME_OR_INDEX")]
    pub animation: Option<String>,
    /// The time in that clip, or in the first
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| number::<f32>(text, 0.0, f32::MAX))]
    pub time: Option<f32>,
    /// The sky's linear radiance, or a latitude-longitude .hdr or .exr image
    #[arg(long, value_name = "R,G,B|FILE", value_parser = sky)]
    pub sky: Option<crate::description::SkySource>,

    /// What to show
    #[arg(long, default_value = "lit", value_parser = named::<ViewMode>(ViewMode::all().map(ViewMode::name)))]
    pub view: ViewMode,
    /// The error of the drawn surface; 0 draws the source
    #[arg(long, value_name = "PX", value_parser = |text: &str| number::<f32>(text, 0.0, 1e6))]
    pub pixel_error: Option<f32>,
    /// The share of the width and height to draw, which anti-aliasing then upscales
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| number::<f32>(text, 0.5, 1.0))]
    pub render_scale: Option<f32>,
    /// Lower the render scale while frames take the GPU longer than this
    #[arg(long, value_name = "MS", value_parser = |text: &str| number::<f32>(text, 0.01, 1e6))]
    pub frame_budget: Option<f32>,
    /// How to rasterize and shade
    #[arg(long, value_parser = named::<Profile>(Profile::ALL.iter().map(|profile| profile.name())))]
    pub profile: Option<Profile>,
    /// Frustum, occlusion and cone culling
    #[arg(long, value_parser = switch())]
    pub culling: Option<bool>,
    /// GPU memory for cluster pages
    #[arg(long, value_name = "N")]
    pub pool_mib: Option<u32>,
    /// GPU memory for textures
    #[arg(long, value_name = "N")]
    pub texture_mib: Option<u32>,
    /// The tracer of indirect light
    #[arg(long, value_parser = named::<Gi>(Gi::ALL.iter().map(|gi| gi.name())))]
    pub gi: Option<Gi>,
    /// A fixed exposure instead of the automatic one; 0 shows a radiance of 1 as near white
    #[arg(long, value_name = "STOPS", allow_hyphen_values = true, value_parser = |text: &str| number::<f32>(text, -60.0, 60.0))]
    pub exposure: Option<f32>,
    /// Ask the device for no optional feature and only the default limits, as on a phone
    #[arg(long)]
    pub baseline: bool,
}

impl Args {
    /// Flags win over a scene file.
    pub fn apply_to(&self, settings: &mut Settings) {
        let bytes = |mib: u32| u64::from(mib) << 20;
        settings.pixel_error = self.pixel_error.unwrap_or(settings.pixel_error);
        settings.render_scale = self.render_scale.unwrap_or(settings.render_scale);
        settings.frame_budget_ms = self.frame_budget.or(settings.frame_budget_ms);
        settings.profile = self.profile.unwrap_or(settings.profile);
        settings.culling = self.culling.unwrap_or(settings.culling);
        settings.pool_bytes = self.pool_mib.map_or(settings.pool_bytes, bytes);
        settings.texture_bytes = self.texture_mib.map_or(settings.texture_bytes, bytes);
        settings.lighting.gi = self.gi.unwrap_or(settings.lighting.gi);
        if let Some(stops) = self.exposure {
            settings.exposure = nanomesh_runtime::Exposure { automatic: false, stops };
        }
    }

    /// The device to ask of `adapter`.
    pub fn device_descriptor(&self, adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        if self.baseline {
            Default::default()
        } else {
            nanomesh_runtime::Renderer::device_descriptor(adapter)
        }
    }
}

fn named<T>(names: impl Iterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = UnknownName> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

fn switch() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["on", "off"]).map(|name| name == "on")
}

fn number<T: FromStr + PartialOrd + Display + Copy>(
    text: &str,
    least: T,
    most: T,
) -> Result<T, String> {
    let value: T = text.trim().parse().map_err(|_| format!("`{text}` is no number"))?;
    let outside = || {
        if value < least { format!("the least is {least}") } else { format!("the most is {most}") }
    };
    (least..=most).contains(&value).then_some(value).ok_or_else(outside)
}

fn vector(text: &str) -> Result<DVec3, String> {
    let parts =
        text.split(',').map(|part| number(part, -1e18, 1e18)).collect::<Result<Vec<_>, _>>()?;
    <[f64; 3]>::try_from(parts).map(DVec3::from).map_err(|_| "expected three numbers".into())
}

fn sky(text: &str) -> Result<crate::description::SkySource, String> {
    use crate::description::SkySource;
    if has_extension(text.as_ref(), "hdr") || has_extension(text.as_ref(), "exr") {
        return Ok(SkySource::Image(text.into()));
    }
    let color = vector(text)?.as_vec3();
    (color.min_element() >= 0.0)
        .then_some(SkySource::Color(color))
        .ok_or("radiance cannot be negative".into())
}

fn size(text: &str) -> Result<UVec2, String> {
    let side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let size = text.split_once(['x', 'X']).and_then(|(x, y)| Some(UVec2::new(side(x)?, side(y)?)));
    size.ok_or("expected a width and a height, such as 1920x1080".into())
}

fn image_path(text: &str) -> Result<PathBuf, String> {
    let known = ["png", "exr"].iter().any(|extension| has_extension(text.as_ref(), extension));
    known.then(|| text.into()).ok_or("the name must end in .png or .exr".into())
}

pub fn has_extension(path: &std::path::Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
