//! The scenes, and the camera's path through each.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use glam::{Affine3A, Mat4, Quat, Vec2, Vec3};
use nanomesh_fixtures::city::{BLOCK, City};
use nanomesh_fixtures::{Gltf, Material, Mesh, Node, Rng, character, shapes, solids};
use nanomesh_runtime::Camera;

use crate::bench::dragon;
use crate::bench::files::{cooked, generated};
use crate::shell;

pub const FOV: f32 = std::f32::consts::FRAC_PI_3;
/// The frames of a path.
pub const FRAMES: usize = 240;
/// Characters in the crowd.
pub const CROWD: usize = 1000;
const TOKYO: &str = "../shared/corpus/scenes/LittlestTokyo/LittlestTokyo.glb";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Scene {
    /// 100 dragons on a ground: 87 million triangles
    Field,
    /// 400 buildings of 50 designs and 50 materials: 160 million triangles, 20 million distinct
    City,
    /// 1,600 copies of Littlest Tokyo from ../shared, at rest: 227 million triangles
    Town,
    /// 100,000 rocks: 1.2 billion triangles
    Swarm,
    /// 1,000 separately animated characters: 100 million triangles
    Crowd,
    /// A wall of 200 rocks with a textured material each, against the same with one
    Materials,
    #[value(skip)]
    OneMaterial,
}

impl Scene {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Generates and cooks the scene.
    pub fn pack(self) -> Result<PathBuf> {
        if self == Self::Town {
            let copy = shell::scratch("bench")?.join("tokyo.glb");
            std::fs::copy(TOKYO, &copy).context(TOKYO)?;
            return cooked(&copy);
        }
        cooked(&generated(&self.name(), || self.generate())?)
    }

    fn generate(self) -> Result<Gltf> {
        Ok(match self {
            Self::Field => scattered(&dragon::mesh()?, [10, 10], 2.5, 10.0, -0.53),
            Self::City => {
                City { blocks: 20, designs: 50, triangles: 400_000, materials: 50 }.scene()
            }
            Self::Swarm => {
                scattered(&Mesh { uvs: None, ..shapes::rock(1, 12_000) }, [400, 250], 3.0, 0.8, 0.5)
            }
            Self::Crowd => character::character(100_000, 20),
            Self::Materials => wall(200),
            Self::OneMaterial => wall(1),
            Self::Town => bail!("the town is a real asset"),
        })
    }

    /// Where copy `index` of the pack stands, if there is one.
    pub fn copy(self, index: usize) -> Option<Affine3A> {
        let cell = Vec3::new((index % 40) as f32, 0.0, (index / 40) as f32);
        let (count, place, scale) = match self {
            Self::Crowd => (CROWD, cell * 2.0, 1.0),
            Self::Town => (1600, cell * 14.0 + Vec3::new(-280.0, 4.2, -280.0), 0.02),
            _ => (1, Vec3::ZERO, 1.0),
        };
        (index < count)
            .then(|| Affine3A::from_translation(place) * Affine3A::from_scale(Vec3::splat(scale)))
    }

    pub fn camera(self, frame: usize) -> Camera {
        let t = frame as f32 / FRAMES as f32;
        let (eye, target) = match self {
            Self::Field => (Vec3::new(-2.0 + 14.0 * t, 4.0, -3.0), Vec3::new(12.0, 0.0, 10.0)),
            // Down a street at 15 m/s, looking from side to side.
            Self::City => {
                let eye = Vec3::new(10.0 * BLOCK, 4.0, 60.0 * t + BLOCK);
                (eye, eye + Vec3::new(40.0 * (t * 6.0).sin(), 10.0, 100.0))
            }
            Self::Town => {
                (Vec3::new(3.0 + 30.0 * t, 14.0, 5.0 + 25.0 * t), Vec3::new(100.0, 0.0, 100.0))
            }
            Self::Swarm => (Vec3::new(20.0 + 60.0 * t, 25.0, -10.0), Vec3::new(160.0, 0.0, 110.0)),
            Self::Materials | Self::OneMaterial => {
                (Vec3::new(9.5 + t, 4.5, 9.0), Vec3::new(9.5, 4.5, 0.0))
            }
            Self::Crowd => (Vec3::new(30.0 + 16.0 * t, 4.0, 52.0), Vec3::new(40.0, 0.0, 30.0)),
        };
        Camera::look_at(eye, target, FOV)
    }
}

/// A grid of copies of `mesh`, each turned at random, on a ground.
fn scattered(mesh: &Mesh, [columns, rows]: [u32; 2], spacing: f32, scale: f32, lift: f32) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::new(1));
    let [stone, grass] = [[0.7, 0.6, 0.5], [0.2, 0.3, 0.15]]
        .map(|color| Some(gltf.material(&Material::matte(color))));
    let copy = gltf.mesh("copy", &[(mesh, stone)]);
    for index in 0..columns * rows {
        let place =
            Vec3::new((index % columns) as f32 * spacing, lift, (index / columns) as f32 * spacing);
        let turn = Quat::from_rotation_y(rng.range(0.0..std::f32::consts::TAU));
        gltf.node(Node::mesh(copy).placed(Mat4::from_scale_rotation_translation(
            Vec3::splat(scale),
            turn,
            place,
        )));
    }
    let size = Vec2::new(columns as f32, rows as f32) * spacing;
    let ground = gltf.mesh("ground", &[(&solids::plane(size * 2.0, 32, 32), grass)]);
    gltf.node(Node::mesh(ground).at(Vec3::new(size.x, 0.0, size.y) * 0.5));
    gltf
}

/// 20 by 10 rocks that take `materials` textures in turn.
fn wall(materials: usize) -> Gltf {
    let (mut gltf, rock) = (Gltf::new(), shapes::rock(1, 3000));
    let textured = |index: usize| {
        let base_color_texture =
            Some(gltf.texture([256; 2], |x, y| [x as u8, y as u8, index as u8, 255]));
        gltf.material(&Material { base_color_texture, ..Material::matte([1.0; 3]) })
    };
    let materials: Vec<_> = (0..materials).map(textured).collect();
    for (index, &material) in (0..200).zip(materials.iter().cycle()) {
        let mesh = gltf.mesh("rock", &[(&rock, Some(material))]);
        let place =
            Mat4::from_translation(Vec3::new((index % 20) as f32, (index / 20) as f32, 0.0));
        gltf.node(Node::mesh(mesh).placed(place * Mat4::from_scale(Vec3::splat(0.7))));
    }
    gltf
}
