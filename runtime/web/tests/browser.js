// Chromium with WebGPU in software, and pages whose element can be waited for.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { PNG } from 'pngjs';

const SWIFTSHADER = [
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
  // A frame that compiles its shaders in software looks like a GPU that hangs.
  '--disable-gpu-watchdog',
];
/** Milliseconds. Only what hangs takes this long, even on a busy machine. */
const PATIENCE = 900_000;

/** One profile for all pages, so that they share compiled shaders. */
export async function launch() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('found no Chromium; install it, or set CHROMIUM to its path');
  const browser = await chromium.launchPersistentContext('', { executablePath, args: SWIFTSHADER });
  browser.setDefaultTimeout(PATIENCE);
  await browser.addInitScript(() => {
    window.heard = { load: 0, error: [] };
    const hear = ({ type, target, message }) => {
      if (target.localName !== 'nanomesh-view') return;
      if (type === 'error') heard.error.push(message);
      else heard[type]++;
    };
    Object.keys(heard).forEach((type) => document.addEventListener(type, hear, true));
  });
  return browser;
}

/** A page with one `nanomesh-view`. */
export class Tab {
  /** Exceptions, and what WebGPU has complained of. */
  faults = [];

  /** `prepare` runs in the page before its own scripts. */
  static async open(browser, url, { size = [480, 300], prepare = () => {} } = {}) {
    const tab = new Tab();
    tab.page = await browser.newPage();
    tab.view = tab.page.locator('nanomesh-view');
    tab.page.on('pageerror', (error) => tab.faults.push(error.stack));
    tab.page.on('console', (line) => {
      const isFault = ['warning', 'error'].includes(line.type());
      if (isFault && !line.text().startsWith('Failed to load resource')) tab.faults.push(line.text());
    });
    await tab.page.setViewportSize({ width: size[0], height: size[1] });
    await tab.page.addInitScript(prepare);
    await tab.page.goto(url);
    return tab;
  }

  get(property) {
    return this.view.evaluate((view, property) => view[property], property);
  }

  /** Sets attributes; `null` removes one. */
  set(attributes) {
    return this.view.evaluate((view, attributes) => {
      for (const [name, value] of Object.entries(attributes)) {
        if (value === null) view.removeAttribute(name);
        else view.setAttribute(name, value);
      }
    }, attributes);
  }

  /** Starts to open a pack, and to count events anew. */
  show(url) {
    return this.view.evaluate((view, url) => {
      Object.assign(heard, { load: 0, error: [] });
      view.setAttribute('src', url);
    }, url);
  }

  /** The same as far as the first picture, with what `Server.serveOpening` returns. */
  async showHeldBack(url, server) {
    const shown = this.show(url);
    const isOpening = async () => (await shown, (await this.get('progress')).phase === 'opening');
    const opening = await server.serveOpening(isOpening);
    await this.until((_, heard) => heard.load > 0);
    return opening;
  }

  message() {
    return this.view.getByRole('status').textContent();
  }

  heard() {
    return this.page.evaluate(() => heard);
  }

  /** Waits for a `condition` of the element and its events so far. An error comes first. */
  async until(condition, argument) {
    const test = `(${condition})(document.querySelector('nanomesh-view'), heard, ${JSON.stringify(argument)})`;
    await this.page.waitForFunction(`heard.error.length > 0 || ${test}`, null, { polling: 50 });
    const { error } = await this.heard();
    if (error.length > 0) throw new Error([...error, ...this.faults].join('\n'));
  }

  /** Waits until the picture of the `loads`th pack has settled. */
  settled(loads = 1) {
    return this.until((view, heard, loads) => heard.load >= loads && view.progress.phase === 'settled', loads);
  }

  /** The next error, which is then forgotten. */
  async error() {
    const error = await this.page.waitForFunction(() => heard.error.splice(0)[0], null, { polling: 50 });
    return error.jsonValue();
  }

  /** What the element shows, as the browser has composed it. */
  async picture() {
    return PNG.sync.read(await this.page.screenshot({ clip: await this.view.boundingBox() }));
  }
}

/** A page of nothing but the element, in the manual's few lines. */
export function embedding(attributes, [width, height]) {
  return `<!doctype html><link rel="icon" href="data:,"><body style="margin: 0">
    <script type="module" src="/nanomesh/index.js"></script>
    <nanomesh-view ${attributes} style="width: ${width}px; height: ${height}px"></nanomesh-view>`;
}
