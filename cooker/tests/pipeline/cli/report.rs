use glam::Vec2;
use nanomesh_fixtures::{Gltf, solids};

use crate::support::*;

const HOSTILE: &str = "</title></td><script>document.title='hacked'</script>";

/// A page of three packs: a small one, a large one with a hostile name, and one that cooks badly.
fn report() -> (Project, String) {
    let (project, mut large) = (Project::new(), ball(96));
    large.json["meshes"][0]["name"] = HOSTILE.into();
    let ribbon = Gltf::of(&solids::plane(Vec2::new(100.0, 1.0), 2000, 1));
    project.asset("in/a.glb", &cube()).asset("in/b.glb", &large).asset("in/c.glb", &ribbon);
    project.run("cook in -o out --lock-borders").ok();
    project.run("report out -o report.html").ok();
    let page = String::from_utf8(project.read("report.html")).unwrap();
    (project, page)
}

#[test]
fn the_page_is_self_contained_and_gives_advice() {
    let (_, page) = report();
    assert_eq!(page.matches("<script").count(), 1);
    assert!(!page.contains("http") && !page.contains("src=") && !page.contains("href="));
    assert_mentions(&page, &["&lt;script&gt;", "<b>c.nmpack</b>", "lock_borders"]);
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_sorts_filters_and_draws_it() {
    let (project, page) = report();
    let probe = r##"<script>
        const names = () => [...document.querySelectorAll("#packs tbody tr:not([hidden])")].map((row) => row.cells[0].textContent[0]).join("");
        const seen = [document.title, document.querySelector("#packs tbody").rows[1].cells[1].textContent.length];
        for (const click of [1, 2]) { document.querySelectorAll("th button")[2].click(); seen.push(names()); }
        Object.assign(document.getElementById("filter"), { value: "C.NM" }).dispatchEvent(new Event("input"));
        seen.push(names(), ...[".curve", "rect.geometry"].map((shape) => document.querySelector(shape).getBBox().width > 50));
        document.body.textContent = seen.join();
    </script>"##;
    let url = format!(
        "file://{}",
        project.write("probe.html", page + probe).path("probe.html").display()
    );
    let profile = format!("--user-data-dir={}", project.path("profile").display());
    let args = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        &profile,
        "--dump-dom",
        &url,
    ];
    let dom = Run::of(&mut project.command("chromium", &args)).ok().stdout;
    assert_mentions(
        &dom,
        &[&format!("<body>nanomesh report,{},bca,acb,c,true,true<", HOSTILE.len())],
    );
}
