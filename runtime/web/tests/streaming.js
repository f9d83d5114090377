// Servers of every kind. The view of normals is quick, and shows every page that is missing.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { coverage, difference, native } from './pictures.js';
import { PACKS, SIZE, browserTest } from './rig.js';
import { Server } from './server.js';

const [DEMO, TEXTURED] = await Promise.all([PACKS.demo, PACKS.textured].map((path) => readFile(path)));
const SHOW = 'src="demo.nmpack" view="normals"';
let reference;

async function assertWhole(tab, loads) {
  await tab.settled(loads);
  reference ??= await native(PACKS.demo, SIZE, '--view', 'normals');
  const apart = difference(await tab.picture(), reference);
  assert.ok(apart < 1, `it differs from the native picture by ${apart}/255`);
}

/** Holds back the requests from the first picture on, until `change` has run. */
async function changeAfterOpening(server, embed, change) {
  const held = [];
  server.fate = () => new Promise((answer) => held.push(answer));
  const tab = await embed(SHOW);
  for (let isOpening = true; isOpening; ) {
    const waiting = held.length;
    isOpening = (await tab.get('progress')).phase === 'opening';
    if (isOpening) held.splice(0, waiting).forEach((answer) => answer());
  }
  await tab.until((view, heard) => heard.load > 0 && view.counts.loading > 0);
  server.fate = () => {};
  await change(tab);
  held.forEach((answer) => answer());
  return tab;
}

browserTest('ranges fetch part of a pack, neighbours together, from another origin', async ({ embed, context }) => {
  const other = await Server.start();
  context.after(() => other.stop());
  other.headers = { 'Access-Control-Allow-Origin': '*' };
  const tab = await embed(`src="${other.origin}/demo.nmpack" view="normals"`);
  await assertWhole(tab);
  const { requests, received, size } = await tab.get('progress');
  assert.deepEqual([requests, received, size], [other.log.length, other.bytesSent, DEMO.length]);
  assert.ok(other.log.every(({ method }) => method === 'GET'), 'a request needed a preflight');
  assert.ok(received < size / 2, `${received} of ${size} bytes`);
  const { pagesLoaded } = await tab.get('counts');
  assert.ok(requests < pagesLoaded, `${requests} requests for ${pagesLoaded} pages`);
});

browserTest('a server without ranges is asked once', async ({ server, embed }) => {
  server.ranges = false;
  await assertWhole(await embed(SHOW));
  assert.deepEqual([server.log.length, server.bytesSent], [1, DEMO.length]);
});

browserTest('requests that are cut off, refused or left hanging are repeated', async ({ server, embed }) => {
  server.fate = (number) => ({ 1: 'cut', 2: 503, 4: 'cut', 6: 'stall', 7: 429 })[number];
  await assertWhole(await embed(SHOW));
  assert.ok(server.log.length > 8);
});

browserTest('an outage leaves the coarse picture, and streaming goes on after it', async ({ server, embed }) => {
  const tab = await changeAfterOpening(server, embed, () => (server.fate = () => 'cut'));
  await tab.view.evaluate((view) => view.setAttribute('pixel-error', '0.99'));
  await tab.until((view) => view.progress.retrying > 0);
  // Longer than opening would go on trying.
  await tab.page.waitForTimeout(3500);
  assert.match(await tab.view.getByRole('status').textContent(), /trying again/);
  assert.ok(coverage(await tab.picture()) > 0.5);
  await tab.view.evaluate((view) => view.removeAttribute('pixel-error'));
  server.fate = () => {};
  await assertWhole(tab);
});

browserTest('a pack that is replaced while it streams is opened anew, under the same camera', async ({ server, embed }) => {
  let eye;
  const tab = await changeAfterOpening(server, embed, async (tab) => {
    eye = await tab.get('eye');
    server.files.set('/demo.nmpack', TEXTURED);
  });
  await tab.settled(2);
  assert.deepEqual([(await tab.get('progress')).size, await tab.get('eye')], [TEXTURED.length, eye]);
  assert.ok((await tab.get('counts')).sourceTriangles < 10_000);
});

browserTest('so is one that is replaced while it opens', async ({ server, embed }) => {
  server.fate = (number) => void (number === 2 && server.files.set('/demo.nmpack', TEXTURED));
  const tab = await embed(SHOW);
  await tab.settled();
  assert.equal((await tab.get('progress')).size, TEXTURED.length);
});

browserTest('damaged pages are reported, and leave the coarse picture', async ({ server, embed }) => {
  const damaged = Buffer.from(DEMO).fill(7, 48);
  const tab = await changeAfterOpening(server, embed, () => server.files.set('/demo.nmpack', damaged));
  assert.match(await tab.error(), /^demo\.nmpack: damaged pack: wrong checksum of page \d+$/);
  assert.ok(coverage(await tab.picture()) > 0.5);
  assert.equal((await tab.heard()).load, 1);
});

browserTest('what cannot be opened is named, with the reason', async ({ server, embed, context }) => {
  const other = await Server.start();
  context.after(() => other.stop());
  server.files.set('/cut.nmpack', TEXTURED.subarray(0, 500)).set('/empty.nmpack', Buffer.alloc(0));
  const tab = await embed('');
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
    assert.equal(await tab.view.getByRole('status').textContent(), error);
  }
  tab.faults = tab.faults.filter((fault) => !fault.includes('blocked by CORS policy'));
});
