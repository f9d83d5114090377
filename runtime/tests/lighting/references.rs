//! Against a path tracer.

use std::path::{Path, PathBuf};

use nanomesh_runtime::Profile;
use nanomesh_runtime::lighting::Gi;

use super::GPU;
use super::measure::{
    LEVEL, REFERENCES, SUNROOM_MEAN, indirect_error, render_live, render_reference, turns,
};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../shared/lighting/{name}.glb"))
}

fn check(gi: Gi, most_error: f32, most_leak: f32) {
    for (how, turn) in turns() {
        for (name, sky) in REFERENCES {
            let error =
                indirect_error(&render_reference(&GPU, gi, &file(name), sky, turn), &file(name));
            println!("{gi:?}, {name}, {how}: {error}");
            assert!(error <= most_error);
        }
        let leak =
            render_reference(&GPU, gi, &file("sealed"), [1.0; 3], turn).mean() / SUNROOM_MEAN;
        println!("{gi:?}, sealed, {how}: {leak}");
        assert!(leak <= most_leak);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn bricks_match_the_path_tracer() {
    check(Gi::Bricks, 0.1, 0.001);
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_level_matches_it_after_sixty_frames_standing_or_walking() {
    let file = file(LEVEL.0);
    for (profile, metres, most) in [(Profile::Desktop, 0.0, 0.1), (Profile::Mobile, 1.5, 0.13)] {
        let error = indirect_error(&render_live(&GPU, profile, (&file, LEVEL.1), metres), &file);
        println!("{profile:?}, over {metres} m: {error}");
        assert!(error <= most);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn cones_match_the_path_tracer() {
    check(Gi::Cones, 0.25, 0.05);
}
