//! The least and the most that a device can offer.

use glam::{Vec2, Vec3};
use nanomesh_fixtures::{Alpha, Gltf, Material, Rng, character, solids};
use nanomesh_runtime::lighting::{Bounce, Gi, GiVolume};
use nanomesh_runtime::{Camera, Headless, Light, LightingSettings, Player, Profile, Renderer};

use super::{Rig, room};

#[test]
fn the_largest_settings_run_at_exactly_the_required_limits() {
    let required_limits = Renderer::required_limits();
    let gpu = Headless::open(|_| wgpu::DeviceDescriptor { required_limits, ..Default::default() })
        .unwrap();
    let (mut rig, mut scene) =
        (Rig::new(&gpu, Gi::Cones, [2048, 6]), room(&Material::matte([0.5; 3])));
    let map = Some(scene.texture([4; 2], |_, _| [128, 128, 255, 200]));
    for (x, alpha) in [(-1.0, Alpha::Mask(0.5)), (1.0, Alpha::Blend)] {
        let material = Material {
            base_color_texture: map,
            normal_texture: map,
            emissive_texture: map,
            metallic_roughness_texture: map,
            occlusion_texture: map,
            alpha,
            ..Material::matte([1.0; 3])
        };
        scene.add(&solids::cube(0.5).translated(Vec3::new(x, 1.5, 0.0)), &material);
    }
    rig.add(&scene);
    let figure = rig.add(&character::character(2000, 1));
    rig.renderer.scene.animate(figure, &Player::looping(0)).unwrap();
    rig.renderer.scene.add_light(Light::point(Vec3::new(0.0, 2.5, 1.0), Vec3::splat(9.0)));
    let volume = GiVolume::new([Vec3::splat(-4.0), Vec3::splat(4.0)]);
    let lighting = rig.lighting();
    lighting.volumes.push(GiVolume { resolution: 256, clipmap_levels: 3, ..volume });
    (lighting.shadows.resolution, lighting.cones.spacing) = (Some(4096), Some(1));
    (lighting.bounce, lighting.voxels.megabytes) = (Bounce::Propagation, 1000.0);
    for (gi, profile) in [(Gi::Cones, Profile::Mobile), (Gi::Bricks, Profile::Desktop)] {
        (rig.lighting().gi, rig.renderer.settings.profile) = (gi, profile);
        assert!(rig.settled().mean() > 0.01, "{gi:?}");
        assert!(rig.stats().lighting.volume_bytes > 0 && rig.stats().lighting.shadow_maps == 6);
    }
}

#[test]
fn the_rasterizer_with_every_feature_meets_the_hardware_with_no_crack() {
    let gpu = Headless::open(Renderer::device_descriptor).unwrap();
    let info = gpu.adapter.get_info();
    if (info.device_type, info.backend) == (wgpu::DeviceType::Cpu, wgpu::Backend::Vulkan) {
        assert!(gpu.device.features().contains(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX));
    }
    let (mut rig, mut rng, mut floor) =
        (Rig::new(&gpu, Gi::Off, [400, 300]), Rng::new(6), Gltf::new());
    floor.add(&solids::plane(Vec2::splat(40.0), 120, 120), &Material::emitter([1.0; 3]));
    rig.add(&floor);
    *rig.lighting() = LightingSettings::off();
    (rig.renderer.settings.profile, rig.renderer.settings.pixel_error) = (Profile::Desktop, 0.0);
    for _ in 0..4 {
        let eye = rng.vec3(-2.0..2.0).with_y(4.0);
        rig.camera = Camera::look_at(eye, eye + Vec3::new(rng.range(-1.0..1.0), -4.0, 4.0), 0.8);
        assert!(rig.settled().pixels.iter().all(|pixel| pixel.x > 0.99));
        assert!((1..rig.stats().clusters_drawn).contains(&rig.stats().clusters_in_compute));
    }
}
