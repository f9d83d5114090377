//! Damaged files either fail by name or give a pack that verifies.

use nanomesh_cooker::Settings;
use nanomesh_fixtures::{Gltf, Material, Node, Rng, solids};
use serde_json::{Value, json};

use super::rigs::rigged;
use crate::support::*;

/// Has a little of everything.
fn sampler() -> Gltf {
    let mut gltf = rigged(&[([0, 1, 0, 0], [0.5, 0.5, 0.0, 0.0])]);
    let texture = gltf.texture([20, 20], |x, y| [x as u8 * 12, y as u8 * 12, 200, 255]);
    let material =
        gltf.material(&Material { normal_texture: Some(texture), ..with_base_color(texture) });
    let ball = gltf.mesh("ball", &[(&solids::sphere(1.0, 16, 10), Some(material))]);
    gltf.node(Node { instances: vec![glam::Mat4::IDENTITY; 2], ..Node::mesh(ball) });
    gltf.node(Node::camera(glam::Vec3::Z, glam::Vec3::ZERO, 40.0));
    gltf.node(Node::sun(glam::Vec3::NEG_Y, 1000.0));
    gltf
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<_> = match value {
        Value::Object(map) => {
            map.iter().map(|(key, child)| (format!("{at}/{key}"), child)).collect()
        }
        Value::Array(list) => {
            list.iter().enumerate().map(|(key, child)| (format!("{at}/{key}"), child)).collect()
        }
        _ => return,
    };
    for (pointer, child) in children {
        pointers(child, &pointer, found);
        found.push(pointer);
    }
}

/// Returns whether it cooked.
fn survives(project: &Project, glb: Vec<u8>, seed: u64) -> bool {
    let path = project.write("mutant.glb", glb).path("mutant.glb");
    let result = std::panic::catch_unwind(|| nanomesh_cooker::cook(path, &Settings::default()));
    match result.unwrap_or_else(|_| panic!("seed {seed} panics")) {
        Ok(cooked) => {
            let checked = cooked
                .open()
                .map_err(Into::into)
                .and_then(|pack| nanomesh_cooker::verify::verify(&pack));
            checked.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            true
        }
        Err(error) => {
            assert_mentions(&error.to_string(), &["mutant.glb"]);
            false
        }
    }
}

#[test]
fn changed_json_values() {
    let odd = json!([
        0,
        1,
        2,
        3,
        4,
        5,
        6,
        255,
        5120,
        5121,
        5123,
        5125,
        65536,
        4294967295u32,
        u64::MAX,
        -1,
        1e-30,
        1e30,
        "VEC2",
        "MAT4",
        null,
        [],
        {}
    ]);
    let (project, mut places) = (Project::new(), Vec::new());
    let mut gltf = sampler();
    let clean = gltf.json.clone();
    pointers(&clean, "", &mut places);
    let mutant = |&seed: &u64| {
        let mut random = Rng::new(seed);
        gltf.json = clean.clone();
        for _ in 0..1 + seed % 2 {
            let place = gltf.json.pointer_mut(&places[random.below(places.len())]);
            place.into_iter().for_each(|value| {
                *value = odd[random.below(odd.as_array().unwrap().len())].clone()
            });
        }
        survives(&project, gltf.to_glb(), seed)
    };
    let cooked = (0..1500).filter(mutant).count();
    assert!((100..1400).contains(&cooked), "{cooked} cooked");
}

#[test]
fn changed_and_missing_bytes() {
    let (project, clean) = (Project::new(), sampler().to_glb());
    let mutant = |&seed: &u64| {
        let (mut random, mut glb) = (Rng::new(seed), clean.clone());
        (0..1 + seed % 4).for_each(|_| glb[random.below(clean.len())] = random.bits() as u8);
        glb.truncate(if seed % 10 == 0 { random.below(clean.len()) } else { clean.len() });
        survives(&project, glb, seed)
    };
    let cooked = (0..600).filter(mutant).count();
    assert!((50..550).contains(&cooked), "{cooked} cooked");
}
