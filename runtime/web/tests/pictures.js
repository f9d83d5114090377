// The native viewer's pictures, and how far others are from them.

import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PNG } from 'pngjs';

/** The profile is the one that a browser gets, which does not tell a discrete GPU. */
export async function native(pack, size, ...flags) {
  const folder = await mkdtemp(join(tmpdir(), 'nanomesh-'));
  const file = join(folder, 'native.png');
  const profile = flags.includes('--profile') ? [] : ['--profile', 'mobile'];
  try {
    const words = [pack, '--size', size.join('x'), '--screenshot', file, ...profile, ...flags];
    await promisify(execFile)(process.env.NANOMESH_VIEW, words);
    return PNG.sync.read(await readFile(file));
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The mean over all pixels and colour channels, in steps of 1/255. */
export function difference(a, b) {
  if (a.width !== b.width || a.height !== b.height) throw new Error('the pictures differ in size');
  const sum = a.data.reduce((sum, value, at) => sum + (at % 4 < 3 ? Math.abs(value - b.data[at]) : 0), 0);
  return sum / (3 * a.width * a.height);
}

/** The share of the pixels that are unlike the one in the top left corner. */
export function coverage({ data }) {
  const pixels = new Uint32Array(Uint8Array.from(data).buffer);
  return pixels.filter((pixel) => pixel !== pixels[0]).length / pixels.length;
}
