//! Any bytes as a page: its clusters and words, as two bytes each, then what a blob holds.

#![no_main]

use nanomesh_format::{PageInfo, page};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[a, b, c, d], bytes)) = data.split_first_chunk() else { return };
    let [clusters, words] = [[a, b], [c, d]].map(|pair| u16::from_le_bytes(pair).into());
    let Ok(page) = page::decode(bytes, PageInfo { clusters, words }) else { return };
    for index in 0..page.headers().len() {
        let cluster = page.cluster(index);
        assert_eq!(cluster.corners().count(), usize::from(page.headers()[index].triangle_count));
        assert!(cluster.positions.iter().all(|position| position.is_finite()));
    }
});
