// What the reader does. Each shows at once, and is taken back with the reason if the server refuses.
import type { Board } from './board.ts';
import type { Row } from './threads.ts';
import { placeOf } from './writing.ts';

const NOTE_MS = 4000;

export const linkTo = (id: string): string => new URL(`#comment-${id}`, location.href).href;

export function openForm(board: Board, row: Row, form: Row['form']): void {
  const { drafts } = board.writing.desk;
  const place = placeOf('edit', row);
  if (form === 'edit' && !drafts.get(place)) drafts.set(place, { text: row.text ?? '', attachments: row.attachments });
  Object.assign(row, { form, isResumed: false, error: undefined });
  board.changed();
}

async function attempt(board: Board, row: Row, work: () => Promise<unknown>): Promise<void> {
  row.error = undefined;
  if (row.form === 'delete' || row.form === 'report') row.form = undefined;
  board.changed();
  await work()
    .catch(board.reads.explain)
    .catch((error: unknown) => {
      if (!board.visitor.mayWrite && !row.form) row.form = 'signIn';
      else row.error = error;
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
    const input = { params: { id: row.id }, body: { reason } };
    const { result } = await board.visitor.client.apply('POST /v1/comments/:id/reports', input);
    note(board, row, (result as { isRepeat?: boolean } | undefined)?.isRepeat ? 'reportedBefore' : 'reported');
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
