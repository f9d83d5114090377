//! `KHR_materials_variants`.

use glam::{Affine3A, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node};
use nanomesh_runtime::format::VariantId;
use nanomesh_runtime::{Error, Item};

use crate::materials::card;
use crate::rig::{Bytes, Rig, assert_near, cook, open};

/// Two red cards, one over the other. The upper is green in "spring", and the lower blue in "winter".
pub fn seasons() -> Bytes {
    let mut gltf = Gltf::new();
    let [red, green, blue] = Vec3::AXES.map(|color| gltf.material(&Material::matte(color.into())));
    let [upper, lower] = [0.5, -0.5].map(|y| card(1.0).translated(Vec3::Y * y));
    let mesh = gltf.mesh("cards", &[(&upper, Some(red)), (&lower, Some(red))]);
    gltf.node(Node::mesh(mesh));
    gltf.variant("spring", &[(mesh, 0, green)]);
    gltf.variant("winter", &[(mesh, 1, blue)]);
    cook(&gltf)
}

#[test]
fn each_model_has_its_own_variant() {
    let (bytes, mut rig) = (seasons(), Rig::new(16, 16));
    let (pack, source) = (rig.load(&bytes), open(&bytes));
    let [left, _] = [-0.5, 0.5]
        .map(|x| rig.renderer.scene.spawn(pack, Affine3A::from_translation(Vec3::X * x)).unwrap());
    for (name, upper, lower) in
        [("spring", Vec3::Y, Vec3::X), ("winter", Vec3::X, Vec3::Z), ("", Vec3::X, Vec3::X)]
    {
        rig.renderer.scene.set_variant(left, source.table().find_variant(name)).unwrap();
        let picture = rig.picture("albedo");
        for ([x, y], color) in
            [([5, 5], upper), ([5, 10], lower), ([10, 5], Vec3::X), ([10, 10], Vec3::X)]
        {
            assert_near(picture[y * 16 + x], color, 1e-3);
        }
    }
    let missing = rig.renderer.scene.set_variant(left, Some(VariantId(2)));
    assert!(matches!(missing, Err(Error::NotFound(Item::Variant))));
}
