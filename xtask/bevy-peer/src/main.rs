//! Draws a scene that `cargo xtask bench frame --bevy` wrote with Bevy's virtual geometry, and
//! prints the median GPU milliseconds of its culling, rasterization and two resolves, and the
//! triangles of its cut halfway along the path.

mod cut;

use std::path::{Path, PathBuf};

use bevy::app::PluginsState;
use bevy::asset::RenderAssetUsages;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::diagnostic::DiagnosticsStore;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::pbr::experimental::meshlet::{MeshletMesh, MeshletMesh3d, MeshletPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::diagnostic::RenderDiagnosticsPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;

const NEAR: f32 = 0.05;
const WARM_FRAMES: usize = 30;
/// Positions are stored to 2⁻¹⁰ cm, about as finely as ours.
const QUANTIZATION: u8 = 10;

#[derive(serde::Deserialize)]
struct Scene {
    size: [u32; 2],
    fov: f32,
    /// Files of positions with normals, and of indices.
    meshes: Vec<[PathBuf; 2]>,
    instances: Vec<(usize, [f32; 16])>,
    /// The camera's transform in each frame.
    path: Vec<[f32; 16]>,
}

fn main() -> Result {
    let file = PathBuf::from(std::env::args_os().nth(1).ok_or("name a scene file")?);
    let scene: Scene = serde_json::from_slice(&std::fs::read(&file)?)?;
    let mut app = headless_app();
    let convert = |[vertices, indices]: &[PathBuf; 2]| -> Result<_> {
        Ok(MeshletMesh::from_mesh(&read_mesh(vertices, indices)?, QUANTIZATION)?)
    };
    let meshes = scene.meshes.iter().map(convert).collect::<Result<Vec<_>>>()?;
    let triangles = count_triangles(&scene, &meshes)?;
    let (camera, target) = populate(app.world_mut(), &scene, meshes);
    let mut times = Vec::new();
    for pose in std::iter::repeat_n(&scene.path[0], WARM_FRAMES).chain(&scene.path) {
        app.world_mut().entity_mut(camera).insert(transform(pose));
        app.update();
        let mut diagnostics = app.world().resource::<DiagnosticsStore>().iter();
        let raster = diagnostics
            .find(|d| d.path().as_str().ends_with("meshlet_visibility_buffer_raster/elapsed_gpu"));
        times.extend(raster.and_then(|diagnostic| diagnostic.value()));
    }
    save_picture(&mut app, target, file.with_extension("pam"));
    let mut times = times.split_off(times.len().saturating_sub(scene.path.len()));
    times.sort_by(f64::total_cmp);
    print!("[{}, {triangles}]", times.get(times.len() / 2).ok_or("Bevy timed no frame")?);
    Ok(())
}

fn count_triangles(scene: &Scene, meshes: &[MeshletMesh]) -> Result<u64> {
    let hierarchies = meshes.iter().map(cut::Hierarchy::of).collect::<Result<Vec<_>>>()?;
    let eye = transform(&scene.path[scene.path.len() / 2]).translation;
    let focal_length = scene.size[1] as f32 * 0.5 / (scene.fov * 0.5).tan();
    let of_instance = |(mesh, columns): &(usize, [f32; 16])| {
        let world_from_mesh = Mat4::from_cols_array(columns);
        hierarchies[*mesh]
            .triangles(0, &cut::Sight { eye, near: NEAR, focal_length, world_from_mesh })
    };
    Ok(scene.instances.iter().map(of_instance).sum())
}

fn headless_app() -> App {
    let window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(window).set(render));
    app.add_plugins((MeshletPlugin { cluster_buffer_slots: 1 << 21 }, RenderDiagnosticsPlugin));
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    app
}

fn transform(columns: &[f32; 16]) -> Transform {
    Transform::from_matrix(Mat4::from_cols_array(columns))
}

fn populate(world: &mut World, scene: &Scene, meshes: Vec<MeshletMesh>) -> (Entity, Handle<Image>) {
    let meshes = Vec::from_iter(meshes.into_iter().map(|mesh| world.add_asset(mesh)));
    let material: Handle<StandardMaterial> = world.add_asset(StandardMaterial::default());
    for (mesh, columns) in &scene.instances {
        world.spawn((
            MeshletMesh3d(meshes[*mesh].clone()),
            MeshMaterial3d(material.clone()),
            transform(columns),
        ));
    }
    world.spawn((
        DirectionalLight::default(),
        Transform::IDENTITY.looking_to(Vec3::new(-1.0, -2.0, -1.0), Vec3::Y),
    ));
    let target = world.add_asset(Image::new_target_texture(
        scene.size[0],
        scene.size[1],
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    let projection =
        Projection::Perspective(PerspectiveProjection { fov: scene.fov, near: NEAR, ..default() });
    let camera = (
        Camera3d::default(),
        RenderTarget::Image(target.clone().into()),
        projection,
        Msaa::Off,
        Tonemapping::None,
    );
    (world.spawn(camera).id(), target)
}

fn read_mesh(vertices: &Path, indices: &Path) -> Result<Mesh> {
    let vertices: Vec<[[f32; 3]; 2]> =
        std::fs::read(vertices)?.chunks(24).map(bytemuck::pod_read_unaligned).collect();
    let indices = std::fs::read(indices)?.chunks(4).map(bytemuck::pod_read_unaligned).collect();
    let stream = |index: usize| vertices.iter().map(|vertex| vertex[index]).collect::<Vec<_>>();
    Ok(Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, stream(0))
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, stream(1))
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, vec![[0.0f32; 2]; vertices.len()])
        .with_inserted_indices(Indices::U32(indices)))
}

/// Saves the last frame, to check by eye that the whole scene was drawn.
fn save_picture(app: &mut App, target: Handle<Image>, path: PathBuf) {
    app.world_mut().spawn(Screenshot::image(target)).observe(
        move |shot: On<ScreenshotCaptured>| -> Result {
            let size = shot.image.size();
            let header = format!(
                "P7\nWIDTH {}\nHEIGHT {}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
                size.x, size.y
            );
            Ok(std::fs::write(
                &path,
                [header.as_bytes(), shot.image.data.as_deref().unwrap_or_default()].concat(),
            )?)
        },
    );
    (0..10).for_each(|_| app.update());
}
