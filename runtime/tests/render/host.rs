//! The host's passes in a frame, and our light in them.

#[path = "../../examples/shared/mod.rs"]
mod shared;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use nanomesh_fixtures::{Alpha, Gltf, Material, rooms, solids};
use nanomesh_runtime::format::Aabb;
use nanomesh_runtime::{Caster, Frame, HostPasses, Light, Projection, Sky, ViewMode};
use shared::Pipeline;

use crate::rig::{GPU, PROFILES, Rig, assert_near, cook, cook_fully};

const SIDE: u32 = 32;
/// A level square, two wide, at the X of its first vertex over six.
const SHADER: &str = "
    @vertex
    fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        let corner = vec2f((vec2u(0x32u, 0x2cu) >> vec2u(index % 6u)) & vec2u(1u)) * 2.0 - 1.0;
        return nanomesh_clip_position(vec3f(corner.x + f32(index / 6u), 2.0, corner.y));
    }

    @fragment
    fn lit(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
        let position = nanomesh_world_position(pixel.xy, pixel.z);
        return vec4f(nanomesh_exposed(nanomesh_shade(position, vec3f(0.0, 1.0, 0.0), vec3f(0.5), 0.0, 1.0)), 1.0);
    }

    @fragment
    fn moved() -> @location(0) vec4f {
        return vec4f(nanomesh_motion(vec3f(0.0), vec3f(2.0, 0.0, 0.0)), 0.0, 0.0);
    }

    @fragment
    fn at_probe() -> @location(0) vec4f {
        var sum = nanomesh_indirect(PROBE, vec3f(0.0));
        var light = nanomesh_lights(PROBE, vec3f(0.0));
        while nanomesh_next_light(&light) {
            sum += light.irradiance;
        }
        return vec4f(nanomesh_exposed(sum), 1.0);
    }";

/// A square at height 2 and at `x`.
struct Roof {
    x: u32,
    depth_only: wgpu::RenderPipeline,
    color: wgpu::RenderPipeline,
    motion: Option<wgpu::RenderPipeline>,
}

impl Roof {
    fn new(rig: &mut Rig, fragment: &str, probe: Vec3) -> Self {
        let (light, [x, y, z]) = (rig.renderer.light_module(1), probe.to_array());
        let wgsl = format!("{} const PROBE = vec3f({x:?}, {y:?}, {z:?}); {SHADER}", light.wgsl);
        let layouts = &[None, Some(&light.layout)];
        let plain = Pipeline { vertex: "corner", layouts, depth: Some(true), ..Default::default() };
        let create = |pipeline: Pipeline| pipeline.create(&GPU.device, &wgsl);
        let motion = create(Pipeline { fragment: Some("moved"), depth: None, ..plain });
        let color = create(Pipeline { fragment: Some(fragment), ..plain });
        Self {
            x: 0,
            depth_only: create(plain),
            color,
            motion: (fragment == "moved").then_some(motion),
        }
    }

    fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        light: &wgpu::BindGroup,
    ) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, light, &[]);
        pass.draw(6 * self.x..6 * self.x + 6, 0..1);
    }

    /// The settled picture.
    fn shown(&mut self, rig: &mut Rig) -> Vec<Vec4> {
        for _ in 0..1000 {
            GPU.submit(|encoder| {
                rig.renderer.update(encoder);
                rig.renderer.render_with(encoder, &mut rig.view, &rig.camera, self).unwrap();
            });
            if rig.renderer.is_settled(&rig.view) {
                return rig.pixels();
            }
        }
        panic!("not settled: {:?}", rig.stats());
    }
}

impl HostPasses for Roof {
    fn moves(&self) -> bool {
        false
    }

    fn casters(&self) -> Vec<Caster> {
        let (center, half) = (Vec3::new(self.x as f32, 2.0, 0.0), Vec3::new(1.0, 0.0, 1.0));
        vec![Caster { bounds: Aabb::new(center - half, center + half), moves: false }]
    }

    fn draw_casters(&mut self, pass: &mut wgpu::RenderPass, light: &wgpu::BindGroup) {
        self.draw(pass, &self.depth_only, light);
    }

    fn after_opaque(&mut self, frame: &mut Frame) {
        let light = frame.light();
        self.draw(&mut frame.geometry_pass(), &self.color, &light);
    }

    fn before_taa(&mut self, frame: &mut Frame) {
        let Some(pipeline) = &self.motion else { return };
        let (view, light) = (&frame.motion(), frame.light());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let target =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let pass =
            wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() };
        self.draw(&mut frame.encoder().begin_render_pass(&pass), pipeline, &light);
    }
}

/// Eight units of ground, from above.
fn looking_down() -> Rig {
    let mut rig = Rig::new(SIDE, SIDE);
    rig.look(Vec3::Y * 4.0, Vec3::ZERO);
    rig.camera.projection = Projection::Orthographic { height: 8.0, near: 0.0, far: 20.0 };
    rig.view.mode = ViewMode::Lit;
    rig
}

fn at(picture: &[Vec4], x: f32, z: f32) -> Vec4 {
    let [x, y] = [x, z].map(|it| ((it / 8.0 + 0.5) * SIDE as f32) as u32);
    picture[(y * SIDE + x) as usize]
}

fn card(size: f32, center: Vec3, material: &Material) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.add(&solids::plane(Vec2::splat(size), 1, 1).translated(center), material);
    gltf
}

#[test]
fn the_hosts_geometry_is_lit_as_ours_is_and_shadows_go_both_ways() {
    let mut rig = looking_down();
    rig.light_fully();
    rig.renderer.scene.add_light(Light::sun(Vec3::new(0.0, -1.0, 1.0), Vec3::splat(3.0)));
    rig.renderer.scene.add_light(Light::point(Vec3::new(-2.0, 3.0, 0.0), Vec3::X));
    rig.renderer.scene.set_sky(Sky::color(Vec3::splat(0.1)));
    let grey = Material { base_color: [0.5, 0.5, 0.5, 1.0], ..Default::default() };
    rig.spawn(&cook_fully(&rooms::ground(20.0, 0.5)));
    rig.spawn(&cook_fully(&card(1.0, Vec3::new(0.5, 3.5, -2.0), &grey)));
    let twin = rig.spawn(&cook_fully(&card(2.0, Vec3::Y * 2.0, &grey)));
    let part = rig.renderer.scene.model_instances(twin)[0];
    rig.renderer.scene.set_affects_gi(part, false).unwrap();
    let mut roof = Roof::new(&mut rig, "lit", Vec3::ZERO);
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        for x in [0, 2] {
            rig.renderer.scene.show_model(twin, true).unwrap();
            rig.renderer
                .scene
                .move_model(twin, Affine3A::from_translation(Vec3::X * x as f32))
                .unwrap();
            let ours = rig.picture("lit");
            rig.renderer.scene.show_model(twin, false).unwrap();
            roof.x = 0;
            roof.shown(&mut rig);
            roof.x = x;
            let hosts = roof.shown(&mut rig);
            for [x, z] in [[-0.5, 0.5], [0.5, -0.5], [0.0, 2.0], [2.0, 2.0], [2.0, 0.0]] {
                assert_near(at(&hosts, x, z), at(&ours, x, z).truncate(), 0.025);
            }
            assert!(at(&hosts, x as f32, 2.0).y < 0.1 && at(&hosts, 2.0 - x as f32, 2.0).y > 0.3);
        }
    }
}

#[test]
fn any_point_has_its_own_light_on_the_screen_or_off_it() {
    let mut rig = looking_down();
    rig.light_fully();
    // The roof is declared still, so TAA would mix one probe's colour into the next.
    rig.renderer.settings.lighting.taa = false;
    rig.renderer.scene.set_sky(Sky::color(Vec3::Z));
    let mut gltf = Gltf::new();
    let room = |center: Vec3| rooms::shell(center - 1.5, center + 1.5, 0.1);
    let [glowing, lamp_lit, dark] = [-5.2, 8.3, -8.5].map(|x| Vec3::new(x, 3.0, 0.0));
    gltf.add(&room(glowing), &Material::emitter([0.0, 1.0, 0.0]));
    gltf.add(
        &Vec::from([room(dark), room(lamp_lit)]).into_iter().collect(),
        &Material::matte([0.0; 3]),
    );
    rig.spawn(&cook_fully(&gltf));
    rig.renderer.scene.add_light(Light::point(lamp_lit, Vec3::X * 0.25));
    for (probe, expected) in [
        (glowing, Vec3::Y),
        (dark + Vec3::X, Vec3::ZERO),
        (lamp_lit + Vec3::X * 0.5, Vec3::X),
        (Vec3::new(0.0, 2.5, 0.0), Vec3::Z),
    ] {
        let picture = Roof::new(&mut rig, "at_probe", probe).shown(&mut rig);
        assert_near(at(&picture, 0.0, 0.0), expected, 0.1);
    }
}

#[test]
fn the_hosts_depth_hides_glass_and_its_motion_is_kept() {
    let mut rig = looking_down();
    rig.renderer.settings.lighting.taa = true;
    let glass = Material {
        alpha: Alpha::Blend,
        base_color: [0.0, 0.0, 0.0, 0.5],
        ..Material::emitter([0.0, 0.0, 2.0])
    };
    rig.spawn(&cook(&card(8.0, Vec3::Y, &glass)));
    rig.spawn(&cook(&card(1.0, Vec3::new(0.5, 3.0, 0.5), &glass)));
    let mut roof = Roof::new(&mut rig, "moved", Vec3::ZERO);
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        let picture = roof.shown(&mut rig);
        let blue = [[3.0, 3.0], [-0.5, -0.5], [0.5, 0.5]].map(|[x, z]| at(&picture, x, z).z);
        assert!(Vec3::from(blue).abs_diff_eq(Vec3::new(1.0, 0.0, 1.0), 0.3), "{blue:?}");
        let motion = GPU.read_linear(rig.view.motion().unwrap().texture());
        let motion = Vec::from_iter(motion.into_iter().map(Vec4::from));
        assert_eq!([at(&motion, 0.0, 0.0).x, at(&motion, 3.0, 0.0).x], [0.25, 0.0]);
    }
}

#[test]
fn the_hosts_picture_is_exposed_and_the_exposure_can_be_read() {
    let mut rig = looking_down();
    rig.renderer.scene.set_sky(Sky::color(Vec3::X * 40_000.0));
    rig.settle();
    let (red, target) = (rig.view.color().unwrap().clone(), GPU.target(rig.view.size()));
    rig.view = nanomesh_runtime::View::new(SIDE, SIDE);
    rig.renderer.scene.set_sky(Sky::color(Vec3::Y * 40_000.0));
    rig.settle();
    let mut present = |automatic, stops| {
        rig.renderer.settings.exposure = nanomesh_runtime::Exposure { automatic, stops };
        let exposure = GPU.submit(|encoder| {
            rig.renderer.present_picture(encoder, &mut rig.view, &red, &target);
            rig.renderer.read_exposure(encoder, &rig.view)
        });
        (
            GPU.read_texture::<[u8; 4]>(target.texture())[0],
            exposure.get(&rig.renderer.scene).unwrap(),
        )
    };
    let ([red, green, ..], exposure) = present(true, 0.0);
    let shown = ((f32::from(red) / 255.0 + 0.055) / 1.055).powf(2.4);
    assert!(
        green == 0 && (shown - exposure * 40_000.0).abs() < 0.01 && shown > 0.4,
        "{red} {exposure}"
    );
    assert_eq!(present(false, -17.0).1, (-17f32).exp2());
}
