// The site, as a visitor uses it.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { difference } from './pictures.js';
import { PACKS, browserTest } from './rig.js';

const TEXTURED = await readFile(PACKS.textured);
const MARKUP = '<img src=x onerror=alert(1)>';
const distance = (a, b) => Math.hypot(...a.map((value, axis) => value - b[axis]));

async function visitPack({ server, visit }) {
  server.files.set('/pack.nmpack', TEXTURED);
  const tab = await visit('index.html?pack=pack.nmpack&view=normals');
  await tab.settled();
  await tab.view.evaluate((view) => view.lookAt([0, 0, 8], [0, 0, 0]));
  return tab;
}

browserTest('the demo opens by itself with its counts, and gives way to a dropped pack', async ({ visit }) => {
  const tab = await visit('index.html?view=normals&pixel-error=30', { size: [320, 200] });
  await tab.settled();
  const { sourceTriangles } = await tab.get('counts');
  assert.ok(sourceTriangles > 1e6);
  assert.ok((await tab.page.textContent('#counts')).includes(sourceTriangles.toLocaleString('en')));
  assert.match(await tab.page.textContent('#status'), /^settled · [\d.]+ MB of [\d.]+ MB in \d+ requests$/);
  assert.match(await tab.view.getAttribute('sky'), /^[\d., ]+$/);

  const dataTransfer = await tab.page.evaluateHandle(([bytes, name]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(bytes)], name));
    return transfer;
  }, [[...TEXTURED], MARKUP]);
  await tab.view.dispatchEvent('drop', { dataTransfer });
  await tab.until((view, _, size) => view.progress.size === size && view.progress.phase === 'settled', TEXTURED.length);
  assert.equal(await tab.page.textContent('#name'), MARKUP);
  assert.equal(await tab.page.locator('img').count(), 0);
});

browserTest('the menu changes the view, and the picture follows the window', async (rig) => {
  const tab = await visitPack(rig);
  await tab.settled();
  const normals = await tab.picture();
  await tab.page.selectOption('#view', 'clusters');
  await tab.settled();
  assert.ok(difference(await tab.picture(), normals) > 1);
  await tab.page.setViewportSize({ width: 400, height: 340 });
  await tab.until((view) => view.shadowRoot.querySelector('canvas').width === 400);
});

browserTest('the mouse orbits, pans and zooms', async (rig) => {
  const tab = await visitPack(rig);
  const { mouse } = tab.page;
  const drag = async (button) => {
    await mouse.move(300, 150);
    await mouse.down({ button });
    await mouse.move(400, 150, { steps: 2 });
    await mouse.up({ button });
    return tab.get('eye');
  };
  const turned = await drag('left');
  assert.ok(turned[0] < -2 && Math.abs(Math.hypot(...turned) - 8) < 1e-3, `${turned}`);
  await mouse.wheel(0, -250);
  await tab.until((view) => Math.abs(Math.hypot(...view.eye) - 4) < 1e-3);
  await tab.view.evaluate((view) => view.lookAt([0, 0, 8], [0, 0, 0]));
  const panned = await drag('right');
  assert.ok(panned[0] < -1 && distance(panned, [panned[0], 0, 8]) < 1e-3, `${panned}`);
});

browserTest('one finger orbits, and two zoom', async (rig) => {
  const tab = await visitPack(rig);
  const session = await tab.page.context().newCDPSession(tab.page);
  const swipe = async (from, to) => {
    for (const [type, xs] of [['touchStart', from], ['touchMove', to], ['touchEnd', []]]) {
      await session.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((x, id) => ({ x, y: 150, id })) });
    }
    return tab.get('eye');
  };
  const turned = await swipe([300], [400]);
  assert.ok(turned[0] < -2 && Math.abs(Math.hypot(...turned) - 8) < 1e-3, `${turned}`);
  const zoomed = await swipe([250, 350], [200, 400]);
  const along = zoomed.reduce((sum, value, axis) => sum + (value * turned[axis]) / 8, 0);
  assert.ok(Math.abs(along - 4) < 1e-2, `${zoomed}`);
});

browserTest('a URL and an attribute stay text', async ({ server, visit }) => {
  server.files.set('/pack.nmpack', TEXTURED);
  for (const query of [{ pack: MARKUP }, { pack: 'pack.nmpack', gi: MARKUP }]) {
    const tab = await visit(`index.html?${new URLSearchParams({ ...query, view: 'normals' })}`);
    await tab.error();
    assert.ok((await tab.view.getByRole('status').textContent()).includes(MARKUP));
    assert.equal(await tab.page.locator('img').count(), 0);
  }
});

for (const [lack, prepare] of [
  ['WebGPU', () => delete Navigator.prototype.gpu],
  ['an adapter', () => (GPU.prototype.requestAdapter = async () => null)],
]) {
  browserTest(`a browser without ${lack} is told so`, async ({ visit }) => {
    const tab = await visit('index.html', { prepare });
    await tab.error();
    assert.match(await tab.view.getByRole('status').innerText(), /^This view needs WebGPU/);
  });
}
