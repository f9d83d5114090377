//! The panel's live figures.

use egui::{Grid, ProgressBar, Ui};

use crate::window::session::Session;

fn table<'a>(ui: &mut Ui, id: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    Grid::new(id).striped(true).min_row_height(0.0).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(name);
            ui.monospace(format!("{value:>13}"));
            ui.end_row();
        }
    });
}

/// `1234567` as `1.23 M`.
fn short(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{:.1} k", count as f64 / 1e3),
        _ => format!("{:.2} M", count as f64 / 1e6),
    }
}

fn mib(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

pub fn counts(ui: &mut Ui, session: &Session) {
    let stats = session.renderer.stats(&session.stage.view);
    let of = |part: u32, whole: u64| format!("{} / {}", short(part.into()), short(whole));
    let pool = session.renderer.settings.pool_bytes.max(stats.pool_bytes);
    let used = stats.resident_bytes as f32 / pool.max(1) as f32;
    ui.add(ProgressBar::new(used).text(format!(
        "pool: {} of {}",
        mib(stats.resident_bytes),
        mib(pool)
    )));
    let rows = [
        ("triangles", of(stats.triangles_rasterized, stats.source_triangles)),
        ("instances", of(stats.visible_instances, stats.instances.into())),
        ("clusters", of(stats.clusters_drawn, stats.clusters_tested.into())),
        ("pages", short(stats.resident_pages.into())),
        ("loading, starved", of(stats.loading, stats.starved_pages.into())),
        ("overflows", short(stats.overflows.into())),
        ("textures", mib(stats.texture_bytes)),
    ];
    table(
        ui,
        "counts",
        rows.into_iter().chain(stats.lighting.iter().map(|(name, count)| (name, short(count)))),
    );
}

pub fn times(ui: &mut Ui, session: &Session, adapter: &str, frame_seconds: f32) {
    ui.label(format!("{adapter}, {}", session.renderer.profile().name()));
    let passes = session.renderer.stats(&session.stage.view).passes;
    let gpu = passes.iter().map(|pass| pass.milliseconds).reduce(|sum, pass| sum + pass);
    let totals =
        [("frame", frame_seconds * 1e3)].into_iter().chain(gpu.map(|gpu| ("all passes", gpu)));
    let rows = totals.chain(passes.iter().map(|pass| (pass.pass.name(), pass.milliseconds)));
    table(ui, "times", rows.map(|(name, milliseconds)| (name, format!("{milliseconds:.2} ms"))));
    if gpu.is_none() {
        ui.label("This device does not time passes.");
    }
}
