import type { Board } from './board.ts';

/** Listens for what moderators decide, but only while a comment of the reader's is held or hidden. */
export function watchDecisions(board: Board): void {
  const { visitor, threads } = board;
  const undecided = () => threads.rows.filter((row) => row.status !== 'visible' && board.isOwn(row));
  let watched: string | undefined;
  let unsubscribe: (() => void) | undefined;
  board.listeners.add(() => {
    const userId = undecided().length > 0 && !visitor.options.signal.aborted ? visitor.user?.id : undefined;
    if (userId === watched) return;
    watched = userId;
    unsubscribe?.();
    if (!userId) return;
    unsubscribe = visitor.client.subscribe(`user:${userId}`, {
      onReload: () => {
        for (const row of undecided()) void board.refresh(row);
      },
      onEvents: (events) => {
        const ids = events.flatMap(({ kind, id }) => (kind === 'comment.status' ? [id] : []));
        for (const row of threads.rows) if (ids.includes(row.id)) void board.refresh(row);
      },
    });
  });
}
