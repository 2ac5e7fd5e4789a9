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

function readIdempotencyKey(headers: IncomingHttpHeaders): string | undefined {
  const key = headers['idempotency-key'];
  const bad = key !== undefined && keyProblem(key, MAX_IDEMPOTENCY_KEY_BYTES);
  if (bad) throw invalidInput('headers.Idempotency-Key', { path: '', problem: bad });
  return key as string | undefined;
}

function readWaitMs({ prefer }: IncomingHttpHeaders): number {
  const seconds = prefer === undefined ? 0 : Number(PREFER_WAIT.exec(String(prefer))?.[1] ?? 0);
  return Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000;
}

export function writeHandler(route: WriteRoute, { admission, appender, waits, ids, checks, tracing }: AcceptServices) {
  const name = `${route.method} ${route.path}`;

  return async (checked: RouteRequest, reply: FastifyReply): Promise<string> => {
    const { headers, params, body, node } = checked;
    const caller = checked.caller as Caller;
    const acceptedAt = node.clock();
    const key = readIdempotencyKey(headers);
    const id = key
      ? ids.keyedEnvelopeId(caller.id, key, name + canonicalJson([params, body]))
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
    if (traceparent) reply.header('traceresponse', traceparent);
    let wait: ReturnType<OutcomeWaits['begin']>;
    let eventId: string;
    const undos: (() => unknown)[] = [];
    try {
      const addressed = route.event(request as never);
      const event = (addressed instanceof Promise ? await addressed : addressed) as PendingEvent;
      const partition = admission.admit(event);
      event.rules = {};
      for (const check of checks) {
        const checking = check(event, request);
        const undo = checking && typeof checking !== 'function' ? await checking : checking;
        if (typeof undo === 'function') undos.push(undo);
      }
      eventId = ids.eventId(id, partition, caller.id);
      const waitMs = readWaitMs(headers);
      if (waitMs > 0) wait = waits.begin({ envelopeId: id, partition }, waitMs);
      const rules = Object.keys(event.rules).length > 0 ? event.rules : undefined;
      await appender.append(event, partition, { id, acceptedAt, caller, rules, traceparent, isAwaited: wait && true });
      if (traceparent)
        span.end({ 'http.request.method': route.method, 'http.route': route.path, 'hubbub.event_id': eventId });
    } catch (error) {
      wait?.cancel();
      // Before the answer, so that a retry through any node finds it undone.
      await Promise.allSettled(undos.map(async (undo) => undo()));
      span.end(
        { 'http.request.method': route.method, 'http.route': route.path },
        isProblem(error) ? error.code : 'internal_error',
      );
      throw error;
    }

    reply.header('location', `${prefixOf(reply)}/v1/events/${eventId}`);
    const outcome = wait && (await wait.outcome);
    if (outcome)
      return JSON.stringify({
        eventId,
        id: createdId,
        status: outcome.status,
        result: outcome.result,
        error: outcome.error,
      });
    reply.code(202);
    return JSON.stringify({ status: 'accepted', eventId, id: createdId });
  };
}
