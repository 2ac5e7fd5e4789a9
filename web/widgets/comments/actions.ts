// What the reader does. Each shows at once, and is taken back with the reason if the server refuses.
import type { Board } from './board.ts';
import { type Row, toRow } from './threads.ts';

const NOTE_MS = 4000;

export const linkTo = (id: string): string => new URL(`#comment-${id}`, location.href).href;

export function openForm(board: Board, row: Row, form: Row['form']): void {
  if (form === 'edit') row.drafts.edit.text ||= row.text ?? '';
  Object.assign(row, { form, error: undefined });
  board.changed();
}

export async function post(board: Board, parent?: Row): Promise<void> {
  const { visitor, threads, target } = board;
  const draft = parent?.drafts.reply ?? board.draft;
  const text = draft.take();
  const key = draft.keyFor(text);
  const { id = 'guest:', name, picture } = visitor.user ?? {};
  const row = toRow({
    ...{ id: key, rootId: parent?.rootId ?? key, parentId: parent?.id ?? null, target, text, status: 'visible' },
    ...{
      likeCount: 0,
      replyCount: 0,
      createdAt: new Date().toISOString(),
      editedAt: null,
      isPinned: false,
      isByOwner: false,
    },
    author: { id, name: name ?? (board.guestName.trim() || null), picture: picture ?? null, badges: [] },
    replyTo: parent?.author ?? null,
  });
  row.isSending = true;
  if (parent) threads.threadOf(parent.rootId)?.replies.push(row);
  else threads.list.unshift({ root: row, replies: [] });
  if (parent) parent.form = undefined;
  board.announcement = undefined;
  board.changed();

  try {
    await visitor.join(board.guestName);
    const input = { params: { target }, body: { text, parentId: parent?.id }, idempotencyKey: key };
    const { result } = await visitor.client.apply('POST /v1/targets/:target/comments', input);
    const { id, status } = result as Pick<Row, 'id' | 'status'>;
    const rootId = parent?.rootId ?? id;
    const twin = threads.find({ id, rootId });
    // An earlier attempt had got through.
    if (twin && twin !== row) threads.drop(row);
    else if (row.id === key) Object.assign(row, { id, rootId, status });
    if (row.author) row.author.id = visitor.user?.id ?? row.author.id;
    board.announcement = status === 'visible' ? 'posted' : 'held';
    void board.refresh(row);
  } catch (error) {
    // With an id it was pushed, so it is posted although the answer was lost.
    if (row.id === key) {
      threads.drop(row);
      draft.giveBack(text, key, error);
      if (parent) threads.restore(parent).form = 'reply';
    }
  }
  row.isSending = false;
  board.changed();
}

export async function edit(board: Board, row: Row): Promise<void> {
  const draft = row.drafts.edit;
  const text = draft.take();
  openForm(board, row, undefined);
  if (text === row.text) return;
  const idempotencyKey = draft.keyFor(text);
  row.newText = text;
  try {
    await board.visitor.client.apply('PATCH /v1/comments/:id', {
      params: { id: row.id },
      body: { text },
      idempotencyKey,
    });
    row.text = text;
    await board.refresh(row);
  } catch (error) {
    draft.giveBack(text, idempotencyKey, error);
    row.form = 'edit';
  }
  row.newText = undefined;
  board.changed();
}

async function attempt(board: Board, row: Row, work: () => Promise<unknown>): Promise<void> {
  openForm(board, row, row.form === 'delete' || row.form === 'report' ? undefined : row.form);
  await work().catch((error: unknown) => {
    row.error = error;
  });
  board.changed();
}

function note(board: Board, row: Row, text: Row['note']): void {
  row.note = text;
  if (text) setTimeout(() => note(board, row, undefined), NOTE_MS);
  board.changed();
}

export async function remove(board: Board, row: Row): Promise<void> {
  await attempt(board, row, async () => {
    await board.visitor.client.apply('DELETE /v1/comments/:id', { params: { id: row.id } });
    board.threads.remove(row);
    board.announcement = 'deleted';
  });
}

export async function report(board: Board, row: Row, reason: string): Promise<void> {
  await attempt(board, row, async () => {
    await board.visitor.client.apply('POST /v1/comments/:id/reports', { params: { id: row.id }, body: { reason } });
    note(board, row, 'reported');
  });
}

export async function copyLink(board: Board, row: Row): Promise<void> {
  try {
    await navigator.clipboard.writeText(linkTo(row.id));
    note(board, row, 'copied');
  } catch {
    // A page on plain http has no clipboard. The address bar can still hold the link.
    location.assign(linkTo(row.id));
  }
}

/** One request at a time, until the server has the reader's last word. */
export async function toggleLike(board: Board, row: Row): Promise<void> {
  const isUnderWay = row.liking !== undefined;
  const { isLiked: wasLiked, likeCount } = row.liking ?? row;
  row.liking = { isLiked: !wasLiked, likeCount: likeCount + (wasLiked ? -1 : 1) };
  if (isUnderWay) return board.changed();
  await attempt(board, row, async () => {
    await board.visitor.join();
    while (row.liking?.isLiked !== !!row.isLiked) {
      const isLiked = !row.isLiked;
      await board.visitor.client.apply(`${isLiked ? 'PUT' : 'DELETE'} /v1/comments/:id/like`, {
        params: { id: row.id },
      });
      row.isLiked = isLiked;
      await board.refresh(row);
    }
  });
  row.liking = undefined;
  board.changed();
}
