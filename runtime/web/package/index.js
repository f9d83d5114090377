import { NanomeshView } from './element.js';

if (!customElements.get('nanomesh-view')) customElements.define('nanomesh-view', NanomeshView);

export { NanomeshView };
