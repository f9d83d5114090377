use bytemuck::{bytes_of, cast_slice};
use glam::{DVec3, Vec4};
use nanomesh_fixtures::{Rng, solids};
use nanomesh_shaders::{self as shaders, Source, slots};
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::*;
use crate::Headless;

const SHADER: &str = "
import package::lighting::march::{FAR, Ray, march};
var<storage, read> rays: array<vec4f>;
var<storage, read_write> hits: array<vec4i>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let hit = march(Ray(rays[2u * id.x].xyz, 0u, rays[2u * id.x + 1u].xyz, FAR));
    hits[id.x] = vec4i(hit.cell, select(i32(hit.face), -2, hit.distance == FAR));
}";

/// Steps cell by cell. Returns the first occupied one and the side that the ray came through.
fn plain_march(contents: &Contents, origin: DVec3, direction: DVec3) -> Option<(IVec3, u32)> {
    let mut cell = origin.floor().as_ivec3();
    while cell.abs().max_element() < 200 {
        let borders = cell.as_dvec3() + direction.signum().max(DVec3::ZERO);
        let axis = ((borders - origin) / direction).abs().min_position();
        cell[axis] += direction[axis].signum() as i32;
        if contents.contains_key(&(0, cell.into())) {
            return Some((cell, axis as u32 * 2 + u32::from(direction[axis] > 0.0)));
        }
    }
    None
}

fn gpu_march(mirror: &Mirror, rays: &[[Vec4; 2]]) -> Vec<[i32; 4]> {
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
fn the_gpu_hits_the_voxels_and_faces_that_a_plain_march_hits() {
    let (cube, mut rng) = (Model::new(&solids::cube(1.0)), Rng::new(3));
    let scatter = |instance| {
        let (scale, at) = (rng.vec3(0.6..30.0), rng.vec3(-70.0..70.0));
        cube.at(instance, Affine3A::from_scale_rotation_translation(scale, rng.rotation(), at))
    };
    let mirror = Mirror::new(&request(Vec3::splat(100.0)), (0..150).map(scatter).collect());
    let contents = mirror.contents();
    let ray = |i: usize| {
        // Some run along an axis, where a careless march divides by zero.
        let along = Vec3::AXES[i % 3] * if i.is_multiple_of(2) { 1.0 } else { -1.0 };
        [rng.vec3(-130.0..130.0), if i.is_multiple_of(7) { along } else { rng.direction() }]
            .map(|v| v.extend(0.0))
    };
    let in_air = |[origin, _]: &[Vec4; 2]| {
        !contents.contains_key(&(0, origin.truncate().floor().as_ivec3().into()))
    };
    let rays: Vec<_> = (0..).map(ray).filter(in_air).take(8192).collect();
    let (mut hit, mut different) = (0, 0);
    for (ray, [x, y, z, face]) in rays.iter().zip(gpu_march(&mirror, &rays)) {
        let [origin, direction] = ray.map(|v| v.truncate().as_dvec3());
        let expected = plain_march(&contents, origin, direction).map(|(cell, side)| {
            (cell, contents[&(0, cell.into())].iter().find(|face| face.place >> 27 == side))
        });
        let cell = IVec3::new(x, y, z) + mirror.grid.levels[0].first_cell;
        let found = (face != -2).then(|| (cell, mirror.faces.get(face as usize)));
        hit += usize::from(found.is_some());
        different += usize::from(found != expected);
    }
    // Single precision may take the other side of an edge that a ray all but touches.
    assert!(hit > 1000 && different <= 2, "{different} of {hit} hits differ");
}
