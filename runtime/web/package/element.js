// The element: its attributes, its events, and the text that it shows. All text is set as text.

import { steer } from './controls.js';
import { NO_PROGRESS, Session } from './session.js';

/** @import { NanomeshView as Declared, Point } from './index.js' */

const STYLE = `
  :host { display: block; position: relative; aspect-ratio: 16 / 9; background: #000; color: #eee }
  :host([hidden]) { display: none }
  canvas { position: absolute; inset: 0; width: 100%; height: 100%; touch-action: none }
  p { position: absolute; inset: auto 0 0; margin: 0; padding: .7em 1em; overflow-wrap: anywhere;
      background: #000c; font: 14px/1.4 system-ui, sans-serif; max-height: 50%; overflow: auto }
  p:empty { display: none }
  p.alone { inset: 0; max-height: none; display: grid; place-content: center; text-align: center }`;

/** @implements {Omit<Declared, 'addEventListener'>} */
export class NanomeshView extends HTMLElement {
  static observedAttributes =
    ['src', 'view', 'clip', 'sky', 'exposure', 'gi', 'pixel-error', 'profile', 'preset', 'offline'];

  #canvas = document.createElement('canvas');
  #message = document.createElement('p');
  /** @type {Session | undefined} */
  #session;
  /** @type {string | URL | Blob | undefined} */
  #pack;
  /** The last error, until something new is tried. */
  #error = '';

  constructor() {
    super();
    const style = new CSSStyleSheet();
    style.replaceSync(STYLE);
    const shadow = this.attachShadow({ mode: 'open' });
    shadow.adoptedStyleSheets = [style];
    shadow.append(this.#canvas, this.#message);
    this.#message.role = 'status';
    this.#message.part.add('message');
    steer(this.#canvas, (move) => this.#session?.steer(move));
    new ResizeObserver(() => this.#session?.wake()).observe(this.#canvas);
  }

  connectedCallback() {
    if (this.#pack !== undefined && !this.#session) this.open(this.#pack);
  }

  disconnectedCallback() {
    // An element that only moves is back by then, and keeps its device.
    queueMicrotask(() => this.isConnected || this.#close());
  }

  /** @param {string} name @param {string | null} old @param {string | null} value */
  attributeChangedCallback(name, old, value) {
    if (name === 'src' && value) {
      this.open(value);
    } else if (name === 'src') {
      this.#pack = undefined;
      this.#close();
    } else if (old !== value) {
      this.#error = this.progress.phase === 'failed' ? this.#error : '';
      this.#session?.configure(name === 'sky');
    }
  }

  /** @param {string | URL | Blob} pack */
  async open(pack) {
    [this.#pack, this.#error] = [pack, ''];
    if (!this.isConnected) return false;
    if (this.#session?.isClosed) this.#close();
    this.#session ??= new Session(this, this.#canvas, (event) => this.#report(event));
    return this.#session.open(pack);
  }

  /** @param {Point} eye @param {Point} target @param {number} [fov] */
  lookAt(eye, target, fov) {
    if (!this.counts) throw new Error('no pack is shown yet');
    this.#session?.steer((it) => it.lookAt(Float64Array.from(eye), Float64Array.from(target), fov));
  }

  get eye() {
    const eye = this.#session?.stage?.eye();
    return eye && /** @type {Point} */ ([eye[0], eye[1], eye[2]]);
  }

  get progress() {
    return this.#session?.progress ?? NO_PROGRESS;
  }

  get counts() {
    return this.#session?.stage?.counts();
  }

  get views() {
    return this.#session?.views ?? [];
  }

  get clips() {
    return this.#session?.clips ?? [];
  }

  #close() {
    this.#session?.close();
    this.#session = undefined;
    this.#message.textContent = '';
    // Setting its size clears it.
    this.#canvas.width = 1;
  }

  /** @param {Event} event */
  #report(event) {
    const wanted = this.dispatchEvent(event);
    if (event.type === 'open') this.#error = '';
    if (event instanceof ErrorEvent && wanted) this.#error = event.message;
    const text = this.#error || describe(this.progress);
    if (this.#message.textContent !== text) this.#message.textContent = text;
    this.#message.className = text && !this.counts ? 'alone' : '';
  }
}

/** @param {import('./index.js').Progress} progress */
function describe({ phase, retrying, received, size }) {
  if (retrying > 0) return 'The server does not answer; trying again…';
  if (phase === 'compiling') return 'Compiling shaders…';
  if (phase !== 'opening') return '';
  return size ? `Loading… ${Math.min(Math.floor((100 * received) / size), 100)}%` : 'Loading…';
}
