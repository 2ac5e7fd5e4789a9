// What a site may give the widget, as properties of its element.
import type { Comment } from '../../client/index.ts';

export type Picture = NonNullable<Comment['attachments']>[number];

export interface Site {
  /** Stores a picture. The size is needed only if the site changes it. */
  upload?(
    file: File,
    options: { signal: AbortSignal; onProgress(fraction: number): void },
  ): Promise<string | (Pick<Picture, 'url'> & Partial<Picture>)>;
  /** The own fields of the comment that is being posted. */
  data?: Comment['data'] | ((comment: { parentId: string | null }) => Comment['data']);
  /** A string is shown as text. */
  renderData?(data: NonNullable<Comment['data']>, comment: { id: string }): Node | string | null | undefined;
}

export const SITE_PROPERTIES = ['upload', 'data', 'renderData'] satisfies (keyof Site)[];
