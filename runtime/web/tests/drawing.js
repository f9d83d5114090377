// The browser's pictures against the native viewer's, and the element's life.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { difference, native } from './pictures.js';
import { PACKS, SIZE, assertLike, browserTest } from './rig.js';

/** Waits for two frames, which is enough for WebGPU to validate all that they record. */
async function drawSome(tab) {
  await tab.view.evaluate(async (view) => {
    for (let frames = 0; frames < 2 && !['settled', 'failed'].includes(view.progress.phase); ) {
      await new Promise((done) => view.addEventListener('update', done, { once: true }));
      frames += view.progress.phase === 'refining';
    }
  });
  assert.deepEqual((await tab.heard()).error, []);
}

browserTest('a textured pack', async ({ server, embed, step }) => {
  server.files.set('/pack.nmpack', await readFile(PACKS.textured));
  const tab = await embed('src="pack.nmpack" offline');

  await step('is lit as it is natively', async () => {
    const [reference] = await Promise.all([native(PACKS.textured, SIZE), tab.settled()]);
    await assertLike(tab, reference, 2);
  });

  await step('is drawn in every view, with the settings for phones', async () => {
    const views = await tab.get('views');
    assert.ok(views.includes('clusters'));
    for (const view of views) {
      await tab.set({ view, preset: 'phone', offline: null });
      await drawSome(tab);
    }
  });

  await step('is drawn by the desktop profile and the cone tracer', async () => {
    await tab.set({ view: null, preset: null, profile: 'desktop', gi: 'cones' });
    await drawSome(tab);
    await tab.set({ view: 'albedo' });
    const reference = native(PACKS.textured, SIZE, '--profile', 'desktop', '--view', 'albedo');
    await tab.settled();
    await assertLike(tab, await reference, 2);
  });
});

browserTest('a skinned pack', async ({ server, embed, step }) => {
  server.files.set('/pack.nmpack', await readFile(PACKS.skinned));
  const prepare = () => {
    const request = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      return (window.device = await request.call(this, descriptor));
    };
  };
  const tab = await embed('src="pack.nmpack" view="normals"', { prepare });
  const [still] = await Promise.all([native(PACKS.skinned, SIZE, '--view', 'normals'), tab.settled()]);

  await step('plays a clip, comes to rest without it, and names its clips', async () => {
    await assertLike(tab, still, 0.25);
    await tab.set({ clip: '0' });
    for (let tries = 0; difference(await tab.picture(), still) < 0.5; tries++) assert.ok(tries < 200);
    await tab.set({ clip: null });
    await tab.settled();
    await assertLike(tab, still, 0.25);
    await tab.set({ clip: 'moonwalk' });
    assert.equal(await tab.error(), `clip="moonwalk": the pack has ${JSON.stringify(await tab.get('clips')).replaceAll(',', ', ')}`);
    await tab.set({ clip: null });
  });

  await step('reports a lost device, and opens on a new one', async () => {
    await tab.page.evaluate(() => (device.destroy(), device.lost));
    await tab.page.mouse.click(10, 10);
    assert.match(await tab.error(), /^the GPU was lost/);
    await tab.show('pack.nmpack');
    await tab.settled();
    await assertLike(tab, still, 0.25);
  });

  await step('frees its device when its element is removed', async () => {
    await tab.view.evaluate((view) => view.remove());
    assert.equal(await tab.page.evaluate(async () => (await device.lost).reason), 'destroyed');
  });
});
