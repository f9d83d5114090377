// The shaders under the browser's compiler, and the package under TypeScript's.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { browserTest } from './rig.js';

browserTest('every entry point compiles under each of its flags', async ({ embed }) => {
  const shaders = JSON.parse(await readFile(process.env.NANOMESH_SHADERS, 'utf8'));
  assert.ok(Object.keys(shaders).length > 100);
  const { page } = await embed('');
  const complaints = await page.evaluate(async (json) => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    device.pushErrorScope('validation');
    const check = async ([name, code]) => {
      const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
      const line = ({ lineNum }) => code.split('\n')[lineNum - 1]?.trim();
      return messages.map((it) => `${name}: ${it.type}: ${it.message}\n    ${line(it)}`);
    };
    return (await Promise.all(Object.entries(JSON.parse(json)).map(check))).flat();
  }, JSON.stringify(shaders));
  assert.equal(complaints.length, 0, complaints.join('\n'));
});

test('the package and a program that uses it pass the type checker', () => {
  const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
  const site = process.env.NANOMESH_SITE;
  const flags = '--noEmit --strict --checkJs --target esnext --module preserve --lib esnext,dom'.split(' ');
  const words = [path('../node_modules/typescript/bin/tsc'), ...flags, join(site, 'nanomesh/element.js'), path('usage.ts')];
  const { status, stdout } = spawnSync(process.execPath, words, { encoding: 'utf8' });
  assert.equal(status, 0, stdout);
});
