//! Voxels of the far field come back as they went in, and no bytes make the decoder panic.

use glam::{IVec3, Vec3};
use nanomesh_format::Cone;
use nanomesh_format::page::{self, EncodedClusters, PageEncoder, Voxel, VoxelCluster};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const STEP: f32 = 0.3;

fn clusters() -> impl Strategy<Value = VoxelCluster> {
    let shares = prop::array::uniform12(0f32..1.0);
    let voxel = (prop::array::uniform3(-2000..2000), 1..32, shares, 0..9u16).prop_map(
        |(place, radius, s, joint)| {
            Voxel {
                position: IVec3::from(place).as_vec3() * STEP,
                radius: radius as f32 * STEP / 4.0,
                axis: (Vec3::from_slice(&s) - 0.5).normalize_or(Vec3::X),
                thickness: s[3],
                one_sided: s[4] < 0.5,
                albedo: Vec3::from_slice(&s[4..]),
                emission: Vec3::from_slice(&s[7..]) * f32::from(joint * joint),
                metallic: s[10],
                roughness: s[11],
                specular: 1.0,
                translucency: s[5],
                occlusion: s[0],
                unlit: s[1] < 0.5,
                averted: [s[2], s[9]],
                joint,
            }
            .rounded()
        },
    );
    prop::collection::vec(voxel, 1..=128).prop_map(|voxels| VoxelCluster {
        finer_group: Some(2),
        step: STEP,
        cone: Cone::OPEN,
        jointed: true,
        voxels,
    })
}

fn encode(cluster: &VoxelCluster) -> EncodedClusters {
    let mut encoder = PageEncoder::default();
    encoder.push_voxels(cluster);
    encoder.take()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn voxels_survive_the_round_trip(cluster in clusters()) {
        let encoded = encode(&cluster);
        let page = page::decode(&encoded.to_vec(), encoded.info).unwrap();
        let voxels = page.voxels(0);
        prop_assert_eq!((voxels.len(), page.headers()[0].finer()), (cluster.voxels.len(), Some(2)));
        for (a, b) in voxels.iter().zip(&cluster.voxels) {
            prop_assert!(a.position.abs_diff_eq(b.position, 1e-3) && (a.radius - b.radius).abs() < 1e-5);
            prop_assert!((a.translucency - b.translucency).abs() < 0.034);
            prop_assert!(a.axis.abs_diff_eq(b.axis, 1e-5) && (a.thickness - b.thickness).abs() < 1e-5);
            prop_assert!(a.albedo.abs_diff_eq(b.albedo, 0.01));
            prop_assert!(a.emission.abs_diff_eq(b.emission, b.emission.max_element() / 30.0 + 1e-6));
            prop_assert!((a.metallic - b.metallic).abs() < 0.08 && (a.roughness - b.roughness).abs() < 0.02);
            prop_assert!(a.specular == 1.0 && (a.occlusion - b.occlusion).abs() < 0.04);
            prop_assert_eq!((a.one_sided, a.unlit, a.joint), (b.one_sided, b.unlit, b.joint));
        }
    }

    #[test]
    fn changed_voxels_are_refused_or_safe(cluster in clusters(), changes: [(prop::sample::Index, u8); 24]) {
        let encoded = encode(&cluster);
        for (index, byte) in changes {
            let mut bytes = encoded.to_vec();
            *index.get_mut(&mut bytes) = byte;
            if let Ok(page) = page::decode(&bytes, encoded.info) {
                prop_assert!(page.voxels(0).len() + page.cluster(0).triangles.len() <= 128);
            }
        }
    }
}
