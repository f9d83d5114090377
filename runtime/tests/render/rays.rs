//! Ray casts and collision meshes against brute force. None of this uses the GPU.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Poll, Waker};

use glam::{Affine3A, DVec3, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, Rng, character, shapes, solids};
use nanomesh_runtime::format::{MaterialId, MeshId, Source};
use nanomesh_runtime::{
    Asset, CollisionMesh, Error, InstanceId, PackId, Player, Ray, Reply, Scene,
};

use crate::rig::{Bytes, ROCK, ROCK_TRIANGLES, cook};

/// Each of its six sides has its own material.
static PEBBLE: LazyLock<Bytes> = LazyLock::new(|| {
    let (mut gltf, faces) = (Gltf::new(), shapes::rock_faces(2, 1500));
    let shade = |side| Some(gltf.material(&Material::matte([side as f32 / 8.0; 3])));
    let parts = Vec::from_iter(faces.iter().zip((0..faces.len()).map(shade)));
    let mesh = gltf.mesh("pebble", &parts);
    gltf.node(Node::mesh(mesh));
    cook(&gltf)
});

fn scene_of(source: impl Source) -> (Scene, PackId) {
    let mut scene = Scene::new();
    let pack = scene.add_pack(Asset::from_source("test", source).unwrap()).unwrap();
    (scene, pack)
}

fn place(scene: &mut Scene, pack: PackId, at: Vec3) -> InstanceId {
    scene.add_instance(pack, MeshId(0), Affine3A::from_translation(at)).unwrap()
}

/// Möller-Trumbore over every triangle: the distance, the front's normal and the slot.
fn brute_force(mesh: &CollisionMesh, ray: &Ray) -> Option<(f32, Vec3, u32)> {
    let (origin, along) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let hits = mesh.triangles.iter().zip(&mesh.slots).filter_map(|(triangle, &slot)| {
        let [a, b, c] = triangle.map(|it| mesh.positions[it as usize].as_dvec3());
        let (normal, turn) = ((b - a).cross(c - a), (origin - a).cross(along));
        let sums = DVec3::new((c - a).dot(turn), (a - b).dot(turn), (origin - a).dot(normal));
        let [u, v, distance] = (sums / -along.dot(normal)).to_array();
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && (0.0..ray.max_distance.into()).contains(&distance))
            .then(|| (distance as f32, normal.normalize().as_vec3(), slot))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
}

/// Returns how many of the rays hit.
fn compare(scene: &Scene, rays: impl Iterator<Item = Ray>, error: f32) -> usize {
    let shown = scene.instances().filter(|(_, it)| it.visible);
    let meshes =
        Vec::from_iter(shown.map(|(id, it)| (id, it, scene.collision_mesh(id, error).unwrap())));
    let agrees = |ray: &Ray| {
        let all =
            meshes.iter().filter_map(|(id, it, mesh)| Some((*id, it, brute_force(mesh, ray)?)));
        let (expected, found) =
            (all.min_by(|a, b| a.2.0.total_cmp(&b.2.0)), scene.cast_ray(*ray, error).unwrap());
        assert_eq!(found.map(|hit| hit.instance), expected.map(|it| it.0), "{ray:?}");
        let Some((hit, (_, instance, (distance, normal, slot)))) = found.zip(expected) else {
            return false;
        };
        let own = scene.pack(instance.pack).unwrap().table().meshes[0].materials[slot as usize];
        let material =
            instance.material_override(slot).or(scene.pack_material(instance.pack, own).ok());
        assert_eq!(Some(hit.material), material);
        assert!(hit.position.distance(ray.at(distance)) < 1e-3, "{hit:?} {distance}");
        assert!(hit.normal.dot(if hit.front { normal } else { -normal }) > 0.999, "{hit:?}");
        assert!(hit.normal.dot(ray.direction) <= 0.0);
        true
    };
    rays.filter(agrees).count()
}

#[test]
fn rays_follow_every_edit_at_once() {
    let ((mut scene, pack), mut rng) = (scene_of(PEBBLE.clone()), Rng::new(1));
    let transform = |rng: &mut Rng| {
        let scale = rng.vec3(0.5..2.0) * if rng.below(3) == 0 { -1.0 } else { 1.0 };
        Affine3A::from_scale_rotation_translation(scale, rng.rotation(), rng.vec3(-4.0..4.0))
            * Affine3A::from_rotation_x(1.0)
    };
    let add = |scene: &mut Scene, rng: &mut Rng| {
        scene.add_instance(pack, MeshId(0), transform(rng)).unwrap()
    };
    let mut ids = Vec::from_iter((0..16).map(|_| add(&mut scene, &mut rng)));
    let paint = scene.copy_material(scene.pack_material(pack, MaterialId(0)).unwrap()).unwrap();
    let mut hits = 0;
    for round in 0..30 {
        let at = rng.below(ids.len());
        match round % 5 {
            0 => scene.set_transform(ids[at], transform(&mut rng)).unwrap(),
            1 => scene.set_visible(ids[at], round % 2 == 0).unwrap(),
            2 => scene.set_material(ids[at], Some(1), Some(paint)).unwrap(),
            3 => scene.remove_instance(ids.swap_remove(at)).unwrap(),
            _ => ids.push(add(&mut scene, &mut rng)),
        }
        let targets = [ids[at % ids.len()], ids[ids.len() - 1]]
            .map(|id| scene.instance(id).unwrap().bounds.center());
        let rays = (0..12)
            .map(|ray| Ray::between(rng.vec3(-7.0..7.0), targets[ray % 2] + rng.vec3(-1.5..1.5)));
        hits += compare(&scene, rays, [0.0, 0.05, 0.3][round % 3]);
    }
    assert!((180..350).contains(&hits), "{hits} of 360");
    scene.remove_pack(pack).unwrap();
    assert_eq!(scene.cast_ray(Ray::new(Vec3::ZERO, Vec3::X), 0.0).unwrap(), None);
}

#[test]
fn rays_meet_skinned_meshes_in_their_pose() {
    let ((mut scene, pack), mut rng) =
        (scene_of(cook(&character::character(3000, 1))), Rng::new(2));
    let (hero, mut player) =
        (scene.spawn(pack, Affine3A::from_rotation_y(1.0)).unwrap(), Player::looping(0));
    let body = scene.model_instances(hero)[0];
    for error in [0.0, 0.0, 0.02, 0.02] {
        let before = scene.collision_mesh(body, error).unwrap();
        player.advance(0.4);
        scene.animate(hero, &player).unwrap();
        let now = scene.collision_mesh(body, error).unwrap().positions;
        assert!(now != before.positions);
        let rays = (0..60).map(|_| {
            let target = now[rng.below(now.len())] + rng.vec3(-0.02..0.02);
            let from = target + rng.direction() * 3.0;
            Ray::new(from, target - from)
        });
        assert!(compare(&scene, rays, error) > 40);
    }
}

#[test]
fn collision_meshes_are_closed_and_no_ray_slips_out_of_one() {
    let (mut scene, pack) = scene_of(ROCK.clone());
    let rock = scene
        .add_instance(pack, MeshId(0), Affine3A::from_scale(Vec3::new(-4.0, 4.0, 4.0)))
        .unwrap();
    let counts = [0.0, 0.07, 0.3].map(|error| {
        let (mesh, mut edges) = (scene.collision_mesh(rock, error).unwrap(), HashMap::new());
        for (from, to) in mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            *edges.entry((from.min(to), from.max(to))).or_insert(0) +=
                if from < to { 1 } else { -1 };
        }
        assert!(edges.values().all(|&open| open == 0), "at {error}");
        let corners = mesh.triangles.iter().map(|it| it.map(|at| mesh.positions[at as usize]));
        assert!(corners.clone().map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() > 0.0);
        for target in corners.step_by(7).flat_map(|[a, b, _]| [a, a.midpoint(b)]) {
            let ray = Ray::new(Vec3::ZERO, target);
            let [hit, source] = [error, 0.0].map(|it| scene.cast_ray(ray, it).unwrap().unwrap());
            assert!((hit.position - source.position).dot(hit.normal).abs() <= error);
        }
        mesh.triangles.len()
    });
    assert_eq!(counts[0], shapes::rock(1, ROCK_TRIANGLES).triangle_count());
    assert!(counts[1] < counts[0] && counts[2] * 4 < counts[1], "{counts:?}");
}

#[test]
fn filters_pass_through_instances_and_materials() {
    let (mut scene, pack) = scene_of(PEBBLE.clone());
    let [near, far] = [3.0, 9.0].map(|x| place(&mut scene, pack, Vec3::X * x));
    let ray = Ray::new(Vec3::ZERO, Vec3::X);
    let first = scene.cast_ray(ray, 0.0).unwrap().unwrap();
    let behind = scene.cast_ray_filtered(ray, 0.0, |it| it.id != near).unwrap().unwrap();
    let within = scene.cast_ray_filtered(ray, 0.0, |it| it.key != first.material).unwrap().unwrap();
    let found = [first, behind, within].map(|hit| (hit.instance, hit.front));
    assert_eq!(found, [(near, true), (far, true), (near, false)]);
}

#[test]
fn odd_rays_and_transforms_are_answered() {
    let (mut scene, pack) = scene_of(cook(&Gltf::of(&solids::cube(2.0))));
    let pile = Vec::from_iter((0..2000).map(|_| place(&mut scene, pack, Vec3::ZERO)));
    let distance =
        |scene: &Scene, ray, error| scene.cast_ray(ray, error).unwrap().map(|it| it.distance);
    for (&id, scale) in pile.iter().zip([0.0, 1e30, f32::NAN, f32::INFINITY, 1e-30]) {
        scene.set_transform(id, Affine3A::from_scale(Vec3::splat(scale))).unwrap();
        for error in [0.0, -1.0, f32::NAN, f32::INFINITY] {
            assert_eq!(
                distance(&scene, Ray::new(Vec3::new(1.0, 5.0, 1.0), Vec3::NEG_Y), error),
                Some(4.0)
            );
        }
    }
    let ray = Ray::new(Vec3::ZERO, Vec3::X);
    for ray in [
        Ray::new(Vec3::NAN, Vec3::X),
        Ray::between(Vec3::ZERO, Vec3::ZERO),
        ray.within(f32::NAN),
        ray.within(0.9),
    ] {
        assert_eq!(distance(&scene, ray, 0.0), None);
    }
    pile.into_iter().for_each(|id| scene.remove_instance(id).unwrap());
    assert_eq!(distance(&scene, ray, 0.0), None);
    place(&mut scene, pack, Vec3::ZERO);
    assert_eq!(distance(&scene, ray, 0.0), Some(1.0));
}

#[derive(Clone, Default)]
struct Disk(Arc<(AtomicUsize, AtomicBool)>);

impl Source for Disk {
    fn size(&self) -> u64 {
        ROCK.size()
    }

    fn read(&self, range: Range<u64>) -> std::io::Result<Cow<'_, [u8]>> {
        let (reads, broken) = &*self.0;
        reads.fetch_add(1, Relaxed);
        if broken.load(Relaxed) {
            Err(std::io::Error::other("unplugged"))
        } else {
            ROCK.read(range)
        }
    }
}

#[test]
fn a_ray_reads_only_what_it_nears_and_only_once() {
    let disk = Disk::default();
    let ((mut scene, pack), (reads, broken)) = (scene_of(disk.clone()), &*disk.0);
    (0..2).for_each(|x| _ = place(&mut scene, pack, Vec3::X * 5.0 * x as f32));
    let down = |x| scene.cast_ray(Ray::new(Vec3::new(x, 5.0, 0.0), Vec3::NEG_Y), 0.0);
    broken.store(true, Relaxed);
    assert_eq!(down(0.0).unwrap_err().to_string(), "test: unplugged");
    broken.store(false, Relaxed);
    reads.store(0, Relaxed);
    let counts = [2.5, 0.0, 5.0].map(|x| (down(x).unwrap().is_some(), reads.swap(0, Relaxed)));
    assert!(matches!(counts, [(false, 0), (true, 1..), (true, 0)]), "{counts:?}");
    assert!(counts[1].1 < scene.pack(pack).unwrap().table().pages.len());
}

#[test]
fn pages_that_are_fetched_answer_once_they_arrive() {
    let asked = Arc::new(Mutex::new(Vec::<(Range<u64>, Reply)>::new()));
    let answer = || {
        let all = std::mem::take(&mut *asked.lock().unwrap());
        all.into_iter()
            .for_each(|(range, reply)| reply.send(ROCK.read(range).map(Cow::into_owned)));
    };
    let queue = asked.clone();
    let fetch = move |range, reply| queue.lock().unwrap().push((range, reply));
    let mut opening = std::pin::pin!(Asset::fetch("far", ROCK.size(), fetch));
    let asset = loop {
        match opening.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(asset) => break asset.unwrap(),
            Poll::Pending => answer(),
        }
    };
    let mut scene = Scene::new();
    let pack = scene.add_pack(asset).unwrap();
    let (rock, ray) = (place(&mut scene, pack, Vec3::ZERO), Ray::new(Vec3::ZERO, Vec3::X));
    assert!(matches!(scene.collision_mesh(rock, 0.0), Err(Error::NotArrived(_))));
    answer();
    let mesh = scene.collision_mesh(rock, 0.0).unwrap();
    let hit = (0..20).find_map(|_| scene.cast_ray(ray, 0.0).inspect_err(|_| answer()).ok());
    assert!((hit.flatten().unwrap().distance - brute_force(&mesh, &ray).unwrap().0).abs() < 1e-5);
}
