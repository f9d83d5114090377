//! The host's WGSL in a material.

use glam::{Affine3A, Vec3};
use nanomesh_runtime::format::MaterialId;
use nanomesh_runtime::{Bindings, Error, HookError, HookId};
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::api::painted_card;
use crate::rig::{GPU, PROFILES, Rig, assert_near};

pub fn uniform(values: [f32; 4]) -> wgpu::Buffer {
    let (contents, usage) = (bytemuck::bytes_of(&values), wgpu::BufferUsages::UNIFORM);
    GPU.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

/// Of a white card at z = -2.
fn assert_albedo(rig: &mut Rig, hook: HookId, expected: Vec3) {
    let pack = rig.load(&painted_card(Vec3::ONE));
    rig.place(pack, Affine3A::from_translation(Vec3::Z * -2.0));
    let key = rig.renderer.scene.pack_material(pack, MaterialId(0)).unwrap();
    rig.renderer.scene.edit_material(key, |material| material.hook = Some(hook)).unwrap();
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        assert_near(rig.middle("albedo"), expected, 1e-3);
    }
}

#[test]
fn a_hook_runs_the_hosts_wgsl_and_a_wrong_one_is_refused() {
    let source = "
        import package::shade::{material::Sample, surface::Surface};
        @group(2) var<uniform> tint: vec4f;
        fn customize(sample: Sample, surface: Surface) -> Sample {
            var tinted = sample;
            tinted.base_color *= tint * -surface.position.z;
            return tinted;
        }";
    let mut rig = Rig::new(9, 9);
    let tint = uniform([0.5, 0.25, 0.0, 1.0]);
    let resources = Bindings::new().with("tint", &tint);
    for wrong in [
        "fn",
        "",
        &source.replace("return tinted", "return 1"),
        &source.replace("tint:", "other:"),
        &source.replace("(2)", "(0)"),
    ] {
        assert!(
            matches!(rig.renderer.add_material_hook(wrong, resources.clone()), Err(Error::Hook(_))),
            "{wrong}"
        );
    }
    assert!(
        rig.renderer
            .add_material_hook(source, Bindings::new())
            .unwrap_err()
            .to_string()
            .contains("`tint`")
    );
    let sampler = Bindings::new().with("tint", &GPU.device.create_sampler(&Default::default()));
    assert!(rig.renderer.add_material_hook(source, sampler).is_err());
    let hook = rig.renderer.add_material_hook(source, resources).unwrap();
    assert_albedo(&mut rig, hook, Vec3::new(1.0, 0.5, 0.0));
}

#[test]
fn a_hooks_names_are_its_own_and_its_resources_must_fit() {
    let source = "
        import package::shade::{material::Sample, surface::Surface};
        @group(2) var<uniform> view: vec4f;
        @group(2) var<uniform> color: vec4f;
        fn customize(sample: Sample, surface: Surface) -> Sample {
            var tinted = sample;
            tinted.base_color = view + color * -surface.position.z;
            return tinted;
        }";
    let mut rig = Rig::new(9, 9);
    let (view, color) = (uniform([0.25, 0.0, 0.0, 1.0]), uniform([0.0, 0.25, 0.0, 0.0]));
    let resources = Bindings::new().with("view", &view).with("color", &color);
    let short = resources.clone().with("color", color.slice(..4));
    let refused = rig.renderer.add_material_hook(source, short);
    assert!(matches!(refused, Err(Error::Hook(HookError::Unfit(name))) if name == "color"));
    let hook = rig.renderer.add_material_hook(source, resources).unwrap();
    assert_albedo(&mut rig, hook, Vec3::new(0.25, 0.5, 0.0));
}

#[test]
fn a_hook_reads_its_instances_values_and_can_be_rebound_and_removed() {
    let source = "
        import package::{hook_inputs::hook_values, shade::{material::Sample, surface::Surface}};
        @group(2) var<uniform> tint: vec4f;
        fn customize(sample: Sample, surface: Surface) -> Sample {
            var tinted = sample;
            tinted.base_color = tint + hook_values(surface.cluster.instance);
            return tinted;
        }";
    let mut rig = Rig::new(9, 9);
    let tinted = |red| Bindings::new().with("tint", &uniform([red, 0.0, 0.0, 1.0]));
    let hook = rig.renderer.add_material_hook(source, tinted(0.5)).unwrap();
    assert_albedo(&mut rig, hook, Vec3::X * 0.5);
    let (card, _) = rig.renderer.scene.instances().next().unwrap();
    rig.renderer.scene.set_hook_values(card, glam::Vec4::Y * 0.25).unwrap();
    assert!(rig.renderer.rebind_hook(hook, Bindings::new()).is_err());
    assert_near(rig.middle("albedo"), Vec3::new(0.5, 0.25, 0.0), 1e-3);
    rig.renderer.rebind_hook(hook, tinted(0.125)).unwrap();
    assert_near(rig.middle("albedo"), Vec3::new(0.125, 0.25, 0.0), 1e-3);
    rig.renderer.remove_hook(hook).unwrap();
    assert_near(rig.middle("albedo"), Vec3::ONE, 1e-3);
    assert!(matches!(rig.renderer.remove_hook(hook), Err(Error::NotFound(_))));
}
