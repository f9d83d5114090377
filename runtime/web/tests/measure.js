// `node measure.js PACK WxH` prints what `cargo xtask bench web` reports of one pack.

import { readFile } from 'node:fs/promises';
import { Tab, embedding, launch } from './browser.js';
import { coverage, difference, native } from './pictures.js';
import { Server } from './server.js';

const [pack, size] = [process.argv[2], process.argv[3].split('x').map(Number)];
const [server, browser] = await Promise.all([Server.start(), launch()]);
try {
  server.files.set('/pack.nmpack', await readFile(pack));
  server.files.set('/embedding.html', embedding('offline', size));
  const tab = await Tab.open(browser, `${server.origin}/embedding.html`, { size });
  const { rounds, release } = await tab.showHeldBack('pack.nmpack', server);
  const first_bytes = server.bytesSent;
  await tab.page.addStyleTag({ content: '::part(message) { display: none }' });
  if (coverage(await tab.picture()) < 0.01) throw new Error('the first picture is empty');

  server.fate = () => {};
  release();
  await tab.settled();
  const [settled_bytes, requests] = [server.bytesSent, server.log.filter((it) => it.bytes).length];
  const result = { first_bytes, round_trips: rounds, settled_bytes, requests };
  console.log(JSON.stringify({ ...result, difference: difference(await tab.picture(), await native(pack, size)) }));
} finally {
  await browser.close();
  server.stop();
}
