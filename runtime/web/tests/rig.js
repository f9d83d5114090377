// What the tests share: one browser, some packs, and for each test a server and its tabs.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Tab, embedding, launch } from './browser.js';
import { coverage, difference } from './pictures.js';
import { Server } from './server.js';

const frozen = (name) => fileURLToPath(new URL(`../../../format/tests/frozen/v1/${name}.nmpack`, import.meta.url));

/** Paths. Only the demo is large enough to stream. */
export const PACKS = {
  demo: join(process.env.NANOMESH_SITE, 'demo.nmpack'),
  textured: frozen('textured'),
  skinned: frozen('skinned'),
};
/** Of a picture. Software draws slowly. */
export const SIZE = [160, 96];

const browser = await launch();
after(() => browser.close());

/**
 * A test with a server of its own, which also fails if one of its tabs has logged a fault. A tab
 * takes seconds to compile its pipelines, so cases that can share one are `step`s.
 */
export function browserTest(name, run) {
  test(name, async (context) => {
    const [server, tabs] = [await Server.start(), []];
    context.after(() => Promise.all([server.stop(), ...tabs.map((tab) => tab.page.close())]));
    const visit = async (path, options) => {
      tabs.push(await Tab.open(browser, `${server.origin}/${path}`, options));
      return tabs.at(-1);
    };
    const embed = (attributes, options) => {
      server.files.set('/embedding.html', embedding(attributes, SIZE));
      return visit('embedding.html', { size: SIZE, ...options });
    };
    await run({ server, visit, embed, context, step: (...step) => context.test(...step) });
    assert.deepEqual(tabs.flatMap((tab) => tab.faults), []);
  });
}

/** Asserts that a tab shows what the native viewer does, to within `most`/255 in the mean. */
export async function assertLike(tab, reference, most) {
  assert.ok(coverage(reference) > 0.05, 'the reference is empty');
  const apart = difference(await tab.picture(), reference);
  assert.ok(apart < most, `it differs from the native picture by ${apart}/255`);
}
