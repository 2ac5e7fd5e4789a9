// These routes append their events directly, so no rate limit, word list or other check runs.

import { setTimeout as sleep } from 'node:timers/promises';
import { defineRoute, type NodeServices, problem, type Route, rootIdOf, Type } from '../../index.ts';
import { extrasOf, type extrasRules } from '../comments/index.ts';
import { isBlank, readReceipt } from '../common/index.ts';
import { MAX_BATCH_RECORDS } from './bounds.ts';
import {
  isIdTaken,
  type Plan,
  planCommentLikes,
  planComments,
  planFollows,
  planTargetLikes,
  receiptKey,
  type Step,
} from './plans.ts';
import { Batch, type CommentRecord, type Kind, type MarkRecord, RECORDS, RESULTS, type Result } from './records.ts';

const LONGEST_WAIT_MS = 15_000;
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 500;
/** An import leaves the rest of the backlog's room to live writes. */
const MAX_PRESSURE = 0.5;

type ExtrasRules = ReturnType<typeof extrasRules>;
type AnyRecord = CommentRecord | MarkRecord;

/** Gives the steps that still have no receipt. */
async function collect<Record>(node: NodeServices, steps: Step<Record>[]): Promise<Step<Record>[]> {
  await Promise.all(
    steps.map(async (step) => {
      step.receipt ??= await readReceipt(node, step.key);
    }),
  );
  return steps.filter(({ receipt }) => !receipt);
}

async function awaitReceipts(node: NodeServices, steps: Step<AnyRecord>[]): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  let open = steps.filter(({ receipt }) => !receipt);
  for (let pauseMs = FIRST_PAUSE_MS; open.length > 0 && performance.now() < deadline; pauseMs *= 1.5) {
    await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS));
    open = await collect(node, open);
  }
}

function resultOf({ record, receipt }: Step<AnyRecord>, run: string): Result {
  if (!receipt) return 'pending';
  const { refusal, wasThere, comment } = receipt;
  if (refusal) return refusal;
  if (comment && comment.createdAt !== record.createdAt) return 'id_taken';
  if (wasThere || receipt.run !== run) return 'present';
  return comment && 'parentId' in record && rootIdOf(comment.id) === comment.id ? 'orphan' : 'imported';
}

/** It also puts each comment's pictures and data into the form that is stored. */
function checkRecords(records: AnyRecord[], kind: Kind, extras: ExtrasRules): void {
  for (const [index, record] of records.entries()) {
    const field = `body.records[${index}]`;
    if (kind === 'follows' && 'of' in record && record.of === record.userId)
      throw problem('invalid_request', `${field} must be between two users.`, { field });
    if (!('text' in record)) continue;
    const hasExtras = extrasOf(Object.assign(record, extras.read(record, field)));
    if (record.status !== 'deleted' && !hasExtras && isBlank(record.text))
      throw problem('invalid_request', `${field}.text must not be blank.`, { field: `${field}.text` });
  }
}

function importRoute<Record extends AnyRecord>(
  kind: Kind,
  what: string,
  plan: Plan<Record>,
  extras: ExtrasRules,
): Route {
  return defineRoute({
    method: 'POST',
    path: `/v1/admin/imports/${kind}`,
    summary: `Import a batch of ${what}, and wait until it is applied`,
    allow: ['service', 'admin'],
    group: 'admin',
    body: Type.Object({ ...Batch.properties, records: Type.Array(RECORDS[kind], { maxItems: MAX_BATCH_RECORDS }) }),
    response: Type.Object({ results: Type.Array(Type.Enum(RESULTS)) }, { title: 'ImportedBatch' }),
    async handle({ node, body, caller }) {
      checkRecords(body.records, kind, extras);
      const steps = (body.records as Record[]).map((record): Step<Record> => {
        const ids = 'id' in record ? [record.id] : [record.of, record.userId];
        return { record, key: receiptKey(node, body.source, kind, ...ids), receipt: undefined };
      });
      const fresh = await collect(node, steps);
      if (body.isCheck) {
        const taken = await Promise.all(steps.map((step) => isIdTaken(node, step as Step<CommentRecord>)));
        return { results: taken.map((isTaken): Result => (isTaken ? 'id_taken' : 'pending')) };
      }
      const events = await plan(node, body, fresh);
      if (!body.isSent && events.length > 0) {
        if (node.pressure() > MAX_PRESSURE) throw problem('overloaded', 'The import waits for a backlog to clear.');
        await Promise.all(events.map((event) => node.submit(event, caller)));
      }
      await awaitReceipts(node, steps);
      return { results: steps.map((step) => resultOf(step, body.run)) };
    },
  });
}

export const importRoutes = (extras: ExtrasRules): Route[] => [
  importRoute('comments', 'comments, parents first', planComments, extras),
  importRoute('comment-likes', 'likes of imported comments', planCommentLikes, extras),
  importRoute('target-likes', 'likes of targets', planTargetLikes, extras),
  importRoute('follows', 'follows', planFollows, extras),
];
