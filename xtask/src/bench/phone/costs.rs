//! What the Mali and Adreno compilers say of each shader that a frame uses.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nanomesh_shaders::SIGNATURE;

use crate::shell;

/// What its compiler does not report is 0.
pub struct Shader {
    pub cycles: f64,
    pub spills: f64,
    /// Without nops.
    pub instructions: f64,
    pub waves: f64,
}

/// By name and stage.
type Table = BTreeMap<(String, &'static str), Shader>;

#[derive(Default)]
pub struct Costs {
    /// It lacks the vertex shaders that read storage buffers, which Mali's GLES driver refuses.
    pub mali: Table,
    pub adreno: Table,
}

impl Costs {
    pub fn measure(compilers: &Path, scene: &Path, flags: &[&str]) -> Result<Self> {
        let captured = tempfile::tempdir()?;
        let mut command = Command::new(compilers);
        command.env("SHADERS", captured.path()).arg(shell::binary("nanomesh-view")?).arg(scene);
        command.args(flags).args(["--baseline", "--size", "160x90"]).stdout(Stdio::piped());
        let output = command.output().with_context(|| compilers.display().to_string())?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let mut costs = Self::default();
        for line in String::from_utf8(output.stdout)?.lines() {
            let Some((driver, file, stage, report)) = split(line) else { continue };
            let Some(name) = name(&std::fs::read_to_string(captured.path().join(file))?, stage)
            else {
                continue;
            };
            let table = if driver == "mali" { &mut costs.mali } else { &mut costs.adreno };
            // Adreno compiles a vertex shader twice, first in full and then for binning.
            table.entry((name, stage)).or_insert_with(|| Shader::parse(report));
        }
        Ok(costs)
    }
}

/// The driver, the file, the stage and the figures of a line such as
/// `mali ./7.shader_test: MESA_SHADER_COMPUTE shader: 39 inst, 12.0 cycles, 0:0 spills:fills`.
fn split(line: &str) -> Option<(&str, &str, &'static str, &str)> {
    let (driver, rest) = line.split_once(' ')?;
    let (file, rest) = rest.split_once(": ")?;
    let (stage, report) = rest.split_once(" shader: ")?;
    let stage = match stage.trim_start_matches("MESA_SHADER_") {
        "FRAGMENT" | "FRAG" => "fragment",
        "COMPUTE" | "CL" => "compute",
        "POSITION" | "VERT" => "vertex",
        _ => return None,
    };
    Some((driver, file, stage, report))
}

/// None for wgpu's own shaders, which are not signed.
fn name(capture: &str, stage: &str) -> Option<String> {
    let (_, source) = capture.split_once(&format!("[{stage} shader]"))?;
    let (_, main) = source.split_once("void main()")?;
    let (_, signature) = main.split_once(SIGNATURE)?;
    Some(signature.split('(').next()?.replace("_with_", " +"))
}

impl Shader {
    fn parse(report: &str) -> Self {
        let figure = |unit: &str| {
            let found = report.split(", ").find_map(|part| part.strip_suffix(unit));
            found.and_then(|text| text.split(':').next()?.trim().parse().ok()).unwrap_or(0.0)
        };
        let [cycles, spills, instructions, waves] =
            [" cycles", " spills:fills", " non-nops", " waves"].map(figure);
        Self { cycles, spills, instructions, waves }
    }
}
