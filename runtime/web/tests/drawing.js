// The browser's pictures against the native viewer's.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { coverage, difference, native } from './pictures.js';
import { PACKS, SIZE, browserTest } from './rig.js';

async function assertLike(tab, expected) {
  const [picture, reference] = [await tab.picture(), await expected];
  assert.ok(coverage(reference) > 0.05, 'the reference is empty');
  assert.ok(difference(picture, reference) < 2, `they differ by ${difference(picture, reference)}/255`);
}

for (const [profile, gi] of [['mobile', 'bricks'], ['desktop', 'cones']]) {
  browserTest(`a textured pack is lit as it is natively, on ${profile} with ${gi}`, async ({ server, embed }) => {
    server.files.set('/pack.nmpack', await readFile(PACKS.textured));
    const expected = native(PACKS.textured, SIZE, '--profile', profile, '--gi', gi);
    const tab = await embed(`src="pack.nmpack" profile="${profile}" gi="${gi}" offline`);
    await tab.settled();
    await assertLike(tab, expected);
  });
}

browserTest('every view draws, with the settings for phones', async ({ server, embed }) => {
  server.files.set('/pack.nmpack', await readFile(PACKS.textured));
  const tab = await embed('src="pack.nmpack" preset="phone"');
  await tab.until((_, heard) => heard.load > 0);
  const views = await tab.get('views');
  assert.ok(views.includes('clusters'));
  for (const name of views) {
    await tab.view.evaluate(async (view, name) => {
      view.setAttribute('view', name);
      for (let frames = 0; frames < 3 && !['settled', 'failed'].includes(view.progress.phase); ) {
        await new Promise((done) => view.addEventListener('update', done, { once: true }));
        frames += view.progress.phase === 'refining';
      }
    }, name);
  }
  assert.deepEqual((await tab.heard()).error, []);
});

browserTest('a clip moves a skinned pack, and a wrong one is named', async ({ server, embed }) => {
  server.files.set('/pack.nmpack', await readFile(PACKS.skinned));
  const tab = await embed('src="pack.nmpack" view="normals"');
  await tab.settled();
  await assertLike(tab, native(PACKS.skinned, SIZE, '--view', 'normals'));
  const still = await tab.picture();
  await tab.view.evaluate((view) => view.setAttribute('clip', view.clips[0] || '0'));
  for (let tries = 0; difference(await tab.picture(), still) < 0.5; tries++) assert.ok(tries < 200);
  await tab.view.evaluate((view) => view.removeAttribute('clip'));
  await tab.settled();
  assert.ok(difference(await tab.picture(), still) < 0.1, 'it does not come to rest');
  await tab.view.evaluate((view) => view.setAttribute('clip', 'moonwalk'));
  assert.match(await tab.error(), /^clip="moonwalk": the pack has \[/);
});

browserTest('a lost device is reported, and the next pack gets a new one', async ({ server, embed }) => {
  server.files.set('/pack.nmpack', await readFile(PACKS.skinned));
  const prepare = () => {
    const request = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      return (window.device = await request.call(this, descriptor));
    };
  };
  const tab = await embed('src="pack.nmpack" view="normals"', { prepare });
  await tab.settled();
  const before = await tab.picture();
  await tab.page.evaluate(() => (device.destroy(), device.lost));
  await tab.page.mouse.click(10, 10);
  assert.match(await tab.error(), /^the GPU was lost/);
  assert.equal(await tab.view.evaluate((view) => view.open('pack.nmpack')), true);
  await tab.settled(2);
  assert.equal(difference(await tab.picture(), before), 0);
});
