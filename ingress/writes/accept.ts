// What every write does between its checked input and its answer.

import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { Check, PendingEvent, RouteRequest, WriteRequest, WriteRoute } from '../../api/define-route.ts';
import type { Tracing } from '../../platform/telemetry/spans.ts';
import type { Caller } from '../../protocol/envelope.ts';
import { isProblem } from '../../protocol/errors.ts';
import { type Ids, newEnvelopeId } from '../../protocol/ids.ts';
import { keyProblem } from '../../protocol/plain-data.ts';
import { isTraceparent } from '../../protocol/traceparent.ts';
import type { Admission } from '../admission/admission.ts';
import { canonicalJson, invalidInput } from '../http/input.ts';
import { prefixOf } from '../http/prefix.ts';
import type { Appender } from './appender.ts';
import type { OutcomeWaits } from './outcome-waits.ts';

const MAX_IDEMPOTENCY_KEY_BYTES = 255;
export const LONGEST_WAIT_SECONDS = 30;
const PREFER_WAIT = /(?:^|[,;])\s*wait\s*=\s*"?(\d+)/i;

export interface AcceptServices {
  admission: Admission;
  appender: Appender;
  waits: OutcomeWaits;
  ids: Ids;
  checks: readonly Check[];
  tracing: Tracing;
}

export function checkIdempotencyKey(key: unknown, field: string): string | undefined {
  const bad = key !== undefined && keyProblem(key, MAX_IDEMPOTENCY_KEY_BYTES);
  if (bad) throw invalidInput(field, { path: '', problem: bad });
  return key as string | undefined;
}

export const readIdempotencyKey = (headers: IncomingHttpHeaders) =>
  checkIdempotencyKey(headers['idempotency-key'], 'headers.Idempotency-Key');

function readWaitMs({ prefer }: IncomingHttpHeaders): number {
  const seconds = prefer === undefined ? 0 : Number(PREFER_WAIT.exec(String(prefer))?.[1] ?? 0);
  return Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000;
}

export interface Keying {
  key: string | undefined;
  /** The key is a provider's id for the event, whose retries may differ in their bodies. */
  isKeyEnough?: boolean;
}

/** Stores a write that has passed its checks. It takes its place in the log as soon as it is called. */
export type Storing = () => Promise<{ status: 200 | 202; eventId: string; body: string }>;

export function writer(route: WriteRoute, { admission, appender, waits, ids, checks, tracing }: AcceptServices) {
  const name = `${route.method} ${route.path}`;
  const about = { 'http.request.method': route.method, 'http.route': route.path };

  return async (checked: RouteRequest, { key, isKeyEnough }: Keying): Promise<Storing> => {
    const { headers, params, body, node } = checked;
    const caller = checked.caller as Caller;
    const acceptedAt = node.clock();
    const id = key
      ? ids.keyedEnvelopeId(caller.id, key, name + canonicalJson(isKeyEnough ? [params] : [params, body]))
      : newEnvelopeId(acceptedAt);
    let createdId: string | undefined;
    const request = checked as WriteRequest;
    request.envelopeId = id;
    request.hasIdempotencyKey = key !== undefined;
    request.newId = (kind, parentId) => {
      createdId = ids.create(kind, id, parentId);
      return createdId;
    };

    const span = tracing.startRequest(name, isTraceparent(headers.traceparent) ? headers.traceparent : undefined);
    const { traceparent } = span;
    if (traceparent) request.setHeader('traceresponse', traceparent);
    const undos: (() => unknown)[] = [];
    async function refuse(error: unknown): Promise<never> {
      // Before the answer, so that a retry through any node finds it undone.
      await Promise.allSettled(undos.map(async (undo) => undo()));
      span.end(about, isProblem(error) ? error.code : 'internal_error');
      throw error;
    }

    let event: PendingEvent;
    let partition: number;
    try {
      const addressed = route.event(request as never);
      event = (addressed instanceof Promise ? await addressed : addressed) as PendingEvent;
      partition = admission.admit(event);
      event.rules = {};
      for (const check of checks) {
        const checking = check(event, request);
        const undo = checking && typeof checking !== 'function' ? await checking : checking;
        if (typeof undo === 'function') undos.push(undo);
      }
    } catch (error) {
      return refuse(error);
    }

    return async () => {
      const eventId = ids.eventId(id, partition, caller.id);
      const waitMs = readWaitMs(headers);
      const wait = waitMs > 0 ? waits.begin({ envelopeId: id, partition }, caller.id, waitMs) : undefined;
      const rules = Object.keys(event.rules).length > 0 ? event.rules : undefined;
      try {
        await appender.append(event, partition, {
          id,
          acceptedAt,
          caller,
          rules,
          traceparent,
          isAwaited: wait && true,
        });
      } catch (error) {
        wait?.cancel();
        return refuse(error);
      }
      if (traceparent) span.end({ ...about, 'hubbub.event_id': eventId });
      const outcome = wait && (await wait.outcome);
      if (!outcome)
        return { status: 202, eventId, body: JSON.stringify({ status: 'accepted', eventId, id: createdId }) };
      const { status, result, error } = outcome;
      return { status: 200, eventId, body: JSON.stringify({ eventId, id: createdId, status, result, error }) };
    };
  };
}

export function writeHandler(route: WriteRoute, services: AcceptServices) {
  const write = writer(route, services);
  return async (request: RouteRequest, reply: FastifyReply, keying?: Keying): Promise<string> => {
    const store = await write(request, keying ?? { key: readIdempotencyKey(request.headers) });
    const { status, eventId, body } = await store();
    reply.code(status).header('location', `${prefixOf(reply)}/v1/events/${eventId}`);
    return body;
  };
}
