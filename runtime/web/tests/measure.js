// `node measure.js PACK WxH` prints what `cargo xtask bench web` reports of one pack.

import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Tab, embedding, launch } from './browser.js';
import { coverage, difference, native } from './pictures.js';
import { Server } from './server.js';

/** Milliseconds for all the requests of one round to come in. */
const ROUND = 500;

const [pack, size] = [process.argv[2], process.argv[3].split('x').map(Number)];
const [server, browser] = await Promise.all([Server.start(), launch()]);
try {
  server.files.set('/pack.nmpack', await readFile(pack));
  server.files.set('/embedding.html', embedding('src="pack.nmpack" offline', size));
  // The server answers in rounds, and only while the pack opens: the picture has had nothing else.
  const held = [];
  const answerAll = () => held.splice(0).forEach((answer) => answer());
  server.fate = () => new Promise((answer) => held.push(answer));
  const tab = await Tab.open(browser, `${server.origin}/embedding.html`, { size });
  let round_trips = 0;
  for (let isOpening = true; isOpening; ) {
    const waiting = held.length;
    await sleep(ROUND);
    isOpening = (await tab.get('progress')).phase === 'opening';
    if (isOpening && waiting > 0) (round_trips++, answerAll());
  }
  await tab.until((_, heard) => heard.load > 0);
  const first_bytes = server.bytesSent;
  await tab.page.addStyleTag({ content: '::part(message) { display: none }' });
  if (coverage(await tab.picture()) < 0.01) throw new Error('the first picture is empty');

  server.fate = () => {};
  answerAll();
  await tab.settled();
  const [settled_bytes, requests] = [server.bytesSent, server.log.filter((it) => it.bytes).length];
  const result = { first_bytes, round_trips, settled_bytes, requests };
  console.log(JSON.stringify({ ...result, difference: difference(await tab.picture(), await native(pack, size)) }));
} finally {
  await browser.close();
  server.stop();
}
