/** What the last frames drew, and what is in the GPU's memory. */
export interface Counts {
  instances: number;
  /** Of all instances, at full detail. */
  sourceTriangles: number;
  clusters: number;
  triangles: number;
  /** What far fields have in place of triangles. */
  voxels: number;
  residentBytes: number;
  textureBytes: number;
  /** Since the pack was opened, roots left out. */
  pagesLoaded: number;
  /** Pages and textures on their way. */
  loading: number;
}

export interface Progress {
  /** From `refining` on there is a picture. While a clip plays it is never `settled`. */
  phase: 'empty' | 'opening' | 'compiling' | 'refining' | 'settled' | 'failed';
  requests: number;
  /** Requests that have failed and are being repeated. */
  retrying: number;
  /** Bytes that have arrived. Streaming seldom needs the whole pack. */
  received: number;
  /** Bytes of the pack, or 0 while that is not known. */
  size: number;
}

export type Point = readonly [x: number, y: number, z: number];

export interface NanomeshViewEventMap extends HTMLElementEventMap {
  /** A pack has opened. This and `load` come again when the server's pack has been replaced. */
  open: Event;
  /** Its first picture is shown. */
  load: Event;
  /** `progress` or `counts` may have changed. */
  update: Event;
  /** More frames would change nothing, so none are drawn. */
  settle: Event;
  /** The element shows the message too, unless the event is cancelled. */
  error: ErrorEvent;
}

/**
 * `<nanomesh-view src="town.nmpack">`. Its other attributes are `view`, `clip`, `sky`, `exposure`,
 * `gi`, `pixel-error`, `profile`, `preset` and `offline`.
 */
export class NanomeshView extends HTMLElement {
  static readonly observedAttributes: readonly string[];
  /** Shows a URL or a file in place of `src`. Resolves to whether it came to a picture. */
  open(pack: string | URL | Blob): Promise<boolean>;
  /** Cuts to a perspective camera. `fov` is vertical, in degrees. Throws before `open`. */
  lookAt(eye: Point, target: Point, fov?: number): void;
  readonly eye: Point | undefined;
  readonly progress: Progress;
  readonly counts: Counts | undefined;
  /** What the attributes `view` and `clip` take. Both are empty before `open`. */
  readonly views: readonly string[];
  readonly clips: readonly string[];

  addEventListener<K extends keyof NanomeshViewEventMap>(
    type: K,
    listener: (this: NanomeshView, event: NanomeshViewEventMap[K]) => unknown,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(
    type: string,
    listener: EventListenerOrEventListenerObject,
    options?: boolean | AddEventListenerOptions,
  ): void;
}

declare global {
  interface HTMLElementTagNameMap {
    'nanomesh-view': NanomeshView;
  }
}
