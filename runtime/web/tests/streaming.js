// Servers of every kind. The view of normals is quick, and shows every page that is missing.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { coverage, native } from './pictures.js';
import { PACKS, SIZE, assertLike, browserTest } from './rig.js';
import { Server } from './server.js';

const [DEMO, TEXTURED] = await Promise.all([PACKS.demo, PACKS.textured].map((path) => readFile(path)));
/** It takes a few dozen pages. */
const PIXEL_ERROR = '3';

browserTest('streaming', async ({ server, embed, context, step }) => {
  const other = await Server.start();
  context.after(() => other.stop());
  context.beforeEach(() => Object.assign(server, { ranges: true, fate: () => {}, log: [], files: new Map() }));
  const tab = await embed(`view="normals" pixel-error="${PIXEL_ERROR}"`);
  const reference = await native(PACKS.demo, SIZE, '--view', 'normals', '--pixel-error', PIXEL_ERROR);
  const assertWhole = async () => {
    await tab.settled();
    await assertLike(tab, reference, 1);
  };
  /** Calls `change` between the first picture and the first pages. */
  const showUntil = async (change) => {
    const { release } = await tab.showHeldBack('demo.nmpack', server);
    await tab.until((view) => view.counts.loading > 0);
    server.fate = () => {};
    await change();
    release();
  };

  await step('names what cannot be opened, with the reason', async () => {
    server.files.set('/cut.nmpack', TEXTURED.subarray(0, 500)).set('/empty.nmpack', Buffer.alloc(0));
    for (const [url, reason] of [
      ['missing.nmpack', 'the server answered with status 404'],
      ['page.css', 'not a nanomesh pack'],
      ['empty.nmpack', 'the server sent fewer bytes'],
      ['cut.nmpack', 'damaged pack: it is truncated'],
      [`${other.origin}/demo.nmpack`, 'the request failed'],
    ]) {
      assert.equal(await tab.view.evaluate((view, url) => view.open(url), url), false);
      const error = await tab.error();
      assert.ok(error.startsWith(`${url}: ${reason}`), error);
      assert.equal(await tab.message(), error);
    }
    tab.faults = tab.faults.filter((fault) => !fault.includes('blocked by CORS policy'));
  });

  await step('fetches part of a pack from another origin, neighbours together', async () => {
    Object.assign(other, { log: [], headers: { 'Access-Control-Allow-Origin': '*' } });
    await tab.show(`${other.origin}/demo.nmpack`);
    await assertWhole();
    const [{ requests, received, size }, { pagesLoaded }] = [await tab.get('progress'), await tab.get('counts')];
    assert.deepEqual([requests, received, size], [other.log.length, other.bytesSent, DEMO.length]);
    assert.ok(other.log.every(({ method }) => method === 'GET'), 'a request needed a preflight');
    assert.ok(received < size / 2, `${received} of ${size} bytes`);
    assert.ok(requests < pagesLoaded, `${requests} requests for ${pagesLoaded} pages`);
  });

  await step('asks a server without ranges once', async () => {
    server.ranges = false;
    await tab.show('demo.nmpack');
    await assertWhole();
    assert.deepEqual([server.log.length, server.bytesSent], [1, DEMO.length]);
  });

  await step('repeats requests that are cut off or refused while a pack opens', async () => {
    server.files.set('/small.nmpack', TEXTURED);
    server.fate = (number) => ['cut', 503, 429][number - 1];
    await tab.show('small.nmpack');
    await tab.settled();
    assert.equal(server.log.length, 4);
  });

  await step('keeps the coarse picture through an outage and a stall, and then goes on', async () => {
    await showUntil(() => (server.fate = () => 'cut'));
    await tab.until((view) => view.progress.retrying > 0);
    // Longer than opening would go on trying.
    await tab.page.waitForTimeout(2000);
    assert.match(await tab.message(), /trying again/);
    assert.ok(coverage(await tab.picture()) > 0.5);
    const next = server.log.length + 1;
    server.fate = (number) => (number === next ? 'stall' : undefined);
    await assertWhole();
  });

  await step('opens a pack that has been replaced anew, under the same camera', async () => {
    let eye;
    await showUntil(async () => {
      eye = await tab.get('eye');
      server.files.set('/demo.nmpack', TEXTURED);
    });
    await tab.settled(2);
    assert.deepEqual([(await tab.get('progress')).size, await tab.get('eye')], [TEXTURED.length, eye]);
    assert.ok((await tab.get('counts')).sourceTriangles < 10_000);
  });

  await step('starts over if it is replaced while it opens', async () => {
    server.fate = (number) => void (number === 2 && server.files.set('/demo.nmpack', TEXTURED));
    await tab.show('demo.nmpack');
    await tab.settled();
    assert.equal((await tab.get('progress')).size, TEXTURED.length);
  });

  await step('reports damaged pages, and keeps the coarse picture', async () => {
    await showUntil(() => server.files.set('/demo.nmpack', Buffer.from(DEMO).fill(7, 48)));
    assert.match(await tab.error(), /^demo\.nmpack: damaged pack: wrong checksum of /);
    assert.ok(coverage(await tab.picture()) > 0.5);
    assert.equal((await tab.heard()).load, 1);
  });
});
