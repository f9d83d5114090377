// Hands a canvas's mouse, pen and touch events to the camera.

/** @import { Stage } from './nanomesh.js' */

/** CSS pixels in each unit of a wheel: a pixel, a line, a page. */
const WHEEL_UNITS = [1, 16, 400];
/** A pinch on a touchpad comes as a wheel with Ctrl, in far smaller steps. */
const PINCH_GAIN = 4;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(move: (stage: Stage) => void) => void} apply
 */
export function steer(canvas, apply) {
  canvas.onpointerdown = ({ pointerId, clientX, clientY, button, shiftKey }) => {
    canvas.setPointerCapture(pointerId);
    apply((stage) => stage.press(pointerId, clientX, clientY, button !== 0 || shiftKey));
  };
  canvas.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (canvas.hasPointerCapture(pointerId)) {
      apply((stage) => stage.drag(pointerId, clientX, clientY, canvas.clientHeight));
    }
  };
  canvas.onpointerup = canvas.onpointercancel = ({ pointerId }) => {
    apply((stage) => stage.release(pointerId));
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  /** @param {WheelEvent} event */
  const scroll = (event) => {
    const points = event.deltaY * WHEEL_UNITS[event.deltaMode] * (event.ctrlKey ? PINCH_GAIN : 1);
    apply((stage) => {
      event.preventDefault();
      stage.scroll(-points);
    });
  };
  canvas.addEventListener('wheel', scroll, { passive: false });
}
