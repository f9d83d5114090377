// Only type-checked.

import type { Counts } from '../package/index.js';

const view = document.createElement('nanomesh-view');
view.addEventListener('error', (event) => console.log(event.message.length));
view.addEventListener('load', () => view.lookAt([0, 1, 3], [0, 0, 0], 40));
export const counts: Counts | undefined = (await view.open(new Blob())) ? view.counts : undefined;
// @ts-expect-error A point has three coordinates.
view.lookAt([0, 1], [0, 0, 0]);
