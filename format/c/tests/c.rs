//! The header is current, and C programs that use it agree with Rust and leak nothing.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bytemuck::cast_slice;
use nanomesh_format::page::Cluster;
use nanomesh_format::{Pack, Pose, texels};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

fn packs() -> [PathBuf; 3] {
    ["static", "skinned", "textured"]
        .map(|name| format!("{HERE}/../tests/frozen/v1/{name}.nmpack").into())
}

/// Cargo builds the library, like this test, in a `build/nanomesh-c/HASH/out`. This is the newest.
fn library_folder() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let builds = test.ancestors().nth(3).unwrap().read_dir().unwrap();
    let built = |folder: PathBuf| {
        Some((folder.join("libnanomesh_c.so").metadata().ok()?.modified().ok()?, folder))
    };
    let folders = builds.map(|build| build.unwrap().path().join("out"));
    folders.filter_map(built).max().expect("cargo builds the library").1
}

/// Builds against the shared library, under AddressSanitizer and its leak checker.
fn compile(source: &str, folder: &Path) -> PathBuf {
    let (program, libraries) = (folder.join("program"), library_folder());
    let libraries = libraries.display();
    let built = Command::new("cc")
        .current_dir(HERE)
        .args("-std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all -Iinclude".split(' '))
        .args([source, "-lnanomesh_c", &format!("-L{libraries}"), &format!("-Wl,-rpath,{libraries}"), "-o"])
        .arg(&program)
        .output();
    succeeded(built.unwrap());
    program
}

/// Without these options, a stale pointer on the stack hides a leak.
fn checked(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("LSAN_OPTIONS", "use_stacks=0:use_registers=0");
    command
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs cbindgen 0.29"]
fn the_header_is_current() {
    let header = succeeded(
        Command::new("cbindgen")
            .current_dir(HERE)
            .args(["-c", "cbindgen.toml", "src/lib.rs"])
            .output()
            .unwrap(),
    );
    let committed = include_str!("../include/nanomesh.h");
    assert!(header == committed, "renew it as its first lines say, and mind NM_ABI_VERSION");
}

#[test]
#[ignore = "needs a C compiler with sanitizers"]
fn the_header_is_also_cpp() {
    let arguments = "-x c++ -fsyntax-only -pedantic -Wall -Werror include/nanomesh.h".split(' ');
    succeeded(Command::new("c++").current_dir(HERE).args(arguments).output().unwrap());
}

#[test]
#[ignore = "needs a C compiler with sanitizers"]
fn the_example_writes_every_triangle_and_names_a_missing_file() {
    let folder = tempfile::tempdir().unwrap();
    let program = compile("examples/to_obj.c", folder.path());
    let run = |path: &Path, error| checked(&program).arg(path).arg(error).output().unwrap();
    for path in packs() {
        let pack = Pack::open(&path).unwrap();
        let (table, graph) = (pack.table(), &pack.table().graph);
        let placements = graph.placements(0, &Pose::rest(graph).world_from_nodes(graph));
        for error in ["0", "0.05"] {
            let geometries = placements.iter().map(|it| table.meshes[it.mesh.index()].geometry);
            let cuts =
                geometries.flat_map(|it| pack.cut_within(it, error.parse().unwrap()).unwrap());
            let faces =
                succeeded(run(&path, error)).lines().filter(|line| line.starts_with("f ")).count();
            assert_eq!(faces, cuts.map(|it| it.cluster.triangles.len()).sum::<usize>());
        }
    }
    let failed = run(Path::new("absent.nmpack"), "0");
    let message = String::from_utf8(failed.stderr).unwrap();
    assert!(failed.status.code() == Some(1) && message.lines().count() == 1, "{message}");
    assert!(message.starts_with("absent.nmpack: "), "{message}");
}

#[test]
#[ignore = "needs a C compiler with sanitizers"]
fn c_reads_what_rust_does_and_survives_wrong_calls() {
    let folder = tempfile::tempdir().unwrap();
    let (program, mut totals) = (compile("tests/walk.c", folder.path()), [0; 4]);
    for path in packs() {
        let expected = sums(&Pack::open(&path).unwrap());
        let found = succeeded(checked(&program).arg(&path).output().unwrap());
        assert_eq!(found, expected.map(|sum| sum.to_string()).join(" "), "{}", path.display());
        totals = std::array::from_fn(|at| totals[at] + expected[at]);
    }
    assert!(!totals.contains(&0), "{totals:?}");
}

fn sum<T: bytemuck::NoUninit>(items: &[T]) -> u64 {
    cast_slice::<T, u8>(items).iter().map(|&byte| u64::from(byte)).sum()
}

/// As `walk.c` prints them.
fn sums(pack: &Pack) -> [u64; 4] {
    let (table, graph) = (pack.table(), &pack.table().graph);
    let scene = graph.nodes.iter().map(|it| sum(it.name.as_str().as_bytes()) + sum(&it.instances));
    let values = graph.clips.iter().flat_map(|clip| clip.channels.iter()).map(|it| sum(&it.values));
    let mips =
        table.textures.iter().flat_map(|it| (0..).zip(it.mips.iter()).map(move |mip| (it, mip)));
    let mips = mips.map(|(texture, (mip, blob))| {
        let blocks = pack.read_blob(blob).unwrap();
        sum(&blocks) + sum(&texels::decode(&texture.info, mip, &blocks))
    });
    let clusters =
        table.mesh_geometries().iter().flat_map(|it| it.groups.iter()).flat_map(|group| {
            let page = pack.read_page(group.page).unwrap();
            (u64::from(group.first_cluster)..)
                .zip(group.in_page())
                .map(move |(number, at)| number + cluster_sum(&page.cluster(at)))
        });
    [
        scene.chain(graph.scenes.iter().map(|it| sum(&it.roots))).sum(),
        values.chain(graph.skins.iter().map(|it| sum(&it.joints))).sum(),
        mips.sum(),
        clusters.sum(),
    ]
}

fn cluster_sum(it: &Cluster) -> u64 {
    let skin = it.influences.as_flattened().iter().map(|it| sum(&[it.joint]) + sum(&[it.share()]));
    let streams = [
        sum(&it.triangles),
        sum(&it.positions),
        sum(&it.normals),
        sum(&it.tangents),
        sum(&it.colors),
    ];
    let more =
        it.uvs.iter().map(|set| sum(set)).chain(it.morphs.iter().map(|morph| sum(&morph.deltas)));
    u64::from(it.slot) + skin.chain(streams).chain(more).sum::<u64>()
}
