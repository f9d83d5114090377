// The page around the element. `?pack=URL` names a pack, and the element's attributes may follow.

import { NanomeshView } from './nanomesh/index.js';

const viewer = document.querySelector('nanomesh-view');
const [name, file, counts, fetched, status] =
  ['name', 'file', 'counts', 'fetched', 'status'].map((id) => document.getElementById(id));
const query = new URLSearchParams(location.search);

const whole = (count) => count.toLocaleString('en');
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(bytes < 1e6 ? 2 : 1)} MB`;
const ROWS = [
  ['source triangles', (it) => whole(it.sourceTriangles)],
  ['drawn triangles', (it) => whole(it.triangles)],
  ['drawn voxels', (it) => whole(it.voxels)],
  ['clusters', (it) => whole(it.clusters)],
  ['instances', (it) => whole(it.instances)],
  ['geometry', (it) => megabytes(it.residentBytes)],
  ['textures', (it) => megabytes(it.textureBytes)],
].map(([label, format]) => {
  const [term, value] = ['dt', 'dd'].map((tag) => counts.appendChild(document.createElement(tag)));
  term.textContent = label;
  return { value, format };
});

function set(attribute, value) {
  if (value === null) viewer.removeAttribute(attribute);
  else viewer.setAttribute(attribute, value);
}

/** Fills the menu of an attribute with pairs of label and value. The first stands for none. */
function offer(attribute, choices) {
  const menu = document.getElementById(attribute);
  const chosen = viewer.getAttribute(attribute);
  const option = ([label, value]) => new Option(label, value, false, [label, value].includes(chosen));
  menu.replaceChildren(...choices.map(option));
  menu.parentElement.hidden = choices.length < 2;
  menu.onchange = () => set(attribute, menu.selectedIndex > 0 ? menu.value : null);
}

viewer.addEventListener('open', () => {
  offer('view', viewer.views.map((view) => [view, view]));
  offer('clip', [['none', ''], ...viewer.clips.map((clip, at) => [clip || `clip ${at}`, `${at}`])]);
});

viewer.addEventListener('update', () => {
  const [{ phase, received, size, requests }, drawn] = [viewer.progress, viewer.counts];
  const bytes = `${megabytes(received)} of ${megabytes(size)} in ${whole(requests)} requests`;
  status.textContent = size ? `${phase} · ${bytes}` : phase;
  fetched.value = size ? received / size : 0;
  counts.hidden = !drawn;
  if (drawn) ROWS.forEach(({ value, format }) => (value.textContent = format(drawn)));
});

function title(text) {
  name.textContent = text;
  document.title = `${text} · nanomesh`;
}

async function openFile(pack) {
  if (!pack) return;
  // The demo's sky and the last pack's clip are not this one's.
  set('clip', null);
  set('sky', query.get('sky'));
  if (await viewer.open(pack)) title(pack.name);
}

document.getElementById('open').onclick = () => file.click();
file.onchange = () => {
  openFile(file.files[0]);
  file.value = '';
};
ondragover = ondragleave = ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle('dropping', event.type === 'dragover');
  if (event.type === 'drop') openFile(event.dataTransfer.files[0]);
};

for (const attribute of NanomeshView.observedAttributes) {
  if (attribute !== 'src') set(attribute, query.get(attribute));
}
if (!query.get('pack') && !query.has('sky')) set('sky', document.body.dataset.demoSky ?? null);
title(query.get('pack') || 'demo.nmpack');
viewer.open(query.get('pack') || 'demo.nmpack');
