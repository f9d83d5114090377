//! The same picture whoever does the work beside the frame, and whenever reads complete.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use glam::{Affine3A, Vec3};
use nanomesh_fixtures::{Material, shapes};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Asset, Reply, Task, Threads};

use super::rig::Picture;
use super::{GPU, Rig, assert_near, room};

/// A textured rock of many pages, in a room that a panel alone lights.
fn pack() -> Arc<[u8]> {
    let mut scene = room(&Material::matte([0.6; 3]));
    let base_color_texture = Some(scene.texture([256; 2], |x, _| [x as u8, 90, 40, 255]));
    let rock = shapes::rock(1, 40_000).translated(Vec3::new(0.0, 1.0, -0.8));
    scene.add(&rock, &Material { base_color_texture, ..Material::matte([1.0; 3]) });
    let panel =
        nanomesh_fixtures::solids::cuboid(Vec3::new(-1.0, 2.8, 0.0), Vec3::new(1.0, 2.9, 1.5));
    scene.add(&panel, &Material::emitter([5.0; 3]));
    let file = tempfile::NamedTempFile::with_suffix(".glb").unwrap();
    scene.write(&file);
    nanomesh_cooker::cook(file.path(), &Default::default()).unwrap().pack.into()
}

/// Draws in real time, with `between` called between frames.
fn draw(threads: Threads, asset: Asset, mut between: impl FnMut()) -> (Picture, [u64; 3]) {
    let mut rig = Rig::with_threads(&GPU, Gi::Bricks, [96, 64], threads);
    (rig.lighting().offline, rig.lighting().voxels.voxel_size) = (false, Some(0.1));
    rig.renderer.settings.pixel_error = 0.2;
    rig.spawn(asset, Affine3A::IDENTITY);
    let settled = (0..3000).any(|_| {
        rig.frame();
        between();
        rig.renderer.is_settled(&rig.view)
    });
    assert!(settled, "{:?}", rig.stats());
    let stats = rig.stats();
    (
        rig.picture(),
        [stats.triangles_rasterized.into(), stats.texture_bytes, stats.lighting.voxel_faces],
    )
}

/// Opens a pack whose reads are answered, last first, only when the returned function is called.
fn fetched(bytes: Arc<[u8]>) -> (Asset, impl Fn()) {
    let asked = Arc::new(Mutex::new(Vec::<(Range<u64>, Reply)>::new()));
    let (size, queue) = (bytes.len() as u64, asked.clone());
    let answer = move || {
        for (range, reply) in asked.lock().unwrap().drain(..).rev() {
            reply.send(Ok(bytes[range.start as usize..range.end as usize].to_vec()));
        }
    };
    let fetch = move |range, reply| queue.lock().unwrap().push((range, reply));
    let mut opening = std::pin::pin!(Asset::fetch("far", size, fetch));
    for _ in 0..4 {
        match opening.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(asset) => return (asset.unwrap(), answer),
            Poll::Pending => answer(),
        }
    }
    panic!("opening takes more than three rounds of reads");
}

#[test]
fn streaming_and_global_illumination_need_no_threads_of_ours_and_no_blocking_reads() {
    let bytes = pack();
    let asset = || Asset::from_source("near", bytes.clone()).unwrap();
    let (expected, counts) = draw(Threads::Own, asset(), || ());
    assert!(expected.mean() > 0.1 && counts[0] > 2000, "{} {counts:?}", expected.mean());

    let held = Arc::new(Mutex::new(Vec::<Task>::new()));
    let queue = held.clone();
    let host = Threads::host(move |task| queue.lock().unwrap().push(task));
    let run_backwards =
        || std::mem::take(&mut *held.lock().unwrap()).into_iter().rev().for_each(|task| task());
    let (late, answer) = fetched(bytes.clone());
    for (picture, found) in [draw(host, asset(), run_backwards), draw(Threads::None, late, answer)]
    {
        // What is occluded varies a little with the jitter of the last frame.
        assert_near(found[0] as f32, counts[0] as f32, 0.05);
        assert_eq!(found[1..], counts[1..]);
        assert_near(picture.mean(), expected.mean(), 0.05);
    }
}
