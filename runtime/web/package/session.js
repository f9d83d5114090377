// One device, and the packs that it shows in turn: opening, drawing, and opening anew.

import { frames, pixels } from './frames.js';
import init, { Remote, Stage, views } from './nanomesh.js';

/** @import { Progress } from './index.js' */
/** @import { Pack } from './nanomesh.js' */

/** @type {Progress} */
export const NO_PROGRESS = { phase: 'empty', requests: 0, retrying: 0, received: 0, size: 0 };
const NO_WEBGPU = 'This view needs WebGPU, which this browser does not offer.';
const INSECURE = 'This view needs WebGPU, which browsers offer only to https and localhost pages.';
/** Milliseconds between reports while a pack opens. */
const REPORT_INTERVAL = 100;

/** @type {Promise<unknown> | undefined} */
let wasm;

/**
 * A pack that was asked for.
 * @typedef {{ remote: Remote, blobUrl?: string, pack?: Pack, checking?: boolean }} Source
 */

export class Session {
  /** Set once it is there. @type {Stage | undefined} */
  stage;
  /** It has no device, or has lost it. */
  isBroken = false;
  /** @type {string[]} */
  views = [];
  /** @type {string[]} */
  clips = [];

  #element;
  #canvas;
  #report;
  #ready;
  /** @type {Progress['phase']} */
  #phase = 'empty';
  /** Counts the calls of `open` and `close`, of which only the last one holds. */
  #turn = 0;
  /** @type {Source | undefined} */
  #opening;
  /** @type {Source | undefined} */
  #shown;
  /** Waits for the first picture of what is shown. @type {((shown: boolean) => void) | undefined} */
  #onPicture;
  #isDrawing = false;
  #needsFrame = false;

  /** @param {Element} element @param {HTMLCanvasElement} canvas @param {(event: Event) => void} report */
  constructor(element, canvas, report) {
    [this.#element, this.#canvas, this.#report] = [element, canvas, report];
    this.#ready = this.#start();
  }

  /** @returns {Progress} */
  get progress() {
    const phase = this.#opening ? 'opening' : this.#phase;
    return { ...NO_PROGRESS, ...(this.#opening ?? this.#shown)?.remote.progress(), phase };
  }

  /** The pack on show stays until this one has opened. @param {string | URL | Blob} pack */
  async open(pack) {
    const turn = ++this.#turn;
    const timer = setInterval(() => this.#tell('update'), REPORT_INTERVAL);
    this.#phase = this.#shown ? this.#phase : 'opening';
    try {
      await Promise.race([this.#ready, wasm]);
      if (turn !== this.#turn) return false;
      release(this.#opening);
      const source = (this.#opening = connect(pack));
      [source.pack] = await Promise.all([source.remote.open(), this.#ready]);
      if (turn !== this.#turn) return release(source), false;
      const picture = this.#show(source, false);
      this.#opening = undefined;
      return await picture;
    } catch (error) {
      if (turn === this.#turn) {
        release(this.#opening);
        this.#opening = undefined;
        this.#fail(error);
      }
      return false;
    } finally {
      clearInterval(timer);
    }
  }

  /** Applies the element's attributes. A sky needs the scene set up anew. @param {boolean} anew */
  configure(anew) {
    try {
      if (anew && this.#shown) this.#show(this.#shown, true);
      else this.stage?.configure(this.#element, matchMedia('(pointer: coarse)').matches);
    } catch (error) {
      this.#fail(error);
    }
    this.wake();
  }

  /** @param {(stage: Stage) => void} move */
  steer(move) {
    if (!this.stage || !this.#shown) return;
    move(this.stage);
    this.wake();
  }

  /** Draws at least one more frame. */
  wake() {
    this.#needsFrame = true;
    if (this.#phase === 'settled') this.#phase = 'refining';
    if (this.#shown && !this.#isDrawing) {
      this.#isDrawing = true;
      this.#draw().catch((error) => this.#break(error));
    }
  }

  close() {
    this.#turn++;
    [this.#opening, this.#shown].forEach(release);
    this.#onPicture?.(false);
    this.#ready.then((stage) => stage.free()).catch(() => {});
    [this.#opening, this.#shown, this.stage, this.#onPicture] = [];
    [this.isBroken, this.#report] = [true, () => {}];
  }

  async #start() {
    try {
      if (!('gpu' in navigator)) throw new Error(isSecureContext ? NO_WEBGPU : INSECURE);
      wasm ??= init();
      await wasm.catch((error) => ((wasm = undefined), Promise.reject(error)));
      const stage = await Stage.create(this.#canvas);
      if (!stage) throw new Error(NO_WEBGPU);
      if (!this.isBroken) this.stage = stage;
      return stage;
    } catch (error) {
      this.isBroken = true;
      throw error;
    }
  }

  /** @param {Source} source @param {boolean} keepCamera @returns {Promise<boolean>} */
  #show(source, keepCamera) {
    const pack = /** @type {Pack} */ (source.pack);
    this.stage?.show(pack, this.#element, pixels(this.#canvas), keepCamera);
    if (source !== this.#shown) {
      release(this.#shown);
      this.#onPicture?.(false);
      this.#onPicture = undefined;
    }
    [this.#shown, this.#phase, this.clips, this.views] = [source, 'compiling', pack.clips(), views()];
    const earlier = this.#onPicture;
    /** @type {Promise<boolean>} */
    const picture = new Promise((resolve) => {
      this.#onPicture = (shown) => (earlier?.(shown), resolve(shown));
    });
    this.configure(false);
    return picture;
  }

  async #draw() {
    for await (const { drawn } of frames(() => this.stage, this.#canvas)) {
      if (drawn) {
        this.#needsFrame = false;
        await this.#afterFrame(drawn);
      } else {
        this.#phase = 'compiling';
      }
      this.#tell('update');
      if (!this.#needsFrame && this.stage?.isSettled()) {
        await drawn;
        if (!this.#needsFrame) break;
      }
    }
    this.#isDrawing = false;
    if (!this.stage || this.#shown?.checking) return;
    this.#phase = 'settled';
    this.#tell('update');
    this.#tell('settle');
  }

  /** @param {Promise<void>} drawn */
  async #afterFrame(drawn) {
    const [onPicture, error] = [this.#onPicture, this.stage?.takeError()];
    if (error && this.#shown) this.#recover(this.#shown, error);
    if (onPicture) await drawn;
    if (onPicture !== this.#onPicture) return;
    [this.#phase, this.#onPicture] = ['refining', undefined];
    if (onPicture) this.#tell('load');
    onPicture?.(true);
  }

  /** A read has failed: shows the server's new pack if it has one. @param {Source} source @param {string} message */
  async #recover(source, message) {
    if (source.checking) return;
    source.checking = true;
    try {
      if (!(await source.remote.isStale())) throw new Error(message);
      const pack = await source.remote.open();
      if (source !== this.#shown) return pack.free();
      source.pack?.free();
      source.pack = pack;
      this.#show(source, true);
    } catch (error) {
      if (source === this.#shown) this.#fail(error);
    } finally {
      source.checking = false;
      this.wake();
    }
  }

  /** @param {unknown} error */
  #break(error) {
    const report = this.#report;
    this.close();
    this.#report = report;
    this.#fail(error);
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#phase = this.#shown ? this.#phase : 'failed';
    const message = error instanceof Error ? error.message : String(error);
    this.#report(new ErrorEvent('error', { message, error, cancelable: true }));
    this.#tell('update');
  }

  /** @param {string} type */
  #tell(type) {
    this.#report(new Event(type));
  }
}

/** @param {string | URL | Blob} pack @returns {Source} */
function connect(pack) {
  if (!(pack instanceof Blob)) return { remote: new Remote(String(pack), String(pack)) };
  const blobUrl = URL.createObjectURL(pack);
  return { remote: new Remote(pack instanceof File ? pack.name : 'the blob', blobUrl), blobUrl };
}

/** The remote itself is left to the garbage collector, as a call may still be using it. @param {Source} [source] */
function release(source) {
  source?.remote.cancel();
  source?.pack?.free();
  if (source) source.pack = undefined;
  if (source?.blobUrl) URL.revokeObjectURL(source.blobUrl);
}
