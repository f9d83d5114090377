// The site, as a visitor uses it.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { difference } from './pictures.js';
import { PACKS, browserTest } from './rig.js';

const TEXTURED = await readFile(PACKS.textured);
const MARKUP = '<img src=x onerror=alert(1)>';
const distance = (a, b) => Math.hypot(...a.map((value, axis) => value - b[axis]));

browserTest('the site', async ({ visit, step }) => {
  const tab = await visit('index.html?view=normals&pixel-error=30');
  const { page } = tab;
  const faceTheOrigin = () => tab.view.evaluate((view) => view.lookAt([0, 0, 8], [0, 0, 0]));

  await step('opens the demo under its sky, with counts and progress', async () => {
    await tab.until((view) => view.counts?.triangles > 0);
    const { sourceTriangles } = await tab.get('counts');
    assert.ok(sourceTriangles > 1e6);
    assert.ok((await page.textContent('#counts')).includes(sourceTriangles.toLocaleString('en')));
    assert.match(await page.textContent('#status'), /^\w+ · [\d.]+ MB of [\d.]+ MB in \d+ requests$/);
    assert.match(await tab.view.getAttribute('sky'), /^[\d., ]+$/);
  });

  await step('shows a dropped pack, whose name stays text', async () => {
    const drop = ([bytes, name]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], name));
      return transfer;
    };
    await tab.view.dispatchEvent('drop', { dataTransfer: await page.evaluateHandle(drop, [[...TEXTURED], MARKUP]) });
    await tab.until(({ progress }, _, size) => progress.size === size && progress.phase === 'settled', TEXTURED.length);
    assert.equal(await page.textContent('#name'), MARKUP);
    assert.equal(await page.locator('img').count(), 0);
  });

  await step('changes the view from its menu', async () => {
    const normals = await tab.picture();
    await page.selectOption('#view', 'albedo');
    await tab.settled();
    assert.ok(difference(await tab.picture(), normals) > 1);
  });

  await step('orbits, zooms and pans with the mouse', async () => {
    const drag = async (button) => {
      await faceTheOrigin();
      await page.mouse.move(300, 150);
      await page.mouse.down({ button });
      await page.mouse.move(400, 150, { steps: 2 });
      await page.mouse.up({ button });
      return tab.get('eye');
    };
    const turned = await drag('left');
    assert.ok(turned[0] < -2 && Math.abs(Math.hypot(...turned) - 8) < 1e-3, `${turned}`);
    await page.mouse.wheel(0, -250);
    await tab.until((view) => Math.abs(Math.hypot(...view.eye) - 4) < 1e-3);
    const panned = await drag('right');
    assert.ok(panned[0] < -1 && distance(panned, [panned[0], 0, 8]) < 1e-3, `${panned}`);
  });

  await step('orbits with one finger, and zooms with two', async () => {
    const session = await page.context().newCDPSession(page);
    const swipe = async (from, to) => {
      await faceTheOrigin();
      for (const [type, xs] of [['touchStart', from], ['touchMove', to], ['touchEnd', []]]) {
        const touchPoints = xs.map((x, id) => ({ x, y: 150, id }));
        await session.send('Input.dispatchTouchEvent', { type, touchPoints });
      }
      return tab.get('eye');
    };
    const turned = await swipe([300], [400]);
    assert.ok(turned[0] < -2 && Math.abs(Math.hypot(...turned) - 8) < 1e-3, `${turned}`);
    const zoomed = await swipe([250, 350], [200, 400]);
    assert.ok(Math.abs(zoomed[2] - 4) < 1e-2, `${zoomed}`);
  });

  await step('follows the size of the window', async () => {
    await page.setViewportSize({ width: 400, height: 340 });
    await tab.until((view) => view.shadowRoot.querySelector('canvas').width === 400);
  });
});

browserTest('a URL and an attribute stay text', async ({ visit }) => {
  for (const query of [{ pack: MARKUP }, { sky: MARKUP }]) {
    const tab = await visit(`index.html?${new URLSearchParams(query)}`);
    await tab.error();
    assert.ok((await tab.message()).includes(MARKUP));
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
