// A pack that was asked for: at a URL, or in a file that the user has picked.

import { Remote } from './nanomesh.js';

/** @import { Pack } from './nanomesh.js' */

export class Source {
  /** The edition that was last opened. @type {Pack | undefined} */
  pack;
  /** It is being asked whether it has been replaced. */
  isRenewing = false;
  /** Left to the garbage collector, since a call may still be using it. */
  #remote;
  #blobUrl = '';
  #isClosed = false;

  /** @param {string | URL | Blob} pack */
  constructor(pack) {
    if (pack instanceof Blob) this.#blobUrl = URL.createObjectURL(pack);
    const name = pack instanceof File ? pack.name : this.#blobUrl || String(pack);
    this.#remote = new Remote(name, this.#blobUrl || String(pack));
  }

  get progress() {
    return this.#remote.progress();
  }

  async open() {
    const pack = await this.#remote.open();
    this.pack?.free();
    this.pack = pack;
    if (this.#isClosed) this.close();
  }

  /** Opens the server's pack if that is another one by now, and says whether it is. */
  async renew() {
    this.isRenewing = true;
    try {
      const isStale = await this.#remote.isStale();
      if (isStale) await this.open();
      return isStale;
    } finally {
      this.isRenewing = false;
    }
  }

  close() {
    this.#isClosed = true;
    this.#remote.cancel();
    this.pack?.free();
    this.pack = undefined;
    URL.revokeObjectURL(this.#blobUrl);
  }
}
