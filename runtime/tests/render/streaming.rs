//! Pages arriving late, in any order, or not at all.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use glam::{Affine3A, Vec3};
use nanomesh_fixtures::Rng;
use nanomesh_runtime::format::Source;
use nanomesh_runtime::{Asset, Camera};

use crate::reference::{all_clusters, assert_closed};
use crate::rig::{FOV, GPU, ROCK, Rig, covered, open};

#[derive(Default)]
struct Disk {
    bytes_read: AtomicU64,
    slow: AtomicBool,
    failing: AtomicBool,
}

/// The rock's pack on a disk that the test controls.
struct OnDisk(Arc<Disk>);

impl Source for OnDisk {
    fn size(&self) -> u64 {
        ROCK.len() as u64
    }

    fn read(&self, range: Range<u64>) -> std::io::Result<Cow<'_, [u8]>> {
        self.0.bytes_read.fetch_add(range.end - range.start, Relaxed);
        if self.0.slow.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(Rng::new(range.start).below(60) as u64));
        }
        match self.0.failing.load(Relaxed) {
            true => Err(std::io::Error::other("the disc is scratched")),
            false => Ok(ROCK[range.start as usize..range.end as usize].into()),
        }
    }
}

fn rig_with_disk(side: u32) -> (Rig, Arc<Disk>) {
    let (mut rig, disk) = (Rig::new(side, side), Arc::<Disk>::default());
    let pack = rig
        .renderer
        .scene
        .add_pack(Asset::from_source("rock", OnDisk(disk.clone())).unwrap())
        .unwrap();
    rig.place(pack, Affine3A::IDENTITY);
    (rig, disk)
}

fn decoded_bytes() -> u64 {
    open(&ROCK).table().pages.iter().map(|page| 4 * u64::from(page.info.words)).sum()
}

#[test]
fn opening_reads_only_the_table_and_the_roots_and_they_draw_at_once() {
    let (mut rig, disk) = rig_with_disk(32);
    let pack = open(&ROCK);
    let roots =
        pack.table().pages.iter().filter(|page| page.root).map(|page| u64::from(page.blob.size));
    assert!(disk.bytes_read.load(Relaxed) <= pack.table_size() + roots.sum::<u64>());
    rig.frame();
    assert!(rig.distances()[16 * 32 + 16] > 0.0);
}

#[test]
fn every_frame_is_closed_under_slow_reads_and_a_pool_far_too_small() {
    let (clusters, (mut rig, disk), mut rng) =
        (all_clusters(&open(&ROCK)), rig_with_disk(32), Rng::new(7));
    disk.slow.store(true, Relaxed);
    let settings = &mut rig.renderer.settings;
    (settings.pixel_error, settings.culling) = (0.01, false);
    (settings.pool_bytes, settings.upload_bytes) = (decoded_bytes() * 3 / 5, 100_000);
    for frame in 0..90 {
        if frame % 10 == 0 {
            rig.look(rng.direction() * rng.range(1.2..3.0), Vec3::ZERO);
            rig.renderer.settings.pool_bytes =
                (decoded_bytes() as f32 * rng.range(0.1..0.8)) as u64;
        }
        rig.frame();
        assert_closed(&clusters, &rig.drawn());
    }
    rig.renderer.settings.pool_bytes = decoded_bytes() * 3 / 5;
    rig.settle();
    let settled = rig.stats();
    assert!(settled.starved_pages > 0 && settled.resident_pages > 2, "{settled:?}");
    assert!(settled.resident_bytes <= rig.renderer.settings.pool_bytes);
    (0..80).for_each(|_| rig.frame());
    assert_eq!(rig.stats().pages_loaded, settled.pages_loaded, "a still camera thrashes");
}

#[test]
fn no_arriving_page_moves_a_silhouette_by_more_than_two_pixels_at_a_walk() {
    const SIDE: usize = 192;
    let (mut rig, _disk) = rig_with_disk(SIDE as u32);
    rig.renderer.settings.upload_bytes = nanomesh_runtime::Settings::default().upload_bytes;
    let camera =
        |step: usize| Camera::look_at(Vec3::Z * (9.0 - 0.1 * step as f32), Vec3::ZERO, FOV);
    rig.camera = camera(0);
    rig.settle();
    let loaded = rig.stats().pages_loaded;
    let walk = |rig: &mut Rig| {
        let silhouette = |step| {
            rig.camera = camera(step);
            rig.frame();
            Vec::from_iter(rig.distances().iter().map(|&distance| distance > 0.0))
        };
        Vec::from_iter((0..64).map(silhouette))
    };
    let streamed = walk(&mut rig);
    assert!(rig.stats().pages_loaded > loaded);
    rig.load_everything();
    for (streamed, resident) in streamed.iter().zip(walk(&mut rig)) {
        for at in (2 * SIDE..SIDE * (SIDE - 2)).filter(|&at| streamed[at] != resident[at]) {
            assert!(
                [at - 2, at + 2, at - 2 * SIDE, at + 2 * SIDE]
                    .iter()
                    .any(|&near| resident[near] == streamed[at])
            );
        }
    }
}

#[test]
fn a_failed_read_leaves_the_coarser_level_and_is_tried_again() {
    let (clusters, (mut rig, disk)) = (all_clusters(&open(&ROCK)), rig_with_disk(8));
    disk.failing.store(true, Relaxed);
    (rig.renderer.settings.pixel_error, rig.renderer.settings.culling) = (0.05, false);
    rig.settle();
    let coarse = rig.drawn();
    assert_closed(&clusters, &coarse);
    assert_eq!(rig.renderer.scene.take_errors()[0].to_string(), "rock: the disc is scratched");
    disk.failing.store(false, Relaxed);
    (0..300).for_each(|_| GPU.submit(|encoder| rig.renderer.update(encoder)));
    (0..3).for_each(|_| rig.frame());
    rig.settle();
    assert!(rig.drawn().len() > coarse.len());
}

#[test]
fn a_corrupt_page_leaves_the_coarser_level_and_reaches_the_host() {
    let (pack, mut bytes) = (open(&ROCK), ROCK.to_vec());
    let middle = pack.table().pages.len() / 2;
    bytes[(pack.table_size() + pack.table().pages[middle].blob.offset) as usize + 9] ^= 1;
    let mut rig = Rig::new(16, 16);
    rig.spawn(&bytes.into());
    (rig.renderer.settings.pixel_error, rig.renderer.settings.culling) = (0.0, false);
    rig.settle();
    assert_closed(&all_clusters(&pack), &rig.drawn());
    let errors = Vec::from_iter(rig.renderer.scene.take_errors().iter().map(ToString::to_string));
    assert_eq!(errors, [format!("test: damaged pack: wrong checksum of page {middle}")]);
}

#[test]
fn a_prefetched_camera_is_sharp_in_its_first_frame() {
    let (mut rig, _disk) = rig_with_disk(64);
    let close = rig.camera;
    rig.renderer.settings.pixel_error = 0.2;
    rig.look(Vec3::Z * 500.0, Vec3::ZERO);
    rig.settle();
    GPU.submit(|encoder| rig.renderer.prefetch(encoder, &mut rig.view, &close));
    rig.settle();
    rig.camera = close;
    rig.frame();
    let first = rig.distances();
    assert!(rig.stats().clusters_drawn > 10);
    assert!(first == rig.settled_distances());
}

#[test]
fn loading_and_unloading_a_thousand_times_leaks_nothing() {
    let (mut rig, disk) = (Rig::new(8, 8), Arc::<Disk>::default());
    rig.renderer.settings.pixel_error = 0.01;
    let kept = rig.load(&ROCK);
    let cycle = |rig: &mut Rig, round: usize| {
        let pack = rig
            .renderer
            .scene
            .add_pack(Asset::from_source("rock", OnDisk(disk.clone())).unwrap())
            .unwrap();
        rig.renderer.scene.spawn(pack, Affine3A::IDENTITY).unwrap();
        (0..if round.is_multiple_of(100) { 3 } else { 0 }).for_each(|_| rig.frame());
        GPU.submit(|encoder| rig.renderer.update(encoder));
        rig.renderer.scene.remove_pack(pack).unwrap();
        GPU.submit(|encoder| rig.renderer.update(encoder));
        let stats = rig.stats();
        (stats.instances, stats.resident_bytes, stats.pool_bytes, stats.table_bytes)
    };
    let first = cycle(&mut rig, 0);
    assert!((1..1000).all(|round| cycle(&mut rig, round) == first));
    rig.renderer.scene.remove_pack(kept).unwrap();
    rig.settle();
    assert_eq!((rig.stats().pool_bytes, Arc::strong_count(&disk)), (0, 1));
}

#[test]
fn a_file_that_is_written_over_gives_errors_and_one_that_is_replaced_stays_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [path, next] = ["rock", "next"].map(|name| folder.path().join(name));
    for (in_place, length) in [(true, 10), (true, ROCK.len()), (false, 10)] {
        let mut rig = Rig::new(64, 64);
        std::fs::write(&path, &*ROCK).unwrap();
        let pack = rig.renderer.scene.add_pack(Asset::open(&path).unwrap()).unwrap();
        std::fs::write(if in_place { &path } else { &next }, vec![7; length]).unwrap();
        assert!(in_place || std::fs::rename(&next, &path).is_ok());
        rig.renderer.scene.spawn(pack, Affine3A::IDENTITY).unwrap();
        rig.renderer.settings.pixel_error = 0.1;
        assert!(covered(&rig.settled_distances()) > 1000);
        let errors = rig.renderer.scene.take_errors();
        assert_eq!(errors.is_empty(), !in_place);
        assert!(errors.iter().all(|error| error.to_string().contains("rock")));
    }
}
