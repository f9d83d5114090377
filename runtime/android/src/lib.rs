//! An activity that shows `assets/scene.nmpack` of its APK. `docs/android.md` says how to build it.

#![cfg(target_os = "android")]

mod activity;
mod apk;
mod touch;
mod viewer;

/// Runs once for each activity, on a thread of its own. Standard error goes to logcat.
// SAFETY: no other symbol has this name, and the glue declares it with this signature.
#[unsafe(no_mangle)]
fn android_main(app: android_activity::AndroidApp) {
    if let Err(error) = activity::run(&app) {
        eprintln!("error: {error:#}");
    }
}
