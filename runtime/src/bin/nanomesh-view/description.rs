//! Scene files. A pack given on its own is a scene of one instance.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use glam::{Affine3A, DAffine3, DVec3, EulerRot, Quat, Vec3};
use nanomesh_runtime::{Light, Settings};
use serde::Deserialize;

use crate::args::{Args, has_extension};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    pub sky: Option<SkySource>,
    pub sky_intensity: Option<f32>,
    pub camera: CameraEntry,
    #[serde(rename = "instance")]
    pub instances: Vec<InstanceEntry>,
    #[serde(rename = "light")]
    pub lights: Vec<LightEntry>,
    pub settings: Settings,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "the sky must be [r, g, b] or the path of an image")]
pub enum SkySource {
    Color(Vec3),
    Image(PathBuf),
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraEntry {
    pub eye: Option<DVec3>,
    pub target: Option<DVec3>,
    /// Vertical, in degrees.
    pub fov: Option<f32>,
    /// Makes the camera orthographic, with a picture this high.
    pub height: Option<f32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstanceEntry {
    pub pack: PathBuf,
    /// One mesh by name, rather than the pack's whole scene.
    pub mesh: Option<String>,
    #[serde(default)]
    translation: DVec3,
    /// Degrees about X, then Y, then Z.
    #[serde(default)]
    rotation: Vec3,
    scale: Option<Scale>,
    /// Copies each way along X and Z.
    pub grid: Option<u32>,
    pub spacing: Option<f32>,
    pub animation: Option<Choice>,
    pub time: Option<f32>,
    pub variant: Option<Choice>,
    /// Whether it casts shadows, and whether it is in the voxel scene.
    pub shadows: Option<bool>,
    pub gi: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "a scale must be a number or [x, y, z]")]
enum Scale {
    Even(f32),
    PerAxis(Vec3),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "an animation or a variant must be a name or an index")]
pub enum Choice {
    Index(usize),
    /// Where nothing has this name, it may spell an index.
    Name(String),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LightEntry {
    kind: LightShape,
    #[serde(default)]
    position: DVec3,
    direction: Option<Vec3>,
    color: Option<Vec3>,
    /// Lux for a sun, else candela.
    intensity: f32,
    range: Option<f32>,
    /// Degrees from a spot's axis at which it starts to fade, and at which it ends.
    angles: Option<[f32; 2]>,
    pub shadows: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LightShape {
    Sun,
    Point,
    Spot,
}

impl Description {
    /// The input, with the flags laid over it.
    pub fn from_args(args: &Args) -> Result<Self> {
        let mut scene =
            Self::read(&args.input).with_context(|| args.input.display().to_string())?;
        args.apply_to(&mut scene.settings);
        scene.sky = args.sky.clone().or(scene.sky);
        let CameraEntry { eye, target, fov, height } = scene.camera;
        let height = height.filter(|_| args.fov.is_none());
        scene.camera = CameraEntry {
            eye: args.eye.or(eye),
            target: args.target.or(target),
            fov: args.fov.or(fov),
            height,
        };
        let CameraEntry { eye, target, .. } = scene.camera;
        ensure!(eye.is_none() || eye != target, "the eye and the target are the same point");
        for instance in &mut scene.instances {
            instance.animation =
                args.animation.clone().map(Choice::Name).or(instance.animation.take());
            instance.time = args.time.or(instance.time);
            instance.variant = args.variant.clone().map(Choice::Name).or(instance.variant.take());
        }
        Ok(scene)
    }

    fn read(path: &Path) -> Result<Self> {
        if has_extension(path, "glb") || has_extension(path, "gltf") {
            bail!("this is glTF; make a pack of it with `nanomesh cook` first");
        } else if !has_extension(path, "toml") {
            let instance = InstanceEntry { pack: path.into(), ..Default::default() };
            return Ok(Self { instances: vec![instance], ..Default::default() });
        }
        let mut scene: Self = toml::from_str(&std::fs::read_to_string(path)?)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        scene.instances.iter_mut().for_each(|instance| instance.pack = folder.join(&instance.pack));
        if let Some(SkySource::Image(image)) = &mut scene.sky {
            *image = folder.join(&image);
        }
        scene.check().map(|()| scene)
    }

    fn check(&self) -> Result<()> {
        let CameraEntry { fov, height, .. } = self.camera;
        ensure!(
            fov.is_none_or(|fov| fov > 0.0 && fov < 180.0),
            "camera.fov must lie between 0 and 180"
        );
        ensure!(height.is_none_or(|height| height > 0.0), "camera.height must be over 0");
        ensure!(self.settings.pixel_error >= 0.0, "settings.pixel_error cannot be negative");
        ensure!(self.settings.device_factor > 0.0, "settings.device_factor must be over 0");
        let sane =
            |instance: &InstanceEntry| instance.grid.is_none_or(|grid| (1..=2000).contains(&grid));
        ensure!(self.instances.iter().all(sane), "an instance's grid must be from 1 to 2000");
        Ok(())
    }
}

impl Choice {
    /// Its index among the pack's `names` of this kind.
    pub fn among<'a>(&self, kind: &str, names: impl Iterator<Item = &'a str>) -> Result<usize> {
        let names = Vec::from_iter(names);
        let (index, asked) = match self {
            Self::Index(index) => (Some(*index), index.to_string()),
            Self::Name(name) => {
                (names.iter().position(|it| it == name).or(name.parse().ok()), format!("{name:?}"))
            }
        };
        let missing = || format!("no {kind} {asked}; the pack has {}: {names:?}", names.len());
        index.filter(|&index| index < names.len()).with_context(missing)
    }
}

impl InstanceEntry {
    pub fn transform(&self) -> DAffine3 {
        let scale = match self.scale.unwrap_or(Scale::Even(1.0)) {
            Scale::Even(scale) => Vec3::splat(scale),
            Scale::PerAxis(scale) => scale,
        };
        let Vec3 { x, y, z } = self.rotation.map(f32::to_radians);
        let turn = Quat::from_euler(EulerRot::ZYX, z, y, x);
        let linear = Affine3A::from_scale_rotation_translation(scale, turn, Vec3::ZERO);
        DAffine3 { translation: self.translation, ..linear.as_daffine3() }
    }
}

impl LightEntry {
    pub fn light(&self, origin: DVec3) -> Light {
        let position = (self.position - origin).as_vec3();
        let strength = self.color.unwrap_or(Vec3::ONE) * self.intensity;
        let direction = self.direction.unwrap_or(Vec3::NEG_Y);
        let angles = self.angles.unwrap_or([0.0, 45.0]).map(f32::to_radians);
        let mut light = match self.kind {
            LightShape::Sun => Light::sun(direction, strength),
            LightShape::Point => Light::point(position, strength),
            LightShape::Spot => Light::spot(position, direction, strength, angles),
        };
        light.emitter.range = self.range.unwrap_or(f32::INFINITY);
        light
    }
}
