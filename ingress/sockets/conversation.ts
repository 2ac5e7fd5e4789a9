// The receiving side of one socket: its frames, its token and its deadlines.
import { Type } from 'typebox';
import type { Clock } from '../../platform/clock.ts';
import { compileCheck, Key } from '../../platform/schema.ts';
import type { EngineConfig } from '../../platform/settings/engine-config.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { problem } from '../../protocol/errors.ts';
import { findJsonFault, MAX_KEY_BYTES } from '../../protocol/plain-data.ts';
import { invalidInput, parseJson } from '../http/input.ts';
import { describeError } from '../http/problems.ts';
import type { Tokens } from '../http/tokens.ts';
import type { Connection } from './connection.ts';
import type { Subscriptions } from './subscriptions.ts';
import type { UserSockets } from './user-sockets.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Beyond what subscribing to the limit takes. */
const SPARE_FRAMES_PER_SECOND = 100;

type ClientFrame =
  | { type: 'auth'; token: string }
  | { type: 'subscribe' | 'unsubscribe'; channel: string; cursor?: string | null }
  | { type: 'ping' };

const channel = Key(MAX_KEY_BYTES);
const FRAME_CHECKS = {
  auth: compileCheck(Type.Object({ token: Type.String() })),
  subscribe: compileCheck(Type.Object({ channel, cursor: Type.Optional(Type.Union([Type.String(), Type.Null()])) })),
  unsubscribe: compileCheck(Type.Object({ channel })),
  ping: compileCheck(Type.Object({})),
};
const checkType = compileCheck(Type.Object({ type: Type.Enum(Object.keys(FRAME_CHECKS)) }));

function readFrame(bytes: Buffer): ClientFrame {
  const frame = parseJson(bytes, 'frame') as ClientFrame;
  const fault = findJsonFault(frame) ?? checkType(frame) ?? FRAME_CHECKS[frame.type](frame);
  if (fault) throw invalidInput('frame', fault);
  return frame;
}

export interface ConversationServices {
  tokens: Tokens;
  users: UserSockets;
  subscriptions: Subscriptions;
  limits: EngineConfig['sockets'];
  clock: Clock;
  logger: Logger;
}

export function converse(connection: Connection, services: ConversationServices): void {
  const { tokens, users, subscriptions, limits, clock, logger } = services;
  // A public channel needs no token, so a subscription also meets the deadline.
  let deadline = setTimeout(() => {
    if (!subscriptions.hasAny(connection)) connection.close('auth_deadline');
  }, limits.authDeadlineMs);

  async function authenticate(token: string): Promise<void> {
    const identity = await tokens.verify(token);
    const user = identity.caller.id;
    const earlier = connection.identity?.caller.id;
    if (earlier !== undefined && earlier !== user) throw problem('invalid_token', 'A socket cannot change its user.');
    if (earlier === undefined && users.countOf(user) >= limits.maxPerUser) {
      throw problem('too_many_sockets', `A user may have at most ${limits.maxPerUser} sockets on one node.`);
    }
    if (!connection.isOpen) return;
    connection.identity = identity;
    users.add(user, connection);
    clearTimeout(deadline);
    deadline = setTimeout(
      () => connection.close('token_expired'),
      Math.min(identity.expiresAt - clock(), LONGEST_TIMER_MS),
    );
    await subscriptions.recheckAll(connection);
    connection.send({ type: 'ready' });
  }

  async function answer(bytes: Buffer): Promise<void> {
    let frame: ClientFrame | undefined;
    try {
      frame = readFrame(bytes);
      if (frame.type === 'auth') return await authenticate(frame.token);
      if (frame.type === 'ping') return connection.send({ type: 'pong' });
      if (frame.type === 'subscribe')
        return await subscriptions.subscribe(connection, frame.channel, frame.cursor ?? undefined);
      subscriptions.unsubscribe(connection, frame.channel);
      connection.send({ type: 'unsubscribed', channel: frame.channel });
    } catch (error) {
      const { code, message } = describeError(error, logger, { frame: frame?.type });
      connection.send({
        type: 'error',
        code,
        message,
        channel: frame && 'channel' in frame ? frame.channel : undefined,
      });
      if (code === 'invalid_token' || code === 'too_many_sockets') connection.close(code);
    }
  }

  // Frames are answered in order, so a subscription sent right after a token sees that token.
  let answered = Promise.resolve();
  let waitingCount = 0;
  let second = 0;
  let countThisSecond = 0;
  connection.socket.on('message', (bytes: Buffer) => {
    const now = Math.floor(performance.now() / 1000);
    if (now !== second) [second, countThisSecond] = [now, 0];
    const allowed = limits.maxSubscriptions + SPARE_FRAMES_PER_SECOND;
    if (++countThisSecond > allowed || waitingCount > allowed) return connection.close('too_many_frames');
    waitingCount++;
    answered = answered.then(async () => {
      if (connection.isOpen) await answer(bytes);
      waitingCount--;
    });
  });

  connection.socket.on('close', () => {
    clearTimeout(deadline);
    subscriptions.unsubscribeAll(connection);
    if (connection.identity) users.remove(connection.identity.caller.id, connection);
  });
}
