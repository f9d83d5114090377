use bytemuck::{bytes_of, cast_slice};
use glam::Vec4;
use nanomesh_fixtures::{Rng, solids};
use nanomesh_shaders::{self as shaders, Source, slots};
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::*;
use crate::Headless;

const SHADER: &str = "
import package::lighting::march::{FAR, Ray, march};
var<storage, read> rays: array<vec4f>;
var<storage, read_write> hits: array<vec4u>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let hit = march(Ray(rays[2u * id.x].xyz, 0u, rays[2u * id.x + 1u].xyz, FAR));
    hits[id.x] = vec4u(bitcast<u32>(hit.distance), hit.face, 0u, 0u);
}";

/// The distance to a unit cube under `place`, which is negative from inside it.
fn distance_to(place: &Affine3A, origin: Vec3, direction: Vec3) -> Option<f32> {
    let inverse = place.inverse();
    let (origin, direction) =
        (inverse.transform_point3(origin), inverse.transform_vector3(direction));
    let [a, b] = [-0.5, 0.5].map(|wall| (wall - origin) / direction);
    let (entry, exit) = (a.min(b).max_element(), a.max(b).min_element());
    (entry <= exit && exit > 0.0).then_some(entry)
}

fn gpu_march(mirror: &Mirror, rays: &[[Vec4; 2]]) -> Vec<[u32; 4]> {
    let headless = Headless::baseline().unwrap();
    let device = &headless.device;
    let (entry_points, host_modules) = (&["main"], &[("test", SHADER)]);
    let request =
        shaders::Request { module: "test", entry_points, host_modules, ..Default::default() };
    let composed = shaders::compose(&request).unwrap();
    let source = wgpu::ShaderSource::Wgsl(composed.wgsl.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC;
    let buffer = |contents| {
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let [grid, voxels, input, hits] =
        [bytes_of(&mirror.grid), cast_slice(&mirror.words), cast_slice(rays), cast_slice(rays)]
            .map(buffer);
    let entries = Vec::from_iter(composed.bindings.iter().map(
        |shaders::Binding { binding, source, .. }| {
            let buffer = match source {
                Source::Slot(slot) if *slot == slots::grid.index() => &grid,
                Source::Host(name) if name == "rays" => &input,
                Source::Host(_) => &hits,
                _ => &voxels,
            };
            wgpu::BindGroupEntry { binding: *binding, resource: buffer.as_entire_binding() }
        },
    ));
    let layout = &pipeline.get_bind_group_layout(0);
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });
    headless.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(rays.len() as u32 / 64, 1, 1);
    });
    headless.read_buffer(&hits)
}

#[test]
fn rays_never_pass_a_surface_and_mostly_stop_just_before_it_on_a_face_that_looks_back() {
    let (cube, mut rng) = (Model::new(&solids::cube(1.0)), Rng::new(3));
    // Some are far thinner than a voxel, and the scene needs two levels.
    let places = Vec::from_iter((0..300).map(|index| {
        let scale =
            rng.vec3(4.0..50.0) * Vec3::new(1.0, if index % 3 == 0 { 0.005 } else { 0.5 }, 1.0);
        Affine3A::from_scale_rotation_translation(
            scale,
            rng.rotation(),
            rng.vec3(-1.0..1.0) * Vec3::new(200.0, 70.0, 70.0),
        )
    }));
    let request = Request {
        capacity: Capacity::within(60_000_000),
        ..request(Vec3::new(250.0, 120.0, 120.0))
    };
    let mirror =
        Mirror::new(&request, (0..).zip(&places).map(|(id, it)| cube.at(id, *it)).collect());
    let ray = |i: usize| {
        // Some run along an axis, where a careless march divides by zero.
        let along = Vec3::AXES[i % 3] * if i.is_multiple_of(2) { 1.0 } else { -1.0 };
        [rng.vec3(-120.0..120.0), if i.is_multiple_of(7) { along } else { rng.direction() }]
            .map(|v| v.extend(0.0))
    };
    let nearest = |[origin, direction]: &[Vec4; 2]| {
        let distances =
            places.iter().filter_map(|it| distance_to(it, origin.truncate(), direction.truncate()));
        distances.fold(1e30, f32::min)
    };
    let rays: Vec<_> = (0..).map(ray).filter(|ray| nearest(ray) > 0.0).take(8192).collect();
    let (mut hits, mut close, mut facing) = (0, 0, 0);
    for (ray, [distance, face, ..]) in rays.iter().zip(gpu_march(&mirror, &rays)) {
        let (found, expected) = (f32::from_bits(distance), nearest(ray));
        assert!(found <= expected + 0.1, "{ray:?} passes a surface at {expected}");
        let normal =
            |face: &Face| Vec4::from(face.normal.to_le_bytes().map(|it| f32::from(it as i8)));
        hits += usize::from(found < 1e30);
        close += usize::from(found < 1e30 && found > expected - 0.25);
        facing += usize::from(
            mirror.faces.get(face as usize).is_some_and(|it| normal(it).dot(ray[1]) < 0.0),
        );
    }
    assert_eq!(mirror.grid.level_count, 2);
    assert!(
        hits > 1000 && close * 10 > hits * 8 && facing * 100 > hits * 95,
        "{close} and {facing} of {hits}"
    );
}
