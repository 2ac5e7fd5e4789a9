// These routes append their events directly, so no rate limit, word list or other check runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineRoute, type NodeServices, problem, type Route, rootIdOf, Type } from '../../index.ts';
import { readReceipt } from '../common/index.ts';
import { MAX_BATCH_RECORDS } from './bounds.ts';
import {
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

function checkRecords(records: AnyRecord[], kind: Kind): void {
  for (const [index, record] of records.entries()) {
    const field = `body.records[${index}]`;
    if (kind === 'follows' && 'of' in record && record.of === record.userId)
      throw problem('invalid_request', `${field} must be between two users.`, { field });
    if ('text' in record && record.status !== 'deleted' && !/\S/.test(record.text))
      throw problem('invalid_request', `${field}.text must not be blank.`, { field: `${field}.text` });
  }
}

function importRoute<Record extends AnyRecord>(kind: Kind, what: string, plan: Plan<Record>): Route {
  return defineRoute({
    method: 'POST',
    path: `/v1/admin/imports/${kind}`,
    summary: `Import a batch of ${what}, and wait until it is applied`,
    allow: ['service', 'admin'],
    group: 'admin',
    body: Type.Object({ ...Batch.properties, records: Type.Array(RECORDS[kind], { maxItems: MAX_BATCH_RECORDS }) }),
    response: Type.Object({ results: Type.Array(Type.Enum(RESULTS)) }),
    async handle({ node, body, caller }) {
      checkRecords(body.records, kind);
      const steps = (body.records as Record[]).map((record): Step<Record> => {
        const ids = 'id' in record ? [record.id] : [record.of, record.userId];
        return { record, key: receiptKey(node, body.source, kind, ...ids), receipt: undefined };
      });
      const events = await plan(node, body, await collect(node, steps));
      if (!body.isSent && events.length > 0) {
        if (node.pressure() > MAX_PRESSURE) throw problem('overloaded', 'The import waits for a backlog to clear.');
        await Promise.all(events.map((event) => node.submit(event, caller)));
      }
      await awaitReceipts(node, steps);
      return { results: steps.map((step) => resultOf(step, body.run)) };
    },
  });
}

export const importRoutes = [
  importRoute('comments', 'comments, parents first', planComments),
  importRoute('comment-likes', 'likes of imported comments', planCommentLikes),
  importRoute('target-likes', 'likes of targets', planTargetLikes),
  importRoute('follows', 'follows', planFollows),
];
