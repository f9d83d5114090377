//! Random clusters come back as they went in, and no bytes make the decoder panic.

use glam::{IVec3, Vec2, Vec3, Vec4};
use nanomesh_format::page::{
    self, Cluster, ClusterMorph, Influence, Influences, PageEncoder, Precision,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub const PRECISION: Precision =
    Precision { position_exponent: -10, uv_exponents: [-12, -4], normal_bits: 9, morph_scale: 2.0 };

/// Any triangles at all, or a grid; each attribute follows from the position, to be checked by it.
pub fn clusters() -> impl Strategy<Value = Cluster> {
    let soup = (1..=256usize).prop_flat_map(|n| {
        prop::collection::vec(prop::array::uniform3((0..n).prop_map(|v| v as u8)), 1..=128)
    });
    let grid = (1..=8u8).prop_map(|rows| {
        (0..9 * rows)
            .filter(|v| v % 9 < 8)
            .flat_map(|v| [[v, v + 9, v + 1], [v + 1, v + 9, v + 10]])
            .collect()
    });
    let points =
        prop::sample::select(vec![1, 900, 1 << 19, 1 << 23]).prop_flat_map(|reach: i32| {
            prop::collection::vec(
                prop::array::uniform3(-reach..=reach)
                    .prop_map(|p| IVec3::from(p).as_vec3() / 1024.0),
                256,
            )
        });
    // Vertices repeat a few places, or none.
    let points =
        (points, prop::sample::select(vec![1, 5, 100, 255, 256])).prop_map(|(points, places)| {
            Vec::from_iter((0..256).map(|vertex| points[vertex % places]))
        });
    (prop_oneof![soup, grid], points, any::<u8>()).prop_map(|(triangles, positions, streams)| {
        let when = |bit: u8| positions.iter().copied().filter(move |_| streams >> bit & 1 == 1);
        let morph = ClusterMorph {
            target: 3,
            deltas: when(6).map(|p| [direction(p) * 2.0, -direction(p)]).collect(),
            // Each comes with another stream, so that any of them may be missing.
            attributes: [1, 4, 2]
                .map(|bit| when(bit).map(|p| tangent(p) * f32::from(bit)).collect()),
        };
        Cluster {
            slot: streams.into(),
            finer_group: (streams > 127).then_some(0),
            normals: when(0).map(direction).collect(),
            tangents: when(1).map(tangent).collect(),
            uvs: [
                when(2).map(|p| p.truncate()).collect(),
                when(3).map(|p| p.truncate().round()).collect(),
            ],
            colors: when(4).map(color).collect(),
            influences: when(5).map(influences).collect(),
            morphs: (!morph.deltas.is_empty()).then_some(morph).into_iter().collect(),
            triangles,
            positions,
        }
    })
}

fn direction(position: Vec3) -> Vec3 {
    position.normalize_or(Vec3::NEG_Z)
}

fn tangent(position: Vec3) -> Vec4 {
    direction(-position).extend(position.x.signum())
}

fn color(position: Vec3) -> Vec4 {
    direction(position).abs().extend(0.5)
}

fn influences(position: Vec3) -> Influences {
    let (seed, mut influences) = (position.x.to_bits() >> 14, Influences::default());
    let count = seed as usize % 8 + 1;
    (0..count).for_each(|i| {
        influences[i] =
            Influence { joint: (seed as u16).wrapping_add(i as u16), weight: 8000 - i as u16 }
    });
    influences
}

/// The triangles by position, each turned to start at its least corner, in order.
fn canonical(cluster: &Cluster) -> Vec<[[u32; 3]; 3]> {
    let bits =
        cluster.corners().map(|corners| corners.map(|p| (p + 0.0).to_array().map(f32::to_bits)));
    let mut triangles: Vec<_> =
        bits.map(|[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b])).collect();
    triangles.sort_unstable();
    triangles
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn clusters_survive_the_round_trip(clusters in prop::collection::vec(clusters(), 1..4)) {
        let mut encoder = PageEncoder::default();
        clusters.iter().for_each(|cluster| _ = encoder.push(cluster, &PRECISION));
        let encoded = encoder.take();
        let page = page::decode(&encoded.to_vec(), encoded.info).unwrap();
        for (index, sent) in clusters.iter().enumerate() {
            let got = page.cluster(index);
            prop_assert_eq!((got.slot, got.finer_group), (sent.slot, sent.finer_group));
            prop_assert_eq!(canonical(&got), canonical(sent));
            let present = |c: &Cluster| [c.normals.len(), c.tangents.len(), c.uvs[0].len(), c.uvs[1].len(), c.colors.len(), c.influences.len(), c.morphs.len()].map(|n| n > 0);
            prop_assert_eq!(present(&got), present(sent));
            prop_assert!(got.face_normals().all(|normal| page.headers()[index].cone.holds(normal.into())));
            for (v, &p) in got.positions.iter().enumerate() {
                prop_assert!(got.normals.get(v).is_none_or(|n| n.angle_between(direction(p)).to_degrees() < 0.5));
                prop_assert!(got.tangents.get(v).is_none_or(|t| t.distance(tangent(p)) < 0.01));
                prop_assert!(got.uvs[0].get(v).is_none_or(|&uv| uv == p.truncate()));
                prop_assert!(got.uvs[1].get(v).is_none_or(|&uv: &Vec2| uv == p.truncate().round()));
                prop_assert!(got.colors.get(v).is_none_or(|c| c.distance(color(p)) < 0.01));
                let used = |all: &Influences| all.iter().copied().filter(|i| i.weight > 0).collect::<Vec<_>>();
                prop_assert!(got.influences.get(v).is_none_or(|i| used(i) == used(&influences(p))));
                prop_assert!(got.morphs.iter().all(|m| m.target == 3 && m.deltas[v][0].distance(direction(p) * 2.0) < 1e-4));
                for (got, sent) in got.morphs.iter().zip(&sent.morphs) {
                    for ((got, sent), scale) in got.attributes.iter().zip(&sent.attributes).zip([1.0, 4.0, 2.0]) {
                        prop_assert_eq!(got.is_empty(), sent.is_empty());
                        prop_assert!(got.get(v).is_none_or(|change| change.distance(tangent(p) * scale) < 2e-4));
                    }
                }
            }
        }
    }

    #[test]
    fn changed_pages_are_refused_or_safe(cluster in clusters(), changes: [(prop::sample::Index, u8); 24]) {
        let mut encoder = PageEncoder::default();
        encoder.push(&cluster, &PRECISION);
        let encoded = encoder.take();
        for (at, byte) in changes {
            let mut bytes = encoded.to_vec();
            prop_assert!(page::decode(&bytes[..at.index(bytes.len())], encoded.info).is_err());
            *at.get_mut(&mut bytes) = byte;
            if let Ok(page) = page::decode(&bytes, encoded.info) {
                let cluster = page.cluster(0);
                prop_assert!(cluster.triangles.as_flattened().iter().all(|&v| usize::from(v) < cluster.positions.len()));
            }
        }
    }
}
