// Pictures on their way to the site. Each joins its draft once it is stored, in the order in which they were chosen.
import type { Picture, Site } from './site.ts';

const PREVIEW_PX = 176;

export interface Upload {
  place: string;
  file: File;
  /** A canvas, because a strict Content-Security-Policy refuses a blob: address. */
  preview?: HTMLCanvasElement;
  /** From 0 to 1, if the site tells. */
  progress?: number;
  stored?: Picture;
  error?: { code: 'not_a_picture' | 'upload_failed' };
  running: AbortController;
}

/** Its size is as it is shown, so after any turn that a camera asked for. */
async function decode(file: File) {
  const bitmap = await createImageBitmap(file);
  const { width, height } = bitmap;
  const side = Math.min(width, height);
  const preview = Object.assign(document.createElement('canvas'), { width: PREVIEW_PX, height: PREVIEW_PX });
  const middle = [(width - side) / 2, (height - side) / 2, side, side] as const;
  preview.getContext('2d')?.drawImage(bitmap, ...middle, 0, 0, PREVIEW_PX, PREVIEW_PX);
  bitmap.close();
  return { width, height, preview };
}

interface Listener {
  onStored(place: string, picture: Picture): void;
  onChange(): void;
}

export class Uploads {
  #all: Upload[] = [];
  readonly #site: Site;
  readonly #listener: Listener;

  constructor(site: Site, signal: AbortSignal, listener: Listener) {
    signal.addEventListener('abort', () => {
      for (const { running } of this.#all.splice(0)) running.abort();
    });
    this.#site = site;
    this.#listener = listener;
  }

  at(place: string): Upload[] {
    return this.#all.filter((upload) => upload.place === place);
  }

  add(place: string, file: File): void {
    const upload = { place, file, running: new AbortController() };
    this.#all.push(upload);
    void this.run(upload);
  }

  remove(upload: Upload): void {
    upload.running.abort();
    this.#all = this.#all.filter((other) => other !== upload);
    this.#handOver(upload.place);
  }

  async run(upload: Upload): Promise<void> {
    const { signal } = upload.running;
    const change = (changes: Partial<Upload>) => {
      Object.assign(upload, changes);
      this.#handOver(upload.place);
    };
    change({ error: undefined, progress: undefined });
    const decoded = await decode(upload.file).catch(() => undefined);
    if (!decoded) return change({ error: { code: 'not_a_picture' } });
    const { preview, ...size } = decoded;
    change({ preview });
    try {
      signal.throwIfAborted();
      const onProgress = (fraction: number) => change({ progress: Number.isFinite(fraction) ? fraction : undefined });
      const given = await this.#site.upload?.(upload.file, { signal, onProgress });
      const {
        url,
        width = size.width,
        height = size.height,
        alt = '',
      } = typeof given === 'string' ? { url: given } : { ...given };
      if (!url) throw new Error('The upload function gave no url.');
      change({ stored: { url: new URL(url, location.href).href, width, height, alt } });
    } catch (error) {
      if (!signal.aborted) console.error("Hubbub: the site's upload failed.", error);
      change({ error: { code: 'upload_failed' } });
    }
  }

  #handOver(place: string): void {
    for (const upload of this.at(place).filter(({ error }) => !error)) {
      if (!upload.stored) break;
      this.#all = this.#all.filter((other) => other !== upload);
      this.#listener.onStored(place, upload.stored);
    }
    this.#listener.onChange();
  }
}
