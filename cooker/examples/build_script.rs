//! A `build.rs` that cooks the crate's `assets` folder, with `nanomesh-cooker` as a build dependency.
//!
//! The program then finds `assets/tree.glb` as `concat!(env!("OUT_DIR"), "/tree.nmpack")`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    nanomesh_cooker::Batch::new(["assets"], std::env::var("OUT_DIR")?).run()?.tell_cargo();
    Ok(())
}
