// Flooding by one user, and the rate of comments under one target.
import { hash } from 'node:crypto';
import { type Check, Problem, type Static } from '../../../index.ts';
import { andThen, tokenize } from '../../common/index.ts';
import { type Limit, retryKeyOf, take } from '../../limits/index.ts';
import { isStaff } from '../../targets/index.ts';
import type { ModerationSettings } from '../moderation/settings.ts';
import { addHold } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import type { Post } from '../thread/writing.ts';

export function checkPace(
  perHour = 100_000,
  { repeats = 3, seconds = 600 }: ModerationSettings['flooding'] = {},
): Check {
  const detail = `You have posted this text ${repeats} times already.`;
  const flooding: Limit = {
    name: 'flooding',
    windows: [{ most: repeats, lengthMs: seconds * 1000 }],
    freeRetryMs: seconds * 1000,
    refuse: (_, retryAfterSeconds) => new Problem(429, 'flooding', detail, { field: 'body.text', retryAfterSeconds }),
  };
  const perTarget: Limit = { name: 'target', windows: [{ most: perHour, lengthMs: 3_600_000 }] };

  return (event, request) => {
    const { node, caller } = request;
    if (event.actor !== thread || event.message !== 'post' || isStaff(caller)) return;
    const { target, text, attachments, data, isBackdated } = event.payload as Static<typeof Post>;
    if (isBackdated) return;
    const said = [caller.id, tokenize(text).join('').replaceAll(' ', ''), attachments?.map(({ url }) => url), data];
    const textKey = hash('sha1', JSON.stringify(said), 'base64url');
    const taking = take(node, [
      { limit: flooding, key: textKey, retryKey: retryKeyOf(request) },
      { limit: perTarget, key: target },
    ]);
    return andThen(taking, ({ waitMs, giveBack }) => {
      if (waitMs > 0) addHold(event, 'rate').releaseAt = Math.ceil(node.clock() + waitMs);
      return giveBack;
    });
  };
}
