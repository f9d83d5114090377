//! Pictures of one pack, taken by the viewer from a fixed direction.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use nanomesh_format::{Aabb, Pack, Pose, stretch};
use serde_json::json;

use crate::shell;

const FOV_DEGREES: f32 = 20.0;
const TO_EYE: Vec3 = Vec3::new(0.55, 0.35, 0.758);
const LIGHTING: &str = r#"
sky = [0.3, 0.4, 0.6]
settings.lighting = { gi = "off", shadows = { enabled = false } }
"#;

#[derive(Clone)]
pub struct Studio {
    pack: PathBuf,
    bounds: Aabb,
    /// Where its light travels.
    pub sun: Vec3,
    /// About how many pixels the diagonal spans where the first far field takes over.
    pub hand_over: Option<f32>,
}

/// A square of linear RGB, and what was drawn for it.
#[derive(Default)]
pub struct Picture {
    size: u32,
    pixels: Vec<Vec3>,
    pub triangles: u64,
    pub voxels: u64,
}

impl Studio {
    pub fn new(path: &Path) -> Result<Self> {
        let pack = Pack::open(path)?;
        let graph = &pack.table().graph;
        let bounds = graph.scenes.first().context("the model has no scene")?.bounds;
        let placements = graph.placements(0, &Pose::rest(graph).world_from_nodes(graph));
        let hand_over = pack.table().far_fields.first().map(|far_field| {
            let placed =
                placements.iter().find(|placed| far_field.mesh.as_ref() == Some(&placed.mesh));
            let error =
                far_field.error * placed.map_or(1.0, |placed| stretch(&placed.world_from_mesh));
            bounds.size().length() / error
        });
        Ok(Self { pack: path.into(), bounds, sun: Vec3::new(-0.3, -0.8, -0.52), hand_over })
    }

    /// At a `distance` of 1, the diagonal spans the picture.
    pub fn draw(&self, size: u32, distance: f32, flags: &[&str]) -> Result<Picture> {
        let folder = shell::scratch("bench")?;
        let (scene, shot) = (folder.join("distance-scene.toml"), folder.join("distance.exr"));
        let reach = self.bounds.size().length() / 2.0 / (FOV_DEGREES / 2.0).to_radians().tan();
        let target = self.bounds.center();
        let (pack, eye, target) =
            (json!(self.pack), json!(target + TO_EYE * reach * distance), json!(target));
        let camera = format!("camera = {{ eye = {eye}, target = {target}, fov = {FOV_DEGREES} }}");
        let sun = format!(
            "light = [{{ kind = \"sun\", direction = {}, intensity = 2.5 }}]",
            json!(self.sun)
        );
        std::fs::write(
            &scene,
            format!("instance = [{{ pack = {pack} }}]\n{camera}\n{sun}{LIGHTING}"),
        )?;

        let mut viewer = Command::new(shell::binary("nanomesh-view")?);
        viewer.arg(&scene).args(["--json", "--size", &format!("{size}x{size}"), "--screenshot"]);
        let output = viewer.arg(&shot).args(flags).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let count = |name: &str| report[name].as_u64().with_context(|| format!("no {name}"));
        let pixels = bytemuck::cast_slice(&image::open(&shot)?.into_rgb32f()).to_vec();
        Ok(Picture {
            size,
            pixels,
            triangles: count("triangles_rasterized")?,
            voxels: count("voxels_rasterized")?,
        })
    }

    /// One where the source covers a pixel's centre, else zero.
    pub fn cover(&self, size: u32) -> Result<Picture> {
        let mut depth = self.draw(size, 1.0, &["--pixel-error", "0", "--view", "depth"])?;
        depth.pixels.iter_mut().for_each(|pixel| *pixel = Vec3::splat(f32::from(pixel.x > 0.0)));
        Ok(depth)
    }
}

impl Picture {
    /// Averaged down to a `size` that divides its own.
    pub fn shrunk(&self, size: u32) -> Self {
        let (mut pixels, factor) = (vec![Vec3::ZERO; (size * size) as usize], self.size / size);
        for (at, &pixel) in (0..).zip(&self.pixels) {
            let (x, y) = (at % self.size / factor, at / self.size / factor);
            pixels[(y * size + x) as usize] += pixel / (factor * factor) as f32;
        }
        Self { size, pixels, ..Self::default() }
    }

    /// The sum of all channels.
    pub fn light(&self) -> f64 {
        self.pixels.iter().map(|pixel| f64::from(pixel.element_sum())).sum()
    }

    /// Of the red channel.
    pub fn sum(&self) -> f64 {
        self.pixels.iter().map(|pixel| f64::from(pixel.x)).sum()
    }

    /// The mean difference from `truth` over the pixels that `cover` touches.
    pub fn error(&self, truth: &Self, cover: &Self) -> f64 {
        let covered =
            || self.differences(truth).zip(&cover.pixels).filter(|(_, cover)| cover.x > 0.0);
        covered().map(|(difference, _)| difference).sum::<f64>() / covered().count() as f64
    }

    /// Summed over all pixels.
    pub fn difference(&self, other: &Self) -> f64 {
        self.differences(other).sum()
    }

    /// The mean difference of the sRGB channels, out of 255.
    pub fn mean_difference(&self, other: &Self) -> f64 {
        let sum: f64 = self.channels(other).map(|it| f64::from(it.element_sum())).sum();
        sum / (3 * self.pixels.len()) as f64
    }

    /// Per pixel, the largest difference of an sRGB channel, out of 255.
    fn differences(&self, other: &Self) -> impl Iterator<Item = f64> {
        self.channels(other).map(|difference| difference.max_element().into())
    }

    fn channels(&self, other: &Self) -> impl Iterator<Item = Vec3> {
        let encode =
            |c: f32| if c <= 0.003_130_8 { 12.92 * c } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 };
        let srgb = move |linear: &Vec3| linear.clamp(Vec3::ZERO, Vec3::ONE).map(encode) * 255.0;
        self.pixels.iter().zip(&other.pixels).map(move |(a, b)| (srgb(a) - srgb(b)).abs())
    }
}
