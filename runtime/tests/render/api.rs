//! The scene as a game edits it.

use glam::{Affine3A, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, solids};
use nanomesh_runtime::format::{MaterialId, MeshId};
use nanomesh_runtime::{
    Asset, Camera, DebugView, Error, Headless, Item, Profile, Renderer, Scene, View, ViewMode,
};

use crate::materials::card;
use crate::rig::{Bytes, FOV, GPU, PROFILES, ROCK, Rig, assert_near, cook, covered};

pub fn painted_card(color: Vec3) -> Bytes {
    let mut gltf = Gltf::new();
    gltf.add(&card(1.0), &Material::matte(color.into()));
    cook(&gltf)
}

#[test]
fn instances_are_added_moved_hidden_and_removed_in_any_number() {
    let mut rig = Rig::new(40, 40);
    let pack = rig.load(&painted_card(Vec3::ONE));
    rig.camera.projection =
        nanomesh_runtime::Projection::Orthographic { height: 40.0, near: 0.0, far: 9.0 };
    let cell = |index: usize, z| {
        Affine3A::from_translation(Vec3::new(
            (index % 40) as f32 - 19.5,
            19.5 - (index / 40) as f32,
            z,
        ))
    };
    let ids = Vec::from_iter((0..1600).map(|index| rig.place(pack, cell(index, 0.0))));
    assert_eq!(covered(&rig.settled_distances()), 1600);
    let scene = &mut rig.renderer.scene;
    for (index, &id) in ids.iter().enumerate() {
        match index % 7 {
            0 => scene.set_transform(id, cell(index, 1.0)).unwrap(),
            2 => scene.set_visible(id, false).unwrap(),
            4 => scene.remove_instance(id).unwrap(),
            _ => {}
        }
    }
    assert!(matches!(scene.set_visible(ids[4], true), Err(Error::NotFound(Item::Instance))));
    assert!(matches!(
        scene.add_instance(pack, MeshId(1), cell(0, 0.0)),
        Err(Error::NotFound(Item::Mesh))
    ));
    scene.add_instance(pack, MeshId(0), Affine3A::from_scale(Vec3::NAN)).unwrap();
    rig.frame();
    for (index, distance) in rig.distances().into_iter().enumerate() {
        assert!(
            (distance - [2.0, 3.0, 0.0, 3.0, 0.0, 3.0, 3.0][index % 7]).abs() < 1e-3,
            "cell {index}"
        );
    }
    assert_eq!(rig.renderer.scene.bounds().max[2], 1.0);
}

#[test]
fn models_have_named_nodes_lights_and_cameras() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(9, 9));
    let mesh = gltf.mesh("crate", &[(&solids::cube(1.0), None)]);
    gltf.node(Node::mesh(mesh).named("left").at(Vec3::NEG_X * 4.0));
    gltf.node(Node::sun(Vec3::NEG_Y, 2.0));
    gltf.node(Node::camera(Vec3::new(-4.0, 0.0, 5.0), Vec3::NEG_X * 4.0, 30.0));
    let model = rig.spawn(&cook(&gltf));
    let scene = &mut rig.renderer.scene;
    scene.move_model(model, Affine3A::from_translation(Vec3::Y * 7.0)).unwrap();
    let node = scene.find_node(model, "left").unwrap();
    assert_eq!(
        Vec3::from(scene.world_from_node(model, node).unwrap().translation),
        Vec3::new(-4.0, 7.0, 0.0)
    );
    assert_eq!(scene.instance(scene.model_instances(model)[0]).unwrap().node, Some((model, node)));
    rig.camera = scene.model_camera(model).unwrap();
    for (visible, distance, lights) in [(false, 0.0, 0), (true, 4.5, 1)] {
        rig.renderer.scene.show_model(model, visible).unwrap();
        assert_near(rig.middle("depth"), Vec3::splat(distance), 1e-3);
        assert_eq!(rig.renderer.scene.lights().count(), lights);
    }
    rig.renderer.scene.despawn(model).unwrap();
    assert_eq!((rig.renderer.scene.lights().count(), covered(&rig.settled_distances())), (0, 0));
}

#[test]
fn an_override_changes_one_instance_and_ends_with_its_pack() {
    let mut rig = Rig::new(33, 9);
    let (red, green) = (rig.load(&painted_card(Vec3::X)), rig.load(&painted_card(Vec3::Y)));
    let [_, middle] = [-3.0, 0.0].map(|x| rig.place(red, Affine3A::from_translation(Vec3::X * x)));
    let scene = &mut rig.renderer.scene;
    let copy = scene.copy_material(scene.pack_material(green, MaterialId(0)).unwrap()).unwrap();
    scene.edit_material(copy, |material| material.factors.base_color[2] = 1.0).unwrap();
    scene.set_material(middle, Some(0), Some(copy)).unwrap();
    assert!(scene.set_material(middle, Some(1), None).is_err());
    assert_near(rig.middle("albedo"), Vec3::new(0.0, 1.0, 1.0), 1e-3);
    assert_near(rig.pixels()[4 * 33 + 5], Vec3::X, 1e-3);
    rig.renderer.scene.remove_pack(green).unwrap();
    assert_near(rig.middle("albedo"), Vec3::X, 1e-3);
}

#[test]
fn five_hundred_materials_each_keep_their_own_pixels() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(25, 20));
    let color =
        |index: usize| Vec3::new((index % 25) as f32 / 25.0, (index / 25) as f32 / 20.0, 0.5);
    for index in 0..500 {
        let base_color_texture = (index % 5 == 0)
            .then(|| gltf.texture([1; 2], |_, _| [255, 255, 255, (index / 5) as u8]));
        let at = Vec3::new((index % 25) as f32 - 12.0, 9.5 - (index / 25) as f32, 0.0);
        gltf.add(
            &card(1.0).translated(at),
            &Material { base_color_texture, ..Material::matte(color(index).into()) },
        );
    }
    rig.spawn(&cook(&gltf));
    rig.camera.projection =
        nanomesh_runtime::Projection::Orthographic { height: 20.0, near: 0.0, far: 9.0 };
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        (0..)
            .zip(rig.picture("albedo"))
            .for_each(|(index, pixel)| assert_near(pixel, color(index), 2e-3));
    }
}

#[test]
fn picking_names_what_is_under_a_pixel() {
    let mut rig = Rig::new(33, 33);
    let pack = rig.load(&ROCK);
    let [_, near] = [-4.0, -1.0].map(|z| rig.place(pack, Affine3A::from_translation(Vec3::Z * z)));
    let distance = rig.middle("depth").x;
    let [hit, sky, outside] = GPU.submit(|encoder| {
        [[16, 16], [0, 0], [40, 16]].map(|at| rig.renderer.pick(encoder, &rig.view, at))
    });
    assert_eq!([sky, outside].map(|pending| pending.get(&rig.renderer.scene)), [Some(None); 2]);
    let hit = hit.get(&rig.renderer.scene).unwrap().unwrap();
    assert!(
        hit.instance == near
            && hit.level > 0
            && hit.position.abs_diff_eq(Vec3::Z * (3.0 - distance), 0.01)
    );
    assert!(rig.drawn().iter().any(|drawn| (drawn.instance, drawn.cluster) == (near, hit.cluster)));
}

#[test]
fn two_views_share_a_frame_and_keep_their_own_state() {
    let mut rig = Rig::new(32, 32);
    rig.spawn(&ROCK);
    rig.load_everything();
    let (mut second, behind) =
        (View::new(20, 30), Camera::look_at(Vec3::Z * -5.0, Vec3::ZERO, FOV));
    second.mode = rig.view.mode;
    let alone = rig.settled_distances();
    GPU.submit(|encoder| {
        rig.renderer.update(encoder);
        rig.renderer.render(encoder, &mut rig.view, &rig.camera).unwrap();
        rig.renderer.render(encoder, &mut second, &behind).unwrap();
    });
    assert!(rig.distances() == alone);
    assert!(
        (3.5..4.5).contains(&GPU.read_linear(second.color().unwrap().texture())[15 * 20 + 10][0])
    );
    second.resize(100_000, 1);
    let refused = GPU.submit(|encoder| rig.renderer.render(encoder, &mut second, &behind));
    assert!(matches!(refused, Err(Error::LimitTooLow { needed: 100_000, .. })));
}

#[test]
fn the_host_gets_motion_and_a_depth_attachment() {
    let mut rig = Rig::new(17, 17);
    let pack = rig.load(&painted_card(Vec3::ONE));
    let instance = rig.place(pack, Affine3A::IDENTITY);
    rig.renderer.settings.motion_vectors = true;
    rig.settle();
    rig.renderer.scene.set_transform(instance, Affine3A::from_translation(Vec3::Y * 0.2)).unwrap();
    rig.look(Vec3::new(0.1, 0.0, 3.0), Vec3::X * 0.1);
    rig.frame();
    let motion = GPU.read_linear(rig.view.motion().unwrap().texture())[8 * 17 + 8];
    assert_near(motion.into(), Vec3::new(0.1, 0.2, 0.0) / (6.0 * (FOV * 0.5).tan()), 1e-3);

    let texture = rig.view.color().unwrap().texture().clone();
    let depth = GPU.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: texture.size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: texture.dimension(),
        format: wgpu::TextureFormat::Depth32Float,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    GPU.submit(|encoder| {
        rig.renderer.copy_depth(encoder, &rig.view, &depth.create_view(&Default::default()))
    });
    let copies = GPU
        .adapter
        .get_downlevel_capabilities()
        .flags
        .contains(wgpu::DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES);
    rig.renderer.settings.profile = Profile::Desktop;
    rig.frame();
    let stored =
        GPU.read_texture::<f32>(if copies { &depth } else { rig.view.depth().unwrap().texture() });
    assert!(
        (stored[8 * 17 + 8] / rig.view.clip_from_world().project_point3(Vec3::ZERO).z - 1.0).abs()
            < 1e-4
            && stored[0] == 0.0
    );
}

#[test]
fn the_mobile_profile_takes_three_render_passes_and_every_view_shows_something() {
    let mut rig = Rig::new(48, 48);
    rig.spawn(&ROCK);
    let mut pictures = vec![rig.picture("lit")];
    assert_eq!(
        (rig.stats().render_passes, rig.stats().attachment_bytes),
        (3, 48 * 48 * (8 + 16 + 8))
    );
    for &view in DebugView::ALL {
        let picture = rig.picture(ViewMode::Debug(view).name());
        assert!(
            picture.iter().filter(|pixel| pixel.truncate() != Vec3::ZERO).count() > 500,
            "{view:?}"
        );
        assert!(!pictures.contains(&picture), "{view:?}");
        pictures.push(picture);
    }
}

#[test]
fn a_device_that_lacks_a_limit_is_refused_by_its_name() {
    let _turn = Rig::new(1, 1);
    let required_limits =
        wgpu::Limits { max_sampled_textures_per_shader_stage: 8, ..Default::default() };
    let weak = Headless::open(|_| wgpu::DeviceDescriptor { required_limits, ..Default::default() })
        .unwrap();
    let error = Renderer::new(&weak.adapter, &weak.device, &weak.queue).err().unwrap();
    assert_eq!(
        error.to_string(),
        "the device's limit max_sampled_textures_per_shader_stage is 8, but 16 is needed"
    );
}

#[test]
fn a_scene_that_was_built_with_no_gpu_takes_the_place_of_another_and_gives_it_back() {
    let mut rig = Rig::new(9, 9);
    rig.spawn(&painted_card(Vec3::X));
    assert_near(rig.middle("albedo"), Vec3::X, 1e-3);
    let build = || {
        let mut scene = Scene::new();
        let pack = scene.add_pack(Asset::from_source("next", painted_card(Vec3::Y)).unwrap());
        scene.spawn(pack.unwrap(), Affine3A::IDENTITY).unwrap();
        scene
    };
    let mut other = std::thread::spawn(build).join().unwrap();
    for color in [Vec3::Y, Vec3::X, Vec3::Y] {
        std::mem::swap(&mut rig.renderer.scene, &mut other);
        assert!(!rig.renderer.is_settled(&rig.view));
        rig.frame();
        assert_near(rig.pixels()[40], color, 1e-3);
    }
}

#[test]
fn every_view_of_a_target_is_given_the_same_picture() {
    use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};
    let mut rig = Rig::new(9, 9);
    rig.spawn(&painted_card(Vec3::splat(0.2)));
    rig.picture("albedo");
    let expected = GPU.screenshot(&mut rig.renderer, &mut rig.view)[40];
    let flags = GPU.adapter.get_downlevel_capabilities().flags;
    let pairs = [[Rgba8UnormSrgb; 2], [Rgba8Unorm, Rgba8UnormSrgb], [Rgba8UnormSrgb, Rgba8Unorm]];
    let possible = |[a, b]: &[_; 2]| a == b || flags.contains(wgpu::DownlevelFlags::VIEW_FORMATS);
    for ([format, seen_as], mips) in
        pairs.into_iter().filter(possible).flat_map(|it| [(it, 1), (it, 2)])
    {
        let texture = GPU.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: rig.view.color().unwrap().texture().size(),
            mip_level_count: mips,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[seen_as],
            texture_binding_view_dimension: None,
        });
        let (format, mip_level_count) = (Some(seen_as), Some(1));
        let target = texture.create_view(&wgpu::TextureViewDescriptor {
            format,
            mip_level_count,
            ..Default::default()
        });
        GPU.submit(|encoder| match mips {
            1 => rig.renderer.present(encoder, &mut rig.view, &target),
            _ => rig.renderer.present_as(encoder, &mut rig.view, &target, seen_as),
        });
        let found = GPU.read_texture::<[u8; 4]>(&texture)[40];
        assert!(
            found[0].abs_diff(expected[0]) <= 1 && expected[0] > 100,
            "{found:?} as {seen_as:?}"
        );
    }
}
