// A web server on 127.0.0.1 for the site and for packs, which misbehaves on request.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.wasm': 'application/wasm' };
/** Milliseconds for all the requests of one round trip to come in. */
const ROUND = 200;

export class Server {
  /** Contents by path, besides the site's files. */
  files = new Map();
  /** Whether it honours `Range`. */
  ranges = true;
  /** Sent with every response. */
  headers = {};
  /**
   * Decides the fate of each request for a pack, now or later: nothing to answer it, a status,
   * `'cut'` to hang up half way through the body, or `'stall'` to fall silent there.
   */
  fate = (_number) => {};
  /** The requests for packs, with the bytes that were sent for each. */
  log = [];
  #http = createServer((request, response) => this.#answer(request, response));

  static async start() {
    const server = new Server();
    await once(server.#http.listen(0, '127.0.0.1'), 'listening');
    server.origin = `http://127.0.0.1:${server.#http.address().port}`;
    return server;
  }

  /**
   * Answers in rounds for as long as a pack `isOpening`, and holds later requests back until
   * `release`. So the first picture is drawn from those rounds alone.
   */
  async serveOpening(isOpening) {
    const held = [];
    const answer = (count) => held.splice(0, count).forEach((go) => go());
    this.fate = () => new Promise((go) => held.push(go));
    let rounds = 0;
    for (;;) {
      const hasBegun = held.length > 0;
      await sleep(ROUND);
      const waiting = held.length;
      if (!(await isOpening())) return { rounds, release: () => answer(held.length) };
      if (hasBegun) answer(waiting);
      rounds += hasBegun;
    }
  }

  get bytesSent() {
    return this.log.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  stop() {
    this.#http.closeAllConnections();
    this.#http.close();
  }

  async #answer(request, response) {
    const path = new URL(request.url, this.origin).pathname;
    const entry = { method: request.method, bytes: 0 };
    const fate = path.endsWith('.nmpack') ? await this.fate(this.log.push(entry)) : undefined;
    const file = this.files.get(path) ?? (await readFile(join(process.env.NANOMESH_SITE, path)).catch(() => {}));
    const headers = { ...this.headers, 'Content-Type': TYPES[extname(path)] ?? 'application/octet-stream' };
    if (!file || Number.isInteger(fate)) return response.writeHead(fate ?? 404, headers).end();

    const range = this.ranges && request.headers.range?.match(/^bytes=(\d+)-(\d+)$/);
    const [start, end] = range ? [+range[1], Math.min(+range[2] + 1, file.length)] : [0, file.length];
    if (range && start >= end) return response.writeHead(416, headers).end();
    if (range) headers['Content-Range'] = `bytes ${start}-${end - 1}/${file.length}`;
    response.writeHead(range ? 206 : 200, { ...headers, 'Content-Length': end - start });
    const body = Buffer.from(file).subarray(start, fate ? (start + end) >> 1 : end);
    Object.assign(entry, { start, bytes: body.length });
    if (fate) response.write(body, () => fate === 'cut' && response.destroy());
    else response.end(body);
  }
}
