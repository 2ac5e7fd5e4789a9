// What the reader writes: drafts, comments on their way, and edits.
import { type Comment, hasCode } from '../../client/index.ts';
import type { Unsent } from '../../shared/outbox.ts';
import { Desk } from '../desk.ts';
import type { Board } from './board.ts';
import type { Row } from './threads.ts';
import { Uploads } from './uploads.ts';

export interface Written extends Pick<Comment, 'attachments' | 'data'> {
  text: string;
  /** The name that a guest gave with it. */
  name?: string;
}

/** The box at the top. The other places are `reply ID` and `edit ID`. */
export const TOP = 'top';
export const placeOf = (form: 'reply' | 'edit', { id }: { id: string }): string => `${form} ${id}`;
export const commentAt = (place: string): string | undefined => place.split(' ')[1];

const urlsOf = ({ attachments = [] }: Pick<Written, 'attachments'>) => attachments.map(({ url }) => url).join(' ');
const haveSamePictures = (draft: Written, row: Row) =>
  JSON.stringify(draft.attachments ?? []) === JSON.stringify(row.attachments ?? []);

export class Writing {
  readonly desk: Desk<Written>;
  readonly uploads: Uploads;
  /** Why the text in a box was not taken. */
  readonly errors = new Map<string, unknown>();
  readonly #board: Board;

  constructor(board: Board) {
    const onChange = () => board.changed();
    this.#board = board;
    this.uploads = new Uploads(board.site, board.visitor.options.signal, {
      onChange,
      onStored: (place, picture) =>
        this.change(place, { attachments: [...(this.draftAt(place).attachments ?? []), picture] }),
    });
    const { visitor, target } = board;
    this.desk = new Desk<Written>(
      visitor,
      target,
      {
        async write({ place, content: { name, ...content } }, options) {
          await visitor.join(name);
          const body = { ...content, parentId: commentAt(place) };
          const input = { ...options, params: { target }, body, headers: { prefer: 'wait=5' } };
          return visitor.client.write('POST /v1/targets/:target/comments', input).catch(board.reads.explain);
        },
        copiesOf: (message) => board.threads.rows.flatMap((row) => (this.#isCopy(message, row) ? row.id : [])),
        onApplied: (message, result) => this.#showPosted(message, result as Pick<Comment, 'id' | 'status'>),
        onRefused: (message) => this.boxFor(message) === message.place && this.takeBack(message),
      },
      onChange,
    );
  }

  get maxPictures(): number {
    const { site, about } = this.#board;
    return (site.upload && about?.attachments?.maxCount) || 0;
  }

  draftAt(place: string): Written {
    return this.desk.drafts.get(place) ?? { text: '' };
  }

  change(place: string, changes: Partial<Written>): void {
    this.desk.drafts.set(place, { ...this.draftAt(place), ...changes });
  }

  discard(place: string): void {
    for (const upload of this.uploads.at(place).reverse()) this.uploads.remove(upload);
    this.errors.delete(place);
    this.desk.drafts.delete(place);
  }

  addPictures(place: string, files: File[]): void {
    const limit = this.maxPictures;
    const room = Math.max(0, limit - (this.draftAt(place).attachments?.length ?? 0) - this.uploads.at(place).length);
    this.errors.set(place, files.length > room && { code: 'too_many_pictures', details: { limit } });
    for (const file of files.slice(0, room)) this.uploads.add(place, file);
    this.#board.changed();
  }

  /** Whether dropping the row would take something that the reader wrote out of sight. */
  hasWork(row: Row): boolean {
    const isAnswered = this.desk.outbox.messages.some(({ place }) => commentAt(place) === row.id);
    return isAnswered || row.edited !== undefined || row.form === 'reply' || row.form === 'edit';
  }

  /** Whether a pushed comment is one that is shown as being on its way. */
  awaits(comment: Comment): boolean {
    return this.desk.outbox.messages.some((message) => !message.isRefused && this.#isCopy(message, comment));
  }

  /** Brings back the comments that the reader was answering or editing, with their boxes. */
  async resume(): Promise<void> {
    const { drafts, outbox } = this.desk;
    const places = new Set([...drafts.names(), ...outbox.messages.map(({ place }) => place)]);
    for (const place of places) {
      const id = commentAt(place);
      const row = id ? await this.#board.bring(id) : undefined;
      const draft = drafts.get(place);
      if (!row || !draft) continue;
      const form = place === placeOf('edit', row) ? 'edit' : 'reply';
      if (form === 'edit' && draft.text === row.text && haveSamePictures(draft, row)) drafts.delete(place);
      else Object.assign(row, { form, isResumed: true });
    }
    this.#board.changed();
  }

  post(parent?: Row): void {
    const board = this.#board;
    const place = parent ? placeOf('reply', parent) : TOP;
    const { text, attachments } = this.draftAt(place);
    try {
      const { data } = board.site;
      const fields = typeof data === 'function' ? data({ parentId: parent?.id ?? null }) : data;
      // A copy, since a repeat must be the same request although the site's object has changed.
      const content = { text, attachments: attachments?.length ? attachments : undefined, data: fields ?? undefined };
      this.desk.outbox.add(place, JSON.parse(JSON.stringify({ ...content, name: board.guestName })));
    } catch (error) {
      console.error("Hubbub: the site's data could not be read.", error);
      this.errors.set(place, error);
      return board.changed();
    }
    if (parent) parent.form = undefined;
    board.announcement = undefined;
    this.discard(place);
  }

  /** Under the name that the guest gives now, which may be what was wrong. */
  retry(message: Unsent<Written>): void {
    this.desk.outbox.retry(message, { ...message.content, name: this.#board.guestName });
  }

  /** A reply whose comment is not on the page goes to the box at the top. */
  boxFor({ place }: Unsent<Written>): string {
    return this.#board.threads.byId(commentAt(place)) ? place : TOP;
  }

  takeBack(message: Unsent<Written>): void {
    const place = this.boxFor(message);
    const parent = this.#board.threads.byId(commentAt(place));
    if (!this.desk.takeBack(message, place)) return;
    this.errors.set(place, message.isRefused && message.error);
    if (parent) parent.form = 'reply';
  }

  /** The draft stays until the edit is applied. Sending an edit twice does no harm. */
  async edit(row: Row): Promise<void> {
    const board = this.#board;
    const place = placeOf('edit', row);
    const draft = this.draftAt(place);
    const body = {
      text: draft.text,
      attachments: haveSamePictures(draft, row) ? undefined : (draft.attachments ?? []),
    };
    Object.assign(row, { form: undefined, edited: draft });
    this.errors.delete(place);
    board.changed();
    try {
      if (body.text !== row.text || body.attachments) {
        const input = { params: { id: row.id }, body };
        await board.visitor.client.apply('PATCH /v1/comments/:id', input).catch(board.reads.explain);
        Object.assign(row, { text: draft.text, attachments: draft.attachments });
        await board.refresh(row);
      }
      if (row.form !== 'edit') this.discard(place);
    } catch (error) {
      if (hasCode(error, 'closed')) return;
      this.errors.set(place, error);
      row.form = 'edit';
    }
    row.edited = undefined;
    board.changed();
  }

  /** How a comment looks before the server has told. */
  sketch({ name: id, place, content, order }: Unsent<Written>): Comment {
    const { visitor, threads, target } = this.#board;
    const { name, ...written } = content;
    const parent = threads.byId(commentAt(place));
    const user = visitor.lastUser ?? { id: visitor.siteUserId || 'guest:' };
    return {
      ...{ ...written, id, target, rootId: parent?.rootId ?? id, parentId: parent?.id ?? null, status: 'visible' },
      ...{ likeCount: 0, replyCount: 0, editedAt: null, isPinned: false, isByOwner: false },
      createdAt: new Date(order).toISOString(),
      author: { id: user.id, name: user.name ?? (name?.trim() || null), picture: user.picture ?? null, badges: [] },
      replyTo: parent?.author ?? null,
    };
  }

  #isCopy({ place, content }: Unsent<Written>, comment: Comment): boolean {
    const isThere = (comment.parentId ?? undefined) === commentAt(place) && this.#board.isOwn(comment);
    return isThere && comment.text === content.text && urlsOf(comment) === urlsOf(content);
  }

  async #showPosted(message: Unsent<Written>, { id, status }: Pick<Comment, 'id' | 'status'>): Promise<void> {
    const board = this.#board;
    const parentId = commentAt(message.place);
    if (parentId) await board.bring(parentId);
    const sketch = this.sketch(message);
    const row = board.threads.putOwn({ ...sketch, id, status, rootId: sketch.parentId ? sketch.rootId : id });
    board.announcement = status === 'visible' ? 'posted' : 'held';
    void board.refresh(row);
  }
}
