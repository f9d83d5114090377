//! A scratch folder with assets in it, and the command run there.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};
use nanomesh_cooker::internals::Source;
use nanomesh_cooker::{CookError, Settings};
use nanomesh_fixtures::{Gltf, Material, Mesh, Node, TextureId, solids};
use nanomesh_format::Pack;
use serde_json::{Value, json};

pub const NANOMESH: &str = env!("CARGO_BIN_EXE_nanomesh");

pub struct Project(tempfile::TempDir);

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Like `path`, and makes its folder.
    fn place(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.place(name), bytes).unwrap();
        self
    }

    pub fn asset(&self, name: &str, gltf: &Gltf) -> &Self {
        gltf.write(self.place(name));
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn pack(&self, name: &str) -> Pack {
        let pack = Pack::open(self.path(name)).unwrap();
        pack.check_integrity().unwrap();
        pack
    }

    pub fn import(&self, name: &str) -> Result<Source, CookError> {
        nanomesh_cooker::internals::import(self.path(name), &Settings::default())
    }

    pub fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(self.path(""));
        command
    }

    /// Runs `nanomesh` with the words of `line`.
    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(NANOMESH, &Vec::from_iter(line.split(' '))))
    }

    /// Runs `nanomesh cook` and returns the status of each asset, in order.
    pub fn cook(&self, line: &str) -> String {
        let report = self.run(&format!("cook {line} --json")).json();
        let assets = report["assets"].as_array().unwrap().iter();
        Vec::from_iter(assets.map(|asset| asset["status"].as_str().unwrap())).join(" ")
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, &[])
    }

    /// Checks the exit code, and that standard error has each of `words`.
    #[track_caller]
    pub fn exits(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert_mentions(&self.stderr, words);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}

pub fn import(gltf: &Gltf) -> Result<Source, CookError> {
    Project::new().asset("asset.glb", gltf).import("asset.glb")
}

#[track_caller]
pub fn assert_refused(result: Result<Source, CookError>, words: &[&str]) {
    assert_mentions(&result.map(drop).expect_err("it should be refused").to_string(), words);
}

pub fn cook_with(gltf: &Gltf, change: impl FnOnce(&mut Settings)) -> Pack {
    let mut settings = Settings::default();
    change(&mut settings);
    nanomesh_cooker::cook_bytes("asset.glb", gltf.to_glb(), &settings).unwrap().open().unwrap()
}

pub fn cube() -> Gltf {
    Gltf::of(&solids::cube(1.0))
}

/// A sphere of about `segments` squared triangles.
pub fn ball(segments: u32) -> Gltf {
    Gltf::of(&solids::sphere(1.0, segments, segments / 2))
}

/// `mesh` with the material that `material` makes.
pub fn painted(mesh: &Mesh, material: impl FnOnce(&mut Gltf) -> Material) -> Gltf {
    let mut gltf = Gltf::new();
    let material = material(&mut gltf);
    let material = gltf.material(&material);
    let mesh = gltf.mesh("painted", &[(mesh, Some(material))]);
    gltf.node(Node::mesh(mesh));
    gltf
}

pub fn with_base_color(texture: TextureId) -> Material {
    Material { base_color_texture: Some(texture), ..Material::matte([1.0; 3]) }
}

/// A cube whose base colour is the image at `uri`.
pub fn cube_with_image(uri: &str) -> Gltf {
    let mut gltf = painted(&solids::cube(1.0), |_| with_base_color(TextureId(0)));
    gltf.push("images", json!({ "uri": uri }));
    gltf.push("textures", json!({ "source": 0 }));
    gltf
}

pub fn image_file(format: ImageFormat, side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let image = DynamicImage::from(RgbaImage::from_fn(side, side, |x, y| Rgba(texel(x, y))));
    let mut file = Cursor::new(Vec::new());
    image.into_rgb8().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// A PNG of a faint ramp from one grey.
pub fn png(grey: u8) -> Vec<u8> {
    image_file(ImageFormat::Png, 32, |x, _| [grey ^ x as u8; 4])
}

/// The JSON of a mesh's first primitive.
pub fn primitive(gltf: &mut Gltf) -> &mut Value {
    &mut gltf.json["meshes"][0]["primitives"][0]
}

/// The JSON of the accessor behind one of that primitive's attributes.
pub fn attribute<'a>(gltf: &'a mut Gltf, name: &str) -> &'a mut Value {
    let index = primitive(gltf)["attributes"][name].as_u64().unwrap();
    &mut gltf.json["accessors"][index as usize]
}
