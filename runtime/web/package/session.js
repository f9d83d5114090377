// One device, and the packs that it shows in turn: opening, drawing, and opening anew.

import { createStage, loadWasm } from './device.js';
import { frames, pixels } from './frames.js';
import { views } from './nanomesh.js';
import { Source } from './source.js';

/** @import { Progress } from './index.js' */
/** @import { Stage } from './nanomesh.js' */

/** @type {Progress} */
export const NO_PROGRESS = { phase: 'empty', requests: 0, retrying: 0, received: 0, size: 0 };
/** Milliseconds between reports while a pack opens. */
const REPORT_INTERVAL = 100;

export class Session {
  /** From when it is there until it is closed. @type {Stage | undefined} */
  stage;
  /** By the element, or because it has no device or has lost it. */
  isClosed = false;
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
  /** Until the first picture of what is shown. @type {PromiseWithResolvers<boolean> | undefined} */
  #firstPicture;
  #isDrawing = false;
  #needsFrame = false;

  /**
   * @param {Element} element Its attributes are the settings.
   * @param {HTMLCanvasElement} canvas
   * @param {(event: Event) => void} report
   */
  constructor(element, canvas, report) {
    this.#element = element;
    this.#canvas = canvas;
    this.#report = report;
    this.#ready = createStage(canvas);
    // `open` reports the failure.
    this.#ready.catch(() => (this.isClosed = true));
  }

  /** @returns {Progress} */
  get progress() {
    const phase = this.#opening ? 'opening' : this.#phase;
    return { ...NO_PROGRESS, ...(this.#opening ?? this.#shown)?.progress, phase };
  }

  /** The pack on show stays until this one has opened. @param {string | URL | Blob} pack */
  async open(pack) {
    const turn = ++this.#turn;
    const timer = setInterval(() => this.#tell('update'), REPORT_INTERVAL);
    this.#takeOpening()?.close();
    if (!this.#shown) this.#phase = 'opening';
    try {
      await loadWasm();
      if (turn !== this.#turn) return false;
      const source = (this.#opening = new Source(pack));
      const [stage] = await Promise.all([this.#ready, source.open()]);
      if (turn !== this.#turn) return false;
      this.stage = stage;
      return this.#show(source, false);
    } catch (error) {
      if (turn === this.#turn) {
        this.#takeOpening()?.close();
        this.#fail(error);
      }
      return false;
    } finally {
      clearInterval(timer);
    }
  }

  /** Applies the attributes. @param {boolean} anew Sets the scene up again, as a sky needs. */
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
    if (!this.#shown || this.#isDrawing) return;
    this.#isDrawing = true;
    this.#draw().catch((error) => {
      this.close();
      this.#fail(error);
    });
  }

  close() {
    this.#turn++;
    this.#takeOpening()?.close();
    this.#shown?.close();
    this.#firstPicture?.resolve(false);
    if (!this.isClosed) this.#ready.then((stage) => stage.free()).catch(() => {});
    this.#shown = this.#firstPicture = this.stage = undefined;
    this.isClosed = true;
  }

  #takeOpening() {
    const source = this.#opening;
    this.#opening = undefined;
    return source;
  }

  /** @param {Source} source @param {boolean} keepCamera */
  #show(source, keepCamera) {
    if (!source.pack) return false;
    this.stage?.show(source.pack, this.#element, pixels(this.#canvas), keepCamera);
    const [earlier, picture] = [this.#firstPicture, Promise.withResolvers()];
    earlier?.resolve(source === this.#shown && picture.promise);
    if (source !== this.#shown) this.#shown?.close();
    if (source === this.#opening) this.#opening = undefined;
    [this.#shown, this.#firstPicture, this.#phase] = [source, picture, 'compiling'];
    [this.views, this.clips] = [views(), source.pack.clips()];
    this.#tell('open');
    this.configure(false);
    return /** @type {Promise<boolean>} */ (picture.promise);
  }

  async #draw() {
    for await (const { drawn } of frames(() => this.stage, this.#canvas)) {
      if (drawn) await this.#afterFrame(drawn);
      else this.#phase = 'compiling';
      this.#tell('update');
      if (!this.#needsFrame && this.stage?.isSettled()) {
        await drawn;
        if (!this.#needsFrame) break;
      }
    }
    this.#isDrawing = false;
    if (!this.#shown || this.#shown.isRenewing) return;
    this.#phase = 'settled';
    this.#tell('update');
    this.#tell('settle');
  }

  /** @param {Promise<void>} drawn */
  async #afterFrame(drawn) {
    this.#needsFrame = false;
    const [first, error] = [this.#firstPicture, this.stage?.takeError()];
    if (error && this.#shown?.isRenewing === false) this.#recover(this.#shown, error);
    if (first) await drawn;
    if (first !== this.#firstPicture) return;
    [this.#phase, this.#firstPicture] = ['refining', undefined];
    if (first) this.#tell('load');
    first?.resolve(true);
  }

  /**
   * A read has failed, as all do once the server has another pack.
   * @param {Source} source
   * @param {string} message
   */
  async #recover(source, message) {
    try {
      if (!(await source.renew())) throw new Error(message);
      this.#show(source, true);
    } catch (error) {
      if (source === this.#shown) this.#fail(error);
      this.wake();
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    if (!this.#shown) this.#phase = 'failed';
    const message = error instanceof Error ? error.message : String(error);
    this.#report(new ErrorEvent('error', { message, error, cancelable: true }));
    this.#tell('update');
  }

  /** @param {string} type */
  #tell(type) {
    if (!this.isClosed || this.#phase === 'failed') this.#report(new Event(type));
  }
}
