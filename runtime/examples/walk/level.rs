//! Cooks the assets and places them. A game would cook in its build, and call `Asset::open`.

use nanomesh_fixtures::{Gltf, Rng, glade};
use nanomesh_runtime::glam::{Affine3A, Quat, Vec3, Vec4};
use nanomesh_runtime::{
    Asset, Bindings, Displacement, Light, ModelId, PackId, Ray, Renderer, Scene, Sky,
};

use crate::Result;

/// Bends a tree by the square of the height, in gusts that travel through the forest. Its first value
/// is how much it yields.
const WIND: &str = "
    import package::hook_inputs::Vertex;

    fn displace(vertex: Vertex) -> vec3f {
        let height = max(vertex.position.y - vertex.origin.y, 0.0) / 8.0;
        let gust = sin(vertex.time * 1.3 - vertex.origin.x * 0.2);
        let flutter = sin(vertex.time * 4.0 + vertex.position.zxy * 2.0);
        return (vec3f(0.4, 0.0, 0.15) * gust + flutter * 0.04) * (height * height * vertex.values.x);
    }";
const SWAY: Displacement = Displacement { largest: 0.6, wavelength: 12.0 };

pub struct Level {
    pub house: ModelId,
    pub hero: ModelId,
}

fn load(scene: &mut Scene, name: &str, gltf: &Gltf) -> Result<PackId> {
    let cooked = nanomesh_cooker::cook_bytes(name, gltf.to_glb(), &Default::default())?;
    Ok(scene.add_pack(Asset::from_source(name, cooked.pack)?)?)
}

pub fn build(renderer: &mut Renderer) -> Result<Level> {
    let wind = renderer.add_vertex_hook(WIND, Bindings::new(), SWAY)?;
    let scene = &mut renderer.scene;
    scene.set_sky(Sky::color(Vec3::new(0.1, 0.16, 0.3)));
    scene.add_light(Light::sun(Vec3::new(0.7, -0.5, -0.4), Vec3::new(2.0, 1.3, 0.7)));
    let land = load(scene, "land", &glade::land())?;
    scene.spawn(land, Affine3A::IDENTITY)?;

    let (tree, mut rng) = (load(scene, "tree", &glade::tree())?, Rng::new(1));
    for cell in 0..400 {
        let spot = Vec3::new((cell % 20) as f32 - 9.5, 0.0, (cell / 20) as f32 - 9.5) * 7.0
            + rng.vec3(-2.0..2.0);
        let is_on_the_path = spot.x.abs() < 2.5 && spot.z > 0.0;
        if spot.length() < 9.0 || is_on_the_path {
            continue;
        }
        let down = Ray::new(spot.with_y(20.0), Vec3::NEG_Y);
        let Some(ground) = scene.cast_ray_filtered(down, 0.05, |it| it.instance.pack == land)?
        else {
            continue;
        };
        let (size, turn) =
            (Vec3::splat(rng.range(0.8..1.2)), Quat::from_rotation_y(rng.range(0.0..6.3)));
        let foot = ground.position - Vec3::Y * 0.1;
        let model =
            scene.spawn(tree, Affine3A::from_scale_rotation_translation(size, turn, foot))?;
        scene.set_vertex_hook(model, Some(wind))?;
        scene.set_hook_values(model, Vec4::X * rng.range(0.7..1.1))?;
    }

    let (house, walker) =
        (load(scene, "house", &glade::house())?, load(scene, "walker", &glade::walker())?);
    Ok(Level {
        house: scene.spawn(house, Affine3A::IDENTITY)?,
        hero: scene.spawn(walker, Affine3A::IDENTITY)?,
    })
}
