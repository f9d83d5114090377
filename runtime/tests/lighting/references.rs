//! Against a path tracer.

use std::path::{Path, PathBuf};

use nanomesh_runtime::lighting::Gi;

use super::GPU;
use super::measure::{REFERENCES, SUNROOM_MEAN, indirect_error, render_reference, turns};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../shared/lighting/{name}.glb"))
}

fn check(gi: Gi, most_error: f32, most_leak: f32) {
    for (how, turn) in turns() {
        for (name, sky) in REFERENCES {
            let error =
                indirect_error(&render_reference(&GPU, gi, &file(name), sky, turn), &file(name));
            assert!(error <= most_error, "{name}, {how}: an error of {error}");
        }
        let leak =
            render_reference(&GPU, gi, &file("sealed"), [1.0; 3], turn).mean() / SUNROOM_MEAN;
        assert!(leak <= most_leak, "sealed, {how}: a leak of {leak}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn bricks_match_the_path_tracer() {
    check(Gi::Bricks, 0.15, 0.01);
}

#[test]
#[ignore = "needs ../shared"]
fn cones_match_the_path_tracer() {
    check(Gi::Cones, 0.25, 0.05);
}
