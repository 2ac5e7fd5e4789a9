// Turns a batch of records into events: one for each actor, and none for what has been imported before.

import { type Addressed, groupBy, type NodeServices, rootIdOf } from '../../index.ts';
import { COMMENT, type Extras, extrasOf, PLACES_PER_MS, targetOfThread, thread } from '../comments/index.ts';
import { NOBODY, type Receipt, readReceipt } from '../common/index.ts';
import { person, targetLikes } from '../social/index.ts';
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

async function findImported(node: NodeServices, source: string, sourceId: string) {
  const id = (await readReceipt(node, receiptKey(node, source, 'comments', sourceId)))?.comment?.id;
  return id === undefined ? undefined : { id, target: await targetOfThread(node, rootIdOf(id)) };
}

function toPerson(node: NodeServices, source: string, { id, isUser, name, picture }: CommentRecord['author']) {
  const ownId = isUser ? id : `imported:${node.ids.create('imported-author', `${source}\0${id}`)}`;
  return { id: ownId, name: name ?? null, picture: picture ?? null };
}

/** Whether an earlier import gave this record's id to another comment. */
export async function isIdTaken(node: NodeServices, { record, receipt }: Step<CommentRecord>): Promise<boolean> {
  if (!receipt?.comment) return false;
  const { id, createdAt } = receipt.comment;
  if (createdAt !== record.createdAt) return true;
  // In other systems' exports, a page's link and an author's name may change from one to the next.
  const stored = record.author.isUser ? await node.read(thread.collections.comments, rootIdOf(id), id) : undefined;
  return (
    stored !== undefined && (stored.target !== record.target || ![record.author.id, NOBODY].includes(stored.author.id))
  );
}

/** A parent comes earlier in the batch, or has been imported. A reply without one under its target becomes a root. */
export const planComments: Plan<CommentRecord> = async (node, { source, run }, steps) => {
  const parentIds = [...new Set(steps.flatMap(({ record }) => record.parentId ?? []))];
  const known = new Map(
    await Promise.all(parentIds.map(async (id) => [id, await findImported(node, source, id)] as const)),
  );
  const comments = steps.map(({ record, key }) => {
    const { target, text, attachments, data, status, editedAt = null } = record;
    const parent = record.parentId === undefined ? undefined : known.get(record.parentId);
    const parentId = parent?.target === target ? parent.id : null;
    const id = node.ids.create(COMMENT, `import\0${key}`, parentId ? rootIdOf(parentId) : '');
    known.set(record.id, { id, target });
    const place = record.createdAt * PLACES_PER_MS + record.turn;
    const author = toPerson(node, source, record.author);
    return {
      ticket: { key, run },
      id,
      target,
      parentId,
      author,
      text,
      ...extrasOf({ attachments, data } as Extras),
      status,
      place,
      editedAt,
    };
  });
  return [...groupBy(comments, ({ id }) => rootIdOf(id))].map(([key, items]) => thread.to(key, 'import', { items }));
};

const toMarks = (steps: Step<MarkRecord>[], run: string) =>
  steps.map(({ record, key }) => ({ ticket: { key, run }, userId: record.userId, at: record.createdAt }));

export const planCommentLikes: Plan<MarkRecord> = async (node, { source, run }, steps) => {
  const events = [...groupBy(steps, ({ record }) => record.of)].map(async ([sourceId, likes]) => {
    const id = (await findImported(node, source, sourceId))?.id;
    if (id !== undefined) return [thread.to(rootIdOf(id), 'importLikes', { id, items: toMarks(likes, run) })];
    for (const step of likes) step.receipt = { run, refusal: 'no_comment' };
    return [];
  });
  return (await Promise.all(events)).flat();
};

const planMarks =
  (actor: Addressed['actor']): Plan<MarkRecord> =>
  async (_, { run }, steps) =>
    [...groupBy(steps, ({ record }) => record.of)].map(([key, marks]) => ({
      actor,
      key,
      message: 'import',
      payload: { items: toMarks(marks, run) },
    }));

export const planTargetLikes = planMarks(targetLikes);
export const planFollows = planMarks(person);
