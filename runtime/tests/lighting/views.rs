//! The debug views.

use glam::Vec3;
use nanomesh_fixtures::{Material, solids};
use nanomesh_runtime::lighting::{Gi, LightingView};
use nanomesh_runtime::{Light, ViewMode};

use super::{rig, room};

#[test]
fn each_view_shows_its_own_picture() {
    let mut scene = room(&Material::matte([0.8, 0.4, 0.2]));
    scene.add(
        &solids::cube(0.6).translated(Vec3::new(1.0, 1.5, -1.0)),
        &Material::emitter([0.0, 3.0, 0.0]),
    );
    let mut rig = rig(Gi::Bricks, &scene);
    rig.renderer.scene.add_light(Light::point(Vec3::Y * 2.0, Vec3::splat(3.0)));
    let (wall, cube) = (Vec3::new(-0.5, 1.5, -2.0), Vec3::new(1.0, 1.5, -0.7));
    let mut pictures = Vec::new();
    let views = LightingView::ALL.iter().map(|&view| (view, 1));
    for (view, mip) in views.chain([(LightingView::FinalRadiance, 3)]) {
        (rig.view.mode, rig.lighting().debug_mip) = (ViewMode::Lighting(view), mip);
        pictures.push(rig.settled());
        let (point, expected) = match view {
            LightingView::VoxelAlbedo => (wall, Vec3::new(0.8, 0.4, 0.2)),
            LightingView::VoxelNormals => (wall, Vec3::new(0.5, 0.5, 1.0)),
            LightingView::VoxelEmissive => (cube, Vec3::Y * 3.0),
            _ => continue,
        };
        assert!(rig.at(point).abs_diff_eq(expected, 0.03), "{view:?}: {}", rig.at(point));
    }
    for (index, picture) in pictures.iter().enumerate() {
        assert!(picture.mean() > 0.01, "view {index} is black");
        assert!(
            pictures[..index].iter().all(|other| picture.distance(other) > 0.003),
            "view {index}"
        );
    }
}
