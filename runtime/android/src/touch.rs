//! Gives touches to the camera.

use android_activity::InputStatus;
use android_activity::input::{InputEvent, MotionAction, Pointer};
use nanomesh_runtime::glam::Vec2;
use nanomesh_runtime::showcase::{Gestures, Showcase};

/// `density` is pixels for each point. Keys are left to the system, so that Back works.
pub fn handle(event: &InputEvent, shown: &mut Showcase, density: f32) -> InputStatus {
    let InputEvent::MotionEvent(motion) = event else { return InputStatus::Unhandled };
    let id = |finger: &Pointer| finger.pointer_id() as u64;
    let at = |finger: &Pointer| Vec2::new(finger.x(), finger.y()) / density;
    let finger = motion.pointer_at_index(motion.pointer_index());
    match motion.action() {
        MotionAction::Down | MotionAction::PointerDown => {
            shown.gestures.press(id(&finger), at(&finger));
        }
        MotionAction::Move => {
            let height = shown.view.size().y as f32 / density;
            motion.pointers().for_each(|finger| shown.drag(id(&finger), at(&finger), height));
        }
        MotionAction::PointerUp => shown.gestures.release(id(&finger)),
        MotionAction::Up | MotionAction::Cancel => shown.gestures = Gestures::default(),
        _ => return InputStatus::Unhandled,
    }
    InputStatus::Handled
}
