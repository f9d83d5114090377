// Loads the WebAssembly, once for a page, and gets a device for a canvas.

import init, { Stage } from './nanomesh.js';

const NO_WEBGPU = 'This view needs WebGPU, which this browser does not offer.';
const INSECURE = 'This view needs WebGPU, which browsers offer only to https and localhost pages.';

/** @type {Promise<unknown> | undefined} */
let wasm;

/** A browser without WebGPU is spared the download. */
export async function loadWasm() {
  if (!('gpu' in navigator)) throw new Error(isSecureContext ? NO_WEBGPU : INSECURE);
  try {
    await (wasm ??= init());
  } catch (cause) {
    wasm = undefined;
    throw new Error(`nanomesh_bg.wasm could not be loaded: ${cause}`, { cause });
  }
}

/** @param {HTMLCanvasElement} canvas */
export async function createStage(canvas) {
  await loadWasm();
  const stage = await Stage.create(canvas);
  if (!stage) throw new Error(NO_WEBGPU);
  return stage;
}
