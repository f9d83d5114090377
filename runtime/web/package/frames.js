// Draws frames for as long as they change something.

/** @import { Stage } from './nanomesh.js' */

/** Denser screens cost more pixels than anyone can see. */
const MOST_DENSITY = 2;
/** Milliseconds of a frame that go to composing shaders, while the page stays alive. */
const COMPILE_SLICE = 12;
/** Seconds. After a longer pause a clip goes on from where it was. */
const LONGEST_STEP = 0.1;

/** The pixels that a canvas covers. @param {HTMLCanvasElement} canvas */
export function pixels({ clientWidth, clientHeight }) {
  const density = Math.min(devicePixelRatio, MOST_DENSITY);
  return Uint32Array.of(Math.round(clientWidth * density), Math.round(clientHeight * density));
}

/**
 * Yields once an animation frame: while pipelines are composed, and then after each frame that it
 * submits, with the promise that the GPU has drawn it. It pauses while the canvas is out of sight.
 *
 * @param {() => Stage | undefined} stage Ends it by giving nothing.
 * @param {HTMLCanvasElement} canvas
 * @returns {AsyncGenerator<{ drawn?: Promise<void> }>}
 */
export async function* frames(stage, canvas) {
  /** @type {(Promise<void> | undefined)[]} */
  let inFlight = [];
  const sight = watch(canvas);
  try {
    for (let last = performance.now(); ; ) {
      // Two frames keep the GPU busy. More would only make it answer the pointer later.
      await inFlight[0];
      await sight.isSeen;
      const now = await new Promise(requestAnimationFrame);
      const current = stage();
      if (!current) return;
      const seconds = Math.min(Math.max(now - last, 0) / 1000, LONGEST_STEP);
      last = now;
      const drawn = compile(current) ? current.draw(pixels(canvas), seconds) : undefined;
      inFlight = [inFlight[1], drawn];
      yield { drawn };
    }
  } finally {
    sight.observer.disconnect();
  }
}

/** `isSeen` is pending while the canvas is scrolled away or hidden. @param {Element} canvas */
function watch(canvas) {
  /** @type {PromiseWithResolvers<void> | undefined} */
  let hidden;
  const observer = new IntersectionObserver((entries) => {
    hidden?.resolve();
    hidden = entries.at(-1)?.isIntersecting ? undefined : Promise.withResolvers();
  });
  observer.observe(canvas);
  return {
    observer,
    get isSeen() {
      return hidden?.promise;
    },
  };
}

/** Whether all pipelines are there. @param {Stage} stage */
function compile(stage) {
  const deadline = performance.now() + COMPILE_SLICE;
  while (stage.compile() > 0) {
    if (performance.now() > deadline) return false;
  }
  return true;
}
