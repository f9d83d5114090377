//! The panel's settings.

use egui::{ComboBox, Slider, SliderClamping, Ui};
use glam::Vec3;
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Light, LodCurve, Player, Profile, ViewMode};

use crate::window::session::Session;

const FADE_SECONDS: f32 = 0.3;
/// Far enough for any curve to have levelled off.
const FAR: f32 = 1e30;

/// A value from a file or a flag may lie outside `range`, and stays there until it is dragged.
fn slider(ui: &mut Ui, label: &str, value: &mut f32, range: [f32; 2], logarithmic: bool) -> bool {
    let slider = Slider::new(value, range[0]..=range[1]).clamping(SliderClamping::Never);
    ui.add(slider.logarithmic(logarithmic).text(label)).changed()
}

fn choice<T: PartialEq>(
    ui: &mut Ui,
    label: &str,
    value: &mut T,
    options: impl Iterator<Item = (T, impl AsRef<str>)>,
) {
    let options = Vec::from_iter(options);
    let current = options
        .iter()
        .find(|(option, _)| option == value)
        .map_or("other", |(_, name)| name.as_ref());
    ComboBox::from_label(label).selected_text(current).height(480.0).show_ui(ui, |ui| {
        for (option, name) in options {
            ui.selectable_value(value, option, name.as_ref());
        }
    });
}

pub fn view(ui: &mut Ui, session: &mut Session) {
    choice(
        ui,
        "view",
        &mut session.stage.view.mode,
        ViewMode::all().map(|mode| (mode, mode.name())),
    );
    ui.horizontal(|ui| {
        ui.selectable_value(&mut session.navigation.orbit.flying, false, "orbit");
        ui.selectable_value(&mut session.navigation.orbit.flying, true, "fly");
        ui.checkbox(&mut session.renderer.settings.culling, "culling");
        ui.checkbox(&mut session.stage.view.frozen, "frozen");
    });
}

pub fn detail(ui: &mut Ui, session: &mut Session) {
    let settings = &mut session.renderer.settings;
    slider(ui, "pixel error", &mut settings.pixel_error, [0.1, 64.0], true);
    choice(
        ui,
        "profile",
        &mut settings.profile,
        Profile::ALL.iter().map(|&profile| (profile, profile.name())),
    );
    let curves = [
        (LodCurve::flat(), "flat"),
        (LodCurve::balanced(), "balanced"),
        (LodCurve::aggressive(), "aggressive"),
    ];
    choice(ui, "distance curve", &mut settings.lod_curve, curves.into_iter());

    let remembered = ui.scope_id().with("midpoint");
    let reach = session.renderer.scene.bounds().size().length().max(1e-3);
    let mut midpoint = ui.data(|data| data.get_temp(remembered)).unwrap_or(reach.min(50.0));
    let mut far_factor = settings.lod_curve.factor(FAR);
    let moved = slider(ui, "far factor", &mut far_factor, [1.0, 32.0], true)
        | slider(ui, "halfway at", &mut midpoint, [0.01, 10_000.0], true);
    if moved && let Ok(curve) = LodCurve::logistic(far_factor, midpoint, midpoint / 2.0) {
        settings.lod_curve = curve;
        ui.data_mut(|data| data.insert_temp(remembered, midpoint));
    }
}

pub fn light(ui: &mut Ui, session: &mut Session) {
    let settings = &mut session.renderer.settings;
    choice(
        ui,
        "indirect light",
        &mut settings.lighting.gi,
        Gi::ALL.iter().map(|&gi| (gi, gi.name())),
    );
    ui.checkbox(&mut settings.exposure.automatic, "automatic exposure");
    slider(ui, "exposure, stops", &mut settings.exposure.stops, [-16.0, 8.0], false);
    let Some(mut sun) = session.sun.or(session.scene_sun().map(|(_, sun)| sun)) else {
        session.sun = ui
            .button("add a sun")
            .clicked()
            .then(|| Light::sun(Vec3::new(0.4, -0.8, -0.4), Vec3::splat(3.0)));
        return;
    };
    let towards = -sun.direction.normalize_or(Vec3::NEG_Y);
    let (mut azimuth, mut elevation) =
        (towards.x.atan2(towards.z).to_degrees(), towards.y.clamp(-1.0, 1.0).asin().to_degrees());
    let moved = slider(ui, "sun azimuth", &mut azimuth, [-179.9, 179.9], false)
        | slider(ui, "sun elevation", &mut elevation, [-10.0, 89.0], false)
        | slider(ui, "sun, lux", &mut sun.emitter.intensity, [0.01, 120_000.0], true);
    if moved {
        let ((x, z), (y, level)) =
            (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
        session.sun = Some(Light { direction: -Vec3::new(x * level, y, z * level), ..sun });
    }
}

/// Shows the clips of the first pack that is playing one, or else that has any.
pub fn animation(ui: &mut Ui, session: &mut Session) {
    let clips_of =
        |pack| session.renderer.scene.pack(pack).map_or(&[][..], |pack| &pack.table().graph.clips);
    let animated = session.stage.actors.iter().filter(|actor| !clips_of(actor.pack).is_empty());
    let Some(actor) = animated.min_by_key(|actor| actor.player.is_none()) else {
        ui.label("There are no clips.");
        return;
    };
    let (clips, mut player) = (clips_of(actor.pack), actor.player.clone());
    let before = player.as_ref().map(|player| player.clip);
    let mut clip = before;
    let names = clips
        .iter()
        .enumerate()
        .map(|(index, clip)| (Some(index), format!("{index} {}", clip.name)));
    choice(
        ui,
        "clip",
        &mut clip,
        before.is_none().then(|| (None, "rest pose".into())).into_iter().chain(names),
    );
    let Some(clip) = clip else { return };
    let mut moved = before != Some(clip);
    let player = player.get_or_insert(Player::looping(clip));
    match (player.clip == clip, session.playing) {
        (true, _) => {}
        (false, true) => player.cross_fade(clip, FADE_SECONDS),
        (false, false) => *player = Player::looping(clip),
    }
    let duration = clips[clip].duration().max(1e-3);
    let mut time = player.time.rem_euclid(duration);
    if slider(ui, "time", &mut time, [0.0, duration], false) {
        (player.time, moved) = (time, true);
    }
    moved |= slider(ui, "speed", &mut player.speed, [0.0, 3.0], false);
    ui.checkbox(&mut session.playing, "play");
    session.play(moved.then(|| player.clone()));
}
