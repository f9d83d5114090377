//! The app, with a camera that looks at the origin and shows colours as they are.

use std::path::{Path, PathBuf};
use std::sync::MutexGuard;
use std::time::Duration;

use bevy::asset::{LoadState, RenderAssetUsages};
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use nanomesh_bevy::runtime::format::MaterialId;
use nanomesh_bevy::runtime::{LightingSettings, Material, Ray};
use nanomesh_bevy::{Nanomesh, NanomeshCamera, Pack, PackRoot, State};

use crate::headless;

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BACKGROUND: [u8; 3] = [0, 0, 255];
const SIZE: [u32; 2] = [160, 120];

pub struct Rig {
    pub app: App,
    target: Handle<Image>,
    camera: Entity,
}

/// Jumps from side to side in every frame.
#[derive(Component)]
pub struct Shaking;

#[derive(Component)]
struct Wall;

pub fn assets() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../format/tests/frozen/v1")
}

pub fn count(pixels: &[[u8; 3]], color: [u8; 3]) -> usize {
    pixels.iter().filter(|&&pixel| pixel == color).count()
}

/// How many pixels have some red, but not all.
pub fn partly(pixels: &[[u8; 3]]) -> usize {
    pixels.iter().filter(|pixel| (20..235).contains(&pixel[0])).count()
}

/// The mean over all channels, of 255.
pub fn difference(a: &[[u8; 3]], b: &[[u8; 3]]) -> f32 {
    let pairs = a.as_flattened().iter().zip(b.as_flattened());
    pairs.map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / (3 * a.len()) as f32
}

fn shake(shaking: Query<&mut Transform, With<Shaking>>, mut right: Local<bool>) {
    *right = !*right;
    shaking.into_iter().for_each(|mut it| it.translation.x += if *right { 0.3 } else { -0.3 });
}

impl Rig {
    pub fn new() -> Self {
        let mut app = App::new();
        app.add_plugins(headless::plugins(&assets(), true)).add_systems(Update, shake);
        app.insert_resource(ClearColor(LinearRgba::BLUE.into()))
            .insert_resource(GlobalAmbientLight::NONE);
        headless::start(&mut app);
        let (target, camera) =
            (headless::target(&mut app, SIZE), app.world_mut().spawn_empty().id());
        let mut rig = Self { app, target, camera };
        rig.clear_camera();
        let mut state = rig.state();
        // Offline, a frame waits for its pipelines.
        state.renderer.settings.lighting =
            LightingSettings { offline: true, ..LightingSettings::off() };
        state.renderer.settings.pixel_error = 0.0;
        drop(state);
        rig
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.app.world().resource::<Nanomesh>().lock()
    }

    pub fn camera(&mut self) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(self.camera)
    }

    pub fn clear_camera(&mut self) {
        self.camera().despawn();
        let output = (
            RenderTarget::Image(self.target.clone().into()),
            Msaa::Off,
            Tonemapping::None,
            DebandDither::Disabled,
        );
        let place = Transform::from_xyz(0.5, 1.0, 3.5).looking_at(Vec3::ZERO, Vec3::Y);
        self.camera = self.world().spawn((NanomeshCamera, place, output)).id();
    }

    pub fn clear(&mut self) {
        let world = self.world();
        let mut placed =
            world.query_filtered::<Entity, (With<Transform>, Without<Camera>, Without<ChildOf>)>();
        Vec::from_iter(placed.iter(world)).into_iter().for_each(|entity| _ = world.despawn(entity));
        self.clear_camera();
        // Until the packs are unloaded, with their edited materials.
        (0..4).for_each(|_| self.app.update());
    }

    pub fn loaded(&mut self, pack: &Handle<Pack>) -> LoadState {
        let state = (0..2000).find_map(|_| {
            self.app.update();
            std::thread::sleep(Duration::from_millis(5));
            Some(self.world().resource::<AssetServer>().load_state(pack))
                .filter(|it| it.is_loaded() || it.is_failed())
        });
        self.app.update();
        state.unwrap()
    }

    /// Without its lights, and scaled to be three units across at the origin.
    pub fn pack(&mut self, name: &str) -> Entity {
        let pack: Handle<Pack> = self.world().load_asset(format!("{name}.nmpack"));
        let root = self.world().spawn(PackRoot(pack.clone())).id();
        assert!(self.loaded(&pack).is_loaded());
        let asset = self.world().resource::<Assets<Pack>>().get(&pack).unwrap().clone();
        let (table, mut entity) = (asset.pack().table(), self.app.world_mut().entity_mut(root));
        assert_eq!(entity.get::<Children>().map_or(0, |lights| lights.len()), table.lights.len());
        let bounds = table.graph.scenes[0].bounds;
        let scale = 3.0 / bounds.size().max_element();
        let place = Transform::from_translation(Vec3::from(bounds.center().to_array()) * -scale);
        entity.despawn_children().insert(place.with_scale(Vec3::splat(scale)));
        self.app.update();
        assert_eq!(self.state().renderer.scene.lights().count(), 0);
        root
    }

    pub fn red_pack(&mut self) -> Entity {
        let root = self.pack("static");
        self.paint_red(root);
        root
    }

    pub fn paint_red(&mut self, root: Entity) {
        self.edit_materials(root, |it| {
            (it.unlit, it.factors.base_color) = (true, [1.0, 0.0, 0.0, 1.0])
        });
    }

    pub fn edit_materials(&mut self, root: Entity, edit: impl Fn(&mut Material)) {
        let state = &mut *self.state();
        let (model, scene) = (state.model(root).unwrap(), &mut state.renderer.scene);
        let pack = scene.instance(scene.model_instances(model)[0]).unwrap().pack;
        let keys = Vec::from_iter(
            (0..scene.pack(pack).unwrap().table().materials.len() as u32).map(MaterialId),
        );
        keys.into_iter().for_each(|id| {
            scene.edit_material(scene.pack_material(pack, id).unwrap(), &edit).unwrap()
        });
    }

    /// One of Bevy's meshes, which cuts through the lower half of a pack at a slant.
    pub fn green_wall(&mut self) {
        let world = self.world();
        let mesh = Mesh3d(world.add_asset(Rectangle::new(5.0, 1.0)));
        let material =
            MeshMaterial3d::<StandardMaterial>(world.add_asset(StandardMaterial {
                unlit: true,
                ..Color::from(LinearRgba::GREEN).into()
            }));
        world.spawn((
            Wall,
            mesh,
            material,
            Transform::from_xyz(0.0, -0.5, 0.0).with_rotation(Quat::from_rotation_y(0.7)),
        ));
    }

    /// A mesh of Bevy's with the triangles that a pack has now.
    pub fn twin(&mut self, root: Entity, material: StandardMaterial) -> Entity {
        let state = self.state();
        let (scene, mut corners) = (&state.renderer.scene, Vec::new());
        for &part in scene.model_instances(state.model(root).unwrap()) {
            let mesh = scene.collision_mesh(part, 0.0).unwrap();
            corners.extend(
                mesh.triangles
                    .as_flattened()
                    .iter()
                    .map(|&at| mesh.positions[at as usize].to_array()),
            );
        }
        drop(state);
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default());
        let mesh = mesh
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
            .with_computed_flat_normals();
        let world = self.world();
        let parts = (
            Mesh3d(world.add_asset(mesh)),
            MeshMaterial3d::<StandardMaterial>(world.add_asset(material)),
        );
        world.spawn(parts).id()
    }

    pub fn show_only(&mut self, shown: Entity, hidden: Entity) {
        self.world().entity_mut(shown).insert(Visibility::Visible);
        self.world().entity_mut(hidden).insert(Visibility::Hidden);
    }

    /// After the frames that streaming and Bevy's uploads take.
    pub fn picture(&mut self, name: &str) -> Vec<[u8; 3]> {
        (0..12).for_each(|_| self.app.update());
        self.next_picture(name)
    }

    pub fn next_picture(&mut self, name: &str) -> Vec<[u8; 3]> {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("ppm");
        headless::picture(&mut self.app, &self.target, &path).unwrap()
    }

    /// Each pixel is red, green or the background as a ray through it says, but for some on edges.
    pub fn assert_as_rays_see(&mut self, name: &str) -> Vec<[u8; 3]> {
        let (picture, world) = (self.picture(name), self.app.world_mut());
        let wall =
            world.query_filtered::<&GlobalTransform, With<Wall>>().single(world).ok().copied();
        let (camera, eye) =
            self.app.world().entity(self.camera).components::<(&Camera, &GlobalTransform)>();
        let (state, area, mut wrong, mut red) =
            (self.state(), camera.logical_viewport_rect().unwrap(), 0, 0);
        let centres =
            (0..SIZE[0] * SIZE[1]).map(|at| UVec2::new(at % SIZE[0], at / SIZE[0]).as_vec2() + 0.5);
        for (centre, pixel) in centres.zip(&picture).filter(|it| area.contains(it.0)) {
            let ray = camera.viewport_to_world(eye, centre).unwrap();
            let to_wall = wall.and_then(|wall| {
                let distance = ray
                    .intersect_plane(wall.translation(), InfinitePlane3d { normal: wall.back() })?;
                let point = wall.affine().inverse().transform_point3(ray.get_point(distance));
                (point.x.abs() < 2.5 && point.y.abs() < 0.5).then_some(distance)
            });
            let ours = Ray::new(ray.origin.to_array().into(), ray.direction.to_array().into());
            let hit = state
                .renderer
                .scene
                .cast_ray(ours.within(to_wall.unwrap_or(f32::INFINITY)), 0.0)
                .unwrap();
            assert!(hit.is_none_or(|hit| state.entity(hit.instance).is_some()));
            let expected = hit.map_or(to_wall.map_or(BACKGROUND, |_| GREEN), |_| RED);
            // Multisampling mixes colours on edges, but the expected one must be among them.
            wrong += usize::from(
                pixel.iter().zip(expected).any(|(&has, wanted)| wanted > 0 && has == 0),
            );
            red += usize::from(expected == RED);
        }
        assert!(red > 300 && wrong < 20, "{name}: {wrong} are wrong, and {red} should be red");
        picture
    }
}
