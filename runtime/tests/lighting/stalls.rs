//! Pipelines are compiled before the frames that need them, or beside those.

use std::sync::{Arc, Mutex};

use glam::Vec3;
use nanomesh_fixtures::{Alpha, Gltf, Material, character, rooms, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Camera, Light, Player, Profile, Task, Threads};

use super::{GPU, Rig};

fn yard(gi: Gi, threads: Threads) -> Rig {
    let mut rig = Rig::with_threads(&GPU, gi, [48, 48], threads);
    rig.lighting().offline = false;
    rig.add(&rooms::ground(6.0, 0.5));
    rig.renderer.scene.add_light(Light::sun(Vec3::NEG_ONE, Vec3::ONE));
    rig.camera = Camera::look_at(Vec3::new(0.0, 1.0, 3.0), Vec3::Y, 1.0);
    rig
}

/// A skinned figure, and a box of each alpha mode with a map.
fn add_new_kinds(rig: &mut Rig) {
    let mut boxes = Gltf::new();
    let base_color_texture = Some(boxes.texture([2; 2], |x, _| [255, 0, 0, 100 + 100 * x as u8]));
    for (x, alpha) in [(-1.0, Alpha::Opaque), (-0.5, Alpha::Mask(0.5)), (1.0, Alpha::Blend)] {
        let material = Material { base_color_texture, alpha, ..Material::matte([1.0; 3]) };
        boxes.add(&solids::cube(0.4).translated(Vec3::new(x, 0.5, 0.0)), &material);
    }
    rig.add(&boxes);
    let figure = rig.add(&character::character(2000, 1));
    rig.renderer.scene.animate(figure, &Player::looping(0).at(0.4)).unwrap();
}

#[test]
fn no_frame_compiles_anything_after_a_warm_up() {
    for (gi, profile) in [(Gi::Bricks, Profile::Desktop), (Gi::Cones, Profile::Mobile)] {
        let mut rig = yard(gi, Threads::Own);
        rig.renderer.settings.profile = profile;
        add_new_kinds(&mut rig);
        let warm_up = rig.renderer.warm_up(&rig.view, wgpu::TextureFormat::Rgba8Unorm);
        warm_up.wait();
        assert!(warm_up.total() > 20 && warm_up.remaining() == 0, "{warm_up:?}");
        rig.settled();
        GPU.screenshot(&mut rig.renderer, &mut rig.view);
        assert_eq!(rig.stats().pipeline_stalls, 0, "{gi:?}");
    }
}

#[test]
fn frames_go_on_while_new_kinds_and_the_first_skin_are_compiled() {
    let held = Arc::new(Mutex::new(Vec::<Task>::new()));
    let queue = held.clone();
    let mut rig = yard(Gi::Off, Threads::host(move |task| queue.lock().unwrap().push(task)));
    rig.frame();
    add_new_kinds(&mut rig);
    // GL has one context, so there a host warms up after it adds a pack.
    let compiles_beside = GPU.adapter.get_info().backend != wgpu::Backend::Gl;
    if !compiles_beside {
        rig.renderer.warm_up(&rig.view, wgpu::TextureFormat::Rgba8Unorm).wait();
    }
    let stalls = rig.stats().pipeline_stalls;
    (0..3).for_each(|_| rig.frame());
    assert_eq!(rig.stats().pipelines_compiling > 0, compiles_beside);
    let settled = (0..500).any(|_| {
        std::mem::take(&mut *held.lock().unwrap()).into_iter().for_each(|task| task());
        rig.frame();
        rig.renderer.is_settled(&rig.view)
    });
    assert_eq!((settled, rig.stats().pipeline_stalls), (true, stalls));

    let mut at_once = yard(Gi::Off, Threads::Own);
    add_new_kinds(&mut at_once);
    let (picture, expected) = (rig.picture(), at_once.settled());
    assert!(picture.distance(&expected) < 0.02 * expected.mean());
}
