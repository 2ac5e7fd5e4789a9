// Identities for the visitors of a site that has no backend to sign tokens.
import { randomBytes } from 'node:crypto';
import type { Static } from '../../index.ts';
import {
  type Check,
  defineConfigurableFeature,
  defineFeature,
  defineRoute,
  Problem,
  type RouteRequest,
  Type,
} from '../../index.ts';
import { addHold } from '../comments/index.ts';
import { GUEST_PREFIX, UserText } from '../common/index.ts';
import {
  DAY_MS,
  type Limit,
  LimitsSetting,
  limitOf,
  networkOf,
  Rates,
  refusalsMetric,
  retryKeyOf,
  take,
} from '../limits/index.ts';

const Choices = Type.Object({
  /** Your own actors that guests may write to. */
  actors: Type.Optional(Type.Array(Type.String())),
  perAddress: Type.Optional(Type.Partial(Type.Object({ identities: Rates, comments: Rates, writes: Rates }))),
});
const GuestsSetting = Type.Union([Type.Boolean(), Choices]);

const LIFETIME_SECONDS = 365 * 86_400;
/** Not reports, follows or likes of targets, whose counts should mean people. */
const THREAD_MESSAGES = ['post', 'edit', 'delete', 'like', 'unlike'];

// Agents and moderators see a name before anyone has reviewed it.
const Name = Type.Refine(
  UserText(40),
  (name) => !/[\p{Cc}\u202a-\u202e\u2066-\u2069]|:\/\/|www\./iu.test(name),
  () => 'must be one line, without a web address',
);

export const isGuest = ({ claims }: Pick<RouteRequest, 'claims'>): boolean => claims.hubbubGuest === true;
const switchedOff = () =>
  new Problem(403, 'guests_off', 'This site does not take guests. The config\'s "guests" lets them in.');

function admission(choices: Static<typeof Choices> | undefined): Check {
  const actors = ['supportSession', ...(choices?.actors ?? [])];
  return (event, request) => {
    if (!isGuest(request)) return;
    if (!choices) throw switchedOff();
    const { actor, message } = event;
    const isOnThread = actor.name === 'thread';
    if (!(isOnThread ? THREAD_MESSAGES.includes(message) : actors.includes(actor.name))) {
      throw new Problem(403, 'not_for_guests', 'A guest may not do this. Sign in first.');
    }
    if (isOnThread && (message === 'post' || message === 'edit')) addHold(event, 'approval');
  };
}

export const guests = defineConfigurableFeature({ guests: GuestsSetting, limits: LimitsSetting }, (config) => {
  const choices = config.guests === true ? {} : config.guests || undefined;
  const limit = (what: 'identities' | 'comments' | 'writes', perMinute: number, perDay: number, freeRetryMs?: number) =>
    limitOf(
      `guest-${what}`,
      `The ${what} of guests at one address`,
      { perMinute, perDay, ...choices?.perAddress?.[what] },
      freeRetryMs,
    );
  const [identities, comments, writes] = [
    limit('identities', 5, 20),
    limit('comments', 5, 30, DAY_MS),
    limit('writes', 60, 1000, 600_000),
  ];
  // Anyone can become another guest, so guests are limited by where they come from.
  const charge = async (limit: Limit, { node, address }: RouteRequest, retryKey?: string) =>
    config.limits === false ? undefined : (await take(node, [{ limit, key: networkOf(address), retryKey }])).giveBack;

  return defineFeature({
    name: 'guests',
    routes: [
      defineRoute({
        path: '/v1/guests',
        summary: 'Tell whether visitors may become guests',
        allow: 'anyone',
        response: Type.Object({ isEnabled: Type.Boolean() }),
        handle({ setHeader }) {
          setHeader('cache-control', 'public, max-age=60');
          return { isEnabled: choices !== undefined };
        },
      }),
      defineRoute({
        method: 'POST',
        path: '/v1/guests',
        summary: "Become a guest, or with a guest's token take another name",
        allow: 'anyone',
        group: 'writes',
        body: Type.Object({ name: Type.Optional(Name) }),
        response: Type.Object({ id: Type.String(), token: Type.String() }),
        async handle(request) {
          if (!choices) throw switchedOff();
          const { node, body, caller, setHeader } = request;
          const known = isGuest(request) ? caller?.id : undefined;
          await charge(known ? writes : identities, request);
          // Guests have no profile, so a new name shows only on later comments, which are reviewed with it.
          const id = known ?? GUEST_PREFIX + randomBytes(16).toString('base64url');
          const claims = { sub: id, name: body.name?.trim(), hubbubGuest: true };
          setHeader('cache-control', 'no-store');
          return { id, token: node.signToken(claims, LIFETIME_SECONDS) };
        },
      }),
    ],
    metrics: [refusalsMetric],
    checks: [admission(choices)],
    finalChecks: [
      ({ actor, message }, request) => {
        if (!isGuest(request)) return;
        return charge(actor.name === 'thread' && message === 'post' ? comments : writes, request, retryKeyOf(request));
      },
    ],
  });
});
