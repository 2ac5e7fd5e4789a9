// Turns a batch of records into events: one for each actor, and none for what has been imported before.
import { type Addressed, type NodeServices, rootIdOf } from '../../index.ts';
import { targetOfThread } from '../comments/lookup.ts';
import { COMMENT } from '../comments/shape.ts';
import { PLACES_PER_MS } from '../comments/thread/stored.ts';
import { thread } from '../comments/thread/thread.ts';
import { type Receipt, readReceipt } from '../common/import-receipts.ts';
import { targetLikes } from '../social/likes/actor.ts';
import { person } from '../social/people/actor.ts';
import type { Batch, CommentRecord, Kind, MarkRecord } from './records.ts';

export interface Step<Record> {
  record: Record;
  key: string;
  receipt: Receipt | undefined;
}

/** Gets the steps that have no receipt. It may settle one by giving it a receipt that is not stored. */
export type Plan<Record> = (node: NodeServices, batch: Batch, steps: Step<Record>[]) => Promise<Addressed[]>;

export const receiptKey = (node: NodeServices, source: string, kind: Kind, ...ids: string[]): string =>
  node.ids.create('import-receipt', [source, kind, ...ids].join('\0'));

function eventsOf<Item>(keyed: [key: string, item: Item][], toEvent: (key: string, items: Item[]) => Addressed) {
  const groups = new Map<string, Item[]>();
  for (const [key, item] of keyed) groups.set(key, [...(groups.get(key) ?? []), item]);
  return [...groups].map(([key, items]) => toEvent(key, items));
}

async function findImported(node: NodeServices, source: string, sourceId: string) {
  const id = (await readReceipt(node, receiptKey(node, source, 'comments', sourceId)))?.comment?.id;
  return id === undefined ? undefined : { id, target: await targetOfThread(node, rootIdOf(id)) };
}

function toPerson(node: NodeServices, source: string, { id, isUser, name, picture }: CommentRecord['author']) {
  const ownId = isUser ? id : `imported:${node.ids.create('imported-author', `${source}\0${id}`)}`;
  return { id: ownId, name: name ?? null, picture: picture ?? null };
}

/** A parent comes earlier in the batch, or has been imported. A reply without one under its target becomes a root. */
export const planComments: Plan<CommentRecord> = async (node, { source, run }, steps) => {
  const parentIds = [...new Set(steps.flatMap(({ record }) => record.parentId ?? []))];
  const known = new Map(
    await Promise.all(parentIds.map(async (id) => [id, await findImported(node, source, id)] as const)),
  );
  const comments = steps.map(({ record, key }) => {
    const { target, text, status, editedAt = null } = record;
    const parent = record.parentId === undefined ? undefined : known.get(record.parentId);
    const parentId = parent?.target === target ? parent.id : null;
    const id = node.ids.create(COMMENT, `import\0${key}`, parentId ? rootIdOf(parentId) : '');
    known.set(record.id, { id, target });
    const place = record.createdAt * PLACES_PER_MS + record.turn;
    const author = toPerson(node, source, record.author);
    return { ticket: { key, run }, id, target, parentId, author, text, status, place, editedAt };
  });
  return eventsOf(
    comments.map((comment) => [rootIdOf(comment.id), comment]),
    (rootId, items) => thread.to(rootId, 'import', { items }),
  );
};

const toMark = ({ record, key }: Step<MarkRecord>, run: string) => ({
  ticket: { key, run },
  userId: record.userId,
  at: record.createdAt,
});

export const planCommentLikes: Plan<MarkRecord> = async (node, { source, run }, steps) => {
  const comments = await Promise.all(steps.map(({ record }) => findImported(node, source, record.of)));
  const likes = steps.flatMap((step, index): [string, ReturnType<typeof toMark>][] => {
    const comment = comments[index];
    if (!comment) step.receipt = { run, refusal: 'no_comment' };
    return comment ? [[comment.id, toMark(step, run)]] : [];
  });
  return eventsOf(likes, (id, items) => thread.to(rootIdOf(id), 'importLikes', { id, items }));
};

const planMarks =
  (actor: typeof targetLikes | typeof person): Plan<MarkRecord> =>
  async (_, { run }, steps) =>
    eventsOf(
      steps.map((step) => [step.record.of, toMark(step, run)]),
      (key, items) => ({ actor, key, message: 'import', payload: { items } }),
    );

export const planTargetLikes = planMarks(targetLikes);
export const planFollows = planMarks(person);
